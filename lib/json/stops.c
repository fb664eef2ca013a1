#include "json/stops.h"

#include "base/avx2.h"
#include "base/hints.h"
#include "base/utf8.h"

/* The multiplication gathers the eight top bits into one byte. */
static unsigned char gather(uint64_t top_bits)
{
	return (unsigned char)((top_bits >> 7) * 0x0102040810204080 >> 56);
}

static bool mark_portable(struct stops stops, struct slice text)
{
	uint64_t seen = 0;

	store_word(stops.bits + text.len / 64 * 8, 0);
	if (text.len)
		memcpy(stops.padded, text.data, text.len);
	store_word(stops.padded + text.len, 0);
	for (size_t done = 0; done <= text.len; done += 8) {
		uint64_t word = load_word(stops.padded + done);

		stops.bits[done / 8] = gather(stops_in_word(word));
		seen |= word;
	}
	return !(seen & EACH_BYTE(0x80)) || utf8_valid(text);
}

#ifdef HAVE_AVX2
#include <immintrin.h>

/* The blocks from the first to the last that has a byte beyond ASCII. */
struct wide_part {
	size_t start, end;
};

AVX2_FUNCTION static inline uint64_t stops_in_half(__m256i in)
{
	/* Flipping bit 1 takes the quote to 0x20 and leaves the control characters below it. */
	__m256i flipped = in ^ _mm256_set1_epi8(2);
	__m256i low = _mm256_cmpeq_epi8(_mm256_min_epu8(flipped, _mm256_set1_epi8(0x20)), flipped);

	return (uint32_t)_mm256_movemask_epi8(low | _mm256_cmpeq_epi8(in, _mm256_set1_epi8('\\')));
}

/* Copies the 64 bytes from `at` on, and returns a bit for each. */
AVX2_FUNCTION static inline uint64_t read_block(unsigned char *padded, const char *text, size_t at,
						struct wide_part *wide)
{
	__m256i low = _mm256_loadu_si256((const __m256i *)(text + at));
	__m256i high = _mm256_loadu_si256((const __m256i *)(text + at + 32));

	_mm256_storeu_si256((__m256i *)(padded + at), low);
	_mm256_storeu_si256((__m256i *)(padded + at + 32), high);
	if (unlikely(_mm256_movemask_epi8(low | high))) {
		wide->start = wide->start < at ? wide->start : at;
		wide->end = at + 64;
	}
	return stops_in_half(low) | stops_in_half(high) << 32;
}

/* For less than a block, which is filled up with zeros. */
AVX2_FUNCTION static bool mark_short_avx2(struct stops stops, struct slice text)
{
	struct wide_part wide = {0};

	memset(stops.padded, 0, STOPS_PADDING);
	if (text.len)
		memcpy(stops.padded, text.data, text.len);
	store_word(stops.bits, read_block(stops.padded, (const char *)stops.padded, 0, &wide));
	return !wide.end || utf8_valid(text);
}

/* For 64 bytes or more: the last block overlaps the one before it. */
AVX2_FUNCTION static bool mark_avx2(struct stops stops, struct slice text)
{
	struct wide_part wide = {SIZE_MAX, 0};
	size_t blocks = text.len / 64;

	for (size_t i = 0; i < blocks; i++)
		store_word(stops.bits + 8 * i, read_block(stops.padded, text.data, 64 * i, &wide));
	uint64_t last = read_block(stops.padded, text.data, text.len - 64, &wide);

	store_word(stops.bits + 8 * blocks, (last >> 1 | 1ULL << 63) >> (63 - text.len % 64));
	store_word(stops.padded + text.len, 0);
	return !wide.end ||
	       utf8_valid_avx2((struct slice){text.data + wide.start, wide.end - wide.start});
}
#endif

bool stops_mark(struct stops stops, struct slice text)
{
#ifdef HAVE_AVX2
	if (cpu_has_avx2)
		return text.len < 64 ? mark_short_avx2(stops, text) : mark_avx2(stops, text);
#endif
	return mark_portable(stops, text);
}
