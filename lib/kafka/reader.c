#include "kafka/reader.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/progress.h"
#include "kafka/fetcher.h"
#include "kafka/plan.h"
#include "kafka/unpacking.h"

struct kafka_reader {
	struct kafka_reader_options options;
	struct fetcher fetcher;
	struct read_plan plan;
	partition_list *ends; /* NULL unless the range is bounded */

	bool started, ever_started, failed;
	struct kafka_partition *partitions;
	size_t count, unfinished;
	struct map by_handle;		 /* from a struct handle */
	struct kafka_partition *current; /* messages come in runs */
	int64_t silent_ms;
};

struct handle {
	const rd_kafka_topic_t *topic;
	intptr_t partition; /* as wide as a pointer, so that there is no padding to hash */
};

#define HANDLE_KEY(topic, partition)                                                               \
	((struct slice){(const char *)&(struct handle){topic, partition}, sizeof(struct handle)})

struct kafka_reader *kafka_reader_open(const struct kafka_settings *settings,
				       const struct kafka_reader_options *options)
{
	struct kafka_reader *reader = NEW(struct kafka_reader);

	reader->options = *options;
	fetcher_open(&reader->fetcher, settings, options->first_only ? FETCH_FIRST : FETCH_ALL);
	read_plan_open(&reader->plan, kafka_reader_client(reader), &reader->options);
	if (options->range.bounded)
		reader->ends = read_plan_ends(&reader->plan);
	return reader;
}

void kafka_reader_close(struct kafka_reader *reader)
{
	kafka_reader_stop(reader);
	read_plan_close(&reader->plan);
	fetcher_close(&reader->fetcher);
	if (reader->ends)
		partition_list_free(reader->ends);
	free(reader);
}

struct kafka_client *kafka_reader_client(const struct kafka_reader *reader)
{
	return reader->fetcher.client;
}

const partition_list *kafka_reader_partitions(const struct kafka_reader *reader)
{
	return reader->plan.selected;
}

struct kafka_logs *kafka_reader_logs(const struct kafka_reader *reader)
{
	return reader->plan.logs;
}

void kafka_reader_note_commits(struct kafka_reader *reader, const partition_list *commits)
{
	read_plan_note_commits(&reader->plan, commits);
}

struct kafka_partition *kafka_reader_positions(const struct kafka_reader *reader, size_t *count)
{
	*count = reader->count;
	return reader->partitions;
}

static void start_fetching(struct kafka_reader *reader, struct kafka_partition *p)
{
	if (p->next >= p->end)
		return;
	p->fetching = fetcher_start(&reader->fetcher, p->topic, p->id, p->next);
	map_entry(&reader->by_handle, HANDLE_KEY(p->fetching, p->id))->value = p;
	reader->unfinished++;
}

static void stop_fetching(struct kafka_reader *reader, struct kafka_partition *p)
{
	if (!p->fetching)
		return;
	fetcher_stop(p->fetching, p->id);
	p->fetching = NULL;
	reader->unfinished--;
}

static void stop_all(struct kafka_reader *reader)
{
	for (size_t i = 0; i < reader->count; i++)
		stop_fetching(reader, &reader->partitions[i]);
	fetcher_discard(&reader->fetcher);
	map_free(&reader->by_handle, NULL);
	reader->current = NULL;
	reader->silent_ms = 0;
}

static int64_t end_of(const struct kafka_reader *reader, const struct kafka_partition *p)
{
	if (!reader->ends)
		return INT64_MAX;
	const partition_entry *end = partition_list_find(reader->ends, p->topic, p->id);

	/* A partition that is younger than this run had nothing at its start. */
	return end ? end->offset : 0;
}

/* With kcat, -o outranks the commits. */
static void mention_unused_start(const struct kafka_reader *reader)
{
	if (!reader->options.range.has_start || kafka_reader_client(reader)->settings->quiet)
		return;
	for (size_t i = 0; i < reader->count; i++) {
		const struct kafka_partition *p = &reader->partitions[i];

		if (p->resumed) {
			report("%s[%d] goes on from the group's offset %lld; -o and --since apply only "
			       "where it has none",
			       p->topic, p->id, (long long)p->next);
			return;
		}
	}
}

