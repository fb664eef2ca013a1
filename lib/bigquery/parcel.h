/* Records on their way to one table. They are kept, to be encoded anew or become dead letters. */
#pragma once

#include "bigquery/append.h"
#include "bigquery/write_tables.h"
#include "record/stream.h"

struct held_record {
	struct slice line; /* parcel_add sets it */
	struct stream_mark mark;
	struct table_need *need;
};

struct parcel {
	struct write_table *table;
	struct arena lines;
	LIST(struct held_record) records;
	struct append_batch batch; /* a row for each record, or for the first few if it `is_raw` */
	unsigned version;	   /* of the table, as the rows have it */
	bool is_raw;

	enum append_outcome outcome;
	struct error err;
};

struct parcels {
	struct parcel **items;
	size_t count, capacity;
};

struct parcel *parcel_new(struct write_table *table);
void parcel_free(struct parcel *parcel);

/*
 * Adds the record, or says why the table refuses it. If only BigQuery could tell, the parcel
 * becomes raw.
 */
bool parcel_add(struct parcel *parcel, const struct record *rec, struct held_record held,
		struct error *err);

/* Parses one of its records into `rec`. */
void parcel_read(const struct parcel *parcel, size_t index, struct record *rec);

bool parcel_is_full(const struct parcel *parcel);

static inline size_t parcel_size(const struct parcel *parcel)
{
	return parcel->lines.used + parcel->batch.fields.used + parcel->batch.gaps.len +
	       parcel->records.count * (sizeof(struct held_record) + sizeof(struct append_row));
}

void parcels_insert(struct parcels *list, size_t index, struct parcel *parcel);
struct parcel *parcels_take(struct parcels *list, size_t index);
