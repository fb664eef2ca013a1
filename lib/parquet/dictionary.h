/* The distinct values of a column chunk that is being written. */
#pragma once

#include "base/alloc.h"
#include "parquet/bytes.h"

/* Takes the next of some PLAIN values, which are `width` bytes each, or follow their length. */
static inline bool take_plain(struct slice *rest, size_t width, struct slice *value)
{
	return width ? take_bytes(rest, width, value) : take_prefixed(rest, value);
}

/* The same, but the length stays with it. */
HOT bool take_whole_plain(struct slice *rest, size_t width, struct slice *plain)
{
	return (width || rest->len >= 4) &&
	       take_bytes(rest, width ? width : 4 + (size_t)load32(rest->data), plain);
}

struct dictionary_slot {
	uint32_t hash, index;
	uint32_t end; /* of the value in `plain`; 0 for a free slot */
	uint32_t len;
};

#define DICTIONARY_READS_AHEAD 32

/* Empty when zeroed. */
struct chunk_dictionary {
	struct buf plain;
	uint32_t count;
	bool closed; /* it has stopped paying, and takes no more pages */
	struct dictionary_slot *slots;
	size_t slot_count;
};

/*
 * Gives the index of each of a page's `count` PLAIN values, adding the new ones. If that would not
 * pay, it adds none, closes the dictionary and returns false. It reads DICTIONARY_READS_AHEAD bytes
 * past the values.
 */
bool chunk_dictionary_encode(struct chunk_dictionary *dictionary, struct slice values, size_t width,
			     size_t count, uint32_t *indices);

void chunk_dictionary_free(struct chunk_dictionary *dictionary);
