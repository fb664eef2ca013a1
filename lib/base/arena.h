/*
 * Room for many runs of bytes that are freed together. Unlike a buffer's they never move, and the
 * blocks are of one small size, so what one arena frees is kept for the next. All arenas are for
 * one thread.
 */
#pragma once

#include "base/alloc.h"
#include "base/hints.h"

/* Empty when zeroed. */
struct arena {
	size_t used; /* the bytes that were taken */

	/* Private. */
	char *next;
	size_t room;
	LIST(char *) blocks, large;
};

/* Private. */
char *arena_take_new(struct arena *arena, size_t len);

/* Room for `len` bytes, not aligned. It mostly follows what was taken last. */
static inline char *arena_take(struct arena *arena, size_t len)
{
	arena->used += len;
	if (unlikely(len >= arena->room))
		return arena_take_new(arena, len);
	arena->room -= len;
	arena->next += len;
	/* The next run is likely to be as long, and its memory to have left the cache. */
	for (size_t ahead = 0; ahead < len && ahead < arena->room; ahead += 64)
		__builtin_prefetch(arena->next + ahead, 1);
	return arena->next - len;
}

/* Leaves it empty. */
void arena_free(struct arena *arena);
