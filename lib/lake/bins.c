#include "lake/bins.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "base/units.h"
#include "lake/deletes.h"

#define DEFAULT_TARGET_BYTES (256 * MIB)
/* A batch waits for these. */
#define GRADUAL_TARGET_BYTES (32 * MIB)
/* A gradual merge has so many times the size of its largest file, so no row is copied often. */
#define GROWTH 3
/* Random keys make all files due at once. Beyond so many targets' worth, they wait their turn. */
#define TARGETS_PER_COMMIT 2
/* The newest rows change most. Their files may have so many times the share, if that is few rows.
 */
#define SHARES_IF_FEW 3
/* A file is at rest once so many commits have passed it by. */
#define COMMITS_TO_REST 10
/* What the commits copy on average, for each change, to rid files at rest of their deletes. */
#define RESTING_ROWS_PER_CHANGE 2

struct candidate {
	struct lake_file *file;
	int64_t bytes; /* of its live rows */
	bool has_too_many_deletes, is_at_rest, is_due;
};

/* A busy file is not merged into one at rest, which would then keep getting deletes. */
static int compare_groups(const struct candidate *first, const struct candidate *second)
{
	const struct iceberg_file *a = &first->file->entry, *b = &second->file->entry;

	if (first->is_at_rest != second->is_at_rest)
		return first->is_at_rest ? -1 : 1;
	if (a->spec_id != b->spec_id)
		return a->spec_id < b->spec_id ? -1 : 1;
	return slice_compare(buf_slice(&a->partition), buf_slice(&b->partition));
}

static int compare_ages(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	return (first->file > second->file) - (first->file < second->file);
}

static int compare_sizes(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;
	int order = compare_groups(first, second);

	return order ? order : (first->bytes > second->bytes) - (first->bytes < second->bytes);
}

static bool can_copy(const struct lake_file *file, const struct iceberg_metadata *metadata,
		     struct error *why)
{
	if (file->equality_deletes)
		return fail(why, "equality deletes may apply to it");
	if (strcasecmp(file->entry.format, "parquet") != 0)
		return fail(why, "it is in %s", file->entry.format);
	return iceberg_spec_check(iceberg_find_spec(metadata, file->entry.spec_id), why);
}

/* Of one plan. */
struct weighing {
	const struct bin_rule *rule;
	int64_t now;			 /* the number of the last commit */
	int64_t max_deleted;		 /* the percentage that holds for this commit */
	int64_t due_bytes;		 /* of the files that have too many deletes, so far */
	const struct lake_file *cleaned; /* the one at rest whose turn it is, or NULL */
};

static int64_t last_touched(const struct weighing *weighing, const struct lake_file *file)
{
	int64_t last = file->doomed.count ? weighing->now : file->entry.sequence_number;

	for (size_t i = 0; i < file->own_deletes.count; i++)
		last = MAX(last, file->own_deletes.items[i]->entry.sequence_number);
	return last;
}

static bool is_at_rest(const struct weighing *weighing, const struct lake_file *file)
{
	return weighing->rule->is_gradual &&
	       last_touched(weighing, file) <= weighing->now - COMMITS_TO_REST;
}

/* Some readers pay for each row of a file that has any deletes, however few. */
static const struct lake_file *choose_cleaned(const struct weighing *weighing,
					      struct lake_scan *scan,
					      const struct iceberg_metadata *metadata)
{
	int64_t allowance = RESTING_ROWS_PER_CHANGE * weighing->rule->changes;
	const struct lake_file *oldest = NULL;

	if (!allowance || weighing->rule->max_deleted == 100)
		return NULL;
	each_data_file(file, scan)
		if (file->own_deletes.count && is_at_rest(weighing, file) &&
		    (!oldest || last_touched(weighing, file) < last_touched(weighing, oldest)) &&
		    can_copy(file, metadata, &(struct error){0}))
			oldest = file;
	return oldest && weighing->now % (oldest->entry.rows / allowance + 1) == 0 ? oldest : NULL;
}

/* Few are under half the share of the whole table. */
static bool has_few_to_remove(struct lake_scan *scan, const struct bin_rule *rule)
{
	int64_t rows = 0, to_remove = 0;

	each_data_file(file, scan) {
		int64_t deleted = lake_deletes_count(file);

		rows += file->entry.rows;
		to_remove += deleted * 100 > file->entry.rows * rule->max_deleted ? deleted : 0;
	}
	return rule->is_gradual && 2 * to_remove * 100 < rows * rule->max_deleted;
}