void kafka_reader_start(struct kafka_reader *reader, const partition_list *commits)
{
	kafka_reader_stop(reader);
	reader->count = commits->cnt;
	reader->partitions = xcalloc(reader->count + 1, sizeof(struct kafka_partition));
	for (size_t i = 0; i < reader->count; i++) {
		reader->partitions[i].topic = xstrdup(commits->elems[i].topic);
		reader->partitions[i].id = commits->elems[i].partition;
	}
	fetcher_is_back(&reader->fetcher);
	read_plan_starts(&reader->plan, commits, reader->partitions);
	for (size_t i = 0; i < reader->count; i++) {
		struct kafka_partition *p = &reader->partitions[i];

		p->first = p->settled = p->next;
		p->settled_last = p->anchor = p->last;
		p->end = end_of(reader, p);
		start_fetching(reader, p);
	}
	if (!reader->ever_started)
		mention_unused_start(reader);
	reader->started = reader->ever_started = true;
}

void kafka_reader_stop(struct kafka_reader *reader)
{
	stop_all(reader);
	for (size_t i = 0; i < reader->count; i++) {
		free(reader->partitions[i].topic);
		buf_free(&reader->partitions[i].record_start);
		buf_free(&reader->partitions[i].note);
	}
	free(reader->partitions);
	reader->partitions = NULL;
	reader->count = 0;
	reader->started = false;
}

void kafka_reader_settle(struct kafka_reader *reader)
{
	for (size_t i = 0; i < reader->count; i++) {
		reader->partitions[i].settled = reader->partitions[i].next;
		reader->partitions[i].settled_last = reader->partitions[i].last;
	}
}

void kafka_reader_rewind(struct kafka_reader *reader)
{
	stop_all(reader);
	for (size_t i = 0; i < reader->count; i++) {
		reader->partitions[i].next = reader->partitions[i].settled;
		reader->partitions[i].last = reader->partitions[i].settled_last;
		start_fetching(reader, &reader->partitions[i]);
	}
}

/* NULL if that partition is no longer being read. */
static struct kafka_partition *partition_of(struct kafka_reader *reader,
					    const rd_kafka_message_t *message)
{
	struct kafka_partition *p = reader->current;

	if (!p || p->fetching != message->rkt || p->id != message->partition)
		p = map_get(&reader->by_handle, HANDLE_KEY(message->rkt, message->partition));
	reader->current = p;
	return p && p->fetching ? p : NULL;
}

/* Notes that there is nothing more to hand out before `offset`. */
static void advance(struct kafka_reader *reader, struct kafka_partition *p, int64_t offset)
{
	if (offset > p->next)
		p->next = offset < p->end ? offset : p->end;
	if (p->next >= p->end)
		stop_fetching(reader, p);
}

static bool take_notice(struct kafka_reader *reader, struct kafka_partition *p,
			const rd_kafka_message_t *notice, struct error *err)
{
	switch (notice->err) {
	case RD_KAFKA_RESP_ERR__PARTITION_EOF:
		/* This passes the markers and aborted messages at the end of a partition. */
		advance(reader, p, notice->offset);
		if (reader->options.first_only)
			stop_fetching(reader, p);
		return true;
	case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
	case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
		stop_fetching(reader, p);
		if (!read_plan_after_gap(&reader->plan, p, err))
			return false;
		start_fetching(reader, p);
		return true;
	default:
		if (unpacking_was_limited(notice->err)) {
			stop_fetching(reader, p);
			start_fetching(reader, p);
			return true;
		}
		return kafka_error_passes(notice->err) ||
		       fail(err, "%s[%d]@%lld: %s", p->topic, p->id, (long long)p->next,
			    rd_kafka_message_errstr(notice));
	}
}

static bool has_end(const struct kafka_reader *reader)
{
	return reader->ends || reader->options.first_only;
}

