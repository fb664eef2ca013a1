#include "parquet/pick.h"

#include <stdlib.h>

#include "parquet/file_reader.h"
#include "parquet/repack.h"

struct picked_leaf {
	size_t number;
	struct buf pages;
};

struct parquet_picker {
	struct parquet_reader *reader;
	struct parquet_repacker repacker;
	LIST(struct picked_leaf) leaves;
	size_t next_group;
	int64_t next_row, last_row; /* of the group that is loaded */
};

struct parquet_picker *parquet_picker_new(struct parquet_reader *reader,
					  const struct parquet_schema *schema, const bool *wanted)
{
	struct parquet_picker *picker = NEW(struct parquet_picker);

	picker->reader = reader;
	picker->repacker = parquet_repacker_of(&reader->schema, schema);
	for (size_t i = 0; i < picker->repacker.routes.count; i++) {
		const struct leaf_route *route = &picker->repacker.routes.items[i];
		size_t count = picker->leaves.count;

		if ((!wanted || wanted[route->first]) &&
		    !(count && picker->leaves.items[count - 1].number == route->from))
			LIST_PUSH(&picker->leaves, (struct picked_leaf){.number = route->from});
	}
	return picker;
}

void parquet_picker_free(struct parquet_picker *picker)
{
	if (!picker)
		return;
	for (size_t i = 0; i < picker->leaves.count; i++)
		buf_free(&picker->leaves.items[i].pages);
	free(picker->leaves.items);
	parquet_repacker_free(&picker->repacker);
	free(picker);
}

static bool start_alone(struct parquet_reader *reader, const struct chunk_place *place,
			struct picked_leaf *leaf, struct error *err)
{
	leaf->pages.len = 0;
	return reader->input.read(reader->input.context, place->offset, place->size, &leaf->pages,
				  err) &&
	       chunk_start(&reader->chunks[leaf->number], place, buf_slice(&leaf->pages), err);
}

/* A request for each chunk, unless the group is at hand or most of it is wanted. */
static bool load_group(struct parquet_picker *picker, size_t index, struct error *err)
{
	struct parquet_reader *reader = picker->reader;
	const struct parquet_row_group *group = &reader->groups.items[index];
	int64_t bytes = 0;

	for (size_t i = 0; i < picker->leaves.count; i++)
		bytes += group->places[picker->leaves.items[i].number].size;
	bool is_whole = group->start >= reader->input.size - (int64_t)reader->tail.len ||
			bytes > (group->end - group->start) / 4 * 3;

	if (is_whole && !parquet_reader_load_group(reader, index, err))
		return false;
	for (size_t i = 0; i < picker->leaves.count; i++) {
		struct picked_leaf *leaf = &picker->leaves.items[i];

		if (is_whole ? !parquet_reader_start_chunk(reader, leaf->number, err)
			     : !start_alone(reader, &group->places[leaf->number], leaf, err))
			return false;
	}
	return true;
}

static bool turn_to(struct parquet_picker *picker, int64_t row, struct error *err)
{
	while (row > picker->last_row) {
		if (picker->next_group == picker->reader->groups.count)
			return fail(err, "damaged: it has no row %lld", (long long)row);
		picker->next_row = picker->last_row + 1;
		picker->last_row += picker->reader->groups.items[picker->next_group++].rows;
	}
	return load_group(picker, picker->next_group - 1, err);
}

bool parquet_pick(struct parquet_picker *picker, int64_t row, const bool *wanted, struct buf *out,
		  struct error *err)
{
	if (row > picker->last_row && !turn_to(picker, row, err))
		return false;
	for (size_t i = 0; i < picker->leaves.count; i++) {
		size_t number = picker->leaves.items[i].number;
		struct chunk_reader *chunk = &picker->reader->chunks[number];

		if (row > picker->next_row && !chunk_skip_rows(chunk, row - picker->next_row, err))
			return false;
		if (chunk->def == CHUNK_END)
			return chunk_out_of_step(chunk, err);
		do {
			parquet_repack_entry(&picker->repacker,
					     (struct packed_entry){number, chunk->rep, chunk->def},
					     chunk_has_value(chunk) ? chunk_value(chunk)
								    : (struct slice){0},
					     wanted, out);
			if (!chunk_next(chunk, err))
				return false;
		} while (chunk->rep);
	}
	picker->next_row = row + 1;
	return true;
}
