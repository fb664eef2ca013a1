/*
 * The bytes at which a string cannot simply go on: quotes, backslashes and control characters.
 * Finding them all in one pass lets the scanner jump from a string's start to its end.
 */
#pragma once

#include "base/buf.h"
#include "base/word.h"

/* A block of 64 bytes, for a text that is shorter, and the zeros. */
#define STOPS_PADDING (64 + 8)

struct stops {
	unsigned char *padded; /* a copy of the text and then 8 zeros, to read without a check */
	unsigned char *bits;   /* one for each byte of `padded`, lowest first */
};

/* Room in `memory` for a text of this length. */
static inline struct stops stops_reserve(struct buf *memory, size_t len)
{
	size_t padded = len + STOPS_PADDING;
	unsigned char *room = (unsigned char *)buf_reserve(memory, padded + padded / 8 + 16);

	return (struct stops){room, room + padded};
}

/* Fills `stops`, in whole words and with the first zero as a stop. False unless it is UTF-8. */
bool stops_mark(struct stops stops, struct slice text);

/* The top bit of each of the eight bytes that is a stop. */
static inline uint64_t stops_in_word(uint64_t word)
{
	/* Adding to seven bits never carries into the next byte. */
	uint64_t low = word & EACH_BYTE(0x7f);
	uint64_t plain = (low + EACH_BYTE(0x60)) & ((low ^ EACH_BYTE('"')) + EACH_BYTE(0x7f)) &
			 ((low ^ EACH_BYTE('\\')) + EACH_BYTE(0x7f));

	return ~(plain | word) & EACH_BYTE(0x80);
}
