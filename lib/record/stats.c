#include "record/stats.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/file.h"
#include "base/omissions.h"
#include "base/units.h"

#define REFRESH_MS 10000

const struct stat_metric stat_metrics[STAT_KINDS] = {
	[STAT_IN] = {"millrace_records_in_total", "Records read."},
	[STAT_OUT] = {"millrace_records_out_total", "Records written or stored."},
	[STAT_DROPPED] = {"millrace_records_dropped_total", "Records filtered out or skipped."},
	[STAT_DEAD] = {"millrace_records_dead_total", "Dead letters made."},
	[STAT_CLAMPED] = {"millrace_values_clamped_total", "Values changed to fit their column."},
	[STAT_BYTES_IN] = {"millrace_bytes_in_total", "Bytes read."},
	[STAT_BYTES_OUT] = {"millrace_bytes_out_total", "Bytes written or stored."},
	[STAT_RETRIES] = {"millrace_retries_total", "Requests or batches tried again."},
	[STAT_LAST_SUCCESS] = {"millrace_last_success_timestamp_seconds",
			       "When work last ended well."},
};

static struct {
	struct stats_options options;
	pid_t owner; /* a forked child must not report */
	int64_t started, due;
	int64_t earlier[STAT_KINDS]; /* from the file, and the latest success */
	char *labels;
} stats;

/* The file's name tells apart two pipelines that use one tool; Prometheus needs them to differ. */
static char *make_labels(const char *path)
{
	struct slice name = slice_without_suffix(slice_of(basename(path)), ".prom");
	struct buf labels = {0};

	buf_printf(&labels, "{tool=\"%s\",file=\"", tool_name);
	buf_add_percent(&labels, name, "");
	buf_add_str(&labels, "\"} ");
	return buf_detach(&labels);
}

static void read_earlier(const char *path)
{
	struct buf text = {0};
	struct slice line;
	struct error err;
	int number = 0;

	if (access(path, F_OK) < 0)
		return;
	if (!text_file_read(path, &text, &err))
		die("--metrics: %s", err.message);
	for (struct slice rest = buf_slice(&text); text_next_line(&rest, &line, &number);) {
		size_t i = 0;

		while (i < STAT_KINDS && !slice_starts(line, stat_metrics[i].name))
			i++;
		if (i < STAT_KINDS)
			line = slice_after(line, strlen(stat_metrics[i].name));
		if (i == STAT_KINDS || !slice_starts(line, stats.labels) ||
		    !slice_to_int64(slice_after(line, strlen(stats.labels)), &stats.earlier[i]))
			die("--metrics: %s:%d: %s did not write this; give each stage a file of its own",
			    path, number, tool_name);
	}
	buf_free(&text);
}

int64_t stats_count(enum stat_kind kind)
{
	const int64_t now[STAT_KINDS] = {
		[STAT_IN] = counters.records_in,	   [STAT_OUT] = counters.records_out,
		[STAT_DROPPED] = counters.records_dropped, [STAT_DEAD] = counters.records_dead,
		[STAT_BYTES_IN] = counters.bytes_in,	   [STAT_BYTES_OUT] = counters.bytes_out,
		[STAT_RETRIES] = counters.retries,	   [STAT_CLAMPED] = omissions_clamped(),
	};

	return now[kind];
}

static bool write_metrics(struct error *err)
{
	struct buf text = {0};

	for (size_t i = 0; i < STAT_KINDS; i++) {
		const char *name = stat_metrics[i].name;

		buf_printf(&text, "# HELP %s %s\n# TYPE %s %s\n%s%s%lld\n", name,
			   stat_metrics[i].help, name, i == STAT_LAST_SUCCESS ? "gauge" : "counter",
			   name, stats.labels, (long long)stats.earlier[i] + stats_count(i));
	}
	bool done = file_replace(stats.options.metrics_file, buf_slice(&text), err);

	buf_free(&text);
	stats.due = clock_ms() + REFRESH_MS;
	return done;
}

/* Once work has begun, a fault of the monitoring is no reason to stop it. */
static void refresh_metrics(void)
{
	struct error err;

	if (stats.options.metrics_file && !write_metrics(&err))
		report("--metrics: %s", err.message);
}

static void print_stats(void)
{
	struct buf line = {0};

	buf_printf(&line, "%lld in (", (long long)counters.records_in);
	size_format(&line, counters.bytes_in);
	buf_printf(&line, "), %lld out (", (long long)counters.records_out);
	size_format(&line, counters.bytes_out);
	buf_printf(&line, "), %lld dropped, %lld dead, %lld retries, ",
		   (long long)counters.records_dropped, (long long)counters.records_dead,
		   (long long)counters.retries);
	duration_format(&line, clock_ms() - stats.started);
	report("%s", buf_str(&line));
	buf_free(&line);
}

static void at_exit(void)
{
	if (getpid() != stats.owner)
		return;
	refresh_metrics();
	if (stats.options.print)
		print_stats();
}

void stats_start(const struct stats_options *options)
{
	struct error err;

	if (stats.owner)
		return;
	stats.options = *options;
	stats.owner = getpid();
	stats.started = clock_ms();
	if (options->metrics_file) {
		stats.labels = make_labels(options->metrics_file);
		read_earlier(options->metrics_file);
		if (!write_metrics(&err))
			die("--metrics: %s", err.message);
	}
	atexit(at_exit);
}

void stats_tick(void)
{
	if (stats.options.metrics_file && clock_ms() >= stats.due)
		refresh_metrics();
}

void stats_success(void)
{
	stats.earlier[STAT_LAST_SUCCESS] = clock_wall_ms() / 1000;
	stats_tick();
}
