#include "sink/merge.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parallel.h"
#include "sink/arrow.h"
#include "sink/rows.h"
#include "sink/transaction.h"

enum piece_state { PIECE_WAITING, PIECE_CHOSEN, PIECE_OUT };

/* An input's bytes, in the temporary file that holds the whole group. */
struct piece {
	const struct input *input;
	struct body body;
	int64_t fetched, rows;
	enum piece_state state;
};

struct merge {
	struct destination *dest;
	const struct group *group;
	struct piece *pieces;
	size_t count;
	struct object_format format;
	struct parquet_schema *schema;
	struct buf arrow_schema; /* that the chosen pieces need, if any */
};

static void leave_out(const struct merge *merge, struct piece *piece, const struct error *why)
{
	report("leaving %s%s alone: %s", merge->dest->store->url, piece->input->name, why->message);
	piece->state = PIECE_OUT;
}

static bool keep_bytes(void *context, struct slice bytes, struct error *err)
{
	struct piece *piece = context;
	int64_t offset = piece->body.offset + piece->fetched;

	piece->fetched += (int64_t)bytes.len;
	if (piece->fetched > piece->body.size)
		return true; /* it is the next piece's room; fetch says what is wrong */
	return temp_file_write(piece->body.fd, offset, bytes, err);
}

static bool count_rows(const struct merge *merge, struct body object, int64_t *rows,
		       struct error *err)
{
	if (!merge->group->is_parquet)
		return ndjson_count(object, rows, err);
	struct parquet_reader *reader = parquet_open_body(&object, err);

	if (!reader)
		return false;
	*rows = parquet_row_count(reader);
	parquet_close(reader);
	return true;
}

static bool fetch(void *context, size_t index, struct error *err)
{
	struct merge *merge = context;
	struct piece *piece = &merge->pieces[index];
	struct store_range range = {.version = &piece->input->info.version};
	enum store_status status = store_read(merge->dest->store, piece->input->name, range,
					      (struct receiver){keep_bytes, piece}, NULL, err);

	if (status == STORE_MISSING || status == STORE_CONFLICT) {
		piece->state = PIECE_OUT;
	} else if (status != STORE_OK) {
		return false;
	} else if (piece->fetched != piece->body.size) {
		error_set(err, "its size differs from the one listed");
		leave_out(merge, piece, err);
	} else if (!count_rows(merge, piece->body, &piece->rows, err)) {
		leave_out(merge, piece, err);
	}
	return true;
}

static bool fits_arrow_schema(struct merge *merge, const struct parquet_reader *reader)
{
	struct slice needed = arrow_needed_schema(reader);

	if (!merge->schema) {
		merge->arrow_schema.len = 0;
		buf_add_slice(&merge->arrow_schema, needed);
	}
	return slice_equal(buf_slice(&merge->arrow_schema), needed);
}

static bool fits_schema(struct merge *merge, struct piece *piece, struct error *why)
{
	struct parquet_reader *reader = parquet_open_body(&piece->body, why);
	bool fits = reader && fits_arrow_schema(merge, reader) &&
		    parquet_union_add(&merge->schema, reader, why);

	if (reader)
		parquet_close(reader);
	if (!fits && !merge->schema)
		leave_out(merge, piece, why);
	return fits;
}

/* Chooses the first waiting piece and all that can go with it, and says how many that is. */
static size_t choose(struct merge *merge)
{
	size_t chosen = 0;
	struct error why;

	if (merge->schema)
		parquet_schema_free(merge->schema);
	merge->schema = NULL;
	for (struct piece *piece = merge->pieces; piece < merge->pieces + merge->count; piece++) {
		if (piece->state == PIECE_WAITING &&
		    (!merge->group->is_parquet || fits_schema(merge, piece, &why))) {
			piece->state = PIECE_CHOSEN;
			chosen++;
		}
	}
	merge->format.parquet = merge->schema;
	return chosen;
}

