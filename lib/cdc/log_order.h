/* An event's place in the log of PostgreSQL or MySQL, as cdc-unwrap(1) lays it out. */
#pragma once

#include "cdc/partition.h"

struct cdc_ordering {
	const struct cdc_event *event;
	struct cdc_partition *partition;
	const struct position *kafka;	 /* or NULL */
	int64_t time;			 /* cdc_event_time */
	const struct strings *key;	 /* the key's columns, if they were given */
	const struct value *message_key; /* or NULL */
	/*
	 * The run stands alone, as those of scripts from before notes and shapes do. The first
	 * snapshot of PostgreSQL then ranks lowest, which the next run need not know.
	 */
	bool is_alone;
	bool is_replay; /* of a dead letter, and so in no order */

	/* The outcome. */
	struct cdc_place place;
	bool is_shared; /* by all rows of its snapshot, whichever run reads them */
};

enum cdc_order_outcome {
	ORDER_NO_POSITION,
	ORDER_FOUND,
	ORDER_DOUBTFUL,	 /* it may rank below a snapshot that an earlier run has read */
	ORDER_BEGAN_ANEW /* it is newer than an event with a higher position */
};

/* Also keeps in the partition what the next event needs. cdc/row_numbers.h may stop the run. */
enum cdc_order_outcome cdc_log_order(struct cdc_ordering *o);
