/*
 * Membership of a consumer group. It has a handle of its own that fetches nothing, so it can be
 * polled at any time without taking messages, and tells a reader which partitions to read.
 */
#pragma once

#include "kafka/reader.h"

/* `options` are the reader's; commits are marked (kafka/mark.h). Dies if it cannot join. */
struct kafka_group *kafka_group_join(const struct kafka_settings *settings, const char *name,
				     struct kafka_reader *reader,
				     const struct kafka_reader_options *options);

/* Leaves at once, and commits nothing. So does an exit. */
void kafka_group_leave(struct kafka_group *group);

/* Call it several times a second. True while the group is waiting for kafka_group_rebalance. */
bool kafka_group_poll(struct kafka_group *group);

/* Gives up the reader's partitions or starts it on new ones, if that is due, and says whether it
 * was. Commit first. */
bool kafka_group_rebalance(struct kafka_group *group);

/*
 * Commits the reader's positions and settles it. False if the reader has failed, or the group has
 * moved on without us: the reader then stops until it is given partitions again. Dies on any other
 * failure.
 */
bool kafka_group_commit(struct kafka_group *group);
