#include "supervisor/metrics.h"

#include <stdlib.h>

#include "base/counters.h"
#include "base/map.h"
#include "record/stats.h"

/* In one metric. Those that come later share a series. */
#define MAX_SERIES 500
#define OTHER "(other)"

/* A metric whose series differ in one label, or in `tool` and that one. */
struct family {
	const char *name, *type, *help, *label;
	struct map series; /* from the text of the labels to int64_t */
};

static struct family by_topic = {
	"millrace_topic_messages_total", "counter", "Messages read.", "topic", {0}};
static struct family by_table = {
	"millrace_table_rows_total", "counter", "Rows stored.", "table", {0}};
static struct family by_fate = {"millrace_tally_records_total",
				"counter",
				"Records of committed batches, as each sink has tallied them.",
				"count",
				{0}};
static struct family by_result = {
	"millrace_batches_total", "counter", "Batches, by what became of them.", "result", {0}};
static struct family by_tool[STAT_COUNTERS];

static const int64_t bucket_seconds[] = {1, 5, 15, 30, 60, 75, 90, 120, 300, 900, 3600};
static int64_t in_bucket[COUNT(bucket_seconds)], batches, batch_ms, last_success;

static void put_label(struct buf *out, const char *name, const char *value)
{
	buf_printf(out, ",%s=\"", name);
	for (; *value; value++) {
		if (strchr("\\\"\n", *value))
			buf_add_char(out, '\\');
		buf_add_char(out, *value == '\n' ? 'n' : *value);
	}
	buf_add_char(out, '"');
}

static void put_labels(struct buf *out, const struct family *family, const char *tool,
		       const char *value)
{
	out->len = 0;
	if (tool)
		put_label(out, "tool", tool);
	if (value)
		put_label(out, family->label, value);
}

static void add(struct family *family, const char *tool, const char *value, int64_t amount)
{
	struct buf labels = {0};

	put_labels(&labels, family, tool, value);
	if (family->series.count >= MAX_SERIES && !map_get(&family->series, buf_slice(&labels)))
		put_labels(&labels, family, tool, value ? OTHER : NULL);
	struct map_entry *entry = map_entry(&family->series, buf_slice(&labels));

	if (!entry->value)
		entry->value = NEW(int64_t);
	*(int64_t *)entry->value += amount;
	buf_free(&labels);
}

void metrics_count_topics(const struct kafka_reader *reader)
{
	size_t count;
	struct kafka_partition *partitions = kafka_reader_positions(reader, &count);

	for (struct kafka_partition *p = partitions; p < partitions + count; p++) {
		add(&by_topic, NULL, p->topic, p->uncounted);
		p->uncounted = 0;
	}
}

static void count_stage(const struct stage_counts *stage)
{
	const int64_t counts[STAT_COUNTERS] = {
		[STAT_IN] = stage->in,
		[STAT_OUT] = stage->out,
		[STAT_DROPPED] = stage->dropped,
		[STAT_DEAD] = stage->dead_made,
		[STAT_CLAMPED] = stage->clamped,
		[STAT_BYTES_IN] = stage->bytes_in,
		[STAT_BYTES_OUT] = stage->bytes_out,
		[STAT_RETRIES] = stage->retries,
	};

	for (size_t i = 0; i < STAT_COUNTERS; i++)
		add(&by_tool[i], stage->tool, NULL, counts[i]);
}

static void count_sink(struct outcome *sink, bool committed)
{
	const char *table;
	json_t *rows;

	json_object_foreach(sink->rows, table, rows)
		add(&by_table, sink->tool, table, json_integer_value(rows));
	for (size_t i = 0; committed && sink->has_tally && i < TALLY_COUNTS; i++)
		add(&by_fate, sink->tool, tally_names[i], *tally_count(&sink->tally, i));
}

