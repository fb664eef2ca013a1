/* --stats and --metrics: the counters of base/counters.h, for people and for Prometheus. */
#pragma once

#include "base/options.h"

struct stats_options {
	bool print;
	const char *metrics_file;
};

/* clang-format off */
#define STATS_OPTIONS(o) \
	OPT_FLAG(0, "stats", &(o)->print, "print counts of records and bytes at the end"), \
	OPT_TEXT(0, "metrics", "FILE", &(o)->metrics_file, "keep the counts in FILE for Prometheus")
/* clang-format on */

/*
 * stream_open calls this; a tool that reads no stream calls it itself. The counts are reported at
 * exit, whatever its cause, and go on from those in the file, so that they add up over batches.
 */
void stats_start(const struct stats_options *options);

/* Refreshes the file if it is due. A tool that runs for long calls it now and then. */
void stats_tick(void);

/* Notes that the work so far is done: at a clean end, and after each commit of a service. */
void stats_success(void);

enum stat_kind {
	STAT_IN,
	STAT_OUT,
	STAT_DROPPED,
	STAT_DEAD,
	STAT_CLAMPED,
	STAT_BYTES_IN,
	STAT_BYTES_OUT,
	STAT_RETRIES,
	STAT_LAST_SUCCESS,
	STAT_KINDS
};
/* All but the last are counters. */
#define STAT_COUNTERS STAT_LAST_SUCCESS

extern const struct stat_metric {
	const char *name, *help;
} stat_metrics[STAT_KINDS];

/* A counter of this process alone. */
int64_t stats_count(enum stat_kind kind);
