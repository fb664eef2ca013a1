#include "batch/spool.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/units.h"

#define MAX_QUEUED_BYTES ((size_t)4 << 20)
#define LARGE_CHUNK_BYTES ((size_t)64 << 10)

struct chunk {
	struct spooled *object;
	struct buf rows;
};

struct chunks {
	struct chunk *items;
	size_t count, capacity;
};

struct spool {
	pthread_t thread;
	bool running;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct chunks queue;
	size_t queued_bytes;
	bool closing, failed;

	/* The thread's own, until it fails or ends. */
	struct error err;
	int live_encoders;

	struct scratch scratch; /* the encoders go on with it after the thread has ended */
};

struct spool *spool_new(void)
{
	struct spool *spool = NEW(struct spool);

	/*
	 * What one encoder or chunk frees is to serve the next, on whichever thread. Else it goes
	 * back to the kernel, and is faulted in again.
	 */
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 2 * MIB);
	mallopt(M_TRIM_THRESHOLD, 32 * MIB);
	pthread_mutex_init(&spool->lock, NULL);
	pthread_cond_init(&spool->changed, NULL);
	return spool;
}

/* By their memory: a row group for Parquet, megabytes for zstd, far less for gzip. */
static int live_encoder_limit(const struct object_format *format)
{
	if (format->parquet || format->blend)
		return 0;
	return format->compression == COMPRESS_ZSTD ? 6 : 64;
}

bool spool_encode(const struct spool *spool, struct spooled *object, struct error *err)
{
	if (!object->encoder)
		object->encoder = object_encoder_new(object->format, NULL);
	bool done = body_send(scratch_body(&spool->scratch, &object->rows),
			      object_encoder_input(object->encoder), err);

	scratch_extents_free(&object->rows);
	return done;
}

static bool put_away(struct spool *spool, struct spooled *object, struct slice rows)
{
	if (!object->encoder && rows.len >= LARGE_CHUNK_BYTES &&
	    spool->live_encoders < live_encoder_limit(object->format)) {
		spool->live_encoders++;
		object->encoder = object_encoder_new(object->format, &spool->scratch);
		if (!spool_encode(spool, object, &spool->err))
			return false;
	}
	if (object->encoder)
		return body_send(body_of(rows), object_encoder_input(object->encoder), &spool->err);
	return scratch_add(&spool->scratch, &object->rows, rows, &spool->err);
}

/* Returns no chunks once the spool is closed and empty. */
static struct chunks take_queue(struct spool *spool, bool failed)
{
	pthread_mutex_lock(&spool->lock);
	spool->failed = failed;
	while (!spool->queue.count && !spool->closing)
		pthread_cond_wait(&spool->changed, &spool->lock);

	struct chunks taken = spool->queue;

	spool->queue = (struct chunks){0};
	spool->queued_bytes = 0;
	pthread_cond_signal(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
	return taken;
}

static void *work(void *argument)
{
	struct spool *spool = argument;
	struct chunks taken;
	bool failed = false;

	while ((taken = take_queue(spool, failed)).count) {
		for (size_t i = 0; i < taken.count; i++) {
			struct chunk *chunk = &taken.items[i];

			failed = failed || !put_away(spool, chunk->object, buf_slice(&chunk->rows));
			buf_free(&chunk->rows);
		}
		free(taken.items);
	}
	return NULL;
}

bool spool_add(struct spool *spool, struct spooled *object, struct buf *rows, struct error *err)
{
	if (!spool->running && pthread_create(&spool->thread, NULL, work, spool) != 0)
		return fail(err, "cannot start a thread");
	spool->running = true;

	pthread_mutex_lock(&spool->lock);
	while (spool->queued_bytes >= MAX_QUEUED_BYTES)
		pthread_cond_wait(&spool->changed, &spool->lock);
	LIST_PUSH(&spool->queue, (struct chunk){object, *rows});
	spool->queued_bytes += rows->capacity;
	*rows = (struct buf){0};

	bool failed = spool->failed;

	/* A few chunks at a time, to spare both threads most context switches. */
	if (spool->queued_bytes >= MAX_QUEUED_BYTES / 4)
		pthread_cond_signal(&spool->changed);
	pthread_mutex_unlock(&spool->lock);
	if (failed)
		*err = spool->err;
	return !failed;
}

bool spool_drain(struct spool *spool, struct error *err)
{
	if (spool->running) {
		pthread_mutex_lock(&spool->lock);
		spool->closing = true;
		pthread_cond_signal(&spool->changed);
		pthread_mutex_unlock(&spool->lock);
		pthread_join(spool->thread, NULL);
		spool->running = false;
	}
	if (spool->failed)
		*err = spool->err;
	return !spool->failed;
}

void spool_free(struct spool *spool)
{
	struct error ignored;

	spool_drain(spool, &ignored);
	scratch_close(&spool->scratch);
	pthread_cond_destroy(&spool->changed);
	pthread_mutex_destroy(&spool->lock);
	free(spool);
}

void spooled_free(struct spooled *object)
{
	object_encoder_free(object->encoder);
	scratch_extents_free(&object->rows);
	*object = (struct spooled){0};
}
