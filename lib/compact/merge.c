#include "compact/merge.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/parallel.h"
#include "bytes/digest.h"
#include "compact/rows.h"
#include "compact/sift.h"
#include "ledger/transaction.h"
#include "parquet/arrow.h"

enum input_state { INPUT_WAITING, INPUT_CHOSEN, INPUT_OUT };

/* An input's bytes, in the temporary file that holds the whole group. */
struct merge_input {
	const struct compact_input *listed;
	struct body body;
	int64_t fetched, rows; /* the rows that stay */
	struct row_numbers dropped;
	enum input_state state;
	uint64_t metadata; /* its hash, once the footer has been read; else 0 */
};

struct merge {
	struct destination *dest;
	const struct compact_group *group;
	struct sifting *sifting; /* or NULL */
	struct merge_input *inputs;
	size_t count;
	struct object_format format;
	struct parquet_schema *schema;
	struct buf arrow_schema; /* that the chosen inputs need, if any */
	uint64_t metadata;	 /* the hash of theirs */
};

static void leave_out(const struct merge *merge, struct merge_input *input, const struct error *why)
{
	if (merge->sifting)
		sift_give_up(merge->sifting, input->listed, why->message);
	else
		report("leaving %s%s alone: %s", merge->dest->store->url, input->listed->name,
		       why->message);
	input->state = INPUT_OUT;
}

static bool keep_bytes(void *context, struct slice bytes, struct error *err)
{
	struct merge_input *input = context;
	int64_t offset = input->body.offset + input->fetched;

	input->fetched += (int64_t)bytes.len;
	if (input->fetched > input->body.size)
		return true; /* it is the next input's room; fetch says what is wrong */
	return temp_file_write(input->body.fd, offset, bytes, err);
}

static bool count_rows(const struct merge *merge, struct body object, int64_t *rows,
		       struct error *err)
{
	if (!merge->group->is_parquet)
		return compact_count_lines(object, rows, err);
	struct parquet_reader *reader = parquet_open(parquet_input_of(&object), err);

	if (!reader)
		return false;
	*rows = parquet_row_count(reader);
	parquet_close(reader);
	return true;
}

static bool check_size(const struct merge_input *input, struct error *err)
{
	return input->fetched == input->body.size ||
	       fail(err, "its size differs from the one listed");
}

static bool fetch(void *context, size_t index, struct error *err)
{
	struct merge *merge = context;
	struct merge_input *input = &merge->inputs[index];
	struct store_range range = {.version = &input->listed->info.version};
	enum store_status status = store_read(merge->dest->store, input->listed->name, range,
					      (struct receiver){keep_bytes, input}, NULL, err);

	if (status == STORE_MISSING || status == STORE_CONFLICT) {
		input->state = INPUT_OUT;
		if (merge->sifting)
			sift_note_gone(merge->sifting, input->listed);
	} else if (status != STORE_OK) {
		return false;
	} else if (!merge->sifting &&
		   !(check_size(input, err) && count_rows(merge, input->body, &input->rows, err))) {
		leave_out(merge, input, err);
	}
	return true;
}

