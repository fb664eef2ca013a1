#include "base/slice.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/digits.h"

int slice_compare(struct slice a, struct slice b)
{
	size_t common = a.len < b.len ? a.len : b.len;
	int order = common ? memcmp(a.data, b.data, common) : 0;

	return order ? order : (a.len > b.len) - (a.len < b.len);
}

struct slice slice_trim(struct slice s)
{
	while (s.len && isspace((unsigned char)s.data[0]))
		s = slice_after(s, 1);
	while (s.len && isspace((unsigned char)s.data[s.len - 1]))
		s.len--;
	return s;
}

bool slice_split(struct slice *rest, char separator, struct slice *piece)
{
	if (!rest->data)
		return false;
	const char *end = memchr(rest->data, separator, rest->len);

	*piece = (struct slice){rest->data, end ? (size_t)(end - rest->data) : rest->len};
	*rest = end ? slice_after(*rest, piece->len + 1) : (struct slice){0};
	return true;
}

char *slice_dup(struct slice s)
{
	char *copy = xmalloc(s.len + 1);

	if (s.len)
		memcpy(copy, s.data, s.len);
	copy[s.len] = '\0';
	return copy;
}

/* Eight digits at once: neighbours are joined into numbers of two, four and then eight. */
static uint64_t join_digits(uint64_t word)
{
	word &= EACH_BYTE(15);
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
	return (word * 10000 + (word >> 32)) & 0xffffffff;
}

/* From 9 to 16 digits, as times have: the last eight overlap the first. */
static bool read_two_words(struct slice s, uint64_t *value)
{
	uint64_t first = load_word(s.data), last = load_word(s.data + s.len - 8);

	*value = join_digits(first << 8 * (16 - s.len)) * powers_of_ten[8] + join_digits(last);
	return !(word_non_digits(first) | word_non_digits(last));
}

bool slice_to_uint64(struct slice s, uint64_t *value)
{
	uint64_t sum = 0;

	if (s.len > 8 && s.len <= 16) {
		if (!read_two_words(s, &sum))
			return false;
		*value = sum;
		return true;
	}
	for (size_t i = 0; i < s.len; i++) {
		unsigned digit = (unsigned char)s.data[i] - '0';

		if (digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*value = sum;
	return s.len > 0;
}

bool slice_to_int64(struct slice s, int64_t *value)
{
	bool negative = s.len && s.data[0] == '-';
	uint64_t size;

	if (!slice_to_uint64(negative ? slice_after(s, 1) : s, &size) ||
	    size > (uint64_t)INT64_MAX + negative)
		return false;
	*value = (int64_t)(negative ? -size : size);
	return true;
}
