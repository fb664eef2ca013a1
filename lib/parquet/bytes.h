/* Numbers as Parquet stores them. Each `take` shortens `rest`, and fails if there is too little. */
#pragma once

#include "base/varint.h"
#include "base/word.h"

static inline void put32(struct buf *out, uint32_t number)
{
	buf_add(out, &number, sizeof(number));
}

#define COPY_AHEAD 32

/*
 * Most values are short, and one copy of a fixed size is faster than finding out how short. `to`
 * needs room for COPY_AHEAD bytes at least, and what follows `from` can be read up to `end`.
 */
HOT void copy_ahead(char *to, struct slice from, const char *end)
{
	if (from.len <= COPY_AHEAD && end - from.data >= COPY_AHEAD)
		memcpy(to, from.data, COPY_AHEAD);
	else
		memcpy(to, from.data, from.len);
}

static inline bool take_bytes(struct slice *rest, uint64_t len, struct slice *bytes)
{
	if (len > rest->len)
		return false;
	*bytes = (struct slice){rest->data, len};
	*rest = slice_after(*rest, len);
	return true;
}

static inline bool take_byte(struct slice *rest, uint8_t *byte)
{
	if (!rest->len)
		return false;
	*byte = (uint8_t)rest->data[0];
	*rest = slice_after(*rest, 1);
	return true;
}

/* Bytes that follow their length, which takes four. */
static inline bool take_prefixed(struct slice *rest, struct slice *bytes)
{
	return take_bytes(rest, 4, bytes) && take_bytes(rest, load32(bytes->data), bytes);
}

static inline bool take_zigzag(struct slice *rest, int64_t *number)
{
	uint64_t coded;

	if (!varint_take(rest, &coded))
		return false;
	*number = zigzag_decode(coded);
	return true;
}

/* The bits that the numbers up to `most` take. */
static inline int bit_width(uint32_t most)
{
	return most ? 32 - __builtin_clz(most) : 0;
}
