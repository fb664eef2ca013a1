/* Whether groups have committed every message that is older than some time. */
#pragma once

#include "lag/survey.h"

struct lag_goal {
	int64_t time_ms; /* since 1970 */
	int64_t late_ms; /* for so long after that, older messages may still arrive */
	int64_t wait_ms;
};

/*
 * True as soon as they have. False when the wait is over, after a report of what is missing. Dies
 * if it can never be so. `reader` is from lag_survey_open.
 */
bool lag_await(struct kafka_reader *reader, struct strings groups, struct strings topics,
	       const struct lag_goal *goal);
