#include "record/filter.h"
#include "record/unmatched.h"
#include "route/template.h"
#include "route/timefield.h"
#include "json/write.h"

static struct stream_options stream;
static struct template_options options;
static const char *zone;
static struct strings drop_names;
static struct fields drop;
static struct watched_path *watched; /* for each of them */

static const struct option_spec option_specs[] = {
	OPT_TEXT(0, "tz", "ZONE", &zone, "format times in ZONE (UTC)"),
	OPT_CHOICE(0, "time-unit", TIME_UNIT_CHOICES, &options.time_unit, "of epoch numbers"),
	OPT_TEXT(0, "missing", "VALUE", &options.missing, "stands for an absent or empty field"),
	OPT_LIST(0, "drop", "FIELD,...", &drop_names, "remove these fields afterwards"),
	STREAM_OPTIONS(&stream),
	OPT_END,
};

static const struct command command = {
	.name = "partition-path",
	.synopsis = "[OPTION]... TEMPLATE [FILE]...",
	.summary = "Set each record's _pipe.path from its {field} and {field:strftime} values.",
	.example = "partition-path 'type={type}/ymd={timestamp:%Y-%m-%d}/hour={timestamp:%H}'",
	.options = option_specs,
	.role = STAGE_FILTER,
};

static void watch(const struct record *rec, const struct field *field, struct watched_path *path)
{
	const struct shape *shape = record_shape(rec);
	struct field above = {.names = field->names, .depth = field->depth - 1};

	path->option = "drop";
	path->text = field->text;
	watch_try(path);
	if (value_member(record_field(rec, &above), field->names[above.depth]) ||
	    (shape && shape_column_at(&shape->table, field)))
		watch_hit(path);
}

/* A folder's name gives the value back, but not the key, and dedup-latest would pass every change.
 */
static void tell_of_key(const struct shape *shape)
{
	static struct shape_set seen;
	static bool has_told;

	if (has_told || !shape || !shape_set_add(&seen, shape))
		return;
	for (size_t i = 0; i < drop.count && !has_told; i++) {
		const struct column *column = shape_column_at(&shape->table, &drop.items[i]);

		has_told = column && column->key_rank;
		if (has_told)
			report("--drop %s leaves the records without their key; after gcs-cat "
			       "--path-keys, field-edit --key gives them one again",
			       drop.items[i].text);
	}
}

static enum verdict route(struct record *rec, void *pattern)
{
	struct slice path;
	struct error err;

	if (!template_expand(pattern, rec, &path, &err))
		return record_reject(rec, &err);
	json_put_text(record_set_pipe(rec, "path"), path);
	for (size_t i = 0; i < drop.count; i++) {
		if (!watched[i].has_matched)
			watch(rec, &drop.items[i], &watched[i]);
		record_drop_field(rec, &drop.items[i]);
	}
	if (drop.count) {
		tell_of_key(record_shape(rec));
		record_edit_shape(rec, shape_drop_column, drop.items, drop.count);
	}
	return RECORD_KEEP;
}

int main(int argc, char **argv)
{
	struct strings operands = options_parse(&command, argc, argv);
	struct error err;

	if (!operands.count)
		die_usage("a template is needed, such as 'type={type}/ymd={timestamp:%%F}'");
	if (options.missing && !*options.missing)
		die_usage("--missing needs a value that is not empty");
	if (!zone_use(zone, &err))
		die_usage("--tz: %s", err.message);
	struct path_template *pattern =
		template_compile(slice_of(operands.items[0]), options, &err);

	if (!pattern)
		die_usage("the template: %s", err.message);
	drop = fields_from_option("--drop", &drop_names);
	watched = xcalloc(drop.count, sizeof(*watched));
	stream.files = (struct strings){.items = operands.items + 1, .count = operands.count - 1};
	return filter_run(&stream, route, pattern);
}
