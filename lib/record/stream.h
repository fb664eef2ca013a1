/*
 * A tool's input as records, and its output of them. What all streaming tools have in common lives
 * here: files or stdin, lines that are no records, dead letters and their limit, flushing before a
 * wait, counters and the exit status. Simple filters need only record/filter.h.
 */
#pragma once

#include "base/clock.h"
#include "record/record.h"
#include "record/stats.h"
#include "record/tally.h"

struct stream_options {
	struct strings files; /* the operands; none means stdin */
	int64_t max_dead;
	double max_dead_percent; /* in its place, unless 0 */
	bool limit_dead;
	bool strict;	  /* a sink also refuses a batch of which records are unaccounted for */
	bool plain_lines; /* a line that is no JSON object is a `_pipe.value`, and no fault */
	struct stats_options stats;
};

bool stream_set_max_dead(const struct option_spec *spec, const char *value, struct error *err);
bool stream_set_repeat_columns(const struct option_spec *spec, const char *value,
			       struct error *err);

/* clang-format off */
#define STREAM_OPTIONS(o) \
	OPT_CUSTOM(0, "max-dead", "N", stream_set_max_dead, o, "fail after more than N dead letters, or a share: 5%"), \
	OPT_CUSTOM(0, "strict", NULL, stream_set_max_dead, o, "fail at a dead letter, or a record that a filter lost"), \
	STATS_OPTIONS(&(o)->stats)
/* For a tool that can give records a shape. Both set the flag `typed`. */
#define TYPED_OPTIONS(typed) \
	OPT_FLAG(0, "typed", typed, "give each record a shape: its columns and their types"), \
	OPT_CUSTOM(0, "repeat-columns", NULL, stream_set_repeat_columns, typed, "the same, and define it on every record")
/* clang-format on */

enum stream_event {
	STREAM_RECORD,
	STREAM_DEAD, /* a dead letter from upstream, or a line that has just become one */
	STREAM_TIMEOUT,
	STREAM_END, /* also after a stop request, a fault of the input, or too many dead letters */
};

struct stream *stream_open(const struct stream_options *options);

/*
 * The next record, good until the next call. `deadline` (clock_ms, or NO_DEADLINE) is checked
 * whenever the buffered lines are used up, so it fires on a busy input as on an idle one.
 */
enum stream_event stream_next(struct stream *stream, struct record **rec, int64_t deadline);

/*
 * Counts and reports a record that record_reject has marked, and parses it anew so that reads see
 * its error. False if it is one too many: then it must go no further, and the stream has ended.
 */
bool stream_count_dead(struct stream *stream, struct record *rec);

/* Where the current record was read, for a tool that may reject it later. */
struct stream_mark {
	const char *file;
	int64_t line;
};

struct stream_mark stream_mark(const struct stream *stream);
bool stream_count_dead_at(struct stream *stream, struct record *rec, struct stream_mark mark);

/* Writes the record to standard output, with the definition of its shape if that is due. */
void stream_emit(struct record *rec);

/* Appends that line to `out` instead, for a tool that will print it before any later one. */
void stream_write(struct record *rec, struct buf *out);

/* Names the record for a message: its position, or else the current file and line. */
const char *stream_place(struct stream *stream, const struct record *rec);

/* Whether the stream ended early, through a fault that has been reported. */
bool stream_failed(const struct stream *stream);

/*
 * For a sink at the end of its input: reports the records that never reached it, and fails the
 * stream if they must not be passed over. stream_close does so unless the sink has. `hint`, if not
 * NULL, may name them. The result belongs to the stream.
 */
typedef void stream_hint(void *context, const struct upstream *upstream, struct buf *text);

const struct upstream *stream_balance(struct stream *stream, stream_hint *hint, void *context);

/*
 * Closes standard output, gives the count of dead letters and returns the exit status. That is
 * EXIT_TRY_AGAIN if a stop request left input unread, so that no one upstream takes it as stored.
 */
int stream_close(struct stream *stream);

/*
 * For a file's first line that is no record: if it shows that the whole file is something else
 * than NDJSON, says what, and the cure.
 */
const char *stream_foreign_start(struct slice line);
