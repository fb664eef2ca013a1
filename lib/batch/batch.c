#include "batch/batch.h"

#include <stdlib.h>

#include "batch/turns.h"

#define CHUNK_BYTES ((size_t)128 << 10)
#define MAX_HELD_BYTES ((size_t)24 << 20)
#define LARGE_OBJECT_BYTES ((int64_t)16 << 20)

struct batch_object *batch_add_object(struct batch *batch, struct slice folder,
				      const struct object_format *format)
{
	struct batch_object *object = NEW(struct batch_object);

	if (!batch->spool)
		batch->spool = spool_new();
	object->spooled.format = format;
	struct map_entry *slot = map_entry(&batch->objects, folder);

	slot->value = object;
	object->folder = slice_of(slot->key.data);
	return object;
}

static bool hand_over(struct batch *batch, struct batch_object *object, struct error *err)
{
	batch->held_capacity -= object->held_capacity;
	object->held_len = object->held_capacity = 0;
	return spool_add(batch->spool, &object->spooled, &object->held, err);
}

/* The larger buffers go, which frees at least half the memory in the fewest and longest writes. */
static bool relieve(struct batch *batch, struct error *err)
{
	size_t large = batch->held_capacity / batch->objects.count / 2;

	for (size_t i = 0; i < batch->objects.count; i++) {
		struct batch_object *object = batch->objects.entries[i].value;

		if (object->held_capacity <= large)
			continue;
		object->expected = object->held_len - object->held_len / 8;
		if (!hand_over(batch, object, err))
			return false;
	}
	return true;
}

bool batch_count_row(struct batch *batch, struct batch_object *object, struct error *err)
{
	object->rows++;
	batch->rows++;
	batch->bytes += (int64_t)(object->held.len - object->held_len);
	object->held_len = object->held.len;
	if (object->held.len >= CHUNK_BYTES) {
		if (!hand_over(batch, object, err))
			return false;
		object->expected = CHUNK_BYTES + CHUNK_BYTES / 16;
	}
	/* A path that is still busy will fill as much again, so spare it the copies of growing. */
	if (unlikely(object->expected)) {
		buf_reserve(&object->held, object->expected);
		object->expected = 0;
	}
	batch->held_capacity += object->held.capacity - object->held_capacity;
	object->held_capacity = object->held.capacity;
	buf_expect_record(&object->held);
	return batch->held_capacity <= MAX_HELD_BYTES || relieve(batch, err);
}

bool batch_seal(struct batch *batch, struct error *err)
{
	for (size_t i = 0; i < batch->objects.count; i++) {
		struct batch_object *object = batch->objects.entries[i].value;

		if (object->rows)
			LIST_PUSH(&batch->filled, object);
	}
	return !batch->spool || spool_drain(batch->spool, err);
}

bool batch_encode(struct batch *batch, struct batch_object *object, struct body *body,
		  struct error *err)
{
	struct spooled *spooled = &object->spooled;
	bool is_large = scratch_extents_size(&spooled->rows) >= LARGE_OBJECT_BYTES;

	encoding_turn_take(is_large);
	bool done = spool_encode(batch->spool, spooled, err) &&
		    body_send(body_of(buf_slice(&object->held)),
			      object_encoder_input(spooled->encoder), err) &&
		    object_encoder_finish(spooled->encoder, body, err);

	encoding_turn_end(is_large);
	buf_free(&object->held);
	return done;
}

void batch_release(struct batch_object *object)
{
	spooled_free(&object->spooled);
}

static void free_object(void *memory)
{
	struct batch_object *object = memory;

	spooled_free(&object->spooled);
	buf_free(&object->held);
	free(object);
}

void batch_free(struct batch *batch)
{
	if (batch->spool)
		spool_free(batch->spool);
	map_free(&batch->objects, free_object);
	free(batch->filled.items);
	*batch = (struct batch){0};
}
