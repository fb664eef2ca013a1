#include "cdc/log_order.h"

#include <sys/param.h>

#include "cdc/row_numbers.h"

/* Above every Kafka offset, so that a tombstone ordered by its offset never beats the log. */
#define LOG_MARK (1ULL << 63)

static struct buf scratch;

/* A key change is a delete and an insert at one position. Odd numbers stay free for tombstones. */
static uint64_t rank(const struct cdc_event *event)
{
	return event->kind == EVENT_DELETE ? 0 : 2;
}

static void set_place(struct cdc_ordering *o, uint64_t lead, uint64_t second, uint64_t third)
{
	o->place = (struct cdc_place){{LOG_MARK | lead, second, third}};
}

static uint64_t lead_of(const struct cdc_place *place)
{
	return place->sections[0] & ~LOG_MARK;
}

/*
 * A change that is sent again is no newer than all before it; one from another log is. Only the
 * first `depth` sections follow the order of commits. A snapshot that a signal started is taken
 * again with its old position and a new time, so it is not `telling`.
 */
static enum cdc_order_outcome compare_with_highest(struct cdc_ordering *o, int depth, bool telling)
{
	struct cdc_memory *m = &o->partition->memory;
	int i = 0;

	while (i < depth && o->place.sections[i] == m->highest.sections[i])
		i++;
	if (i < depth && o->place.sections[i] < m->highest.sections[i])
		return telling && o->kafka && m->highest_time && (uint64_t)o->time > m->highest_time
			       ? ORDER_BEGAN_ANEW
			       : ORDER_FOUND;
	m->highest = o->place;
	m->highest_time = MAX(m->highest_time, (uint64_t)o->time);
	return ORDER_FOUND;
}

struct wal_position {
	bool has_lsn, has_sequence, has_commit;
	uint64_t lsn, commit; /* the commit before the change's own */
};

static struct wal_position read_wal_position(const struct cdc_event *event)
{
	static struct scanner scanner;
	const struct value *text = CDC_SOURCE(event, "sequence"), *pair = NULL;
	struct wal_position at = {0};
	struct error ignored;

	at.has_lsn = value_to_uint64(CDC_SOURCE(event, "lsn"), &at.lsn);
	if (value_is(text, VALUE_STRING))
		pair = json_scan(&scanner, value_text(text, &scratch), &ignored);
	if (value_is(pair, VALUE_ARRAY) && pair->span == 3) {
		at.has_sequence = true;
		at.has_commit = value_to_uint64(pair + 1, &at.commit);
		at.has_lsn = at.has_lsn || value_to_uint64(pair + 2, &at.lsn);
	}
	if (!at.has_commit)
		at.commit = 0;
	return at;
}

/* A snapshot row gets no change number: a transaction that was open at the time has lower ones. */
static void place_after_commit(struct cdc_ordering *o, uint64_t commit, uint64_t lsn)
{
	if (o->event->from_snapshot)
		set_place(o, commit, 0, lsn);
	else
		set_place(o, commit, lsn, rank(o->event));
}

static uint64_t transaction_of(const struct cdc_event *event)
{
	uint64_t id;

	return value_to_uint64(CDC_SOURCE(event, "txId"), &id) ? id : 0;
}

/* Where no commit is ever told, a snapshot and what was open during it fit in just below its LSN.
 */
static void place_by_lsn(struct cdc_ordering *o, uint64_t lsn)
{
	uint64_t snapshot = o->partition->memory.snapshot;

	if (o->event->from_snapshot)
		set_place(o, 0, lsn - 1, 3);
	else if (lsn < snapshot)
		set_place(o, 0, snapshot - 1, 4 * (lsn + 1) + rank(o->event));
	else
		place_after_commit(o, 0, lsn);
}

/*
 * A connector that starts afresh knows no commit until its first transaction is over. That one
 * committed after the snapshot, and before whatever leads the next.
 */
static uint64_t lead_of_first_transaction(struct cdc_ordering *o, uint64_t lsn)
{
	struct cdc_memory *m = &o->partition->memory;

	/* The snapshot had no row for this partition. */
	if (m->highest_time && (uint64_t)o->time > m->highest_time &&
	    lead_of(&m->highest) > MAX(lsn, m->snapshot))
		m->snapshot = lead_of(&m->highest) + 1;
	m->first_transaction = transaction_of(o->event);
	m->first_lead = MAX(m->first_lead, MAX(lsn, m->snapshot));
	return MAX(lsn, m->snapshot);
}

/* A connector that was restarted within its first transaction passes a change off as a commit. */
static uint64_t lead_of_later_transaction(struct cdc_ordering *o, uint64_t commit)
{
	struct cdc_memory *m = &o->partition->memory;

	if (commit >= m->first_lead || !o->kafka ||
	    (m->first_transaction && m->first_transaction != transaction_of(o->event)))
		return commit;
	m->first_transaction = transaction_of(o->event);
	return m->first_lead;
}

