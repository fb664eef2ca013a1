#include "ingest/targets.h"

#include <stdlib.h>

#include "route/timefield.h"
#include "sql/names.h"

#define MAX_NAME_BYTES 255

static struct lake_target *add_target(struct lake_targets *targets, const char *name,
				      struct error *err)
{
	struct lake_target *target = NEW(struct lake_target);

	if (!lake_table_open(&target->table, targets->catalog, name, targets->options, err)) {
		free(target);
		error_prefix(err, "%s", name);
		return NULL;
	}
	target->creation = &targets->creation;
	target->claims = targets->claims;
	target->claims.dest = &target->table.dest;
	target->claims.update = lake_update_ledger;
	target->claims.skips_batches = targets->pattern;
	target->claims.seen_by_all = targets->pattern ? &targets->seen_by_all : NULL;
	return map_entry(&targets->by_name, slice_of(name))->value = target;
}

void lake_targets_open(struct lake_targets *targets, const char *template, char separator,
		       enum time_unit time_unit)
{
	const char *field = strchr(template, '{');
	struct error err;

	if (!field) {
		if (!(targets->only = add_target(targets, template, &err)))
			die_usage("%s", err.message);
		return;
	}
	const char *last = memrchr(template, separator, field - template);
	const char *own = last ? last + 1 : template;
	char ends[] = {separator, '{', '\0'};

	for (const char *end = field; (end = strchr(end + 1, '}'));)
		if (end[1 + strcspn(end + 1, ends)] == separator || (!last && separator == '.'))
			die_usage("'%s': only a table's own name can hold fields, as in %s",
				  template,
				  separator == '.' ? "NAMESPACE.{FIELD}" : "FOLDER/{FIELD}");
	targets->prefix = slice_dup((struct slice){template, own - template});
	targets->pattern = template_compile(
		slice_of(own), (struct template_options){.time_unit = time_unit, .is_name = true},
		&err);
	if (!targets->pattern || !zone_use(NULL, &err))
		die_usage("'%s': %s", template, err.message);
}

static enum row_fate name_target(struct lake_targets *targets, struct slice spelling,
				 struct buf *name, struct error *err)
{
	buf_add_str(name, targets->prefix);
	if (!table_name_fit(name, spelling, err))
		return ROW_REFUSED;
	if (!spelling.len || name->len - strlen(targets->prefix) > MAX_NAME_BYTES) {
		error_set(err, "a table's name must have from 1 to %d bytes", MAX_NAME_BYTES);
		return ROW_REFUSED;
	}
	if (map_get(&targets->by_name, buf_slice(name)) ||
	    (int64_t)targets->by_name.count < targets->max_count)
		return ROW_APPENDED;
	error_set(err,
		  "%s would be one table more than the limit of %lld; use a template with "
		  "fewer values, or raise --max-tables",
		  buf_str(name), (long long)targets->max_count);
	return ROW_FAILED;
}

enum row_fate lake_targets_find(struct lake_targets *targets, const struct record *rec,
				struct lake_target **target, struct slice *spelling,
				struct error *err)
{
	struct buf name = {0};

	*spelling = (struct slice){0};
	if ((*target = targets->only))
		return ROW_APPENDED;
	if (!record_need_fields(rec, err) || !template_expand(targets->pattern, rec, spelling, err))
		return ROW_REFUSED;
	if ((*target = map_get(&targets->by_spelling, *spelling))) {
		*spelling = (struct slice){0};
		return ROW_APPENDED;
	}
	enum row_fate fate = name_target(targets, *spelling, &name, err);

	if (fate == ROW_APPENDED && !(*target = map_get(&targets->by_name, buf_slice(&name))) &&
	    !(*target = add_target(targets, buf_str(&name), err)))
		fate = ROW_FAILED;
	buf_free(&name);
	return fate;
}

bool lake_targets_may_give(const struct lake_targets *targets, const char *name)
{
	return targets->pattern && slice_starts(slice_of(name), targets->prefix) &&
	       !strpbrk(name + strlen(targets->prefix), "./");
}

void lake_targets_remember(struct lake_targets *targets, struct slice spelling,
			   struct lake_target *target)
{
	map_entry(&targets->by_spelling, spelling)->value = target;
}

static void free_target(void *memory)
{
	struct lake_target *target = memory;

	lake_target_end_batch(target);
	claims_free(&target->claims);
	lake_table_free(&target->table);
	free(target->spelling);
	free(target);
}

void lake_targets_free(struct lake_targets *targets)
{
	map_free(&targets->by_name, free_target);
	map_free(&targets->by_spelling, NULL);
	map_free(&targets->seen_by_all, claims_free_ranges);
	if (targets->pattern)
		template_free(targets->pattern);
	free(targets->prefix);
}
