#include "ledger/trail.h"

#include "base/varint.h"

/* Whole offsets, with a last bit that says whether points follow. */
static void put_step(struct buf *steps, point distance)
{
	uint32_t points = (uint32_t)distance;

	varint_put(steps, (uint64_t)point_offset(distance) << 1 | (points != 0));
	if (points)
		varint_put(steps, points);
}

static point take_step(struct slice *steps)
{
	uint64_t offsets = 0, points = 0;

	if (varint_take(steps, &offsets) && offsets & 1)
		varint_take(steps, &points);
	return point_first((int64_t)(offsets >> 1)) + points;
}

void trail_add(struct point_trail *trail, point first, point last)
{
	point end = trail->count ? trail->top.last + 1 : 0;

	if (trail->count && first == end) {
		trail->top.last = last;
		return;
	}
	if (trail->count++)
		put_step(&trail->steps, end - trail->top.first);
	put_step(&trail->steps, first - end);
	trail->top = (struct range){first, last};
}

static struct ranges ranges_of(const struct point_trail *trail)
{
	struct slice steps = buf_slice(&trail->steps);
	struct ranges set = {0};

	for (point end = 0; steps.len;) {
		point first = end + take_step(&steps);

		end = steps.len ? first + take_step(&steps) : trail->top.last + 1;
		LIST_PUSH(&set, (struct range){first, end - 1});
	}
	return set;
}

void ranges_add_trail(struct ranges *set, const struct point_trail *trail)
{
	struct ranges other = ranges_of(trail);

	ranges_add_all(set, &other);
	ranges_free(&other);
}

void ranges_remove_trail(struct ranges *set, const struct point_trail *trail)
{
	struct ranges other = ranges_of(trail);

	ranges_remove_all(set, &other);
	ranges_free(&other);
}

void trail_free(struct point_trail *trail)
{
	buf_free(&trail->steps);
	*trail = (struct point_trail){0};
}
