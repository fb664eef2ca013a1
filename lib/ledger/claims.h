/*
 * The offsets that a writer's next commit answers for. It claims only what it has evidence of: the
 * offsets between records that it saw in one unbroken run of input, which filters must have
 * dropped, and those that kconsume --into says it read. That is why offsets must rise.
 */
#pragma once

#include "ledger/archive.h"
#include "ledger/trail.h"

/*
 * A replayed dead letter has a position that is already covered, and comes in no order. It is
 * booked apart and claims only itself: once as a row, and once if it should die again.
 */
enum claim_kind { CLAIM_FIRST, CLAIM_RETRY, CLAIM_RETRY_DEAD };

/* Only a replay can be CLAIM_PARTLY_STORED. */
enum claim_verdict {
	CLAIM_NEW,
	CLAIM_STORED,
	CLAIM_PARTLY_STORED,
	CLAIM_OUT_OF_ORDER,
	CLAIM_REFUSED
};

/* What a run has to do with one source. Private to lib/ledger. */
struct claim {
	enum claim_kind kind;
	char *topic; /* of a partition; NULL for files and replays */
	int32_t partition;

	/* Over the whole run. */
	point latest;		    /* where the last record ended, or NO_POINT */
	int64_t from;		    /* its `from`, a change of which breaks the run */
	bool run_broke;		    /* before the record that was checked last */
	struct point_trail seen;    /* the records themselves */
	struct ranges *seen_by_all; /* in the map of that name, or NULL */
	struct ranges done;	    /* what the run has committed */
	struct ranges passed; /* what it has passed as stored, and must not claim after an undo */
	bool skipped_in_run, log_confirmed, asked;

	/* Of the next commit. */
	bool looked_up, skipped_any;
	struct ranges before; /* what the account had */
	struct ranges spans;  /* from record to record; for replays, an unsorted list */
	struct map replayed;  /* the same points, as `struct ranges` by offset */
	struct log_identity known, met;
	int32_t known_partition; /* of `known.told`: another one, if the account has none of this */
	const struct span *told;
	struct ranges ours, tail; /* set by claims_close */
};

/* Zero it, then set `dest` and `account`. */
struct claims {
	struct destination *dest;
	struct slice account;
	bool mention_others; /* say once if this account begins where another has been */
	bool refuse_merged;  /* take no new result of a compaction */
	/* It gets a share of the records, and answers only for the partitions and batches with
	 * some. */
	bool skips_batches;
	/* Then the records of all the shares, as `struct ranges` by source; or NULL. */
	struct map *seen_by_all;
	/* For a ledger that is kept elsewhere, and has no archive: in place of destination_update.
	 */
	__typeof__(destination_update) *update;

	/* Private. */
	size_t weight, known_weight; /* sources and replays in this commit, and replays before it */
	struct map by_source;
	struct claim *current;
	struct buf current_source, name;
	int32_t current_partition;
	bool current_is_file;
	struct archive archive;
	struct transaction *transaction;
};

/* Record by record. `dest->ledger` must not change until the next commit begins. */

/* Whether the account may have stored any file. */
bool claims_know_files(const struct claims *claims);

/* Whether the account has this record. */
enum claim_verdict claims_check(struct claims *claims, const struct position *position,
				enum claim_kind kind, struct error *err);

/* Adds the record for which claims_check has just said CLAIM_NEW or CLAIM_PARTLY_STORED. */
void claims_add(struct claims *claims, const struct position *position);

/* Whether the commit should be made now, or the ledger would have too much to take. */
bool claims_are_heavy(const struct claims *claims);

/* Private. Finds or makes the claim, and learns what the account has from that position on. */
struct claim *claims_open(struct claims *claims, const struct position *position,
			  enum claim_kind kind, struct error *err);

/* Private. */
bool claims_refuse_log(const struct claims *claims, struct error *err);
void claims_name_source(struct buf *name, const struct position *position, enum claim_kind kind);
struct range claims_range_of(const struct position *position, enum claim_kind kind);

/* The commit, in this order. */

/*
 * Settles what to claim, and fails if that is of another log. With `upstream`, the batch is whole.
 * Without it, `records_only` leaves the offsets between records open.
 */
bool claims_close(struct claims *claims, const struct upstream *upstream, bool records_only,
		  struct error *err);

/* The offset from which this commit's reader read a partition; -1 if it is not in the commit. */
int64_t claims_start_of(const struct claims *claims, struct slice source);

/* Takes out of `offsets` those before this commit's first record of the source, and after its last.
 */
void claims_trim(const struct claims *claims, struct slice source, struct ranges *offsets);

/* Whether there is anything to claim. */
bool claims_any(const struct claims *claims);

/* Whether some of that was claimed before, and has been withdrawn or undone. */
bool claims_any_again(const struct claims *claims);

/* Commits the transaction with the claims, unless another writer has stored any of them. */
enum exit_status claims_commit(struct claims *claims, struct transaction *transaction,
			       struct error *err);

/*
 * Its two halves, for a ledger that is kept elsewhere. The first adds the claims to `dest->ledger`,
 * and lists them in the transaction's offsets.
 */
enum exit_status claims_enter(struct claims *claims, struct transaction *transaction,
			      struct error *err);
void claims_note_committed(struct claims *claims);

/* Reports the offsets that the commit has left out below its own. */
void claims_report_holes(const struct claims *claims);

void claims_reset(struct claims *claims);

/* After CLAIM_OUT_OF_ORDER: takes back the run's claims on offsets whose records it has not seen.
 */
enum exit_status claims_withdraw(struct claims *claims, struct error *err);

/* Whether records were skipped though nothing showed that their log is the account's. */
bool claims_skipped_unconfirmed(const struct claims *claims);

/* A stream_hint: names the offsets that did not arrive, if all of them are unaccounted for. */
void claims_name_missing(void *claims, const struct upstream *upstream, struct buf *text);

void claims_free(struct claims *claims);

/* For map_free, of `seen_by_all`. */
void claims_free_ranges(void *ranges);
