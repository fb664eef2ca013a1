/* One batch: a run of the command, fed with messages as they come. */
#pragma once

#include "kafka/consume.h"
#include "record/outcome.h"
#include "supervisor/child.h"

struct command_batch {
	/* For the caller to set. */
	struct consume_options *options;
	struct kafka_reader *reader;
	struct kafka_group *group;
	void (*tick)(const struct command_batch *); /* called several times a second */

	/* The outcome of command_batch_run. */
	int64_t records, bytes;
	enum kafka_reader_event last_event;
	int status;	  /* the command's; 0 if there were no records, and so no command */
	bool left_unread; /* it ended before its input did */
	bool timed_out;	  /* we ended it; the status is then EXIT_TRY_AGAIN */
	bool rebalancing;
	int64_t duration_ms;
	struct stages stages;
	struct outcomes sinks;

	/* Meanwhile. */
	bool is_running;  /* the command */
	int64_t deadline; /* when reading is due to end */

	/* Private. */
	struct child child;
	struct buf pending;
	int64_t started, next_chores;
};

/*
 * Reads until the batch is full or old enough, the reader ends or fails, a signal comes or the
 * group rebalances; then waits for the command. It keeps the group polled, and commits nothing.
 */
void command_batch_run(struct command_batch *batch, int64_t max_records);

/* Appends in words what the batch is waiting for. */
void command_batch_describe_wait(const struct command_batch *batch, struct buf *out);

/* After a command that has succeeded: what its stages have noted goes into the next commit. */
void command_batch_take_notes(const struct command_batch *batch);
