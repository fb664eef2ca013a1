#include "cdc/unwrap.h"

#include "base/instant.h"
#include "cdc/change.h"
#include "cdc/change_shape.h"
#include "cdc/table_name.h"
#include "cdc/translate.h"
#include "record/stream.h"
#include "json/write.h"

struct unwrapper {
	struct cdc_unwrap_options options;
	struct fields seq_fields;
	int64_t epoch_since; /* in ms; 0 for always */
	struct cdc_columns columns;
	struct buf topic, translated, results;
	struct record old_key, part;
};

static int64_t read_epoch_since(const struct cdc_unwrap_options *options)
{
	struct instant time;

	if (!options->epoch_since)
		return 0;
	if (!options->epoch || !instant_parse(slice_of(options->epoch_since), &time, NULL))
		die_usage(
			"--epoch-since takes a time like 2025-03-01T10:00:00Z, and needs --epoch");
	return instant_to_ms(time);
}

struct unwrapper *cdc_unwrapper_new(const struct cdc_unwrap_options *options)
{
	struct unwrapper *u = NEW(struct unwrapper);

	if (options->epoch > UINT32_MAX)
		die_usage("--epoch is at most %u", UINT32_MAX);
	if (options->seq.count + (options->epoch ? 1 : 0) > SEQUENCE_SECTIONS)
		die_usage("--seq takes at most %d fields, and one fewer with --epoch",
			  SEQUENCE_SECTIONS);
	if (options->dump && (options->seq.count || options->epoch))
		die_usage("--dump ranks below every change, so it takes no --seq and no --epoch");
	if (!*options->placeholder)
		die_usage("--unavailable needs a text that is not empty");
	u->options = *options;
	u->epoch_since = read_epoch_since(options);
	u->seq_fields = fields_from_option("--seq", &options->seq);
	u->columns.key_names = options->key;
	u->columns.with_meta = options->meta;
	cdc_placeholder_init(&u->columns.placeholder, options->placeholder);
	return u;
}

static void put_meta(struct buf *out, const struct position *position)
{
	struct instant time = instant_from_count(position->ts, TIME_MILLIS);

	buf_add_str(out, ",\"_kafka_topic\":");
	json_put_text(out, position->source);
	buf_add_str(out, ",\"_kafka_partition\":");
	buf_add_int(out, position->partition);
	buf_add_str(out, ",\"_kafka_offset\":");
	json_put_int64(out, position->offset, INT64_AUTO);
	if (position->ts != NO_TIMESTAMP && instant_in_range(time)) {
		buf_add_str(out, ",\"_kafka_ts\":\"");
		instant_format(out, time);
		buf_add_char(out, '"');
	}
}

/* The JSON converter may wrap a key that is null. Few other keys need parsing to tell that. */
static const struct value *message_key(struct unwrapper *u, const struct record *rec)
{
	const struct value *key = record_pipe(rec, "key");

	if (key && memmem(key->text, key->len, "null", strlen("null")) &&
	    value_missing(cdc_columns_read_key(&u->columns, rec).value))
		return NULL;
	return key;
}

/* Only a shape can tell the stages that follow. */
static bool has_no_key(const struct unwrapper *u, const struct cdc_change *c)
{
	return c->shape && !u->options.key.count && !c->key && !record_pipe(c->rec, "key_b64");
}

/* The columns that we add, and the closing brace. */
static void finish(const struct unwrapper *u, struct buf *out, const struct cdc_change *c,
		   enum cdc_event_kind kind)
{
	static const char *const ops[] = {[EVENT_UPSERT] = "upsert",
					  [EVENT_DELETE] = "delete",
					  [EVENT_TRUNCATE] = "truncate"};

	json_put_comma(out);
	buf_add_str(out, "\"_op\":\"");
	buf_add_str(out, ops[kind]);
	buf_add_str(out, "\",\"_seq\":");
	cdc_sequence_put(out, &c->seq);
	if (kind == EVENT_UPSERT && u->columns.unchanged.len) {
		buf_add_str(out, ",\"_unchanged\":");
		buf_add_slice(out, buf_slice(&u->columns.unchanged));
	}
	/* Without a key, only its message tells a change from a copy of it. */
	if (c->kafka && (u->options.meta || (kind != EVENT_TRUNCATE && has_no_key(u, c))))
		put_meta(out, c->kafka);
	buf_add_char(out, '}');
}

static void set_origin(const struct cdc_change *c, struct record *rec)
{
	if (c->partition->table.len)
		json_put_text(record_set_pipe(rec, "table"), buf_slice(&c->partition->table));
	if (c->time)
		buf_add_int(record_set_pipe(rec, "source_ts"), c->time);
	if (c->snapshot)
		json_put_text(record_set_pipe(rec, "snapshot"), slice_of(c->snapshot));
	if (!c->shape && (c->time || rec->pipe) &&
	    (c->event.envelope == ENVELOPE_DEBEZIUM || c->event.envelope == ENVELOPE_FLATTENED))
		buf_add_str(record_set_pipe(rec, "json_as_text"), "true");
}

