#include "record/stream.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/file.h"
#include "base/omissions.h"
#include "base/output.h"
#include "base/pipe.h"
#include "base/stop.h"
#include "record/lines.h"
#include "record/message.h"
#include "record/object_report.h"
#include "record/outcome.h"
#include "record/seams.h"
#include "record/unmatched.h"

#define DEAD_LETTERS_NAMED 5
/* A share is taken of at least so many records, or one bad message could stop a quiet topic. */
#define SHARE_MIN_RECORDS 100
/* A sink of the same pipeline may have started this much sooner. */
#define HEAD_START_MS 1000

struct stream {
	struct stream_options options;
	struct lines lines;
	struct record record;
	struct buf place, scratch;
	int64_t dead, opened_at;
	bool file_begun;	   /* a line of the current file has been more than white space */
	bool had_messages;	   /* a record has had a `_pipe`, and been no replay */
	bool had_other;		   /* a live record has been no sink's report */
	struct position last_part; /* without its source */
	struct seams seams;
	int64_t dead_skipped;	     /* dead letters that the tool has counted as dropped */
	int64_t dropped_before_dead; /* the counter when one was handed out; else -1 */
	bool failed, balanced;
	struct upstream upstream;
};

static bool repeats_columns;

static bool set_share(struct stream_options *options, const char *value, struct error *err)
{
	char *end;

	option_note("--max-dead or --strict", value);
	options->max_dead = 0;
	options->max_dead_percent = strtod(value, &end);
	return (end > value && end == value + strspn(value, "0123456789.") &&
		strcmp(end, "%") == 0 && options->max_dead_percent <= 100) ||
	       fail(err, "'%s' is no share from 0%% to 100%%", value);
}

bool stream_set_max_dead(const struct option_spec *spec, const char *value, struct error *err)
{
	struct stream_options *options = spec->target;

	options->limit_dead = true;
	options->strict = !value;
	options->max_dead_percent = 0;
	if (value && strchr(value, '%'))
		return set_share(options, value, err);
	return option_set_count(
		&(struct option_spec){.name = "max-dead or --strict", .target = &options->max_dead},
		value ? value : "0", err);
}

bool stream_set_repeat_columns(const struct option_spec *spec, const char *value, struct error *err)
{
	repeats_columns = true;
	return option_set_flag(spec, value, err);
}

struct stream *stream_open(const struct stream_options *options)
{
	struct stream *stream = NEW(struct stream);

	stream->options = *options;
	stream->last_part.offset = -1;
	stream->dropped_before_dead = -1;
	stream->opened_at = clock_wall_ms();
	stats_start(&options->stats);
	lines_open(&stream->lines, options->files);
	if (lines_are_stdin(&stream->lines))
		stage_self.input_pipe = pipe_inode(STDIN_FILENO);
	return stream;
}

struct stream_mark stream_mark(const struct stream *stream)
{
	return (struct stream_mark){stream->lines.name, stream->lines.number};
}

static const char *place_at(struct stream *stream, const struct record *rec,
			    struct stream_mark mark)
{
	struct position position;

	stream->place.len = 0;
	if (rec && record_position(rec, &position, &stream->scratch))
		position_format(&stream->place, &position);
	else
		buf_printf(&stream->place, "%s:%lld", mark.file, (long long)mark.line);
	return buf_str(&stream->place);
}

const char *stream_place(struct stream *stream, const struct record *rec)
{
	return place_at(stream, rec, stream_mark(stream));
}

bool stream_count_dead(struct stream *stream, struct record *rec)
{
	return stream_count_dead_at(stream, rec, stream_mark(stream));
}

static int64_t dead_allowed(const struct stream_options *options)
{
	int64_t read =
		counters.records_in > SHARE_MIN_RECORDS ? counters.records_in : SHARE_MIN_RECORDS;

	return options->max_dead_percent ? (int64_t)((double)read * options->max_dead_percent / 100)
					 : options->max_dead;
}

bool stream_count_dead_at(struct stream *stream, struct record *rec, struct stream_mark mark)
{
	const struct stream_options *options = &stream->options;
	bool too_many = options->limit_dead && stream->dead >= dead_allowed(options);
	struct error err;

	if (!record_apply_edits(rec, &err)) {
		report("%s: %s", place_at(stream, NULL, mark), err.message);
		stream->failed = true;
		return false;
	}
	/* A sink that commits before the end must know that there are some. */
	if (!counters.records_dead++)
		stage_publish();
	if (++stream->dead <= DEAD_LETTERS_NAMED || too_many) {
		const char *place = place_at(stream, rec, mark);
		const struct value *message = value_get(record_pipe(rec, "error"), "message");
		struct slice cause = value_text(message, &stream->scratch);

		report("%s: %.*s", place, SLICE_ARG(cause));
	}
	if (too_many && options->max_dead_percent)
		report("stopping: %lld of %lld records are dead letters, more than the %g%% allowed",
		       (long long)stream->dead, (long long)counters.records_in,
		       options->max_dead_percent);
	else if (too_many)
		report("stopping: more dead letters than the %lld allowed",
		       (long long)options->max_dead);
	stream->failed |= too_many;
	return !too_many;
}

