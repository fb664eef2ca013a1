#include "sql/mirror.h"

#include <strings.h>

#include "sql/names.h"
#include "sql/text.h"

static const char *const units[] = {"HOUR", "DAY", "MONTH", "YEAR"};

enum granularity mirror_granularity_of(const char *unit)
{
	for (size_t i = 0; unit && i < COUNT(units); i++)
		if (strcmp(unit, units[i]) == 0)
			return i;
	return GRANULARITY_DAY;
}

struct column_list mirror_kafka_columns(void)
{
	static const struct column topic = {.name = "_kafka_topic", .type = COLUMN_STRING},
				   partition = {.name = "_kafka_partition", .type = COLUMN_INT64},
				   offset = {.name = "_kafka_offset", .type = COLUMN_INT64},
				   ts = {.name = "_kafka_ts", .type = COLUMN_TIMESTAMP};
	static const struct column *all[] = {&topic, &partition, &offset, &ts};

	return (struct column_list){.items = all, .count = COUNT(all)};
}

static bool is_among(const char *name, const char *words)
{
	return strcasestr(xformat(" %s ", words), xformat(" %s ", name)) && !strchr(name, ' ');
}

/* A schema taken from staging, or inferred from changes, has the pipeline's own columns too. */
static struct column_list user_columns(const struct column *schema, const char *path,
				       enum mirror_style style)
{
	struct column_list user = {0};
	bool is_staging =
		column_find(schema, SLICE("_op")) && column_find(schema, SLICE("_snapshot"));

	for (size_t i = 0; i < schema->fields.count; i++) {
		const char *name = schema->fields.items[i].name;

		if (is_among(
			    name,
			    "_age _since _read_from _started _first_seq _min_key _max_key "
			    "_touched _min_touched _max_touched _min_lost _max_lost _lost_count "
			    "_min_seq _floor_seq _has_deletes _has_nulls _has_unplaced _unknown_columns") ||
		    (style != MIRROR_CURRENT && is_among(name, "_deleted")) ||
		    (style == MIRROR_HISTORY && is_among(name, "_valid_from _valid_to _copy")))
			die("%s: the script needs the name %s for itself; rename that column, or "
			    "take it out of the schema",
			    path, name);
		if (!is_among(name, MIRROR_OWN_COLUMNS) &&
		    !(is_staging && is_among(name, MIRROR_SOURCE_COLUMNS)))
			LIST_PUSH(&user, &schema->fields.items[i]);
	}
	return user;
}

bool mirror_is_time(const struct column *column)
{
	return column->type == COLUMN_TIMESTAMP || column->type == COLUMN_DATETIME ||
	       column->type == COLUMN_DATE;
}

static bool can_be_key(const struct column *column)
{
	switch (column->type) {
	case COLUMN_FLOAT64:
	case COLUMN_INTERVAL:
	case COLUMN_GEOGRAPHY:
	case COLUMN_JSON:
	case COLUMN_RANGE:
	case COLUMN_STRUCT:
	case COLUMN_LIST:
		return false;
	default:
		return true;
	}
}

/* A log of changes keeps all that staging tells of where each is from. */
static struct column_list origin_columns(const struct column *schema)
{
	struct column_list origin = {0};

	for (size_t i = 0; i < schema->fields.count; i++)
		if (is_among(schema->fields.items[i].name,
			     MIRROR_KAFKA_COLUMNS " " MIRROR_SOURCE_COLUMNS))
			LIST_PUSH(&origin, &schema->fields.items[i]);
	return origin;
}

