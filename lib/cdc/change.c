#include "cdc/change.h"

#include "base/instant.h"
#include "base/output.h"
#include "base/run.h"
#include "cdc/log_order.h"

static void add_offset(struct cdc_change *c)
{
	if (c->kafka && c->seq.count < SEQUENCE_SECTIONS)
		cdc_sequence_add(&c->seq, c->kafka->offset);
	if (c->part != NO_PART && c->seq.count < SEQUENCE_SECTIONS)
		cdc_sequence_add(&c->seq, c->part);
}

static bool add_chosen_fields(struct cdc_change *c, const struct fields *fields, struct error *err)
{
	for (size_t i = 0; i < fields->count; i++) {
		const struct field *field = &fields->items[i];
		const struct value *v = field_find(field, c->event.row.value);

		if (!v)
			v = field_find(field, c->event.payload);
		if (!v)
			v = record_field(c->rec, field);
		if (!v && c->event.envelope == ENVELOPE_TOMBSTONE)
			return fail(
				err,
				"a tombstone has no %s for --seq; if deletes come as events too, give --ignore-tombstones",
				field->text);
		if (!cdc_sequence_add_value(&c->seq, v, err))
			return fail_in(err, "--seq %s", field->text);
	}
	add_offset(c);
	return true;
}

static const char *place_of(const struct cdc_change *c)
{
	static struct buf place;

	place.len = 0;
	if (c->kafka)
		position_format(&place, c->kafka);
	else
		buf_add_slice(&place, c->partition->table.len ? buf_slice(&c->partition->table)
							      : SLICE("the input"));
	return buf_str(&place);
}

static _Noreturn void stop_at_new_log(const struct cdc_change *c)
{
	struct instant sent = instant_from_count(c->kafka->ts, TIME_MILLIS);
	struct buf time = {0};

	if (c->kafka->ts == NO_TIMESTAMP || !instant_in_range(sent))
		sent = instant_from_count(c->time, TIME_MILLIS);
	instant_format(&time, sent);
	output_flush();
	die("%s: this change is newer than one with a higher position, so the source is another "
	    "server or its log was reset; give --epoch %llu --epoch-since TIME, with the time when "
	    "the connector started on the new log, %s at the latest",
	    place_of(c), c->epoch + 1ULL, buf_str(&time));
}

static bool doubt(const struct cdc_change *c, bool strict, struct error *err)
{
	static bool is_told;

	error_set(err, "this is PostgreSQL's first transaction after a snapshot that this run has "
		       "not read, and may rank below that; read from the snapshot on, or under "
		       "kconsume --into");
	if (!strict && !is_told)
		report("%s: %s", place_of(c), err->message);
	is_told = true;
	return !strict;
}

bool cdc_change_find_sequence(struct cdc_change *c, const struct cdc_unwrap_options *options,
			      const struct fields *seq_fields, struct error *err)
{
	struct cdc_ordering o = {&c->event,
				 c->partition,
				 c->kafka,
				 c->time,
				 &options->key,
				 c->key,
				 .is_alone = !c->is_typed && !stage_self.in_batch,
				 .is_replay = value_is(record_pipe(c->rec, "retry"), VALUE_TRUE)};

	c->seq = cdc_sequence_start(c->epoch);
	if (options->dump)
		return c->event.envelope == ENVELOPE_NONE ||
		       fail(err, "this is a change event and no plain row; leave out --dump");
	if (seq_fields->count)
		return add_chosen_fields(c, seq_fields, err);
	switch (cdc_log_order(&o)) {
	case ORDER_NO_POSITION:
		add_offset(c);
		return c->kafka || fail(err, "the change has no log position and no Kafka offset; "
					     "name the fields that order changes with --seq");
	case ORDER_BEGAN_ANEW:
		stop_at_new_log(c);
	case ORDER_DOUBTFUL:
		/* Scripts from before shapes may be strict, and rely on passing here. */
		if (!doubt(c, options->strict && c->is_typed, err))
			return false;
		break;
	case ORDER_FOUND:
		break;
	}
	for (size_t i = 0; i < COUNT(o.place.sections); i++)
		cdc_sequence_add(&c->seq, o.place.sections[i]);
	c->is_placed = true;
	c->snapshot = o.is_shared ? cdc_event_snapshot(&c->event) : NULL;
	return true;
}
