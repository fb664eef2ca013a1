#include "lake/commit.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "lake/accounts.h"
#include "lake/expiry.h"
#include "lake/manifests.h"

#define RACE_BUDGET_MS (2L * 60 * 1000)

struct snapshot_commit {
	struct lake_change *change;
	struct manifest_plan plan;
	int64_t first_sent; /* the sequence number of the first try, or 0 */
	bool is_planned;
	int64_t planned_parent;
};

enum exit_status lake_retry(struct lake_table *table, lake_try *try, void *context,
			    struct error *err)
{
	struct backoff races = backoff_start(RACE_BUDGET_MS),
		       outage = backoff_start(http_retry_ms());
	enum catalog_status status = lake_refresh(table, err);
	enum exit_status refusal = EXIT_FAILED;

	for (;;) {
		if (status == CATALOG_OK || status == CATALOG_MISSING)
			status = try(table, context, &refusal, err);
		if (status == CATALOG_REFUSED)
			return refusal;
		if (catalog_exit_status(status) != EXIT_TRY_AGAIN ||
		    !backoff_wait(status == CATALOG_CONFLICT ? &races : &outage))
			return catalog_exit_status(status);
		status = lake_load(table, err);
	}
}

json_t *lake_requirements(const struct lake_table *table)
{
	return json_pack("[{ss ss}]", "type", "assert-table-uuid", "uuid", table->metadata->uuid);
}

enum {
	RECORDS,
	DATA_FILES,
	FILES_SIZE,
	DELETE_FILES,
	POSITION_DELETES,
	EQUALITY_DELETES,
	MEASURES
};

static void measure(int64_t sums[MEASURES], const struct iceberg_file *file)
{
	static const int rows_by_content[] = {RECORDS, POSITION_DELETES, EQUALITY_DELETES};

	sums[rows_by_content[file->content]] += file->rows;
	sums[file->content == ICEBERG_DATA ? DATA_FILES : DELETE_FILES]++;
	sums[FILES_SIZE] += file->size;
}

static void put_sum(json_t *summary, const char *start, const char *name, int64_t sum)
{
	char *key = xformat("%s-%s", start, name);

	json_object_set_new(summary, key, json_sprintf("%lld", (long long)sum));
	free(key);
}

/* Some engines count rows by the totals, so one that is not known is left out. */
static json_t *summarize(const struct lake_change *change, const struct iceberg_snapshot *parent)
{
	static const char *const totals[] = {"total-records",	       "total-data-files",
					     "total-files-size",       "total-delete-files",
					     "total-position-deletes", "total-equality-deletes"};
	json_t *summary =
		json_pack("{ss ss}", "operation", change->operation, "engine-name", "millrace");
	int64_t added[MEASURES] = {0}, removed[MEASURES] = {0};

	for (size_t i = 0; i < change->added.count; i++)
		measure(added, &change->added.items[i]);
	for (size_t i = 0; i < change->inputs.count; i++) {
		const struct lake_input *input = change->inputs.entries[i].value;

		if (input->is_removed)
			measure(removed, input->file);
	}
	for (int i = 0; i < MEASURES; i++) {
		const char *name = totals[i] + strlen("total-");
		int64_t before = parent ? iceberg_number(parent->summary, totals[i], -1) : 0;

		if (added[i])
			put_sum(summary, "added", name, added[i]);
		if (removed[i])
			put_sum(summary, i < FILES_SIZE ? "deleted" : "removed", name, removed[i]);
		if (before >= removed[i] && before < INT64_MAX / 2)
			put_sum(summary, "total", name, before + added[i] - removed[i]);
	}
	if (change->transaction && change->transaction->offsets.count)
		json_object_set_new(summary, OFFSETS_SUMMARY,
				    accounts_summary(change->transaction));
	return summary;
}

static json_t *updates_for(const struct iceberg_metadata *metadata,
			   const struct lake_change *change,
			   const struct iceberg_snapshot *snapshot, json_t *properties)
{
	json_t *json = json_pack("{sI sI sI so ss si}", "snapshot-id", (json_int_t)snapshot->id,
				 "sequence-number", (json_int_t)snapshot->sequence_number,
				 "timestamp-ms", (json_int_t)snapshot->timestamp_ms, "summary",
				 summarize(change, metadata->snapshot), "manifest-list",
				 snapshot->manifest_list, "schema-id", metadata->schema->id);
	json_t *ref = json_pack("{ss ss ss sI}", "action", "set-snapshot-ref", "ref-name", "main",
				"type", "branch", "snapshot-id", (json_int_t)snapshot->id);

	if (metadata->snapshot)
		json_object_set_new(json, "parent-snapshot-id", json_integer(snapshot->parent_id));
	/* The branch keeps its rules of retention. */
	json_object_update_missing(ref, json_object_get(metadata->refs, "main"));
	json_t *updates = json_pack("[{ss so} o]", "action", "add-snapshot", "snapshot", json, ref);

	if (json_object_size(properties))
		json_array_append_new(updates, json_pack("{ss sO}", "action", "set-properties",
							 "updates", properties));
	return updates;
}

/* A catalog that does its own expiry may refuse ours. */
static enum catalog_status send_with_expiry(struct lake_table *table, json_t *requirements,
					    json_t *updates, struct error *err)
{
	json_t *all = json_copy(updates), *all_required = json_copy(requirements);
	struct error first;

	if (!table->refuses_expiry)
		expiry_add(table, all_required, all);
	enum catalog_status status = catalog_commit(table->stored, all_required, all, err);

	if (status == CATALOG_REFUSED && json_array_size(all) > json_array_size(updates)) {
		first = *err;
		status = catalog_commit(table->stored, requirements, updates, err);
		if ((table->refuses_expiry = status == CATALOG_OK))
			report("%s: old snapshots could not be expired: %s; if the catalog does that "
			       "itself, give --keep-snapshots 0",
			       table->stored->name, first.message);
	}
	json_decref(all);
	json_decref(all_required);
	return status;
}

