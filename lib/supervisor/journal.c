#include "supervisor/journal.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/counters.h"
#include "base/file.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/stop.h"
#include "base/units.h"
#include "json/write.h"

const char *const batch_result_names[BATCH_RESULTS] = {"committed", "refused", "retried",
						       "timed_out", "failed"};

/* The event in hand, in words and as further members of its JSON object. */
static struct buf text, members;
static const char *group; /* NULL while the journal is off */
static int64_t started, committed_batches, committed_records;

static void put_text(const char *name, const char *value)
{
	buf_printf(&members, ",\"%s\":", name);
	json_put_text(&members, slice_of(value));
}

static void put_number(const char *name, int64_t value)
{
	buf_printf(&members, ",\"%s\":%lld", name, (long long)value);
}

static void write_event(const char *level, const char *event)
{
	struct buf line = {0};

	if (log_is_json()) {
		line.len = log_open_json(buf_reserve(&line, LOG_OPENING_BYTES), level);
		json_put_text(&line, buf_slice(&text));
		put_text("group", group);
		buf_printf(&line, ",\"event\":\"%s\"%s}\n", event, buf_str(&members));
	} else {
		buf_printf(&line, "%s %s: %s\n", log_time().text, tool_name, buf_str(&text));
	}
	progress_clear();
	fd_write_all(STDERR_FILENO, buf_slice(&line));
	buf_free(&line);
	text.len = members.len = 0;
}

static void write_stop(int status, void *unused)
{
	(void)unused;
	buf_printf(&text, "stopped with status %d after ", status);
	duration_format(&text, clock_ms() - started);
	if (stop_requested()) {
		buf_printf(&text, ", on signal %d", stop_requested());
		put_number("signal", stop_requested());
	}
	buf_printf(&text, "; committed %lld message%s in %lld batch%s",
		   (long long)committed_records, committed_records == 1 ? "" : "s",
		   (long long)committed_batches, committed_batches == 1 ? "" : "es");
	put_number("status", status);
	put_number("ms", clock_ms() - started);
	put_number("messages", committed_records);
	put_number("batches", committed_batches);
	write_event(status ? "error" : "info", "stop");
}

/* Not the command, which may hold a secret. */
void journal_start(const struct kafka_settings *settings, const struct consume_options *options,
		   const char *listening)
{
	const struct strings *topics = &options->reading.topics;
	const char *brokers = kafka_setting(settings, "bootstrap.servers");

	if (settings->quiet)
		return;
	group = options->group;
	started = clock_ms();
	buf_printf(&text, "started %s: group %s reads", MILLRACE_VERSION, group);
	buf_add_str(&members, ",\"topics\":[");
	for (size_t i = 0; i < topics->count; i++) {
		buf_printf(&text, " %s", topics->items[i]);
		json_put_comma(&members);
		json_put_text(&members, slice_of(topics->items[i]));
	}
	buf_add_char(&members, ']');
	buf_printf(&text, " from %s", brokers);
	put_text("brokers", brokers);
	put_text("version", MILLRACE_VERSION);
	if (listening) {
		buf_printf(&text, "; listening on %s", listening);
		put_text("listen", listening);
	}
	write_event("info", "start");
	on_exit(write_stop, NULL);
}

void journal_assignment(const struct kafka_reader *reader)
{
	size_t count;
	const struct kafka_partition *partitions = kafka_reader_positions(reader, &count);

	if (!group)
		return;
	if (!kafka_reader_is_started(reader)) {
		buf_add_str(&text, "gave its partitions back to the group");
		write_event("info", "revoked");
		return;
	}
	buf_add_str(&text, count ? "assigned" : "assigned nothing; the other members have it all");
	buf_add_str(&members, ",\"partitions\":[");
	for (const struct kafka_partition *p = partitions; p < partitions + count; p++) {
		buf_printf(&text, " %s[%d]@%lld", p->topic, p->id, (long long)p->next);
		json_put_comma(&members);
		buf_printf(&members, "{\"partition\":%d,\"offset\":%lld", p->id,
			   (long long)p->next);
		put_text("topic", p->topic);
		buf_add_char(&members, '}');
	}
	buf_add_char(&members, ']');
	write_event("info", "assigned");
}

static void put_sink(struct outcome *sink)
{
	const char *separator = ":";

	buf_printf(&text, "; %s", sink->tool);
	json_put_comma(&members);
	buf_printf(&members, "{\"tool\":\"%s\"", sink->tool);
	for (size_t i = 0; i < TALLY_COUNTS; i++) {
		const int64_t *count = tally_count(&sink->tally, i);

		put_number(tally_names[i], *count);
		if (count == &sink->tally.stored || (*count && count != &sink->tally.read)) {
			buf_printf(&text, "%s %lld %s", separator, (long long)*count,
				   tally_names[i]);
			separator = ",";
		}
	}
	buf_add_char(&members, '}');
}

void journal_batch(const struct command_batch *batch, enum batch_result result)
{
	static const char *const words[BATCH_RESULTS] = {"committed", "refused by the group",
							 "put off", "timed out", "failed"};

	if (!group)
		return;
	committed_batches += result == BATCH_COMMITTED;
	committed_records += result == BATCH_COMMITTED ? batch->records : 0;
	buf_printf(&text, "batch %lld %s after ", run_batch_number(), words[result]);
	duration_format(&text, batch->duration_ms);
	buf_printf(&text, ": %lld read", (long long)batch->records);
	put_text("result", batch_result_names[result]);
	put_number("ms", batch->duration_ms);
	put_number("read", batch->records);
	put_number("bytes", batch->bytes);
	put_number("status", batch->status);
	buf_add_str(&members, ",\"sinks\":[");
	for (size_t i = 0; i < batch->sinks.count; i++)
		if (batch->sinks.items[i].has_tally)
			put_sink(&batch->sinks.items[i]);
	buf_add_char(&members, ']');
	write_event(result == BATCH_COMMITTED ? "info"
		    : result == BATCH_FAILED  ? "error"
					      : "notice",
		    "batch");
}

void journal_stuck(const struct command_batch *batch)
{
	if (!group)
		return;
	buf_add_str(&text, "stuck: no batch has ended well within --stuck-after; ");
	command_batch_describe_wait(batch, &text);
	write_event("error", "stuck");
}
