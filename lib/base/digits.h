/* Decimal digits without printf, for the formatters of numbers and times. */
#pragma once

#include "base/word.h"

extern const char digit_pairs[201];
extern const uint64_t powers_of_ten[20];

static inline int digit_count(uint64_t value)
{
	/* 1233 / 4096 is log10(2), near enough to be at most one short. */
	int guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return guess + ((value | 1) >= powers_of_ten[guess]);
}

/* Writes exactly `count` digits, with leading zeros, and returns their end. */
static inline char *digits_put(char *to, uint64_t value, int count)
{
	int left = count;

	for (; left >= 2; left -= 2, value /= 100)
		memcpy(to + left - 2, digit_pairs + value % 100 * 2, 2);
	if (left)
		*to = (char)('0' + value % 10);
	return to + count;
}

/* The eight digits of a value below 10^8, each a byte from 0 to 9: halves are split three times. */
static inline uint64_t digits_spread(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;

	return tens | (twos - 10 * tens) << 8;
}

/* Writes a value below 10^8 without leading zeros, and returns its end. `to` needs room for 8. */
static inline char *digits_put_short(char *to, uint32_t value)
{
	uint64_t digits = digits_spread(value);
	size_t zeros = word_lowest_bit(digits | 1ULL << 56) / 8;

	store_word(to, (digits | EACH_BYTE('0')) >> 8 * zeros);
	return to + 8 - zeros;
}

#define DIGITS_ROOM 20

/* The same for any value. */
static inline char *digits_put_all(char *to, uint64_t value)
{
	const uint64_t eight = 100000000;

	if (value < eight)
		return digits_put_short(to, value);
	if (value >= eight * eight)
		return digits_put(to, value, digit_count(value));
	to = digits_put_short(to, value / eight);
	store_word(to, digits_spread(value % eight) | EACH_BYTE('0'));
	return to + 8;
}