/* On one thread, so that a sieve may keep state. */
static void sift_input(struct merge *merge, struct merge_input *input)
{
	struct error why;

	if (!check_size(input, &why))
		leave_out(merge, input, &why);
	else if (!sift_object(merge->sifting, input->listed, input->body, &input->rows,
			      &input->dropped))
		input->state = INPUT_OUT;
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

static bool fits_schema(struct merge *merge, struct merge_input *input, struct error *why)
{
	/* Or a folder with many tables would have every footer read again for each of them. */
	if (merge->schema && input->metadata && input->metadata != merge->metadata)
		return false;
	struct parquet_reader *reader = parquet_open(parquet_input_of(&input->body), why);
	bool fits = reader && fits_arrow_schema(merge, reader) &&
		    parquet_union_add(&merge->schema, reader, why);

	if (reader) {
		input->metadata = parquet_metadata_hash(reader);
		parquet_close(reader);
	}
	if (fits)
		merge->metadata = input->metadata;
	if (!fits && !merge->schema)
		leave_out(merge, input, why);
	return fits;
}

/* Chooses the first waiting input and all that can go with it, and says how many that is. */
static size_t choose(struct merge *merge)
{
	size_t chosen = 0;
	struct error why;

	if (merge->schema)
		parquet_schema_free(merge->schema);
	merge->schema = NULL;
	for (struct merge_input *input = merge->inputs; input < merge->inputs + merge->count;
	     input++) {
		if (input->state == INPUT_WAITING && !(chosen && merge->sifting) &&
		    (!merge->group->is_parquet || fits_schema(merge, input, &why))) {
			input->state = INPUT_CHOSEN;
			chosen++;
		}
	}
	merge->format.parquet = merge->schema;
	return chosen;
}

static void move_chosen(struct merge *merge, enum input_state state)
{
	for (size_t i = 0; i < merge->count; i++)
		if (merge->inputs[i].state == INPUT_CHOSEN)
			merge->inputs[i].state = state;
}

static bool copy_input(const struct merge *merge, struct merge_input *input,
		       struct object_encoder *encoder, struct error *err)
{
	if (!merge->group->is_parquet)
		return compact_copy_lines(input->body, &input->dropped,
					  buf_slice(&input->listed->file),
					  object_encoder_input(encoder), err);
	struct parquet_reader *reader = parquet_open(parquet_input_of(&input->body), err);

	if (!reader)
		return false;
	parquet_leave_out(reader, input->dropped);

	bool done = object_encoder_copy(encoder, parquet_writer_copy, reader, err);

	parquet_close(reader);
	return done;
}

/* Returns the input that could not be copied, if any. */
static struct merge_input *copy_chosen(struct merge *merge, struct object_encoder *encoder,
				       struct error *err)
{
	for (struct merge_input *input = merge->inputs; input < merge->inputs + merge->count;
	     input++)
		if (input->state == INPUT_CHOSEN && !copy_input(merge, input, encoder, err))
			return input;
	return NULL;
}

static bool stage_result(struct merge *merge, struct body body, struct transaction *transaction,
			 struct error *err)
{
	size_t index = transaction->objects.count;
	int64_t rows = 0;

	LIST_PUSH(&transaction->objects, (struct new_object){0});

	struct new_object *object = &transaction->objects.items[index];

	object->name = layout_merged_name(slice_of(merge->group->folder), &transaction->id, index,
					  merge->format.suffix);
	for (struct merge_input *input = merge->inputs; input < merge->inputs + merge->count;
	     input++) {
		if (input->state != INPUT_CHOSEN)
			continue;
		struct buf sha256 = {0};

		if (!digest_sha256(input->body, &sha256, err))
			return false;
		object->rows += input->rows;
		object->dropped += (int64_t)input->dropped.count;
		LIST_PUSH(&object->replaces,
			  (struct old_object){xstrdup(input->listed->name),
					      input->listed->info.version, buf_detach(&sha256)});
	}
	if (!count_rows(merge, body, &rows, err))
		return fail_in(err, "%s cannot be read back", object->name);
	if (rows != object->rows)
		return fail(err, "%s would have %lld rows, not the %lld of its inputs",
			    object->name, (long long)rows, (long long)object->rows);
	return destination_probe(merge->dest, err) &&
	       transaction_stage(merge->dest, transaction, index, body, err);
}

static bool merge_chosen(struct merge *merge, struct transaction *transaction, struct error *err)
{
	struct object_encoder *encoder = object_encoder_new(&merge->format, NULL);
	struct merge_input *culprit = copy_chosen(merge, encoder, err);
	struct body body;
	bool done;

	/* A damaged Parquet page shows only now, and spoils the result: begin again without it. */
	if (culprit && merge->group->is_parquet && !object_encoder_lacks_room(encoder)) {
		leave_out(merge, culprit, err);
		move_chosen(merge, INPUT_WAITING);
		done = true;
	} else {
		done = !culprit && object_encoder_finish(encoder, &body, err) &&
		       stage_result(merge, body, transaction, err);
	}
	object_encoder_free(encoder);
	return done;
}

bool compact_merge_group(struct destination *dest, const struct compact_group *group,
			 const struct compact_options *options, struct transaction *transaction,
			 struct error *err)
{
	struct merge merge = {
		.dest = dest,
		.group = group,
		.sifting = options->sifting,
		.inputs = xcalloc(group->inputs.count, sizeof(struct merge_input)),
		.count = group->inputs.count,
		.format = *group->format,
	};
	int fd = temp_file_open();
	int64_t offset = 0;

	merge.format.parquet_compression = options->parquet_compression;
	for (size_t i = 0; i < merge.count; i++) {
		const struct compact_input *input = &group->inputs.items[i];

		merge.inputs[i].listed = input;
		merge.inputs[i].body = body_of_file(fd, offset, input->info.size);
		offset += input->info.size;
	}
	bool done = parallel_for(merge.count, dest->jobs, fetch, &merge, err);

	for (size_t i = 0; done && merge.sifting && i < merge.count; i++)
		if (merge.inputs[i].state == INPUT_WAITING)
			sift_input(&merge, &merge.inputs[i]);
	for (size_t chosen; done && (chosen = choose(&merge));) {
		done = (chosen == 1 && !merge.sifting) || merge_chosen(&merge, transaction, err);
		move_chosen(&merge, INPUT_OUT);
	}
	if (merge.schema)
		parquet_schema_free(merge.schema);
	buf_free(&merge.arrow_schema);
	for (size_t i = 0; i < merge.count; i++)
		free(merge.inputs[i].dropped.items);
	free(merge.inputs);
	close(fd);
	return done;
}
