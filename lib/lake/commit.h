/* A new snapshot on `main`, exactly once if at all. Nothing is ever deleted here. */
#pragma once

#include "lake/table.h"

/* A file that must still be live. */
struct lake_input {
	const struct iceberg_file *file;
	bool is_removed;
};

/* All of it is borrowed, and all but the first two may be left zero. */
struct lake_change {
	const char *operation; /* for the summary */
	struct ledger_id id;   /* that its files are named by, or an earlier one */
	struct iceberg_files added;
	json_t *properties; /* to set */

	/* Of an edit: lake_inputs by path, and the sequence number that they were read at. */
	struct map inputs;
	int64_t read_at;

	/* Sets all the above but `id` for the table as it is, and anew whenever `main` has moved.
	 */
	enum exit_status (*plan)(struct lake_change *change, void *planner, struct error *err);
	void *planner;

	/* Edits the table's ledger, anew for each try, and lists what it adds in `transaction`. */
	ledger_change *book;
	void *context;
	const struct transaction *transaction;

	int64_t sweeps_until_ms; /* bars the commit of files whose id is earlier */
};

/* After EXIT_TRY_AGAIN it may have landed all the same. */
enum exit_status lake_commit(struct lake_table *table, struct lake_change *change,
			     struct error *err);

/*
 * Calls `try` until it has not lost a race or its answer, and loads the table between. If it says
 * CATALOG_REFUSED, `*refusal` is the result.
 */
typedef enum catalog_status lake_try(struct lake_table *table, void *context,
				     enum exit_status *refusal, struct error *err);
enum exit_status lake_retry(struct lake_table *table, lake_try *try, void *context,
			    struct error *err);

/* A list with the one requirement that every commit has. */
json_t *lake_requirements(const struct lake_table *table);
