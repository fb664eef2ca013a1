#include "bigquery/parcel.h"

#include <stdlib.h>

#include "base/omissions.h"

#define MAX_BYTES ((size_t)16 << 20)

struct parcel *parcel_new(struct write_table *table)
{
	struct parcel *parcel = NEW(struct parcel);

	parcel->table = table;
	parcel->version = table->known.version;
	return parcel;
}

void parcel_free(struct parcel *parcel)
{
	append_batch_free(&parcel->batch);
	arena_free(&parcel->lines);
	free(parcel->records.items);
	free(parcel);
}

static bool encode(struct parcel *parcel, const struct record *rec, struct table_need *need,
		   struct error *err)
{
	static struct buf message;

	message.len = 0;
	omissions_begin();
	if (!write_table_encode(parcel->table, need, rec, &message, err) ||
	    (message.len > APPEND_MAX_ROW_BYTES &&
	     !fail(err, "the row is larger than the limit of %zu MiB",
		   APPEND_MAX_ROW_BYTES >> 20))) {
		omissions_undo();
		return false;
	}
	append_batch_add(&parcel->batch, buf_slice(&message), &parcel->table->known.encoder);
	return true;
}

bool parcel_add(struct parcel *parcel, const struct record *rec, struct held_record held,
		struct error *err)
{
	const struct known_table *table = &parcel->table->known;

	parcel->is_raw = parcel->is_raw || parcel->version != table->version ||
			 (held.need && !need_judge(held.need, table));
	if (!parcel->is_raw && !encode(parcel, rec, held.need, err)) {
		if (!table->is_remembered)
			return false;
		parcel->is_raw = true;
	}
	char *line = arena_take(&parcel->lines, rec->root->len);

	held.line = (struct slice){line, rec->root->len};
	LIST_PUSH(&parcel->records, held);
	memcpy(line, rec->root->text, rec->root->len);
	return true;
}

void parcel_read(const struct parcel *parcel, size_t index, struct record *rec)
{
	struct error err;

	if (!record_parse(rec, parcel->records.items[index].line, &err))
		die("%s", err.message);
}

bool parcel_is_full(const struct parcel *parcel)
{
	size_t bytes = parcel->is_raw ? parcel->lines.used : parcel->batch.fields.used;

	return bytes >= APPEND_BATCH_BYTES || parcel_size(parcel) >= MAX_BYTES;
}

void parcels_insert(struct parcels *list, size_t index, struct parcel *parcel)
{
	LIST_PUSH(list, parcel);
	for (size_t i = list->count - 1; i > index; i--)
		list->items[i] = list->items[i - 1];
	list->items[index] = parcel;
}

struct parcel *parcels_take(struct parcels *list, size_t index)
{
	struct parcel *parcel = list->items[index];

	for (list->count--; index < list->count; index++)
		list->items[index] = list->items[index + 1];
	return parcel;
}
