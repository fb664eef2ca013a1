/* What follows each batch: a commit, another attempt, or the end. */
#include <stdlib.h>

#include "base/counters.h"
#include "base/stop.h"
#include "record/stats.h"
#include "supervisor/batch.h"
#include "supervisor/directory.h"
#include "supervisor/metrics.h"
#include "supervisor/monitor.h"

#define KEEP_GOING (-1)
#define SHELL_NOT_FOUND 127

struct service {
	struct command_batch batch;
	int64_t failures; /* in a row */
	int64_t retry_records;
	struct backoff backoff;
};

static int64_t next_batch_size(const struct service *service)
{
	const struct consume_options *options = service->batch.options;
	int64_t size = service->failures ? service->retry_records : options->max_records;
	int64_t left = options->count - counters.records_out;

	return size < left ? size : left;
}

static int prepare_retry(struct service *service)
{
	struct command_batch *batch = &service->batch;
	const char *trouble = batch->timed_out ? "stalls" : "asks to try again";

	monitor_batch(batch, batch->timed_out ? BATCH_TIMED_OUT : BATCH_RETRIED);
	if (++service->failures > batch->options->retries || stop_requested()) {
		report("the command still %s; its batch is not committed", trouble);
		return EXIT_TRY_AGAIN;
	}
	if (service->failures == 1)
		service->backoff = backoff_start(INT32_MAX);
	if (!kafka_reader_client(batch->reader)->settings->quiet)
		report("the command %s; reading its batch anew", trouble);
	service->retry_records = batch->records;
	kafka_reader_rewind(batch->reader);
	for (int64_t until = clock_ms() + backoff_next(&service->backoff);
	     clock_ms() < until && !stop_requested() && !kafka_group_poll(batch->group);)
		clock_sleep(READER_TICK_MS);
	return KEEP_GOING;
}

static int commit(struct service *service)
{
	struct command_batch *batch = &service->batch;
	size_t count;
	struct kafka_partition *partitions = kafka_reader_positions(batch->reader, &count);

	for (size_t i = 0; batch->records && i < count; i++)
		partitions[i].untold = partitions[i].next;
	if (batch->records)
		command_batch_take_notes(batch);

	bool committed = kafka_group_commit(batch->group);

	counters.records_out += batch->records;
	counters.bytes_out += batch->bytes;
	if (batch->records)
		service->failures = 0;
	monitor_batch(batch, committed				  ? BATCH_COMMITTED
			     : kafka_reader_failed(batch->reader) ? BATCH_FAILED
								  : BATCH_REFUSED);
	if (batch->last_event == READER_FAILED || kafka_reader_failed(batch->reader))
		return EXIT_FAILED;
	if (committed && !service->failures && !batch->rebalancing)
		stats_success();
	if (committed && batch->last_event == READER_END)
		return EXIT_DONE;
	if (counters.records_out >= batch->options->count)
		return committed ? EXIT_DONE : EXIT_TRY_AGAIN;
	if (stop_requested())
		return committed ? consume_stopped(batch->options) : EXIT_TRY_AGAIN;
	return KEEP_GOING;
}

/* A foreign program's status 2 may mean anything, and a later stage's failure can hide ours. */
static const char *misused_tool(const struct command_batch *batch)
{
	for (size_t i = 0; i < batch->stages.count; i++)
		if (batch->stages.items[i].status == EXIT_USAGE)
			return batch->stages.items[i].tool;
	return NULL;
}

static int conclude(struct service *service)
{
	const struct command_batch *batch = &service->batch;
	const char *misused = misused_tool(batch);

	if (!misused && batch->status == EXIT_TRY_AGAIN && batch->last_event != READER_FAILED)
		return prepare_retry(service);
	if (misused)
		report("the command uses %s wrongly; its batch is not committed", misused);
	else if (batch->status)
		report("the command failed with status %d; its batch is not committed",
		       batch->status);
	else if (batch->left_unread)
		report("the command ended without reading all its input; its batch is not committed");
	else
		return commit(service);
	monitor_batch(batch, BATCH_FAILED);
	/* A program that earlier batches have found may be back soon, as after an upgrade. */
	bool is_missing = batch->status == SHELL_NOT_FOUND && !counters.records_out;

	return misused || is_missing ? EXIT_USAGE : EXIT_FAILED;
}

int consume_in_batches(const struct kafka_settings *settings, struct consume_options *options)
{
	struct service service = {.batch = {.options = options, .tick = monitor_tick}};
	struct command_batch *batch = &service.batch;
	int status = KEEP_GOING;

	if (!child_check_syntax(options->into))
		die_usage("--into: bash cannot parse the command");
	/* Before there are threads, which may read the environment. */
	kafka_settings_export(settings);
	run_directory_make();
	if (setenv("MILLRACE_GROUP", options->group, 1) < 0)
		die("cannot set the environment: %m");
	monitor_start(settings, options);
	options->reading.trust_marks = true;
	batch->reader = kafka_reader_open(settings, &options->reading);
	batch->group = kafka_group_join(settings, options->group, batch->reader, &options->reading);
	stop_catch_signals();
	while (status == KEEP_GOING) {
		if (kafka_group_rebalance(batch->group))
			journal_assignment(batch->reader);
		command_batch_run(batch, next_batch_size(&service));
		metrics_count_topics(batch->reader);
		status = conclude(&service);
	}
	kafka_group_leave(batch->group);
	return status;
}
