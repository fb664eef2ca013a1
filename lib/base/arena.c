#include "base/arena.h"

#include <stdlib.h>

#define BLOCK_BYTES 8192
/* What is larger has a block of its own, so that little of a shared one is left unused. */
#define MAX_SHARING_BYTES (BLOCK_BYTES / 8)

char *arena_take_new(struct arena *arena, size_t len)
{
	char *block = xrealloc(NULL, len > MAX_SHARING_BYTES ? len : BLOCK_BYTES, 1);

	LIST_PUSH(&arena->blocks, block);
	if (len <= MAX_SHARING_BYTES) {
		arena->next = block + len;
		arena->room = BLOCK_BYTES - len;
	}
	return block;
}

void arena_free(struct arena *arena)
{
	for (size_t i = 0; i < arena->blocks.count; i++)
		free(arena->blocks.items[i]);
	free(arena->blocks.items);
	*arena = (struct arena){0};
}
