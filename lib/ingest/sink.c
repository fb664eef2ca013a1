#include "ingest/sink.h"

#include <semaphore.h>
#include <stdlib.h>

#include "base/counters.h"
#include "lake/accounts.h"
#include "record/object_report.h"
#include "sink/rival.h"
#include "table/widen.h"

/* In columns, which take about 300 bytes each. */
#define MAX_WEIGHT 200000
/* A history of 100 snapshots takes about 1 MB. */
#define MAX_HISTORIES 16

struct lake_sink {
	struct put_sink sink;
	struct lake_setup *setup;
	LIST(struct lake_target *) shares; /* the tables that have had a record of this batch */
	struct lake_target *routed;
	size_t weight;
	struct change_store changes;
};

static void mention_other_spec(const struct lake_target *target, const char *partition_by)
{
	const struct iceberg_metadata *metadata = target->table.metadata;
	struct column table = column_copy(&metadata->schema->table);
	struct buf theirs = {0}, ours = {0};
	struct iceberg_spec spec;
	struct error ignored;

	iceberg_spec_describe(&theirs, metadata->spec, &table);
	bool is_parsed = iceberg_spec_parse(&spec, partition_by, &table, &ignored);

	iceberg_spec_describe(&ours, &spec, &table);
	if (!is_parsed || !slice_equal(buf_slice(&ours), buf_slice(&theirs)))
		report("%s: --partition-by is for new tables; this one stays %s%s",
		       target->table.stored->name, theirs.len ? "partitioned by " : "unpartitioned",
		       buf_str(&theirs));
	iceberg_spec_free(&spec);
	column_free(&table);
	buf_free(&theirs);
	buf_free(&ours);
}

static void mention_settings(const struct lake_setup *setup, const struct lake_target *target)
{
	if (setup->rows.partition_by)
		mention_other_spec(target, setup->rows.partition_by);
	if (setup->upsert.soft_delete && !target->changes.mirror.is_soft)
		report("%s: --soft-delete is for new tables; deleted rows still leave this one",
		       target->table.stored->name);
}

static enum exit_status load(struct lake_sink *self, struct lake_target *target, struct error *err)
{
	struct lake_table *table = &target->table;
	bool is_first = !table->metadata->json;
	enum catalog_status status = lake_refresh(table, err);

	if (status != CATALOG_OK && status != CATALOG_MISSING)
		return catalog_exit_status(status);
	if (status == CATALOG_OK &&
	    !(lake_check_writable(table, err) && iceberg_spec_check(table->metadata->spec, err) &&
	      accounts_load(table, err)))
		return EXIT_FAILED;
	if (!changes_begin(&target->changes, &self->changes, &target->rows, table->metadata, err))
		return EXIT_FAILED;
	if (status == CATALOG_OK && is_first)
		mention_settings(self->setup, target);
	return EXIT_DONE;
}

static void spare_memory(const struct lake_sink *self, struct lake_target *target)
{
	struct iceberg_metadata *metadata = &target->table.stored->metadata;

	if (self->setup->targets.by_name.count > MAX_HISTORIES && metadata->snapshots.count > 1)
		iceberg_metadata_drop_history(metadata);
}

static enum exit_status join(struct lake_sink *self, struct lake_target *target, struct error *err)
{
	enum exit_status status = load(self, target, err);

	if (status != EXIT_DONE) {
		error_prefix(err, "%s", target->table.stored->name);
		return status;
	}
	lake_rows_begin(&target->rows, target->table.metadata, &self->setup->rows);
	LIST_PUSH(&self->shares, target);
	spare_memory(self, target);
	return EXIT_DONE;
}

static bool has_joined(const struct lake_target *target)
{
	return target->rows.options;
}

/* One table is loaded before any input, so that a wrong name or login shows at once. */
static enum exit_status begin(struct put_sink *sink, struct error *err)
{
	struct lake_sink *self = (struct lake_sink *)sink;
	struct lake_target *only = self->setup->targets.only;

	if (only && has_joined(only)) {
		lake_target_end_batch(only);
		self->shares.count = 0;
	}
	return only ? join(self, only, err) : EXIT_DONE;
}

static enum row_fate route(struct put_sink *sink, struct record *rec, bool dead,
			   struct claims **claims, struct error *err)
{
	struct lake_sink *self = (struct lake_sink *)sink;
	struct lake_targets *targets = &self->setup->targets;
	struct lake_target *target;
	struct slice spelling;

	object_report_prepare();
	*claims = NULL;
	self->routed = NULL;
	if (dead && !targets->only)
		return ROW_APPENDED;
	enum row_fate fate = lake_targets_find(targets, rec, &target, &spelling, err);

