#include "iceberg/metadata.h"

#include <stdlib.h>
#include <strings.h>

#define MAX_COUNTER ((int64_t)1 << 62)

static struct slice key_of(const int64_t *id)
{
	return (struct slice){(const char *)id, sizeof(*id)};
}

const struct iceberg_snapshot *iceberg_find_snapshot(const struct iceberg_metadata *metadata,
						     int64_t id)
{
	return map_get(&metadata->snapshots_by_id, key_of(&id));
}

const struct iceberg_schema *iceberg_find_schema(const struct iceberg_metadata *metadata,
						 int64_t id)
{
	for (size_t i = 0; i < metadata->schemas.count; i++)
		if (metadata->schemas.items[i].id == id)
			return &metadata->schemas.items[i];
	return NULL;
}

const struct iceberg_spec *iceberg_find_spec(const struct iceberg_metadata *metadata, int64_t id)
{
	for (size_t i = 0; i < metadata->specs.count; i++)
		if (metadata->specs.items[i].id == id)
			return &metadata->specs.items[i];
	return NULL;
}

static bool add_schema(struct iceberg_metadata *metadata, const json_t *json, struct error *err)
{
	struct iceberg_schema schema;

	if (!iceberg_schema_from_json(&schema, json, err))
		return fail_in(err, "schema %d", schema.id);
	LIST_PUSH(&metadata->schemas, schema);
	return true;
}

/* Format 1 may have only the current one of each. */
static bool read_schemas(struct iceberg_metadata *metadata, struct error *err)
{
	const json_t *list = json_object_get(metadata->json, "schemas");

	if (!list && !add_schema(metadata, json_object_get(metadata->json, "schema"), err))
		return false;
	for (size_t i = 0; i < json_array_size(list); i++)
		if (!add_schema(metadata, json_array_get(list, i), err))
			return false;
	metadata->schema =
		list ? iceberg_find_schema(
			       metadata,
			       document_integer(metadata->json, "current-schema-id", ICEBERG_NONE))
		     : metadata->schemas.items;
	return metadata->schema || fail(err, "damaged: the current schema is missing");
}

static bool add_spec(struct iceberg_metadata *metadata, int64_t id, const json_t *fields,
		     struct error *err)
{
	struct iceberg_spec spec;
	bool done = iceberg_spec_from_json(&spec, (int)id, fields, err);

	for (size_t i = 0; i < metadata->schemas.count; i++)
		iceberg_spec_bind(&spec, &metadata->schemas.items[i].table);
	iceberg_spec_bind(&spec, &metadata->schema->table);
	LIST_PUSH(&metadata->specs, spec);
	return done;
}

static bool read_specs(struct iceberg_metadata *metadata, struct error *err)
{
	const json_t *list = json_object_get(metadata->json, "partition-specs");

	if (!list && !add_spec(metadata, 0, json_object_get(metadata->json, "partition-spec"), err))
		return false;
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *json = json_array_get(list, i);

		if (!add_spec(metadata, document_integer(json, "spec-id", 0),
			      json_object_get(json, "fields"), err))
			return false;
	}
	metadata->spec =
		iceberg_find_spec(metadata, document_integer(metadata->json, "default-spec-id", 0));
	return metadata->spec || fail(err, "damaged: the default partition spec is missing");
}

static bool read_snapshots(struct iceberg_metadata *metadata, struct error *err)
{
	const json_t *list = json_object_get(metadata->json, "snapshots");
	int64_t head = document_integer(metadata->json, "current-snapshot-id", ICEBERG_NONE);

	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *json = json_array_get(list, i);

		LIST_PUSH(&metadata->snapshots,
			  (struct iceberg_snapshot){
				  document_integer(json, "snapshot-id", ICEBERG_NONE),
				  document_integer(json, "parent-snapshot-id", ICEBERG_NONE),
				  document_integer(json, "sequence-number", 0),
				  document_integer(json, "timestamp-ms", 0),
				  document_integer(json, "schema-id", ICEBERG_NONE),
				  document_text(json, "manifest-list"),
				  json_object_get(json, "summary")});
	}
	for (size_t i = 0; i < metadata->snapshots.count; i++) {
		struct iceberg_snapshot *snapshot = &metadata->snapshots.items[i];
		struct map_entry *slot =
			map_entry(&metadata->snapshots_by_id, key_of(&snapshot->id));

		if (snapshot->id == ICEBERG_NONE || slot->value)
			return fail(err, "damaged: a snapshot has no id of its own");
		slot->value = snapshot;
	}
	head = document_integer(json_object_get(metadata->refs, "main"), "snapshot-id", head);
	metadata->snapshot = iceberg_find_snapshot(metadata, head);
	return metadata->snapshot || head == ICEBERG_NONE ||
	       fail(err, "damaged: the current snapshot is missing");
}