static enum stream_event refuse(struct stream *stream, const char *cause)
{
	report("%s: %s", stream_place(stream, NULL), cause);
	stream->failed = true;
	return STREAM_END;
}

const char *stream_foreign_start(struct slice line)
{
	const char *foreign = file_foreign_format(line);
	struct slice text = slice_trim(line);

	if (foreign)
		return foreign;
	if (slice_starts(text, "{") && !slice_starts(text, "{\"_pipe\"") &&
	    (slice_ends(text, ",") || slice_ends(text, "{") || slice_ends(text, "[")))
		return "this is indented JSON, and a record must be one line; convert it with jq -c .";
	if (memmem(text.data, text.len, "}\r{", 3))
		return "its lines end in CR alone; convert it with tr '\\r' '\\n'";
	if (!slice_starts(text, "["))
		return NULL;
	text = slice_trim(slice_after(text, 1));
	if (!text.len || slice_starts(text, "{"))
		return "this is a JSON array, and each record must be a line; convert it with jq -c '.[]'";
	return NULL;
}

/* Whether this is what is left of a record when its writer dies in mid-line. */
static bool is_cut_short(const struct stream *stream, struct slice line)
{
	static const char start[] = "{\"_pipe\":";
	size_t common = line.len < strlen(start) ? line.len : strlen(start);

	return !stream->lines.terminated && memcmp(line.data, start, common) == 0;
}

static enum stream_event take_other_line(struct stream *stream, struct slice line,
					 const struct error *err)
{
	struct record *rec = &stream->record;
	const char *foreign = stream->file_begun ? NULL : stream_foreign_start(line);
	struct error too_long;

	if (foreign)
		return refuse(stream, foreign);
	if (line.len > JSON_MAX_BYTES)
		return refuse(stream, "the line is longer than the limit of 64 MiB");
	if (!rec->root && is_cut_short(stream, line))
		return refuse(stream, "the last record is cut short; a stage upstream has died");
	if (!record_wrap(rec, line, &too_long))
		return refuse(stream, too_long.message);
	if (stream->options.plain_lines)
		return STREAM_RECORD;
	record_reject(rec, err);
	return stream_count_dead(stream, rec) ? STREAM_DEAD : STREAM_END;
}

/* A dead letter stands alone, even one that a foreign filter has made. */
static enum stream_event take_dead_letter(struct stream *stream, struct record *rec)
{
	struct error err;

	if (record_pipe(rec, "columns") || !record_shape(rec))
		return STREAM_DEAD;
	record_define_shape(rec, NULL);
	return record_apply_edits(rec, &err) ? STREAM_DEAD : refuse(stream, err.message);
}

static bool note_position(struct stream *stream, struct record *rec, struct error *err)
{
	struct position position, *last = &stream->last_part;

	stream->had_messages = stream->had_messages || !record_pipe(rec, "retry");
	if (record_pipe(rec, "part") && record_position(rec, &position, &stream->scratch)) {
		/* Replayed parts may each have been read as a letter. */
		if (position_is_later_part(last, &position) && !record_pipe(rec, "retry"))
			counters.later_parts++;
		*last = position;
	}
	return stream->lines.files.count == 1 ||
	       seams_mark(&stream->seams, rec, stream->lines.next_file, err);
}

static enum stream_event next_line(struct stream *stream, struct record *rec, int64_t deadline)
{
	struct slice line;
	struct error err;

	do {
		if (stream->failed)
			return STREAM_END;
		enum lines_event event = lines_next(&stream->lines, &line, deadline, &err);

		if (event == LINES_FAILED) {
			report("%s", err.message);
			stream->failed = true;
		}
		if (event != LINES_LINE)
			return event == LINES_TIMEOUT ? STREAM_TIMEOUT : STREAM_END;
		stream->file_begun &= stream->lines.number > 1;
		line = text_line_clean(line);
	} while (!slice_starts(line, "{") && line.len <= JSON_MAX_BYTES && !slice_trim(line).len);

	enum stream_event event = STREAM_RECORD;

	counters.records_in++;
	if (!record_parse(rec, line, &err)) {
		event = take_other_line(stream, line, &err);
	} else if (record_is_dead(rec)) {
		counters.dead_arrived++;
		event = take_dead_letter(stream, rec);
	}
	stream->file_begun = true;
	if (event == STREAM_END || !rec->pipe || note_position(stream, rec, &err))
		return event;
	return refuse(stream, err.message);
}

/*
 * In `tee >(gcs-put a) | jq -c . | gcs-put b`, what the first prints comes among the records.
 * Among plain lines an older report is data, as in the log of a job.
 */