static void note_snapshot(struct cdc_ordering *o, uint64_t lsn)
{
	struct cdc_partition *p = o->partition;
	const uint64_t *last = p->memory.last.sections;

	p->is_beginning &= !last[0] || (!last[1] && last[2] == lsn);
	p->memory.snapshot = p->memory.first_lead = o->kafka ? MAX(p->memory.snapshot, lsn) : lsn;
	p->memory.first_transaction = 0;
	o->is_shared = !o->is_alone;
}

/* PostgreSQL numbers changes as they are made, and sends them as they commit. So a commit leads. */
static enum cdc_order_outcome order_postgresql(struct cdc_ordering *o, struct wal_position at)
{
	const struct cdc_event *event = o->event;
	struct cdc_partition *p = o->partition;
	bool is_fresh_snapshot =
		event->from_snapshot && !event->is_incremental && !at.has_commit && at.lsn;

	if (is_fresh_snapshot)
		note_snapshot(o, at.lsn);
	p->is_known |= is_fresh_snapshot || at.has_commit;
	p->is_beginning &= o->is_alone && !at.has_commit;
	if (at.has_commit)
		place_after_commit(o, lead_of_later_transaction(o, at.commit), at.lsn);
	else if (p->is_beginning || (event->from_snapshot && !is_fresh_snapshot))
		place_after_commit(o, 0, at.lsn);
	else if (!at.has_sequence)
		place_by_lsn(o, at.lsn);
	else
		place_after_commit(
			o, is_fresh_snapshot ? at.lsn : lead_of_first_transaction(o, at.lsn),
			at.lsn);
	if (!at.has_sequence)
		return ORDER_FOUND;
	enum cdc_order_outcome outcome =
		compare_with_highest(o, 1, is_fresh_snapshot || !event->from_snapshot);
	bool is_insert = value_equals(members_get(event->members, SLICE("op")), SLICE("c"));

	return p->is_known || event->from_snapshot || is_insert ? outcome : ORDER_DOUBTFUL;
}

static bool read_binlog_position(const struct cdc_event *event, uint64_t *number, uint64_t *pos)
{
	const struct value *file = CDC_SOURCE(event, "file");

	if (!value_is(file, VALUE_STRING) || !value_to_uint64(CDC_SOURCE(event, "pos"), pos))
		return false;
	struct slice name = value_text(file, &scratch);
	const char *dot = memrchr(name.data, '.', name.len);

	return dot && slice_to_uint64(slice_after(name, dot + 1 - name.data), number);
}

/* The binlog is in commit order. The first change may share the snapshot's position. */
static enum cdc_order_outcome order_mysql(struct cdc_ordering *o, uint64_t number, uint64_t pos)
{
	uint64_t row, server;

	if (o->event->from_snapshot) {
		set_place(o, number, pos, 0);
		/* Only one that is taken at the start has no server. Its time is in whole seconds.
		 */
		bool is_fresh = !o->event->is_incremental &&
				value_to_uint64(CDC_SOURCE(o->event, "server_id"), &server) &&
				!server;

		o->time += o->time && !is_fresh ? 999 : 0;
		return compare_with_highest(o, 2, is_fresh);
	}
	if (!value_to_uint64(CDC_SOURCE(o->event, "row"), &row))
		row = 0;
	/* A truncate has a position to itself, and ranks against the rows of other partitions. */
	if (o->kafka && o->event->kind != EVENT_TRUNCATE)
		set_place(o, number, pos, LOG_MARK | o->kafka->offset);
	else
		set_place(o, number, pos, 4 * (row + 1) + rank(o->event));
	if (!o->kafka && !o->is_replay)
		cdc_row_numbers_check(o, row);
	return compare_with_highest(o, 2, true);
}

static enum cdc_order_outcome find_place(struct cdc_ordering *o)
{
	const struct cdc_event *event = o->event;
	struct wal_position at = read_wal_position(event);
	const struct cdc_place *last = &o->partition->memory.last;
	uint64_t number, pos;

	if (!at.has_lsn && read_binlog_position(event, &number, &pos))
		return order_mysql(o, number, pos);
	/* Older versions give these rows no position. */
	if (event->is_incremental && !at.has_commit && lead_of(last)) {
		o->place = *last;
		o->place.sections[2] |= 1;
		return ORDER_FOUND;
	}
	if (at.has_lsn || (event->from_snapshot &&
			   value_equals(CDC_SOURCE(event, "connector"), SLICE("postgresql"))))
		return order_postgresql(o, at);
	return ORDER_NO_POSITION;
}

enum cdc_order_outcome cdc_log_order(struct cdc_ordering *o)
{
	struct cdc_place *last = &o->partition->memory.last;

	o->is_shared = true;
	if (o->event->envelope == ENVELOPE_TOMBSTONE) {
		/* Compaction has taken its delete, which came after the previous event. */
		o->place = *last;
		o->place.sections[2]++;
		return last->sections[0] ? ORDER_FOUND : ORDER_NO_POSITION;
	}
	enum cdc_order_outcome outcome =
		o->event->may_have_position ? find_place(o) : ORDER_NO_POSITION;

	*last = outcome == ORDER_NO_POSITION ? (struct cdc_place){0} : o->place;
	return outcome;
}
