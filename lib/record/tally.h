/* The counts that the stages of a batch leave (base/run.h), and how they add up at a sink. */
#pragma once

#include "record/span.h"

/* read + added = stored + skipped + dead + dropped + unaccounted */
struct tally {
	int64_t read;
	int64_t added;	 /* by filters that make several records of one */
	int64_t stored;	 /* as rows */
	int64_t skipped; /* since they were stored already */
	int64_t dead;
	int64_t dropped;     /* by our filters */
	int64_t unaccounted; /* what foreign filters swallowed */
};

struct stage_counts {
	char tool[32];
	int64_t role, shell, input, output; /* the last two are inodes of pipes, or 0 */
	int64_t in, out, later_parts, dropped, dead_made, dead_arrived, has_read_all;
	int64_t bytes_in, bytes_out, retries, clamped;
	int64_t status; /* 0 while it runs */
	bool running, is_self;
};

struct stages {
	struct stage_counts *items;
	size_t count, capacity;
};

#define STAGE_KILLED (-1)

/* Fills a zeroed list, whose items the caller frees. False if the batch's folder is gone. */
bool stages_read(struct stages *stages);

/* The one whose failure most likely caused any others, or NULL. */
const struct stage_counts *stages_first_failure(const struct stages *stages);

/* Whether a stage of this batch has made a dead letter so far. */
bool tally_knows_dead_letters(void);

/* What a sink learns of the stages before it, once it has read all its input. */
struct upstream {
	bool whole;  /* it has read what the batch gave, to the end; else all that follows is 0 */
	bool piped;  /* and that came through its standard input, a pipe */
	bool direct; /* only stages of ours lie between, so its counts are sure */
	struct batch_input input;
	struct tally tally; /* `dead` is those diverted, and the sink's own counts are left to it */
	int64_t dead_lost;  /* dead letters that no sink got */
};

/* `had_messages` says whether any record had a `_pipe`, and was no replay. Free the result's
 * `input`. */
struct upstream tally_upstream(bool had_messages);