/* An upsert in an envelope holds just the row that the shape was made from. */
static bool set_shape(const struct cdc_change *c, struct record *rec, enum cdc_event_kind kind,
		      struct error *err)
{
	if (!c->shape)
		return true;
	record_set_shape(rec, c->shape);
	return (kind == EVENT_UPSERT && c->event.envelope != ENVELOPE_NONE) ||
	       record_retype(rec, err);
}

/* The delete is the first part of the message, and the row the second. */
static bool delete_old_key(struct unwrapper *u, const struct cdc_change *c, struct error *err)
{
	struct record *first = &u->old_key;

	if (!record_parse(first, value_json(c->rec->root), err))
		return false;
	struct buf *out = record_set_fields(first);

	buf_add_char(out, '{');
	if (!cdc_columns_put_key(&u->columns, out, NULL, c->event.before, err))
		return false;
	finish(u, out, c, EVENT_DELETE);
	set_origin(c, first);
	if (!set_shape(c, first, EVENT_DELETE, err))
		return false;
	if (record_pipe(first, "offset")) {
		record_set_part(first, 0, 2);
		record_set_part(c->rec, 1, 2);
	}
	stream_emit(first);
	return true;
}

/* Otherwise the shape would say that the table has no key, and every version of a row would stay.
 */
static bool check_key_in_shape(const struct unwrapper *u, const struct cdc_change *c,
			       struct error *err)
{
	if (c->event.kind == EVENT_TRUNCATE || has_no_key(u, c) ||
	    column_count_key(&c->shape->table))
		return true;
	if (record_pipe(c->rec, "key_b64"))
		return fail(err, "the message's key is not decoded; give the decoder --key");
	return fail(err, "the message's key has no column names; give --key COLUMN");
}

static bool find_shape(struct unwrapper *u, struct cdc_change *c, struct error *err)
{
	struct shape *input = NULL;

	if (!c->is_typed)
		return true;
	if (record_has_shape(c->rec) && !(input = record_need_shape(c->rec, err)))
		die("%s", err->message);
	c->shape = cdc_change_shape(&u->columns, c->rec, &c->event, input, err);
	return c->shape && check_key_in_shape(u, c, err);
}

static bool check_truncate(const struct unwrapper *u, const struct cdc_change *c, struct error *err)
{
	if (!c->shape)
		return fail(err, "the table was truncated, and its mirror still has the old rows; "
				 "give --typed, or delete them as cdc-unwrap(1) shows");
	return c->is_placed || u->seq_fields.count ||
	       fail(err, "the table was truncated, and an offset cannot rank that against other "
			 "partitions; name the source's position with --seq");
}

static bool put_columns(struct unwrapper *u, const struct cdc_change *c, struct buf *out,
			struct error *err)
{
	const struct cdc_event *event = &c->event;

	if (event->kind == EVENT_TRUNCATE)
		return check_truncate(u, c, err);
	if (event->kind == EVENT_UPSERT)
		return cdc_columns_put_row(&u->columns, out, c->rec, event, err);
	if (!has_no_key(u, c))
		return cdc_columns_put_key(&u->columns, out, c->rec, event->row, err);
	return !value_is(event->row.value, VALUE_OBJECT) ||
	       cdc_columns_put_row(&u->columns, out, c->rec, event, err);
}

static void name_table(struct unwrapper *u, const struct cdc_change *c)
{
	bool is_envelope = c->event.envelope == ENVELOPE_DEBEZIUM;

	cdc_table_name(c->partition, &c->event,
		       cdc_columns_read_key(&u->columns, is_envelope ? NULL : c->rec),
		       c->kafka ? c->kafka->source : SLICE(""));
}

static bool rewrite(struct unwrapper *u, struct cdc_change *c, struct error *err)
{
	const struct cdc_event *event = &c->event;

	if (!cdc_change_find_sequence(c, &u->options, &u->seq_fields, err) ||
	    !find_shape(u, c, err))
		return false;
	struct buf *out = record_set_fields(c->rec);

	u->columns.shape = c->shape;
	buf_add_char(out, '{');
	if (!put_columns(u, c, out, err))
		return false;
	finish(u, out, c, event->kind);
	set_origin(c, c->rec);
	return set_shape(c, c->rec, event->kind, err) &&
	       (!cdc_columns_key_changed(&u->columns, event) || delete_old_key(u, c, err));
}

static int count_lines(struct slice text)
{
	struct slice line;
	int count = 0;

	while (text.len && slice_split(&text, '\n', &line))
		count++;
	return count;
}