	if (fate != ROW_APPENDED)
		return fate;
	if (!has_joined(target) && (sink->failure = join(self, target, err)) != EXIT_DONE)
		return ROW_FAILED;
	if (spelling.data && !lake_target_take_spelling(target, spelling, err)) {
		error_prefix(err, "%s", target->table.stored->name);
		return ROW_REFUSED;
	}
	if (spelling.data)
		lake_targets_remember(targets, spelling, target);
	self->routed = target;
	*claims = &target->claims;
	return ROW_APPENDED;
}

static enum row_fate add_change(struct put_sink *sink, struct changes *changes,
				const struct record *rec, struct error *err)
{
	enum row_fate fate = changes_add(changes, rec, err);

	if (fate == ROW_APPENDED) {
		sink->batch.rows++;
		sink->batch.bytes +=
			changes->count ? changes->items[changes->count - 1].row_len : 0;
	}
	return fate;
}

static void keep_as_log(struct put_sink *sink, struct lake_target *target)
{
	int64_t truncates = target->changes.truncates;

	if (!target->is_told_keyless && !column_named(&target->rows.planned, SLICE("_op")))
		report("%s: its changes have no key, so each is kept as a row of its own",
		       target->table.stored->name);
	target->is_told_keyless = true;
	/* They came before the log's first row. */
	target->changes.truncates = 0;
	sink->batch.rows -= truncates;
	sink->tally.stored -= truncates;
	sink->tally.dropped += truncates;
	counters.records_dropped += truncates;
}

static enum row_fate add(struct lake_sink *self, const struct record *rec, struct error *err)
{
	struct lake_target *target = self->routed;
	struct changes *changes = &target->changes;

	if (!self->setup->appends_changes && record_is_change(rec)) {
		if (!changes_lack_key(changes, rec))
			return add_change(&self->sink, changes, rec, err);
		keep_as_log(&self->sink, target);
	}
	if (!changes->mirror.key.count && !changes_any(changes))
		return lake_rows_append(&target->rows, &self->sink.batch, rec, err);
	if (record_need_fields(rec, err))
		error_set(err, "the table is a mirror, and a key could get two rows; %s",
			  record_is_change(rec) ? "leave out --append"
						: "put cdc-unwrap before the sink, for plain rows "
						  "with --dump");
	return ROW_REFUSED;
}

static enum row_fate append(struct put_sink *sink, struct record *rec, struct error *err)
{
	struct lake_sink *self = (struct lake_sink *)sink;
	struct lake_rows *rows = &self->routed->rows;
	size_t before = rows->weight;
	enum row_fate fate = add(self, rec, err);

	self->weight += rows->weight - before;
	if (fate == ROW_REFUSED && self->setup->targets.pattern)
		widen_aim_advice(err, record_pipe(rec, "table"));
	if (fate != ROW_APPENDED)
		error_prefix(err, "%s", self->routed->table.stored->name);
	return fate;
}

static bool append_dead(struct put_sink *sink, const struct record *letter, struct error *err)
{
	struct lake_sink *self = (struct lake_sink *)sink;

	if (!self->setup->dead)
		return fail(err, "a dead letter has nowhere to go; use --dead DEST");
	if (self->routed)
		self->routed->has_dead = true;
	return outlet_add(self->setup->dead, letter, err) || fail_in(err, "--dead");
}

static bool is_heavy(const struct put_sink *sink)
{
	const struct lake_sink *self = (const struct lake_sink *)sink;

	return self->weight >= MAX_WEIGHT || change_store_is_full(&self->changes) ||
	       (self->routed && claims_are_heavy(&self->routed->claims));
}

static bool is_due(const struct lake_target *target, const struct batch_end *end)
{
	bool is_whole = end->upstream && !target->claims.skips_batches;

	/* Offsets that stayed undone would stop the next run. */
	return lake_target_has_rows(target) || claims_any_again(&target->claims) ||
	       ((target->has_dead || is_whole) && target->table.metadata->json &&
		claims_any(&target->claims));
}

struct committing {
	struct lake_sink *self;
	const struct batch_end *end;
	sem_t heavy_tables;
};

/* One table's failure does not hold the others back. */
static bool commit_share(void *context, size_t index, struct error *unused)
{
	struct committing *committing = context;
	struct put_sink *sink = &committing->self->sink;
	struct lake_target *target = committing->self->shares.items[index];
	const char *account = sink->options->account;
	struct ledger_id id = lake_new_id(&target->table);
	struct error *err = &target->err;

	(void)unused;
	if (!is_due(target, committing->end))
		return true;
	bool is_heavy = target->changes.count >= HEAVY_TABLE_CHANGES;

	while (is_heavy && sem_wait(&committing->heavy_tables) < 0)
		continue;
	target->status = lake_target_upload(target, &sink->batch, err);
	if (target->status == EXIT_DONE && account && !rival_check(sink->url, account, err))
		target->status = EXIT_FAILED;
	if (target->status == EXIT_DONE)
		target->status = lake_target_commit(target, account, &id, err);
	spare_memory(committing->self, target);
	if (is_heavy)
		sem_post(&committing->heavy_tables);
	return true;
}