static void choose_columns(struct mirror *mirror, const struct column *schema,
			   const struct mirror_options *options)
{
	struct strings excluded = {0};

	for (size_t i = 0; i < options->exclude.count; i++) {
		const char *name = options->exclude.items[i];
		bool is_known = column_find(schema, slice_of(name)) || !options->staging;

		LIST_PUSH(is_known ? &excluded : &mirror->unknown_excluded, name);
	}
	mirror->staged = user_columns(schema, options->schema, mirror->style);
	struct column_list kept =
		columns_without(mirror->staged, columns_named(schema, "--exclude", &excluded));

	mirror->keys = columns_named(schema, "--key", &options->key);
	for (size_t i = 0; i < mirror->keys.count; i++) {
		const struct column *key = mirror->keys.items[i];

		if (!columns_hold(kept, key))
			die_usage("--key: %s is not among the target's own columns", key->name);
		if (!can_be_key(key))
			die_usage("--key: %s has the type %s, which cannot be a key; use a string, "
				  "an exact number or a time",
				  key->name, column_plain_type(key));
	}
	mirror->values = columns_without(kept, mirror->keys);
	if (options->meta)
		mirror->meta = options->key.count || !options->columns ? mirror_kafka_columns()
								       : origin_columns(schema);
	mirror->stored = columns_join(kept, mirror->meta);
}

static void choose_cluster(struct mirror *mirror, const struct column *schema,
			   const struct strings *names)
{
	mirror->cluster =
		names->count ? columns_named(schema, "--cluster-by", names) : mirror->keys;
	if (names->count > CLUSTER_MAX_COLUMNS)
		die_usage("--cluster-by: BigQuery takes at most %d columns", CLUSTER_MAX_COLUMNS);
	for (size_t i = 0; i < names->count; i++) {
		const struct column *column = mirror->cluster.items[i];

		if (!columns_hold(mirror->stored, column) || !column_clusters(column))
			die_usage("--cluster-by: the target cannot be clustered by %s, which is %s",
				  column->name,
				  column_clusters(column) ? "not among its own columns"
							  : column_plain_type(column));
	}
}

static void choose_partition(struct mirror *mirror, const struct column *schema,
			     const struct mirror_options *options)
{
	const char *name = options->partition_by;
	const struct column *column;

	if (!name && (options->range || options->require_partition_filter ||
		      options->granularity != GRANULARITY_DAY))
		die_usage("--granularity, --range and --require-partition-filter need "
			  "--partition-by");
	if (!name && options->immutable_partition)
		die_usage("--immutable-partition needs --partition-by");
	if (!name)
		return;
	column = columns_named(schema, "--partition-by", &(struct strings){&name, 1, 1}).items[0];
	if (!columns_hold(mirror->stored, column))
		die_usage("--partition-by: %s is not among the target's own columns", name);
	if (!mirror_is_time(column) && column->type != COLUMN_INT64)
		die_usage("--partition-by: %s has the type %s; BigQuery partitions by TIMESTAMP, "
			  "DATETIME, DATE or INT64",
			  name, column_plain_type(column));
	if (mirror_is_time(column) && options->range)
		die_usage("--range is for an INT64 column; for %s use --granularity", name);
	if (!mirror_is_time(column) && options->granularity != GRANULARITY_DAY)
		die_usage("--granularity is for a time column; for %s use --range", name);
	if (column->type == COLUMN_DATE && options->granularity == GRANULARITY_HOUR)
		die_usage("--granularity: the DATE column %s has no hours", name);
	mirror->partition = column;
	mirror->partition_is_required = column->required;
	mirror->immutable_partition = options->immutable_partition;
	mirror->granularity = options->granularity;
	mirror->unit = units[options->granularity];
}

/*
 * Text that sorts as the --order column does, for the target to remember in _seq. The column need
 * not be in the schema: padded to 19 places, integers from 0 up and times sort alike as text.
 */
static const char *order_text(const struct column *schema, const char *name)
{
	const struct column *column = column_find(schema, slice_of(name));
	const char *value = xformat("S.%s", sql_path("--order", name));

	if (!column || mirror_is_time(column) || column->type == COLUMN_INT64)
		return sql("FORMAT('%19s', IFNULL(CAST({value} AS STRING), ''))", value);
	if (column->type != COLUMN_STRING)
		die_usage("--order: %s has the type %s; use an INT64, a time or a STRING", name,
			  column_plain_type(column));
	return xformat("IFNULL(%s, '')", value);
}