void metrics_count_batch(const struct command_batch *batch, enum batch_result result)
{
	add(&by_result, NULL, batch_result_names[result], 1);
	for (size_t i = 0; i < batch->stages.count; i++)
		count_stage(&batch->stages.items[i]);
	for (size_t i = 0; i < batch->sinks.count; i++)
		count_sink(&batch->sinks.items[i], result == BATCH_COMMITTED);
	for (size_t i = 0; i < COUNT(bucket_seconds); i++)
		in_bucket[i] += batch->duration_ms <= bucket_seconds[i] * 1000;
	batches++;
	batch_ms += batch->duration_ms;
}

void metrics_note_success(void)
{
	last_success = clock_wall_ms() / 1000;
}

struct exposition {
	struct buf *out;
	const char *group; /* the label that every series has */
};

static void put_heading(const struct exposition *text, const char *name, const char *type,
			const char *help)
{
	buf_printf(text->out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void put_sample(const struct exposition *text, const char *name, const char *labels,
		       int64_t value)
{
	buf_printf(text->out, "%s{%s%s} %lld\n", name, text->group, labels, (long long)value);
}

static void put_series(const struct exposition *text, const char *name, const struct map *series)
{
	for (size_t i = 0; i < series->count; i++)
		put_sample(text, name, series->entries[i].key.data,
			   *(int64_t *)series->entries[i].value);
}

static void put_family(const struct exposition *text, const struct family *family)
{
	put_heading(text, family->name, family->type, family->help);
	put_series(text, family->name, &family->series);
}

static void put_tools(const struct exposition *text)
{
	for (enum stat_kind i = 0; i <= STAT_LAST_SUCCESS; i++) {
		const char *name = stat_metrics[i].name;
		bool is_counter = i < STAT_COUNTERS;

		put_heading(text, name, is_counter ? "counter" : "gauge", stat_metrics[i].help);
		put_sample(text, name, ",tool=\"kconsume\"",
			   is_counter ? stats_count(i) : last_success);
		if (is_counter)
			put_series(text, name, &by_tool[i].series);
	}
}

static void put_durations(const struct exposition *text)
{
	char bound[32];

	put_heading(text, "millrace_batch_seconds", "histogram",
		    "From a batch's first message to the end of its command.");
	for (size_t i = 0; i < COUNT(bucket_seconds); i++) {
		snprintf(bound, sizeof(bound), ",le=\"%d\"", (int)bucket_seconds[i]);
		put_sample(text, "millrace_batch_seconds_bucket", bound, in_bucket[i]);
	}
	put_sample(text, "millrace_batch_seconds_bucket", ",le=\"+Inf\"", batches);
	buf_printf(text->out, "millrace_batch_seconds_sum{%s} %.3f\n", text->group,
		   (double)batch_ms / 1000);
	put_sample(text, "millrace_batch_seconds_count", "", batches);
}

static void put_partitions(const struct exposition *text, const struct kafka_reader *reader)
{
	struct family lag = {"millrace_member_lag_messages",
			     "gauge",
			     "Offsets beyond this member's commits, as of its last fetch.",
			     "topic",
			     {0}};
	struct family held = {"millrace_member_partitions",
			      "gauge",
			      "Partitions that this member reads.",
			      "topic",
			      {0}};
	size_t count;
	const struct kafka_partition *partitions = kafka_reader_positions(reader, &count);

	for (const struct kafka_partition *p = partitions; p < partitions + count; p++) {
		add(&lag, NULL, p->topic, kafka_reader_lag(reader, p));
		add(&held, NULL, p->topic, 1);
	}
	put_family(text, &lag);
	put_family(text, &held);
	map_free(&lag.series, free);
	map_free(&held.series, free);
}

void metrics_write(struct buf *out, const struct command_batch *batch)
{
	struct buf group = {0};

	put_label(&group, "group", batch->options->group);
	struct exposition text = {out, buf_str(&group) + 1};

	/* Prometheus sees no increase in a series that starts at 1. */
	for (size_t i = 0; i < BATCH_RESULTS; i++)
		add(&by_result, NULL, batch_result_names[i], 0);
	put_tools(&text);
	put_family(&text, &by_topic);
	put_family(&text, &by_table);
	put_family(&text, &by_fate);
	put_family(&text, &by_result);
	put_durations(&text);
	put_partitions(&text, batch->reader);
	buf_free(&group);
}