static void move_chosen(struct merge *merge, enum piece_state state)
{
	for (size_t i = 0; i < merge->count; i++)
		if (merge->pieces[i].state == PIECE_CHOSEN)
			merge->pieces[i].state = state;
}

static bool copy_piece(const struct merge *merge, struct piece *piece, struct encoder *encoder,
		       struct error *err)
{
	if (!merge->group->is_parquet)
		return ndjson_copy(piece->body, encoder_input(encoder), err);
	struct parquet_reader *reader = parquet_open_body(&piece->body, err);
	bool done = reader && encoder_copy(encoder, reader, err);

	if (reader)
		parquet_close(reader);
	return done;
}

/* Returns the piece that could not be copied, if any. */
static struct piece *copy_chosen(struct merge *merge, struct encoder *encoder, struct error *err)
{
	for (struct piece *piece = merge->pieces; piece < merge->pieces + merge->count; piece++)
		if (piece->state == PIECE_CHOSEN && !copy_piece(merge, piece, encoder, err))
			return piece;
	return NULL;
}

static bool stage_result(struct merge *merge, struct body body, struct transaction *transaction,
			 struct error *err)
{
	size_t index = transaction->objects.count;
	int64_t rows = 0;

	LIST_PUSH(&transaction->objects, (struct new_object){.bytes = body.size});

	struct new_object *object = &transaction->objects.items[index];

	object->name = merged_name(slice_of(merge->group->folder), &transaction->id, index,
				   merge->format.suffix);
	for (struct piece *piece = merge->pieces; piece < merge->pieces + merge->count; piece++) {
		if (piece->state != PIECE_CHOSEN)
			continue;
		object->rows += piece->rows;
		LIST_PUSH(&object->replaces, (struct old_object){xstrdup(piece->input->name),
								 piece->input->info.version});
	}
	if (!count_rows(merge, body, &rows, err))
		return fail_in(err, "%s cannot be read back", object->name);
	if (rows != object->rows)
		return fail(err, "%s would have %lld rows, not the %lld of its inputs",
			    object->name, (long long)rows, (long long)object->rows);
	return transaction_stage(merge->dest, &transaction->id, index, body, err);
}

static bool merge_chosen(struct merge *merge, struct transaction *transaction, struct error *err)
{
	struct encoder *encoder = encoder_new(&merge->format, NULL);
	struct piece *culprit = copy_chosen(merge, encoder, err);
	struct body body;
	bool done;

	/* A damaged Parquet page shows only now, and spoils the result: begin again without it. */
	if (culprit && merge->group->is_parquet && !encoder_lacks_room(encoder)) {
		leave_out(merge, culprit, err);
		move_chosen(merge, PIECE_WAITING);
		done = true;
	} else {
		done = !culprit && encoder_finish(encoder, &body, err) &&
		       stage_result(merge, body, transaction, err);
	}
	encoder_free(encoder);
	return done;
}

bool merge_group(struct destination *dest, const struct group *group,
		 enum parquet_compression parquet_compression, struct transaction *transaction,
		 struct error *err)
{
	struct merge merge = {
		.dest = dest,
		.group = group,
		.pieces = xcalloc(group->inputs.count, sizeof(struct piece)),
		.count = group->inputs.count,
		.format = *group->format,
	};
	int fd = temp_file_open();
	int64_t offset = 0;

	merge.format.parquet_compression = parquet_compression;
	for (size_t i = 0; i < merge.count; i++) {
		const struct input *input = &group->inputs.items[i];

		merge.pieces[i].input = input;
		merge.pieces[i].body = body_of_file(fd, offset, input->info.size);
		offset += input->info.size;
	}
	bool done = parallel_for(merge.count, dest->jobs, fetch, &merge, err);

	for (size_t chosen; done && (chosen = choose(&merge));) {
		done = chosen == 1 || merge_chosen(&merge, transaction, err);
		move_chosen(&merge, PIECE_OUT);
	}
	if (merge.schema)
		parquet_schema_free(merge.schema);
	buf_free(&merge.arrow_schema);
	free(merge.pieces);
	close(fd);
	return done;
}