static bool read_all(struct iceberg_metadata *metadata, struct error *err)
{
	const json_t *json = metadata->json;
	const char *uuid = document_text(json, "table-uuid");
	const char *location = document_text(json, "location");
	int64_t last_column_id = document_integer(json, "last-column-id", ICEBERG_NONE);

	metadata->format_version = document_integer(json, "format-version", 0);
	metadata->last_sequence_number = document_integer(json, "last-sequence-number", 0);
	metadata->last_updated_ms = document_integer(json, "last-updated-ms", 0);
	if (metadata->format_version > 2)
		return fail(err, "Iceberg's format %lld is not supported",
			    (long long)metadata->format_version);
	if (metadata->format_version < 1 || !location || last_column_id < 0 ||
	    last_column_id > INT32_MAX / 2 ||
	    (uint64_t)metadata->last_sequence_number > MAX_COUNTER)
		return fail(err, "this is not the metadata of an Iceberg table");
	metadata->last_column_id = (int)last_column_id;
	metadata->uuid = uuid ? uuid : "";
	metadata->location = slice_without_suffix(slice_of(location), "/");
	metadata->properties = json_object_get(json, "properties");
	metadata->refs = json_object_get(json, "refs");
	return read_schemas(metadata, err) && read_specs(metadata, err) &&
	       read_snapshots(metadata, err);
}

bool iceberg_metadata_parse(struct iceberg_metadata *metadata, json_t *json, struct error *err)
{
	*metadata = (struct iceberg_metadata){.json = json_incref(json)};
	if (read_all(metadata, err))
		return true;
	iceberg_metadata_free(metadata);
	return false;
}

void iceberg_metadata_free(struct iceberg_metadata *metadata)
{
	for (size_t i = 0; i < metadata->schemas.count; i++)
		column_free(&metadata->schemas.items[i].table);
	for (size_t i = 0; i < metadata->specs.count; i++)
		iceberg_spec_free(&metadata->specs.items[i]);
	free(metadata->schemas.items);
	free(metadata->specs.items);
	free(metadata->snapshots.items);
	map_free(&metadata->snapshots_by_id, NULL);
	json_decref(metadata->json);
	*metadata = (struct iceberg_metadata){0};
}

void iceberg_metadata_drop_history(struct iceberg_metadata *metadata)
{
	json_object_del(metadata->json, "snapshots");
	json_object_del(metadata->json, "snapshot-log");
	json_object_del(metadata->json, "metadata-log");
	map_free(&metadata->snapshots_by_id, NULL);
	metadata->snapshots.count = 0;
	metadata->snapshot = NULL;
	metadata->lacks_history = true;
}

const struct iceberg_snapshot *iceberg_snapshot_at(const struct iceberg_metadata *metadata,
						   int64_t time_ms)
{
	const json_t *log = json_object_get(metadata->json, "snapshot-log");
	int64_t id = ICEBERG_NONE;

	for (size_t i = 0; i < json_array_size(log); i++)
		if (document_integer(json_array_get(log, i), "timestamp-ms", 0) <= time_ms)
			id = document_integer(json_array_get(log, i), "snapshot-id", ICEBERG_NONE);
	return iceberg_find_snapshot(metadata, id);
}

int64_t iceberg_number(const json_t *strings, const char *name, int64_t absent)
{
	const char *text = document_text(strings, name);
	int64_t number;

	return text && slice_to_int64(slice_of(text), &number) ? number : absent;
}

bool iceberg_property_is(const struct iceberg_metadata *metadata, const char *name, bool truth)
{
	const char *text = document_text(metadata->properties, name);

	return text && strcasecmp(text, truth ? "true" : "false") == 0;
}
