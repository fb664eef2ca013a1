#include "supervisor/monitor.h"

#include "supervisor/listener.h"
#include "supervisor/metrics.h"

#define REFRESH_MS 1000

static struct {
	bool troubled; /* the last batch did not end well */
	bool said_stuck;
	int64_t healthy_until, next_refresh;
} monitor;

static void expect_end(const struct consume_options *options, int64_t due)
{
	monitor.healthy_until = due + options->stuck_ms;
	listener_set_healthy_until(monitor.healthy_until);
}

void monitor_start(const struct kafka_settings *settings, const struct consume_options *options)
{
	expect_end(options, clock_ms() + options->every_ms);
	journal_start(settings, options, options->listen ? listener_start(options->listen) : NULL);
}

static void refresh(const struct command_batch *batch)
{
	struct buf text = {0};

	if (!batch->options->listen)
		return;
	metrics_write(&text, batch);
	listener_set_metrics(&text);
	monitor.next_refresh = clock_ms() + REFRESH_MS;
}

/* A batch's deadline moves on when its first message comes, and stands still while it stalls. */
void monitor_tick(const struct command_batch *batch)
{
	if (batch->records && batch->is_running && !monitor.troubled)
		expect_end(batch->options, batch->deadline);
	bool is_stuck = clock_ms() >= monitor.healthy_until;

	if (is_stuck && !monitor.said_stuck)
		journal_stuck(batch);
	monitor.said_stuck = is_stuck;
	if (clock_ms() >= monitor.next_refresh)
		refresh(batch);
}

static bool has_lag(const struct kafka_reader *reader)
{
	size_t count;
	const struct kafka_partition *partitions = kafka_reader_positions(reader, &count);

	for (size_t i = 0; i < count; i++)
		if (kafka_reader_lag(reader, &partitions[i]))
			return true;
	return false;
}

/* An empty batch shows life only if messages could have come, and none await another attempt. */
static bool was_idle(const struct command_batch *batch)
{
	return !batch->rebalancing && kafka_reader_is_started(batch->reader) &&
	       !kafka_reader_client(batch->reader)->down_since &&
	       !(monitor.troubled && has_lag(batch->reader));
}

void monitor_batch(const struct command_batch *batch, enum batch_result result)
{
	bool ended_well = result == BATCH_COMMITTED && (batch->records || was_idle(batch));

	if (ended_well) {
		metrics_note_success();
		expect_end(batch->options, clock_ms() + batch->options->every_ms);
	}
	if (ended_well || batch->records)
		monitor.troubled = !ended_well;
	if (batch->records)
		metrics_count_batch(batch, result);
	refresh(batch);
	if (batch->records)
		journal_batch(batch, result);
}
