/* The rows of one commit, sorted into an object for each folder, in bounded memory. */
#pragma once

#include "base/map.h"
#include "batch/spool.h"

/* One object in the making. */
struct batch_object {
	struct buf held; /* append a row here, then call batch_count_row */
	struct slice folder;
	int64_t rows;

	/* Private. */
	size_t held_len, held_capacity; /* as last counted */
	size_t expected;		/* the room that `held` is to get with its next row */
	struct spooled spooled;
};

/* Empty when zeroed. */
struct batch {
	struct map objects; /* by folder */
	int64_t rows, bytes;
	LIST(struct batch_object *) filled;

	/* Private. */
	size_t held_capacity;
	struct spool *spool;
};

/* NULL if the batch has no such folder yet. */
static inline struct batch_object *batch_find(const struct batch *batch, struct slice folder)
{
	return map_get(&batch->objects, folder);
}

/* For several objects in one folder, follow its name with a NUL and what tells them apart. `format`
 * must outlast the batch. An object that gets no rows is not made. */
struct batch_object *batch_add_object(struct batch *batch, struct slice folder,
				      const struct object_format *format);

bool batch_count_row(struct batch *batch, struct batch_object *object, struct error *err);

/* Ends the adding of rows, and lists in `filled` the objects that have any. */
bool batch_seal(struct batch *batch, struct error *err);

/* Makes the object's bytes, which last until batch_release. Safe on any thread. */
bool batch_encode(struct batch *batch, struct batch_object *object, struct body *body,
		  struct error *err);
void batch_release(struct batch_object *object);

/* Leaves it empty. */
void batch_free(struct batch *batch);
