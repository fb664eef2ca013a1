#include "lake/bins.h"

#include <stdlib.h>
#include <strings.h>

#include "base/units.h"
#include "lake/deletes.h"

#define DEFAULT_TARGET_BYTES (256 * MIB)
/* A batch waits for these. */
#define GRADUAL_TARGET_BYTES (32 * MIB)
/* A gradual merge has so many times the size of its largest file, so no row is copied often. */
#define GROWTH 3
/* Random keys make all files due at once. Beyond so many targets' worth, they wait their turn. */
#define TARGETS_PER_COMMIT 2

struct candidate {
	struct lake_file *file;
	int64_t bytes; /* of its live rows */
	bool has_too_many_deletes, is_due;
};

static int compare_partitions(const struct candidate *first, const struct candidate *second)
{
	const struct iceberg_file *a = &first->file->entry, *b = &second->file->entry;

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
	int order = compare_partitions(first, second);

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

/* `*due_bytes` adds up the files that have too many deletes. At twice that, none waits. */
static struct candidate weigh(struct lake_file *file, const struct bin_rule *rule,
			      int64_t *due_bytes)
{
	int64_t deleted = lake_deletes_count(file);
	double share = deleted ? (double)deleted / (double)file->entry.rows : 0;
	bool waits = rule->is_gradual && *due_bytes / TARGETS_PER_COMMIT >= rule->target_bytes;
	struct candidate candidate = {
		file, (int64_t)((double)file->entry.size * (1 - share)),
		.has_too_many_deletes =
			share * 100 > (double)(rule->max_deleted * (waits ? 2 : 1)) || share == 1};

	*due_bytes += candidate.has_too_many_deletes ? candidate.bytes : 0;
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
		peers[i].is_due = i < due || peers[i].has_too_many_deletes;
}

static void close_bin(struct bins *bins, struct bin *bin, int64_t min_files)
{
	if (bin->has_deletes || (bin->files.count > 1 && (int64_t)bin->files.count >= min_files))
		LIST_PUSH(bins, *bin);
	else
		free(bin->files.items);
	*bin = (struct bin){0};
}

static void plan_partition(struct bins *bins, struct candidate *peers, size_t count,
			   const struct bin_rule *rule)
{
	struct bin bin = {0};

	mark_due(peers, count, rule);
	/* So rows keep their order. */
	qsort(peers, count, sizeof(*peers), compare_ages);
	for (const struct candidate *peer = peers; peer < peers + count; peer++) {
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
	int64_t due_bytes = 0;
	struct error why;

	if (!rule.target_bytes)
		rule.target_bytes = iceberg_number(
			metadata->properties, "write.target-file-size-bytes",
			rule.is_gradual ? GRADUAL_TARGET_BYTES : DEFAULT_TARGET_BYTES);
	each_data_file(file, scan) {
		struct candidate candidate = weigh(file, &rule, &due_bytes);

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
		while (end < all.count && !compare_partitions(&all.items[first], &all.items[end]))
			end++;
		plan_partition(&bins, all.items + first, end - first, &rule);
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
