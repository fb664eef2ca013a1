/*
 * A store and its ledger. The ledger changes only by compare-and-swap, here. A result of
 * EXIT_TRY_AGAIN means that another writer got in the way, and that a fresh run can succeed.
 */
#pragma once

#include "ledger/ledger.h"

#define DEFAULT_JOBS 16
#define MAX_JOBS 256

struct destination {
	struct store *store;
	size_t jobs;	   /* requests at a time */
	struct buf report; /* gets a line for each object published; see object_report_print */

	struct ledger ledger; /* as last read or written */
	struct store_version version;
	LIST(struct ledger_id) finished; /* known to be published; the next write clears them */
	bool in_doubt; /* the last update has failed, but may have landed or may yet */
};

/* clang-format off */
#define JOBS_OPTION(jobs) OPT_COUNT('j', "jobs", jobs, "requests at a time (16)")
/* clang-format on */

/* For a tool's operand and options. Dies of a mistake. */
struct destination destination_open(const char *url, enum auth_mode auth, int64_t jobs);

/* Leaves the store open. */
void destination_free(struct destination *dest);

/* Reads the ledger again. Fails if it is not the one read before, or an earlier state of it. */
bool destination_load(struct destination *dest, struct error *err);

/* See store_probe. Call it before the first upload, which an unfit store might keep for good. */
bool destination_probe(struct destination *dest, struct error *err);

/* Checks `dest->ledger` and changes it, or refuses. It is called anew after every lost race. */
typedef enum exit_status ledger_change(struct destination *dest, void *context, struct error *err);

/* Applies `change` to the newest ledger and writes the result, exactly once if at all. */
enum exit_status destination_update(struct destination *dest, ledger_change *change, void *context,
				    struct error *err);
