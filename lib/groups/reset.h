/* Moving the commits of a group that has no members. */
#pragma once

#include "kafka/reader.h"

#define RESET_NO_SKIP (-1)

struct reset_options {
	const char *group;
	struct kafka_reader_options reading; /* the partitions, and a start unless `skip` is set */
	int64_t skip;			     /* the offset of the one message to pass */
	bool execute, as_table;
};

/* Prints the plan and what it means, and under `execute` carries it out. Dies if it cannot. */
void group_reset(const struct kafka_settings *settings, const struct reset_options *options);
