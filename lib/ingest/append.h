/* A batch's rows or changes on their way into one table. Safe on any thread, each with its own. */
#pragma once

#include "ledger/claims.h"
#include "upsert/apply.h"

#define SPELLING_PROPERTY "millrace.template-value"

/* What a new table gets besides its columns and partitions. */
struct lake_creation {
	const char *location;	   /* the folder of its own folder; or NULL */
	struct strings properties; /* NAME=VALUE */
};

struct lake_target {
	struct lake_table table;
	const struct lake_creation *creation;
	char *spelling; /* the template's value that it is for, or NULL */
	struct claims claims;
	bool is_told_keyless;

	/* Of the batch. */
	struct lake_rows rows;
	struct iceberg_files files;
	struct changes changes; /* if there are any, the rows have no objects */
	struct upsert upsert;
	bool has_dead;
	enum exit_status status;
	struct error err;
};

/* Fails if the table was made, or has been used in this run, for another value of a template. */
bool lake_target_take_spelling(struct lake_target *target, struct slice spelling,
			       struct error *err);

static inline bool lake_target_has_rows(const struct lake_target *target)
{
	return target->rows.objects.by_tuple.count || changes_any(&target->changes);
}

/* Makes or alters the table as they need, and uploads plain rows. The batch must be sealed. */
enum exit_status lake_target_upload(struct lake_target *target, struct batch *batch,
				    struct error *err);

/* Commits the files or the changes with the claims, which must be closed. `account` may be NULL. */
enum exit_status lake_target_commit(struct lake_target *target, const char *account,
				    const struct ledger_id *id, struct error *err);

/* After batch_free. Leaves the claims as they are. */
void lake_target_end_batch(struct lake_target *target);

/* For the claims' `update`. */
enum exit_status lake_update_ledger(struct destination *dest, ledger_change *change, void *context,
				    struct error *err);
