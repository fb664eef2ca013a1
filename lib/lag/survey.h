/* How far consumer groups are behind, found without joining them. */
#pragma once

#include "kafka/reader.h"

#define LAG_UNKNOWN (-1)

struct lag {
	char *group, *topic;
	int32_t partition;
	int64_t committed; /* or LAG_UNKNOWN */
	int64_t next;	   /* the oldest offset that is unread and still there */
	int64_t end;
	int64_t messages;
	int64_t expired;   /* offsets that were deleted unread */
	int64_t held_back; /* unread offsets beyond `end`, behind a transaction that is open */
	int64_t age_ms;	   /* of the oldest unread message; LAG_UNKNOWN if it has no time */

	/* Per second since the earlier survey, if that had this partition. */
	bool has_rates;
	double read_rate, write_rate;
};

/* Sorted by topic and partition within each group. */
struct lag_survey {
	LIST(struct lag) rows;
	int64_t taken_ms; /* on clock_ms */
	int64_t wall_ms;
};

/* A reader for lag_survey_take. */
struct kafka_reader *lag_survey_open(const struct kafka_settings *settings);

/* Those of `topics`, or of all if there are none. */
partition_list *lag_partitions(struct kafka_client *client, struct strings topics);

/*
 * The group's commits on those of lag_partitions that it has to read, or LAG_UNKNOWN. A group that
 * the user has named has to read all of `topics`, and must have something to read.
 */
partition_list *lag_commits(struct kafka_client *client, const char *group, bool is_named,
			    struct strings topics, const partition_list *partitions);

/* No `groups` means all; no `topics` means those that a group has commits on. Dies if it cannot. */
struct lag_survey lag_survey_take(struct kafka_reader *reader, struct strings groups,
				  struct strings topics);

void lag_survey_set_rates(struct lag_survey *survey, const struct lag_survey *earlier);
void lag_survey_free(struct lag_survey *survey);

/*
 * Sums up the group whose rows begin at `*index`, and moves that past them. The result has no topic
 * and the greatest age, and borrows its name.
 */
struct lag lag_survey_total(const struct lag_survey *survey, size_t *index);

/* The time to catch up at the present rates; LAG_UNKNOWN if they are unknown or too slow. */
int64_t lag_catch_up_ms(const struct lag *lag);
