/*
 * Reads partitions in order and knows where it stands in each. It never skips an offset unasked.
 * It belongs to no group: kafka/group.h tells it what to read. To read whole topics:
 *
 *	struct kafka_reader *reader = kafka_reader_open(settings, &options);
 *
 *	kafka_reader_start(reader, kafka_reader_partitions(reader));
 *	while ((event = kafka_reader_next(reader, &message, READER_TICK_MS)) < READER_END)
 *		if (event == READER_MESSAGE)
 *			kafka_render_record(&renderer, &message, &line, &err);
 */
#pragma once

#include "kafka/logs.h"
#include "kafka/range.h"

/* A wait short enough for signals and deadlines to be seen in time. */
#define READER_TICK_MS 50

struct kafka_reader_options {
	struct strings topics;	   /* names, or patterns that start with "^" */
	struct strings partitions; /* numbers; none means all */
	struct read_range range;
	bool allow_gap;	  /* go on from the start of the log when an offset is not of it */
	bool trust_marks; /* take `from` from the commits' metadata; see kafka/mark.h */
	bool first_only;  /* only the first message of each partition */
};

struct kafka_partition {
	char *topic;
	int32_t id;
	int64_t from;	 /* every message from here to `next` has been handed out */
	int64_t next;	 /* where to resume */
	int64_t settled; /* `next` as of the start, or of the last kafka_reader_settle */
	int64_t end;	 /* INT64_MAX unless the range is bounded */
	struct log_name log;
	struct fingerprint last;   /* the last message before `next` */
	struct fingerprint anchor; /* one that is known to be of the log that was opened */
	int64_t max_ts;		   /* of the messages that it has handed out */
	int64_t first;		   /* where it started */
	int64_t untold;		   /* kept for the supervisor: the first offset of its next span */
	int64_t uncounted;	   /* likewise: messages that its metrics do not have yet */
	struct buf note;	   /* likewise: what the last batch that succeeded has left */
	bool resumed;		   /* it started from a commit */
	struct buf record_start;   /* kept for kafka/render.h */

	/* Private. */
	struct fingerprint before_last, settled_last;
	rd_kafka_topic_t *fetching; /* NULL once it has reached `end` */
};

/* Both are good until the next call to the reader. */
struct kafka_message {
	struct kafka_partition *partition;
	const rd_kafka_message_t *kafka;
};

enum kafka_reader_event {
	READER_MESSAGE,
	READER_IDLE,
	READER_END,    /* all that was started has reached its end */
	READER_FAILED, /* reported already; what was handed out before is sound */
};

/* Connects, finds the partitions and notes their ends. Dies if it cannot. */
struct kafka_reader *kafka_reader_open(const struct kafka_settings *settings,
				       const struct kafka_reader_options *options);
void kafka_reader_close(struct kafka_reader *reader);

struct kafka_client *kafka_reader_client(const struct kafka_reader *reader);

struct kafka_logs *kafka_reader_logs(const struct kafka_reader *reader);

/* Those that the options select, without offsets. The list belongs to the reader. */
const partition_list *kafka_reader_partitions(const struct kafka_reader *reader);

/*
 * Takes the group's commits on all of kafka_reader_partitions, before it starts. What has appeared
 * since they were made is read from its beginning, whatever the range says.
 */
void kafka_reader_note_commits(struct kafka_reader *reader, const partition_list *commits);

/*
 * Reads these partitions and no others: each from its commit or, where the offset is negative, from
 * the start of the range. Dies if a commit is not of the log, unless gaps are allowed.
 */
void kafka_reader_start(struct kafka_reader *reader, const partition_list *commits);

/* Reads nothing until the next kafka_reader_start. */
void kafka_reader_stop(struct kafka_reader *reader);

enum kafka_reader_event kafka_reader_next(struct kafka_reader *reader,
					  struct kafka_message *message, int timeout_ms);

/* Makes the message that was handed out last count as unread. Read no further after that. */
void kafka_reader_give_back(const struct kafka_message *message);

/*
 * Whether the positions can be committed: the reader has not failed, and the topics are still those
 * that it began to read. Otherwise it has reported why, and has failed.
 */
bool kafka_reader_confirm(struct kafka_reader *reader);

bool kafka_reader_failed(const struct kafka_reader *reader);

/* Whether it has been given its partitions, even if those are none. */
bool kafka_reader_is_started(const struct kafka_reader *reader);

/* The offsets from `settled` to the partition's end as of the last fetch. It asks nobody. */
int64_t kafka_reader_lag(const struct kafka_reader *reader, const struct kafka_partition *p);

/* Those that were started. They belong to the reader. */
struct kafka_partition *kafka_reader_positions(const struct kafka_reader *reader, size_t *count);

/* Marks the present positions, and goes back to the mark. */
void kafka_reader_settle(struct kafka_reader *reader);
void kafka_reader_rewind(struct kafka_reader *reader);

/* Draws base/progress.h's line, with a bar if the range is bounded. */
void kafka_reader_show_progress(const struct kafka_reader *reader);
