/*
 * Sixteen bytes at a time, in the compiler's own vectors. Every x86-64 and aarch64 has them, so
 * they need no choice at run time. A comparison gives 0xff in the lanes where it holds.
 */
#pragma once

#include <stdbool.h>

#include "base/word.h"

typedef uint8_t lanes __attribute__((vector_size(16)));
typedef uint64_t word_pair __attribute__((vector_size(16)));

static inline lanes load_lanes(const void *bytes)
{
	lanes in;

	memcpy(&in, bytes, sizeof(in));
	return in;
}

static inline void store_lanes(void *bytes, lanes in)
{
	memcpy(bytes, &in, sizeof(in));
}

static inline lanes lanes_of_words(uint64_t first, uint64_t second)
{
	return (lanes)(word_pair){first, second};
}

/* The bits that either half has. */
static inline uint64_t lanes_folded(lanes in)
{
	return ((word_pair)in)[0] | ((word_pair)in)[1];
}