/*
 * A wide schema that fits into a view or a script without them must get one. With them a column
 * takes its name 8 times and up to 360 characters more, of the 256K that a view may have.
 */
static bool has_room_for_kinds(const struct mirror *mirror)
{
	size_t size = 0;

	for (size_t i = 0; i < mirror->values.count; i++)
		size += 8 * strlen(mirror->values.items[i]->name) + 360;
	return size <= 240000;
}

static void describe_staging(struct mirror *mirror, const struct column *schema,
			     const struct mirror_options *options)
{
	bool foreign = options->order.count || options->delete_when;
	const char *arrival = foreign ? "_PARTITIONTIME" : "_arrived_at";
	struct buf order = {0};

	for (size_t i = 0; i < options->order.count; i++)
		sql_append(&order, " || ' ' || ", order_text(schema, options->order.items[i]));
	mirror->seq = order.len ? buf_str(&order) : "S._seq";
	mirror->is_foreign = foreign;
	mirror->spares_kinds = !foreign && (options->columns || has_room_for_kinds(mirror));
	mirror->has_deletes = !foreign || options->delete_when;
	mirror->op = foreign ? "'upsert'" : "S._op";
	if (options->delete_when)
		mirror->op = xformat("IF((%s), 'delete', 'upsert')", options->delete_when);
	mirror->unchanged = foreign ? "CAST([] AS ARRAY<STRING>)"
				    : "SPLIT(LOWER(ARRAY_TO_STRING(S._unchanged, ',')), ',')";
	if (options->arrival)
		arrival = options->arrival;
	mirror->by_ingestion = strcasecmp(arrival, "_PARTITIONTIME") == 0;
	mirror->arrival = mirror->by_ingestion ? "S._PARTITIONTIME"
					       : xformat("S.%s", sql_path("--arrival", arrival));
}

struct mirror mirror_from_options(const struct mirror_options *options)
{
	struct mirror mirror = {.style = MIRROR_CURRENT};

	if (options->soft_delete)
		mirror.style = MIRROR_SOFT_DELETE;
	if (options->history)
		mirror.style = MIRROR_HISTORY;
	if (options->history && options->soft_delete)
		die_usage("--history keeps deleted rows already; leave out --soft-delete");
	if (options->delete_when && !slice_trim(slice_of(options->delete_when)).len)
		die_usage("--delete-when needs a condition, such as \"__deleted = 'true'\"");
	if (options->delete_when && !options->order.count)
		die_usage("--delete-when needs --order: the columns that put changes in order");
	struct column *schema =
		options->columns ? options->columns : sql_schema_load("--schema", options->schema);

	choose_columns(&mirror, schema, options);
	choose_cluster(&mirror, schema, &options->cluster_by);
	choose_partition(&mirror, schema, options);
	sql_schema_relax(schema, &options->key);
	describe_staging(&mirror, schema, options);
	return mirror;
}

void mirror_need_key(const struct mirror_options *options)
{
	if (!options->key.count)
		die_usage("--key is needed: the columns that identify a row");
}

const char *mirror_partition_of(const struct mirror *mirror, const char *value)
{
	enum column_type type = mirror->partition->type;

	if (type == COLUMN_INT64 || (type == COLUMN_DATE && mirror->granularity == GRANULARITY_DAY))
		return value;
	return xformat("%s_TRUNC(%s, %s)", column_type_name(type), value, mirror->unit);
}

const char *mirror_same_key(const struct mirror *mirror, const char *a, const char *b)
{
	struct buf condition = {0};

	for (size_t i = 0; i < mirror->keys.count; i++) {
		const char *c = column_quoted(mirror->keys.items[i]);
		const char *equal = sql("{a}.{c} = {b}.{c}", a, b, c);

		/* IS NOT DISTINCT FROM is not the equality that BigQuery's joins ask for. */
		if (!mirror->keys.items[i]->required)
			equal = sql("TO_JSON_STRING({a}.{c}) = TO_JSON_STRING({b}.{c})", a, b, c);
		sql_append(&condition, "\nAND ", equal);
	}
	return buf_str(&condition);
}