static struct candidate weigh(struct weighing *weighing, struct lake_file *file)
{
	const struct bin_rule *rule = weighing->rule;
	int64_t deleted = lake_deletes_count(file), limit = weighing->max_deleted;
	double share = deleted ? (double)deleted / (double)file->entry.rows : 0;

	if (rule->is_gradual && weighing->due_bytes / TARGETS_PER_COMMIT >= rule->target_bytes)
		limit = MAX(limit, 2 * rule->max_deleted);
	struct candidate candidate = {file, (int64_t)((double)file->entry.size * (1 - share)),
				      .has_too_many_deletes = share * 100 > (double)limit ||
							      share == 1 ||
							      file == weighing->cleaned,
				      .is_at_rest = is_at_rest(weighing, file)};

	weighing->due_bytes += candidate.has_too_many_deletes ? candidate.bytes : 0;
	return candidate;
}

/* They come smallest first. */
static void mark_due(struct candidate *peers, size_t count, const struct bin_rule *rule)
{
	size_t due = rule->is_gradual ? 0 : count;
	int64_t bytes = 0;

	for (size_t i = 0; rule->is_gradual && i < count; i++) {
		bytes += peers[i].bytes;
		if ((int64_t)i + 1 >= rule->min_files && bytes >= GROWTH * peers[i].bytes)
			due = i + 1;
	}
	/* Those that fill the target never get enough peers. */
	if (bytes >= 2 * rule->target_bytes && (int64_t)count >= rule->min_files)
		due = count;
	for (size_t i = 0; i < count; i++)
		peers[i].is_due = i < due;
}

static void close_bin(struct bins *bins, struct bin *bin, int64_t min_files)
{
	if (bin->has_deletes || (bin->files.count > 1 && (int64_t)bin->files.count >= min_files))
		LIST_PUSH(bins, *bin);
	else
		free(bin->files.items);
	*bin = (struct bin){0};
}

static void plan_group(struct bins *bins, struct candidate *peers, size_t count,
		       const struct bin_rule *rule)
{
	struct bin bin = {0};

	mark_due(peers, count, rule);
	/* So rows keep their order. */
	qsort(peers, count, sizeof(*peers), compare_ages);
	for (const struct candidate *peer = peers; peer < peers + count; peer++) {
		if (!peer->is_due && peer->has_too_many_deletes) {
			struct bin own = {.bytes = peer->bytes, .has_deletes = true};

			LIST_PUSH(&own.files, peer->file);
			LIST_PUSH(bins, own);
		}
		if (!peer->is_due)
			continue;
		if (peer->bytes > rule->target_bytes - bin.bytes)
			close_bin(bins, &bin, 2);
		LIST_PUSH(&bin.files, peer->file);
		bin.bytes += peer->bytes;
		bin.has_deletes |= peer->has_too_many_deletes;
	}
	close_bin(bins, &bin, rule->min_files);
}

struct bins bins_plan(struct lake_scan *scan, const struct iceberg_metadata *metadata,
		      const struct bin_rule *given)
{
	struct bin_rule rule = *given;
	LIST(struct candidate) all = {0};
	struct bins bins = {0};
	struct weighing weighing = {
		&rule, metadata->snapshot ? metadata->snapshot->sequence_number : 0,
		.max_deleted =
			rule.max_deleted * (has_few_to_remove(scan, &rule) ? SHARES_IF_FEW : 1)};
	struct error why;

	if (!rule.target_bytes)
		rule.target_bytes = iceberg_number(
			metadata->properties, "write.target-file-size-bytes",
			rule.is_gradual ? GRADUAL_TARGET_BYTES : DEFAULT_TARGET_BYTES);
	weighing.cleaned = choose_cleaned(&weighing, scan, metadata);
	each_data_file(file, scan) {
		struct candidate candidate = weigh(&weighing, file);

		if (file->is_doomed || (file->entry.size >= rule.target_bytes / 4 * 3 &&
					!candidate.has_too_many_deletes))
			continue;
		if (can_copy(file, metadata, &why))
			LIST_PUSH(&all, candidate);
		else if (!rule.is_gradual)
			report("%s is left as it is: %s", file->entry.path, why.message);
	}
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), compare_sizes);
	for (size_t first = 0, end = 0; first < all.count; first = end) {
		while (end < all.count && !compare_groups(&all.items[first], &all.items[end]))
			end++;
		plan_group(&bins, all.items + first, end - first, &rule);
	}
	free(all.items);
	return bins;
}

void bins_free(struct bins *bins)
{
	for (size_t i = 0; i < bins->count; i++)
		free(bins->items[i].files.items);
	free(bins->items);
}
