#include "lake/expiry.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/instant.h"

/* Google's catalog takes no metadata over 1 MB. */
#define BUDGET_BYTES 800000

struct expiry {
	const struct iceberg_metadata *metadata;
	bool *is_kept; /* for each snapshot */
	int64_t bytes; /* of the metadata as it would be */
};

static int64_t size_of(const json_t *json)
{
	return (int64_t)json_dumpb(json, NULL, 0, JSON_COMPACT);
}

static size_t index_of(const struct expiry *expiry, const struct iceberg_snapshot *snapshot)
{
	return snapshot - expiry->metadata->snapshots.items;
}

static int64_t snapshot_bytes(const struct expiry *expiry, size_t index)
{
	return size_of(json_array_get(json_object_get(expiry->metadata->json, "snapshots"), index));
}

/* A tag keeps its snapshot, and another branch all that led to it. */
static void keep_referenced(struct expiry *expiry)
{
	const struct iceberg_metadata *metadata = expiry->metadata;
	const char *name;
	json_t *ref;

	json_object_foreach(metadata->refs, name, ref) {
		bool is_branch =
			document_text_is(ref, "type", "branch") && strcmp(name, "main") != 0;
		const struct iceberg_snapshot *snapshot = iceberg_find_snapshot(
			metadata, document_integer(ref, "snapshot-id", ICEBERG_NONE));

		for (size_t left = is_branch ? metadata->snapshots.count : 1; snapshot && left;
		     left--) {
			expiry->is_kept[index_of(expiry, snapshot)] = true;
			snapshot = iceberg_find_snapshot(metadata, snapshot->parent_id);
		}
	}
}

static int64_t main_rule(const struct iceberg_metadata *metadata, const char *name)
{
	char *property = xformat("history.expire.%s", name);
	int64_t rule = document_integer(json_object_get(metadata->refs, "main"), name,
					iceberg_number(metadata->properties, property, 0));

	free(property);
	return rule;
}

/*
 * The newest of `main` stay, as many as are asked for and fit, and all that the table's own rules
 * keep. Returns the sequence number of the oldest.
 */
static int64_t keep_newest(struct expiry *expiry, int64_t wanted)
{
	const struct iceberg_metadata *metadata = expiry->metadata;
	const struct iceberg_snapshot *snapshot = metadata->snapshot;
	int64_t least = main_rule(metadata, "min-snapshots-to-keep"), oldest = 0;
	int64_t age_ms = main_rule(metadata, "max-snapshot-age-ms"), now = clock_wall_ms();

	for (int64_t count = 2; snapshot && count < 2 + (int64_t)metadata->snapshots.count;
	     count++) {
		int64_t bytes = snapshot_bytes(expiry, index_of(expiry, snapshot));
		bool is_owed = count <= 2 || count <= least ||
			       (age_ms > 0 && snapshot->timestamp_ms > now - age_ms);

		if (!is_owed && (count > wanted || expiry->bytes + bytes > BUDGET_BYTES))
			break;
		expiry->is_kept[index_of(expiry, snapshot)] = true;
		expiry->bytes += bytes;
		oldest = snapshot->sequence_number;
		snapshot = iceberg_find_snapshot(metadata, snapshot->parent_id);
	}
	return oldest;
}

static bool is_schema_needed(const struct expiry *expiry, const struct iceberg_schema *schema)
{
	const struct iceberg_metadata *metadata = expiry->metadata;

	for (size_t i = 0; i < metadata->snapshots.count; i++)
		if (expiry->is_kept[i] && metadata->snapshots.items[i].schema_id == schema->id)
			return true;
	/* It may be the last to tell the type of a column that was partitioned by. */
	for (size_t i = 0; i < metadata->specs.count; i++)
		for (size_t j = 0; j < metadata->specs.items[i].fields.count; j++) {
			int id = metadata->specs.items[i].fields.items[j].source_id;

			if (!iceberg_column_of_id(&metadata->schema->table, id, NULL) &&
			    iceberg_column_of_id(&schema->table, id, NULL))
				return true;
		}
	return schema->id >= metadata->schema->id;
}

/* Not every catalog can, so only when they have begun to weigh. */
static void remove_schemas(const struct expiry *expiry, json_t *requirements, json_t *updates)
{
	const struct iceberg_metadata *metadata = expiry->metadata;
	json_t *ids = json_array();

	if (size_of(json_object_get(metadata->json, "schemas")) > BUDGET_BYTES / 4)
		for (size_t i = 0; i < metadata->schemas.count; i++)
			if (!is_schema_needed(expiry, &metadata->schemas.items[i]))
				json_array_append_new(ids,
						      json_integer(metadata->schemas.items[i].id));
	if (json_array_size(ids)) {
		json_array_append_new(requirements,
				      json_pack("{ss si}", "type", "assert-current-schema-id",
						"current-schema-id", metadata->schema->id));
		json_array_append_new(updates, json_pack("{ss sO}", "action", "remove-schemas",
							 "schema-ids", ids));
	}
	json_decref(ids);
}

static void require_refs(const struct iceberg_metadata *metadata, json_t *requirements)
{
	const char *name;
	json_t *ref;

	json_object_foreach(metadata->refs, name, ref)
		if (strcmp(name, "main") != 0)
			json_array_append_new(requirements,
					      json_pack("{ss ss sO?}", "type",
							"assert-ref-snapshot-id", "ref", name,
							"snapshot-id",
							json_object_get(ref, "snapshot-id")));
}

