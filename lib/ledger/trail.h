/*
 * A set of points that only grows upwards and is seldom read. A range takes a few bytes, for a sink
 * with several tables or behind a filter has one for nearly every record.
 */
#pragma once

#include "ledger/ranges.h"

/* Empty when zeroed. */
struct point_trail {
	size_t count; /* of ranges */

	/* Private. */
	struct buf steps; /* from each end of a range to the next, up to `top.first` */
	struct range top;
};

/* The range must lie above all others. */
void trail_add(struct point_trail *trail, point first, point last);

void ranges_add_trail(struct ranges *set, const struct point_trail *trail);
void ranges_remove_trail(struct ranges *set, const struct point_trail *trail);

void trail_free(struct point_trail *trail);
