/* The objects that URLs name, and their content as lines. */
#pragma once

#include "record/record.h"
#include "record/split.h"
#include "store/store.h"
#include "table/column.h"

struct source_object {
	struct store *store;
	char *name, *version;
	int64_t size, modified_ms;
};

/* Empty when zeroed. */
struct source {
	LIST(struct source_object) objects;
	LIST(struct store *) stores;
	int64_t total_bytes;
	bool typed; /* rows are read as under --typed, and come with their shapes */
};

/*
 * Adds the object at `url`; or else, in name order, those below it or those that its "*" matches.
 * Below what is named, gcs-put's own folders and names that start with a dot are left out.
 * STORE_MISSING if there is nothing at all.
 */
enum store_status source_add(struct source *source, const char *url, enum auth_mode auth,
			     struct error *err);

/* Adds the object at `url`. STORE_MISSING if that is none. */
enum store_status source_add_object(struct source *source, const char *url, enum auth_mode auth,
				    struct error *err);

void source_free(struct source *source);

/*
 * Visits each line or row of each object, be it text, Avro or Parquet, in the version that was
 * listed. Counts the bytes and shows the progress. The line that a fault cuts short is not visited.
 */
bool source_each_line(const struct source *source, line_visit *visit, void *context,
		      struct error *err);

/* Edits `rec` so that the line's place is its position, instead of any that it had. */
void source_set_position(struct record *rec, const struct object_line *line);

/* The same, at once, for a dead letter that has none. Its replay is booked under that place. */
bool source_place_letter(struct record *rec, const struct object_line *line, struct error *err);

/* Gives `rec`, which is the line, the line's shape and table, or else the shape of its values. */
bool source_set_shape(struct record *rec, const struct object_line *line, struct error *err);

/* Appends the writer's schema if the object is an Avro container file, and else nothing. */
bool source_avro_schema(const struct source_object *object, struct buf *text, struct error *err);

/* The columns that bq-schema gives such a schema. */
bool source_avro_table(struct slice text, struct column *table, struct error *err);

/* The columns of a Parquet object. Release them with column_free. */
bool source_table(const struct source_object *object, struct column *table, struct error *err);
