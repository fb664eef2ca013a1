#include "parquet/dictionary.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/lanes.h"

#define MAX_DICTIONARY_BYTES ((size_t)1 << 20)
#define SAMPLE_STEP 128
#define PROBES 128

/* A short value and zeros after it. It is hashed and compared without a branch on its length. */
struct short_value {
	lanes first, second;
};

HOT struct short_value load_short(const char *data, size_t len)
{
	static const uint64_t ones[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
	const char *mask = (const char *)ones + DICTIONARY_READS_AHEAD - len;

	return (struct short_value){load_lanes(data) & load_lanes(mask),
				    load_lanes(data + 16) & load_lanes(mask + 16)};
}

HOT uint64_t mix(lanes in, uint64_t seed)
{
	unsigned __int128 product = (unsigned __int128)(((word_pair)in)[0] ^ seed) *
				    (((word_pair)in)[1] ^ 0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

HOT uint32_t hash_of(struct slice value)
{
	if (value.len > DICTIONARY_READS_AHEAD)
		return (uint32_t)XXH3_64bits(value.data, value.len);
	struct short_value in = load_short(value.data, value.len);

	return (mix(in.first, 0xc2b2ae3d27d4eb4f) ^ mix(in.second, 0xd6e8feb86659fd93)) *
		       0x9fb21c651e98df25 >>
	       32;
}

HOT bool is_same(const char *known, struct slice value)
{
	if (value.len > DICTIONARY_READS_AHEAD)
		return memcmp(known, value.data, value.len) == 0;
	struct short_value a = load_short(known, value.len), b = load_short(value.data, value.len);

	return !lanes_folded((a.first ^ b.first) | (a.second ^ b.second));
}

static void grow(struct chunk_dictionary *dictionary)
{
	size_t count = dictionary->slot_count ? 4 * dictionary->slot_count : 64;
	struct dictionary_slot *slots = xcalloc(count, sizeof(*slots));

	for (size_t i = 0; i < dictionary->slot_count; i++) {
		size_t at = dictionary->slots[i].hash;

		if (!dictionary->slots[i].end)
			continue;
		while (slots[at & (count - 1)].end)
			at++;
		slots[at & (count - 1)] = dictionary->slots[i];
	}
	free(dictionary->slots);
	dictionary->slots = slots;
	dictionary->slot_count = count;
}

static uint32_t add(struct chunk_dictionary *dictionary, struct dictionary_slot *slot,
		    uint32_t hash, struct slice value)
{
	struct buf *plain = &dictionary->plain;

	buf_add_slice(plain, value);
	memset(buf_reserve(plain, DICTIONARY_READS_AHEAD), 0, DICTIONARY_READS_AHEAD);
	*slot = (struct dictionary_slot){hash, dictionary->count++, plain->len, value.len};
	if (dictionary->count >= dictionary->slot_count / 2)
		grow(dictionary);
	return dictionary->count - 1;
}

/* The value's slot, or the free one where it belongs. */
HOT struct dictionary_slot *find(const struct chunk_dictionary *dictionary, uint32_t hash,
				 struct slice value)
{
	for (size_t at = hash;; at++) {
		struct dictionary_slot *slot =
			&dictionary->slots[at & (dictionary->slot_count - 1)];

		if (!slot->end || (slot->hash == hash && slot->len == value.len &&
				   is_same(dictionary->plain.data + slot->end - slot->len, value)))
			return slot;
	}
}

HOT uint32_t index_of(struct chunk_dictionary *dictionary, struct slice value)
{
	uint32_t hash = hash_of(value);
	struct dictionary_slot *slot = find(dictionary, hash, value);

	return slot->end ? slot->index : add(dictionary, slot, hash, value);
}

/*
 * A column whose first values are nearly all different is not worth hashing to the end. A page of N
 * values gains only if they are drawn from fewer than 1.5 * N. Then the first S of them hold
 * S * S / 3N repeats or more, and this sample is large enough for 20.
 */
static size_t sample_size(size_t count)
{
	size_t size = SAMPLE_STEP;

	while (size * size < 64 * count)
		size += SAMPLE_STEP;
	return size;
}

/* Values that take turns repeat only later, so some of the `rest` are looked for too. */
static bool is_too_varied(const struct chunk_dictionary *dictionary, struct slice rest,
			  size_t width, size_t sample, size_t count)
{
	size_t stride = (count - sample) / PROBES + 1, probes = 0, known = 0;
	struct slice value;

	if (3 * count * (sample - dictionary->count) >= sample * sample)
		return false;
	for (size_t wait = 0; take_whole_plain(&rest, width, &value);) {
		if (wait--)
			continue;
		known += find(dictionary, hash_of(value), value)->end != 0;
		probes++;
		wait = stride - 1;
	}
	return 3 * count * known <= 2 * sample * probes;
}

static bool index_all(struct chunk_dictionary *dictionary, struct slice values, size_t width,
		      size_t count, uint32_t *indices)
{
	size_t sample = dictionary->count ? SIZE_MAX : sample_size(count);
	struct slice value;

	if (!dictionary->slots)
		grow(dictionary);
	for (size_t i = 0; take_whole_plain(&values, width, &value); i++) {
		if (dictionary->plain.len + value.len > MAX_DICTIONARY_BYTES ||
		    (i == sample && is_too_varied(dictionary, values, width, sample, count)))
			return false;
		indices[i] = index_of(dictionary, value);
	}
	return true;
}

bool chunk_dictionary_encode(struct chunk_dictionary *dictionary, struct slice values, size_t width,
			     size_t count, uint32_t *indices)
{
	size_t old_len = dictionary->plain.len;
	uint32_t old_count = dictionary->count;

	if (dictionary->closed)
		return false;
	if (index_all(dictionary, values, width, count, indices)) {
		size_t cost =
			dictionary->plain.len - old_len + count * bit_width(dictionary->count) / 8;

		/* It must win clearly, because PLAIN values compress better than indices do. */
		if (cost < values.len * 3 / 4)
			return true;
	}
	dictionary->plain.len = old_len;
	dictionary->count = old_count;
	dictionary->closed = true;
	return false;
}

void chunk_dictionary_free(struct chunk_dictionary *dictionary)
{
	buf_free(&dictionary->plain);
	free(dictionary->slots);
}