/* All but the snapshots, and with room for the commit's own. */
static int64_t fixed_bytes(const struct iceberg_metadata *metadata, const json_t *updates)
{
	json_t *rest = json_copy(metadata->json);

	json_object_del(rest, "snapshots");
	int64_t bytes = size_of(rest) + size_of(json_array_get(updates, 0));

	json_decref(rest);
	return bytes;
}

void expiry_add(const struct lake_table *table, json_t *requirements, json_t *updates)
{
	const struct iceberg_metadata *metadata = table->metadata;
	size_t before = json_array_size(updates);

	if (!table->options->keep_snapshots || iceberg_property_is(metadata, "gc.enabled", false))
		return;
	struct expiry expiry = {metadata, xcalloc(metadata->snapshots.count + 1, sizeof(bool)),
				fixed_bytes(metadata, updates)};
	int64_t oldest = keep_newest(&expiry, table->options->keep_snapshots);

	keep_referenced(&expiry);
	for (size_t i = 0; i < metadata->snapshots.count; i++) {
		const struct iceberg_snapshot *snapshot = &metadata->snapshots.items[i];

		/* One that is staged may yet be published. */
		expiry.is_kept[i] |= snapshot->sequence_number >= oldest ||
				     document_text(snapshot->summary, "wap.id");
		/* Older catalogs take one id at a time. */
		if (!expiry.is_kept[i])
			json_array_append_new(updates,
					      json_pack("{ss s[I]}", "action", "remove-snapshots",
							"snapshot-ids", (json_int_t)snapshot->id));
	}
	remove_schemas(&expiry, requirements, updates);
	if (json_array_size(updates) > before)
		require_refs(metadata, requirements);
	free(expiry.is_kept);
}

bool expiry_is_overdue(const struct lake_table *table)
{
	if ((int64_t)table->metadata->snapshots.count <= table->options->keep_snapshots)
		return false;
	json_t *requirements = json_array(), *updates = json_pack("[{}]");

	expiry_add(table, requirements, updates);
	bool is_overdue = json_array_size(updates) > 1;

	json_decref(requirements);
	json_decref(updates);
	return is_overdue;
}

static void put_when(struct buf *out, const struct lake_table *table, int64_t last_ms)
{
	const struct iceberg_metadata *metadata = table->metadata;
	int64_t age_ms = main_rule(metadata, "max-snapshot-age-ms");
	int64_t least = main_rule(metadata, "min-snapshots-to-keep");
	int64_t kept =
		table->options->keep_snapshots > least ? table->options->keep_snapshots : least;
	struct instant until = instant_from_count(
		age_ms > 0 && age_ms < INT64_MAX / 2 ? last_ms + age_ms : INT64_MAX, TIME_MILLIS);

	if (!table->options->keep_snapshots || table->refuses_expiry ||
	    iceberg_property_is(metadata, "gc.enabled", false)) {
		buf_add_str(out, "nothing here expires them");
		return;
	}
	buf_printf(out, "the last expires within %lld more commits",
		   (long long)(kept > 2 ? kept - 1 : 1));
	if (instant_in_range(until)) {
		buf_add_str(out, ", but not before ");
		instant_format(out, until);
	}
	buf_add_str(out, ", and iceberg-compact then deletes its files");
	if (least <= 2 && age_ms <= 0 && table->options->keep_snapshots > 1)
		buf_add_str(out,
			    "; for both at once, run it with --keep-snapshots 1 --older-than 0");
}

static bool is_on_main(const struct iceberg_metadata *metadata,
		       const struct iceberg_snapshot *wanted)
{
	const struct iceberg_snapshot *snapshot = metadata->snapshot;

	for (size_t left = metadata->snapshots.count; left && snapshot && snapshot != wanted;
	     left--)
		snapshot = iceberg_find_snapshot(metadata, snapshot->parent_id);
	return snapshot == wanted;
}

void expiry_report_older(const struct lake_table *table, int64_t sequence_number)
{
	const struct iceberg_metadata *metadata = table->metadata;
	int64_t last_ms = 0;
	size_t count = 0;
	struct buf text = {0};
	const char *name;
	json_t *ref;

	for (size_t i = 0; i < metadata->snapshots.count; i++) {
		const struct iceberg_snapshot *snapshot = &metadata->snapshots.items[i];

		if (snapshot->sequence_number > sequence_number && is_on_main(metadata, snapshot))
			continue;
		count++;
		last_ms = snapshot->timestamp_ms > last_ms ? snapshot->timestamp_ms : last_ms;
	}
	if (!count) {
		report("%s: no snapshot holds the rows any more, and their files are deleted at the age "
		       "of --older-than",
		       table->stored->name);
		return;
	}
	put_when(&text, table, last_ms);
	report("%s: %zu older snapshots may still hold the rows; %s", table->stored->name, count,
	       buf_str(&text));
	json_object_foreach(metadata->refs, name, ref)
		if (strcmp(name, "main") != 0)
			report("%s: the %s %s may hold them until you remove it",
			       table->stored->name,
			       document_text_is(ref, "type", "tag") ? "tag" : "branch", name);
	buf_free(&text);
}