static bool bear_silence(struct kafka_reader *reader, int waited_ms, struct error *err)
{
	struct kafka_client *client = kafka_reader_client(reader);

	reader->silent_ms += reader->unfinished && has_end(reader) ? waited_ms : 0;
	if (reader->silent_ms <= client->settings->outage_ms)
		return !waited_ms || kafka_client_check_outage(client, err);
	const struct kafka_partition *p = reader->partitions;

	while (!p->fetching)
		p++;
	return fail(err, "%s[%d]@%lld: nothing has come for longer than --max-outage", p->topic,
		    p->id, (long long)p->next);
}

static enum kafka_reader_event give_up(struct kafka_reader *reader, const struct error *err)
{
	report("%s", err->message);
	reader->failed = true;
	return READER_FAILED;
}

/*
 * An answer holds for the time of its question. If it is slow to come, this process may have been
 * paused since, so it asks again; but only once, or a slow cluster would be asked for ever.
 */
bool kafka_reader_confirm(struct kafka_reader *reader)
{
	struct error err;

	for (int asked = 0; asked < 2 && !reader->failed; asked++) {
		fetcher_is_back(&reader->fetcher);
		if (!read_plan_confirm(&reader->plan, reader->partitions, reader->count, &err))
			give_up(reader, &err);
		if (!fetcher_is_overdue(&reader->fetcher))
			return !reader->failed;
	}
	fetcher_is_back(&reader->fetcher);
	return !reader->failed;
}

bool kafka_reader_failed(const struct kafka_reader *reader)
{
	return reader->failed;
}

bool kafka_reader_is_started(const struct kafka_reader *reader)
{
	return reader->started;
}

int64_t kafka_reader_lag(const struct kafka_reader *reader, const struct kafka_partition *p)
{
	int64_t low, high = 0;

	rd_kafka_get_watermark_offsets(kafka_reader_client(reader)->rk, p->topic, p->id, &low,
				       &high);
	return (high > p->next ? high : p->next) - p->settled;
}

static void note_handed_out(struct kafka_partition *p, const rd_kafka_message_t *message)
{
	p->before_last = p->last;
	p->last = kafka_fingerprint(message);
	if (p->anchor.offset < 0)
		p->anchor = p->last;
	if (p->max_ts < p->last.ts)
		p->max_ts = p->last.ts;
}

void kafka_reader_give_back(const struct kafka_message *message)
{
	message->partition->next = message->kafka->offset;
	message->partition->last = message->partition->before_last;
}

enum kafka_reader_event kafka_reader_next(struct kafka_reader *reader,
					  struct kafka_message *message, int timeout_ms)
{
	struct error err;

	while (!reader->failed && (reader->unfinished || !reader->started || !has_end(reader))) {
		const rd_kafka_message_t *next = fetcher_next(&reader->fetcher, timeout_ms);

		/* If the topic came back, its offsets would mean other messages. */
		if (kafka_reader_client(reader)->lost_topic)
			return give_up(reader, &kafka_reader_client(reader)->last_error);
		if (!next)
			return bear_silence(reader, timeout_ms, &err) ? READER_IDLE
								      : give_up(reader, &err);
		/* A fetch goes on in a topic that was made again, if that is long enough by then.
		 */
		if (reader->fetcher.was_away && !kafka_reader_confirm(reader))
			return READER_FAILED;
		struct kafka_partition *p = partition_of(reader, next);

		if (p && next->err && !take_notice(reader, p, next, &err))
			return give_up(reader, &err);
		if (!p || next->err || next->offset < p->next)
			continue;
		reader->silent_ms = 0;
		advance(reader, p, next->offset + 1);
		if (reader->options.first_only)
			stop_fetching(reader, p);
		if (next->offset < p->end) {
			note_handed_out(p, next);
			*message = (struct kafka_message){p, next};
			return READER_MESSAGE;
		}
	}
	return reader->failed ? READER_FAILED : READER_END;
}

void kafka_reader_show_progress(const struct kafka_reader *reader)
{
	int64_t done = 0, total = 0;

	for (size_t i = 0; i < reader->count; i++) {
		const struct kafka_partition *p = &reader->partitions[i];

		done += p->next > p->first ? p->next - p->first : 0;
		total += reader->ends && p->end > p->first ? p->end - p->first : 0;
	}
	progress_show(done, total, "messages");
}
