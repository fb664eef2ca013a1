/*
 * What the earlier events of a partition say about the next. Under `kconsume --into` it is kept
 * from batch to batch as a note (record/notes.h). Records without a Kafka position count by their
 * table.
 */
#pragma once

#include "base/map.h"
#include "cdc/sequence.h"
#include "record/message.h"

/* No cdc_hash is even. */
#define SEVERAL_TABLES 2

/* Group commits hold these numbers in this order, so new ones go at the end. */
struct cdc_memory {
	uint64_t epoch, offset;
	uint64_t connector;	/* a hash of its name, as several may write to one topic */
	uint64_t deleted_key;	/* a hash, if the last event was a delete; else 0 */
	uint64_t has_documents; /* it was MongoDB's */
	struct cdc_place last, highest;
	uint64_t highest_time;
	/* PostgreSQL: the last snapshot's LSN; the first transaction after it, and its highest
	 * lead. */
	uint64_t snapshot, first_transaction, first_lead;
	uint64_t tables; /* a hash of the one that its rows were of, or SEVERAL_TABLES */
};

struct cdc_partition {
	struct cdc_memory memory;
	struct buf table;  /* of the last event */
	bool is_known;	   /* no snapshot that matters can have gone by unseen */
	bool is_beginning; /* nothing but a first snapshot and its first transaction has come */

	/* Private. */
	char *note_name;
};

/*
 * The partition of a record, which is at `position` or has none. For one that is out of order or a
 * replay, nothing is known.
 */
struct cdc_partition *cdc_partition_of(const struct record *rec, const struct position *position,
				       const struct cdc_event *event, uint32_t epoch);

/* At the end of the input. */
void cdc_partitions_leave_notes(void);

/* Never 0. */
uint64_t cdc_hash(struct slice bytes);