static bool is_stray_report(struct stream *stream, const struct record *rec)
{
	if (rec->pipe || !stage_self.input_pipe || !object_report_is_one(rec->root)) {
		stream->had_other = true;
		return false;
	}
	return stream->had_messages ||
	       (stream->had_other &&
		object_report_time(rec->root) >= stream->opened_at - HEAD_START_MS);
}

enum stream_event stream_next(struct stream *stream, struct record **rec, int64_t deadline)
{
	enum stream_event event;

	if (stream->dropped_before_dead >= 0)
		stream->dead_skipped += counters.records_dropped - stream->dropped_before_dead;
	*rec = &stream->record;
	while ((event = next_line(stream, *rec, deadline)) == STREAM_RECORD &&
	       is_stray_report(stream, *rec)) {
		counters.records_in--;
		report("leaving out what another sink printed: %.*s",
		       SLICE_ARG(value_json((*rec)->root)));
	}
	stream->dropped_before_dead = event == STREAM_DEAD ? counters.records_dropped : -1;
	if (event == STREAM_END)
		stage_self.has_read_all = !stream->failed && lines_used_up(&stream->lines);
	return event;
}

HOT void write_line(struct record *rec, struct buf *out)
{
	static struct shape_set defined;
	bool may_be_new =
		rec->new_shape ? !shape_set_has(&defined, rec->new_shape) : record_has_shape(rec);

	/* Dead letters may be led off, and so define nothing for the records after them. */
	if (unlikely(may_be_new) && !record_is_dead(rec))
		record_define_shape(rec, repeats_columns ? NULL : &defined);
	record_write(rec, out);
	buf_add_char(out, '\n');
}

void stream_write(struct record *rec, struct buf *out)
{
	write_line(rec, out);
}

void stream_emit(struct record *rec)
{
	write_line(rec, &output);
	counters.records_out++;
	output_wrote();
}

bool stream_failed(const struct stream *stream)
{
	return stream->failed;
}

static const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

static void report_unaccounted(const struct stream *stream, stream_hint *hint, void *context)
{
	const struct tally *tally = &stream->upstream.tally;
	bool one = tally->unaccounted == 1;
	struct buf which = {0};

	if (hint)
		hint(context, &stream->upstream, &which);
	report("%lld of the batch's %lld records %s unaccounted for%s: a foreign filter dropped or failed on %s%s",
	       (long long)tally->unaccounted, (long long)tally->read, one ? "is" : "are",
	       buf_str(&which), one ? "it" : "them",
	       stream->options.strict ? ", so --strict refuses the batch" : "");
	buf_free(&which);
}

const struct upstream *stream_balance(struct stream *stream, stream_hint *hint, void *context)
{
	const struct upstream *upstream = &stream->upstream;
	stream->upstream = tally_upstream(stream->had_messages);
	stream->balanced = true;
	if (upstream->tally.unaccounted)
		report_unaccounted(stream, hint, context);
	if (upstream->dead_lost)
		report("%lld dead letter%s reached no sink, so the batch is refused; let foreign filters pass records that have _pipe.error, as in jq 'select(._pipe.error or ...)', or put dlq-put before them",
		       (long long)upstream->dead_lost, plural(upstream->dead_lost));
	if (upstream->dead_lost || (stream->options.strict && upstream->tally.unaccounted))
		stream->failed = true;
	return upstream;
}

/* What a sink has read, and neither skipped nor kept as a dead letter, it has stored. */
static void leave_tally(const struct stream *stream)
{
	struct tally tally = stream->upstream.tally;
	int64_t dead = counters.dead_arrived + counters.records_dead - stream->dead_skipped;

	if (!stream->upstream.whole)
		tally.read = counters.records_in;
	tally.skipped = counters.records_dropped;
	tally.stored = counters.records_in - tally.skipped - dead;
	tally.dead += dead;
	outcome_set_tally(&tally);
}

int stream_close(struct stream *stream)
{
	if (stage_self.role == STAGE_SINK && !stream->balanced)
		stream_balance(stream, NULL, NULL);
	bool failed = stream->failed,
	     unfinished = stop_requested() && !lines_used_up(&stream->lines);

	output_close();
	omissions_report();
	watch_report();
	if (stream->dead && !failed)
		report("%lld dead letter%s", (long long)stream->dead, plural(stream->dead));
	if (unfinished)
		report("stopped by a signal before the end of the input");
	else if (!failed)
		stats_success();
	if (stage_self.role == STAGE_SINK && !failed && !unfinished)
		leave_tally(stream);
	batch_input_free(&stream->upstream.input);
	seams_free(&stream->seams);
	lines_close(&stream->lines);
	record_free(&stream->record);
	buf_free(&stream->place);
	buf_free(&stream->scratch);
	free(stream);
	if (failed)
		return EXIT_FAILED;
	return unfinished ? EXIT_TRY_AGAIN : EXIT_DONE;
}