/* Into `results`, so that nothing is written of a message unless all of it can be. */
static bool rewrite_translated(struct unwrapper *u, const struct cdc_change *message,
			       struct error *err)
{
	struct slice rest = buf_slice(&u->translated), line;
	int count = count_lines(rest);

	u->results.len = 0;
	for (int i = 0; i < count; i++) {
		struct cdc_change c = *message;

		c.rec = &u->part;
		c.part = count > 1 ? i : NO_PART;
		slice_split(&rest, '\n', &line);
		if (!record_parse(c.rec, line, err) || !cdc_event_read(&c.event, c.rec, err))
			return false;
		c.key = message_key(u, c.rec);
		c.time = cdc_event_time(&c.event);
		if (message->event.envelope != ENVELOPE_TOMBSTONE)
			name_table(u, &c);
		if (!rewrite(u, &c, err))
			return false;
		if (count > 1 && record_pipe(c.rec, "offset"))
			record_set_part(c.rec, i, count);
		record_write(c.rec, &u->results);
		buf_add_char(&u->results, '\n');
	}
	return true;
}

/* Writes all its changes but the last, which takes the message's place. */
static enum verdict translate(struct unwrapper *u, const struct cdc_change *c)
{
	bool has_rows =
		c->event.envelope == ENVELOPE_MAXWELL || c->event.envelope == ENVELOPE_CANAL;
	struct buf *out = &u->translated;
	struct slice line;
	struct error err;

	out->len = 0;
	if (!(has_rows ? cdc_translate_rows(out, c->rec, &c->event, &u->options.key, &err)
		       : cdc_translate_document(out, c->rec, &c->event,
						cdc_columns_read_key(&u->columns, c->rec).value,
						&err)) ||
	    !rewrite_translated(u, c, &err))
		return record_reject(c->rec, &err);
	for (struct slice rest = buf_slice(&u->results);
	     rest.len && slice_split(&rest, '\n', &line);) {
		if (!record_parse(c->rec, line, &err))
			die("%s", err.message);
		if (rest.len)
			stream_emit(c->rec);
	}
	return u->results.len ? RECORD_KEEP : RECORD_DROP;
}

static bool needs_translation(struct unwrapper *u, const struct cdc_change *c)
{
	struct cdc_memory *memory = &c->partition->memory;

	if (c->event.envelope == ENVELOPE_TOMBSTONE)
		return memory->has_documents ||
		       cdc_is_document_key(cdc_columns_read_key(&u->columns, c->rec).value);
	memory->has_documents = c->event.envelope == ENVELOPE_MONGODB;
	return c->event.envelope >= ENVELOPE_MONGODB;
}

/* Whether this is the tombstone that Debezium sends after each delete. Notes deletes for that. */
static bool repeats_delete(const struct cdc_change *c)
{
	const struct value *key = c->key ? c->key : record_pipe(c->rec, "key_b64");
	uint64_t *deleted_key = &c->partition->memory.deleted_key;

	if (c->event.envelope == ENVELOPE_TOMBSTONE)
		return !key || cdc_hash(value_json(key)) == *deleted_key;
	*deleted_key = c->event.kind == EVENT_DELETE && key ? cdc_hash(value_json(key)) : 0;
	return false;
}

static uint32_t epoch_of(const struct unwrapper *u, const struct cdc_change *c)
{
	int64_t sent = c->kafka && c->kafka->ts != NO_TIMESTAMP ? c->kafka->ts : c->time;

	return (uint32_t)u->options.epoch - (sent > 0 && sent < u->epoch_since);
}

enum verdict cdc_unwrap(struct record *rec, void *unwrapper)
{
	struct unwrapper *u = unwrapper;
	/* A record that came with a shape keeps one, with or without --typed. */
	struct cdc_change c = {
		.rec = rec, .part = NO_PART, .is_typed = u->options.typed || record_has_shape(rec)};
	struct position position;
	struct error err;

	if (record_member(rec, SLICE("_op")) && record_member(rec, SLICE("_seq")))
		return !u->options.typed || record_has_shape(rec) || record_retype(rec, &err)
			       ? RECORD_KEEP
			       : record_reject(rec, &err);
	if (!cdc_event_read(&c.event, rec, &err))
		return record_reject(rec, &err);
	if (record_position(rec, &position, &u->topic) && !position.is_file)
		c.kafka = &position;
	c.key = message_key(u, rec);
	c.time = cdc_event_time(&c.event);
	c.epoch = epoch_of(u, &c);
	c.partition = cdc_partition_of(rec, c.kafka, &c.event, c.epoch);
	if (repeats_delete(&c) || c.event.kind == EVENT_MESSAGE ||
	    (c.event.envelope == ENVELOPE_TOMBSTONE && u->options.ignore_tombstones))
		return RECORD_DROP;
	name_table(u, &c);
	if (needs_translation(u, &c))
		return translate(u, &c);
	return rewrite(u, &c, &err) ? RECORD_KEEP : record_reject(rec, &err);
}
