/* What a table's metadata.json says, checked. Formats 1 and 2 are read. */
#pragma once

#include "base/map.h"
#include "iceberg/partition.h"

/* For an id or a count that is absent. */
#define ICEBERG_NONE (-1)

struct iceberg_snapshot {
	int64_t id, parent_id; /* the parent may be ICEBERG_NONE, or have expired */
	int64_t sequence_number, timestamp_ms;
	int64_t schema_id; /* or ICEBERG_NONE */
	const char *manifest_list;
	const json_t *summary; /* of strings, "operation" among them; or NULL */
};

/* Its strings belong to `json`, of which it holds a reference. Empty when zeroed. */
struct iceberg_metadata {
	json_t *json;
	int64_t format_version;
	const char *uuid;	   /* empty if format 1 has none */
	struct slice location;	   /* without a final slash */
	json_t *properties, *refs; /* objects, or NULL */
	int64_t last_sequence_number, last_updated_ms;
	int last_column_id;

	const struct iceberg_schema *schema;	 /* the current one */
	const struct iceberg_spec *spec;	 /* the default */
	const struct iceberg_snapshot *snapshot; /* the head of `main`, or NULL */

	LIST(struct iceberg_schema) schemas;
	LIST(struct iceberg_spec) specs;
	LIST(struct iceberg_snapshot) snapshots; /* in the order of the JSON */
	struct map snapshots_by_id;
	bool lacks_history;
};

/* A failure leaves it empty. */
bool iceberg_metadata_parse(struct iceberg_metadata *metadata, json_t *json, struct error *err);
void iceberg_metadata_free(struct iceberg_metadata *metadata);

/* Frees the snapshots and the logs, which are nearly all of it. Load it again before a commit. */
void iceberg_metadata_drop_history(struct iceberg_metadata *metadata);

/* Each is NULL if there is none. */
const struct iceberg_snapshot *iceberg_find_snapshot(const struct iceberg_metadata *metadata,
						     int64_t id);
const struct iceberg_schema *iceberg_find_schema(const struct iceberg_metadata *metadata,
						 int64_t id);
const struct iceberg_spec *iceberg_find_spec(const struct iceberg_metadata *metadata, int64_t id);

/* What was the head of `main` at that time, by the snapshot log. */
const struct iceberg_snapshot *iceberg_snapshot_at(const struct iceberg_metadata *metadata,
						   int64_t time_ms);

/* A property, or a member of a summary, that holds a number. */
int64_t iceberg_number(const json_t *strings, const char *name, int64_t absent);

/* Whether the property says "true" or "false", in any case. */
bool iceberg_property_is(const struct iceberg_metadata *metadata, const char *name, bool truth);