static void report_share(struct lake_target *target, const struct batch_end *end)
{
	const struct changes *changes = &target->changes;
	const struct iceberg_files *files =
		changes_any(changes) ? &target->upsert.written : &target->files;
	struct buf lines = {0};

	counters.records_out += (int64_t)changes->count + changes->truncates;
	for (size_t i = 0; i < files->count; i++) {
		const struct iceberg_file *file = &files->items[i];

		counters.records_out += changes_any(changes) ? 0 : file->rows;
		counters.bytes_out += file->size;
		object_report_add(&lines, file->path, file->rows, file->size, 0);
	}
	object_report_print(&lines);
	buf_free(&lines);
	if (!target->claims.skips_batches && (end->upstream || !stage_self.in_batch))
		claims_report_holes(&target->claims);
}

static enum exit_status commit_all(struct lake_sink *self, const struct batch_end *end,
				   struct error *err)
{
	size_t count = self->shares.count, jobs = self->setup->targets.options->jobs;
	struct committing committing = {.self = self, .end = end};
	enum exit_status status = EXIT_DONE;

	for (size_t i = 0; i < count; i++)
		self->shares.items[i]->table.dest.jobs = (jobs + count - 1) / count;
	sem_init(&committing.heavy_tables, 0, HEAVY_TABLES_AT_A_TIME);
	parallel_for(count, jobs, commit_share, &committing, err);
	for (size_t i = 0; i < count; i++) {
		struct lake_target *target = self->shares.items[i];

		if (target->status == EXIT_DONE) {
			report_share(target, end);
			continue;
		}
		if (status != EXIT_DONE)
			report("%s", err->message);
		error_set(err, "%s: %s", target->table.stored->name, target->err.message);
		status = status == EXIT_FAILED ? status : target->status;
	}
	return status;
}

/* Dead letters are safe before any table counts their offsets. */
static bool prepare_all(struct lake_sink *self, const struct batch_end *end, struct error *err)
{
	struct put_sink *sink = &self->sink;

	for (size_t i = 0; sink->options->account && i < self->shares.count; i++)
		if (!claims_close(&self->shares.items[i]->claims, end->told, end->records_only,
				  err))
			return fail_in(err, "%s", self->shares.items[i]->table.stored->name);
	if (sink->options->account && self->shares.count)
		put_await_rival(sink, end);
	if (self->setup->dead && !outlet_flush(self->setup->dead, err))
		return fail_in(err, "--dead");
	return batch_seal(&sink->batch, err);
}

static enum exit_status end_batch(struct put_sink *sink, const struct batch_end *end,
				  struct error *err)
{
	struct lake_sink *self = (struct lake_sink *)sink;
	enum exit_status status =
		prepare_all(self, end, err) ? commit_all(self, end, err) : EXIT_FAILED;

	batch_free(&sink->batch);
	for (size_t i = 0; i < self->shares.count; i++) {
		struct lake_target *target = self->shares.items[i];

		lake_target_end_batch(target);
		claims_reset(&target->claims);
	}
	change_store_clear(&self->changes);
	self->shares.count = self->weight = 0;
	return status;
}

/* The records that were never read may be for any table. */
static enum exit_status withdraw(struct put_sink *sink, struct error *err)
{
	const struct map *targets = &((struct lake_sink *)sink)->setup->targets.by_name;
	enum exit_status status = EXIT_DONE;

	for (size_t i = 0; i < targets->count; i++) {
		struct lake_target *target = targets->entries[i].value;

		if (claims_withdraw(&target->claims, &target->err) == EXIT_DONE)
			continue;
		if (status != EXIT_DONE)
			report("%s", err->message);
		error_set(err, "%s: %s", target->table.stored->name, target->err.message);
		status = EXIT_FAILED;
	}
	return status;
}

static void name_missing(void *sink, const struct upstream *upstream, struct buf *text)
{
	struct lake_target *only = ((struct lake_sink *)sink)->setup->targets.only;

	if (only)
		claims_name_missing(&only->claims, upstream, text);
}

struct put_result lake_put(struct lake_setup *setup, struct stream *stream,
			   const struct put_options *options)
{
	static const struct put_sink_ops ops = {begin,	  route,     append,   append_dead,
						is_heavy, end_batch, withdraw, name_missing};
	struct lake_sink self = {{.ops = &ops, .options = options, .url = setup->url},
				 .setup = setup,
				 .changes = {&setup->upsert, .jobs = setup->targets.options->jobs}};
	struct put_result result = put_run(&self.sink, stream);
	const struct map *targets = &setup->targets.by_name;

	for (size_t i = 0; i < targets->count; i++)
		result.skipped_unconfirmed |= claims_skipped_unconfirmed(
			&((struct lake_target *)targets->entries[i].value)->claims);
	change_store_clear(&self.changes);
	free(self.shares.items);
	return result;
}