/* No requirement covers properties. Ours change only with `main`, and so are guarded by it. */
static enum catalog_status send_snapshot(struct lake_table *table, const struct lake_change *change,
					 const struct iceberg_snapshot *snapshot,
					 json_t *properties, struct error *err)
{
	json_t *requirements = lake_requirements(table);
	json_t *updates = updates_for(table->metadata, change, snapshot, properties);

	json_array_append_new(requirements,
			      json_pack("{ss ss so}", "type", "assert-ref-snapshot-id", "ref",
					"main", "snapshot-id",
					table->metadata->snapshot
						? json_integer(snapshot->parent_id)
						: json_null()));
	enum catalog_status status = send_with_expiry(table, requirements, updates, err);

	json_decref(requirements);
	json_decref(updates);
	return status;
}

/* Whether a snapshot with this number would still be there, had it been made. */
static bool reaches_back_to(const struct iceberg_metadata *metadata, int64_t sequence_number)
{
	const struct iceberg_snapshot *snapshot = metadata->snapshot;

	for (size_t left = metadata->snapshots.count;
	     left && snapshot && snapshot->sequence_number > sequence_number; left--)
		snapshot = iceberg_find_snapshot(metadata, snapshot->parent_id);
	return snapshot || !metadata->snapshot;
}

static enum exit_status prepare(struct lake_table *table, const struct snapshot_commit *commit,
				struct error *err)
{
	const struct lake_change *change = commit->change;
	int64_t swept = iceberg_number(table->metadata->properties, SWEPT_PROPERTY, 0);

	if (!lake_check_writable(table, err))
		return EXIT_FAILED;
	if (commit->first_sent && !reaches_back_to(table->metadata, commit->first_sent)) {
		error_set(err, "nothing tells any more whether the commit has landed; run again");
		return EXIT_TRY_AGAIN;
	}
	if (ledger_id_time(&change->id) < swept) {
		error_set(err,
			  "iceberg-compact has taken the new files for orphans; run again, and "
			  "give that a longer --older-than");
		return EXIT_TRY_AGAIN;
	}
	if (!accounts_load(table, err))
		return EXIT_FAILED;
	return change->book ? change->book(&table->dest, change->context, err) : EXIT_DONE;
}

static enum catalog_status plan_for(struct lake_table *table, struct snapshot_commit *commit,
				    int64_t parent_id, enum exit_status *refusal, struct error *err)
{
	struct lake_change *change = commit->change;
	struct error ignored;

	if (!change->plan || (commit->is_planned && commit->planned_parent == parent_id))
		return CATALOG_OK;
	manifest_plan_clear(&commit->plan);
	commit->is_planned = (*refusal = change->plan(change, change->planner, err)) == EXIT_DONE;
	commit->planned_parent = parent_id;
	if (commit->is_planned)
		return CATALOG_OK;
	/* A file that it wanted may have been replaced and deleted meanwhile. */
	return lake_load(table, &ignored) == CATALOG_OK && table->metadata->snapshot &&
			       table->metadata->snapshot->id != parent_id
		       ? CATALOG_CONFLICT
		       : CATALOG_REFUSED;
}

/* Every try has the same snapshot id, so that one whose answer was lost is known again. */
static enum catalog_status try_commit(struct lake_table *table, void *context,
				      enum exit_status *refusal, struct error *err)
{
	const struct iceberg_metadata *metadata = table->metadata;
	struct snapshot_commit *commit = context;
	const struct lake_change *change = commit->change;
	int64_t now = clock_wall_ms();
	struct iceberg_snapshot snapshot = {
		.id = commit->plan.snapshot_id,
		.parent_id = metadata->snapshot ? metadata->snapshot->id : ICEBERG_NONE,
		.sequence_number = metadata->last_sequence_number + 1,
		.timestamp_ms = now > metadata->last_updated_ms ? now : metadata->last_updated_ms};

	if (iceberg_find_snapshot(metadata, snapshot.id))
		return CATALOG_OK;
	if ((*refusal = prepare(table, commit, err)) != EXIT_DONE)
		return CATALOG_REFUSED;
	enum catalog_status status = plan_for(table, commit, snapshot.parent_id, refusal, err);

	if (status != CATALOG_OK)
		return status;
	if ((*refusal = manifest_plan_write(&commit->plan, &snapshot, err)) != EXIT_DONE)
		return CATALOG_REFUSED;
	json_t *properties = change->properties ? json_copy(change->properties) : json_object();

	status = CATALOG_REFUSED;
	*refusal = EXIT_FAILED;
	if (change->sweeps_until_ms > iceberg_number(metadata->properties, SWEPT_PROPERTY, 0))
		json_object_set_new(properties, SWEPT_PROPERTY,
				    json_sprintf("%lld", (long long)change->sweeps_until_ms));
	if (!commit->first_sent)
		commit->first_sent = snapshot.sequence_number;
	if (accounts_store(table, &snapshot, properties, err))
		status = send_snapshot(table, change, &snapshot, properties, err);
	json_decref(properties);
	return status;
}

enum exit_status lake_commit(struct lake_table *table, struct lake_change *change,
			     struct error *err)
{
	struct snapshot_commit commit = {change, .plan = {table, .change = change}};

	random_fill(&commit.plan.snapshot_id, sizeof(int64_t));
	commit.plan.snapshot_id = (commit.plan.snapshot_id & INT64_MAX) | 1;
	enum exit_status status = lake_retry(table, try_commit, &commit, err);

	manifest_plan_clear(&commit.plan);
	return status;
}
