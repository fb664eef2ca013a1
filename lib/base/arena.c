#include "base/arena.h"

#include <stdlib.h>

#define BLOCK_BYTES 8192
/* What is larger has a block of its own, so that little of a shared one is left unused. */
#define MAX_SHARING_BYTES (BLOCK_BYTES / 8)
#define MAX_SPARE_BLOCKS 4096

static LIST(char *) spare;

char *arena_take_new(struct arena *arena, size_t len)
{
	if (len > MAX_SHARING_BYTES) {
		LIST_PUSH(&arena->large, xrealloc(NULL, len, 1));
		return arena->large.items[arena->large.count - 1];
	}
	char *block = spare.count ? spare.items[--spare.count] : xrealloc(NULL, BLOCK_BYTES, 1);

	LIST_PUSH(&arena->blocks, block);
	arena->next = block + len;
	arena->room = BLOCK_BYTES - len;
	return block;
}

void arena_free(struct arena *arena)
{
	for (size_t i = arena->blocks.count; i--;)
		if (spare.count < MAX_SPARE_BLOCKS)
			LIST_PUSH(&spare, arena->blocks.items[i]);
		else
			free(arena->blocks.items[i]);
	for (size_t i = 0; i < arena->large.count; i++)
		free(arena->large.items[i]);
	free(arena->blocks.items);
	free(arena->large.items);
	*arena = (struct arena){0};
}
