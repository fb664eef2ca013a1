/* An event on its way to becoming a change record, and how it gets its `_seq`. */
#pragma once

#include "cdc/partition.h"
#include "cdc/unwrap.h"

struct cdc_change {
	struct record *rec;
	struct cdc_event event;
	const struct value *key;      /* the message's, as it came; NULL for none */
	const struct position *kafka; /* or NULL */
	struct cdc_partition *partition;
	uint32_t epoch;
	int64_t time; /* cdc_event_time */
	int part;     /* of a message that has several changes; else NO_PART */
	bool is_typed;

	struct cdc_sequence seq;
	bool is_placed; /* by the database's log, so that it ranks against other partitions too */
	const char *snapshot; /* for `_pipe` */
	struct shape *shape;  /* of its change records, if they are to have one */
};

/* Sets `seq`, `is_placed` and `snapshot`. It dies where no order can be known for what follows. */
bool cdc_change_find_sequence(struct cdc_change *c, const struct cdc_unwrap_options *options,
			      const struct fields *seq_fields, struct error *err);
