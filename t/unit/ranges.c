/* Sets of ranges against the same sets as the bits of a word. */
#include "ledger/trail.h"
#include "tap.h"

static uint64_t bits_of(struct range range)
{
	return (UINT64_MAX >> (63 - range.last)) & (UINT64_MAX << range.first);
}

static struct range random_range(void)
{
	int64_t first = (int64_t)(seeded_random() % 64);
	int64_t last = first + (int64_t)(seeded_random() % 9);

	return (struct range){first, last < 64 ? last : 63};
}

static uint64_t fill(struct ranges *set)
{
	uint64_t bits = 0;

	for (uint64_t count = seeded_random() % 10; count > 0; count--) {
		struct range range = random_range();

		ranges_add(set, range);
		bits |= bits_of(range);
	}
	return bits;
}

static bool matches(const struct ranges *set, uint64_t bits)
{
	for (size_t i = 0; i < set->count; i++) {
		if (i && set->items[i].first <= set->items[i - 1].last + 1)
			return false;
		bits ^= bits_of(set->items[i]);
	}
	return !bits;
}

/* With parts, whole offsets, ranges that touch, and the last offset there is. */
static bool trail_matches_ranges(void)
{
	static const point steps[] = {0, 1, 200, POINTS_PER_OFFSET - 1, POINTS_PER_OFFSET << 20};
	struct ranges set = {0}, told = {0};
	struct point_trail trail = {0};
	point next = 0;

	for (uint64_t count = seeded_random() % 8; count > 0; count--) {
		point first = next + steps[seeded_random() % COUNT(steps)];
		struct range range = {first, first + steps[seeded_random() % COUNT(steps)]};

		if (count == 1 && seeded_random() % 2)
			range = (struct range){point_first(INT64_MAX), point_last(INT64_MAX)};
		ranges_add(&set, range);
		trail_add(&trail, range.first, range.last);
		next = range.last + 1;
	}
	ranges_add_trail(&told, &trail);
	bool same = told.count == set.count && trail.count == set.count &&
		    (!set.count || !memcmp(told.items, set.items, set.count * sizeof(*set.items)));

	ranges_remove_trail(&set, &trail);
	same &= !set.count;
	ranges_free(&set);
	ranges_free(&told);
	trail_free(&trail);
	return same;
}

int main(void)
{
	bool adds = true, subtracts = true, overlaps = true, contains = true;
	bool unites = true, sorts = true, trails = true;
	struct ranges a = {0}, b = {0}, rest = {0};

	for (int round = 0; round < 20000; round++) {
		uint64_t in_a = fill(&a), in_b = fill(&b);
		struct range range = random_range();

		ranges_add_all(&rest, &a);
		ranges_remove_all(&rest, &b);
		adds &= matches(&a, in_a);
		subtracts &= matches(&rest, in_a & ~in_b);
		overlaps &= ranges_overlap(&a, &b) == ((in_a & in_b) != 0);
		contains &= ranges_contain(&a, range.first) == (in_a >> range.first & 1);
		ranges_add_all(&a, &b);
		unites &= matches(&a, in_a | in_b);
		for (size_t i = rest.count; i > 0; i--)
			LIST_PUSH(&b, rest.items[i - 1]);
		ranges_sort(&b);
		sorts &= matches(&b, in_a | in_b);
		trails &= trail_matches_ranges();
		ranges_free(&a);
		ranges_free(&b);
		ranges_free(&rest);
	}
	ok(adds, "added ranges are joined where they overlap or touch");
	ok(subtracts, "one set can be taken from another");
	ok(overlaps, "sets overlap if they share an offset");
	ok(contains, "a set contains the points of its ranges");
	ok(unites && sorts, "sets unite, also from an unsorted list");
	ok(trails, "a trail gives back the ranges that it was given");

	ranges_add(&a, (struct range){point_first(INT64_MAX), point_last(INT64_MAX)});
	ranges_add(&a, (struct range){0, point_last(INT64_MAX - 1)});
	ok(a.count == 1 && point_offset(ranges_highest(&a)) == INT64_MAX, "no offset overflows");
	ranges_free(&a);
	return tap_done();
}
