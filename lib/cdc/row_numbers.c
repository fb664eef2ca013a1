#include "cdc/row_numbers.h"

#include <stdlib.h>

#include "base/output.h"

/* A position can come back, since partitions are read in turns. So many trails wait for that. */
#define REMEMBERED 50000

struct trail_step {
	uint64_t rank, columns; /* the hash of the row that it leaves; 0 for none */
	uint64_t finds;		/* that of an update's old row, or 0 */
	char op;
};

/* The changes of one key at one position. Those without a known key share a trail. */
struct trail {
	struct trail_step *steps;
	size_t count, next; /* `next` is less while they come again */
	bool is_mixed;	    /* its ranks do not ascend */
	bool is_disordered; /* which does harm only if it `shares_row` */
	bool shares_row;    /* two of its steps may be changes of one row */
};

static struct map trails, older_trails;

/* The trails that have started over and not reached their end, and the highest of their places. */
static struct {
	size_t count;
	struct cdc_place place;
	struct buf table;
} unfinished;

static _Noreturn void stop(struct slice table, const struct cdc_place *place)
{
	if (!table.len)
		table = SLICE("the input");
	output_flush();
	die("%.*s: rows are numbered anew at position %llu of the binlog, as in a compressed "
	    "transaction, and only Kafka's offsets can order them; read the events with kconsume, "
	    "and keep _pipe, or give --key if the rows have different keys",
	    SLICE_ARG(table), (unsigned long long)place->sections[1]);
}

static int compare_positions(const struct cdc_place *a, const struct cdc_place *b)
{
	int i = a->sections[0] == b->sections[0];

	return (a->sections[i] > b->sections[i]) - (a->sections[i] < b->sections[i]);
}

/* Of a flattened row's members. */
static bool differs_when_resent(const struct value *name)
{
	return value_equals(name, SLICE("__ts_ms")) || value_equals(name, SLICE("__ts_us")) ||
	       value_equals(name, SLICE("__ts_ns")) || value_equals(name, SLICE("_pipe"));
}

static uint64_t hash_columns(const struct value *image)
{
	uint64_t hash = 0;

	if (value_is(image, VALUE_OBJECT))
		json_each_member(name, image)
			if (!differs_when_resent(name)) {
				hash = 31 * hash + cdc_hash(value_json(name));
				hash = 31 * hash + cdc_hash(value_json(name + 1));
			}
	return hash;
}

static void free_trail(void *trail)
{
	if (trail)
		free(((struct trail *)trail)->steps);
	free(trail);
}

static struct trail *trail_of(const struct cdc_ordering *o, const struct value *image)
{
	static struct buf name;
	const struct cdc_memory *m = &o->partition->memory;
	uint64_t where[] = {(uintptr_t)o->partition, m->connector, m->epoch, o->place.sections[0],
			    o->place.sections[1]};

	name.len = 0;
	buf_add(&name, where, sizeof(where));
	for (size_t i = 0; i < o->key->count; i++) {
		const struct value *v = value_get(image, o->key->items[i]);

		buf_add_slice(&name, v ? value_json(v) : SLICE(""));
		buf_add_char(&name, ',');
	}
	if (!o->key->count && o->message_key)
		buf_add_uint(&name, cdc_hash(value_json(o->message_key)));
	struct map_entry *entry = map_entry(&trails, buf_slice(&name));

	if (!entry->value && (entry->value = map_get(&older_trails, buf_slice(&name))))
		map_entry(&older_trails, buf_slice(&name))->value = NULL;
	return entry->value ? entry->value : (entry->value = NEW(struct trail));
}

static char op_of(const struct cdc_event *event)
{
	const struct value *op =
		members_get(event->members,
			    event->envelope == ENVELOPE_FLATTENED ? SLICE("__op") : SLICE("op"));

	return event->kind == EVENT_DELETE ? 'd' : value_equals(op, SLICE("c")) ? 'c' : 'u';
}

/*
 * Without a key. Inserts alone are of different rows, and so are deletes. A row's second update
 * finds what the first left, or the same as the first if old rows have only their keys.
 */
static bool may_share_row(const struct trail *t, struct trail_step step)
{
	if (t->count && step.op != t->steps[0].op)
		return true;
	for (size_t i = 0; step.op == 'u' && i < t->count; i++) {
		const struct trail_step *other = &t->steps[i];

		if (other->rank != step.rank &&
		    (!step.finds || !other->finds || step.finds == other->finds ||
		     step.finds == other->columns || step.columns == other->finds))
			return true;
	}
	return false;
}

static bool is_unfinished(const struct trail *t)
{
	return t->shares_row && t->next < t->count;
}

/*
 * Without a key, a lower row number may be from another partition. If it is of another statement,
 * some number will come twice.
 */
static bool extend(struct trail *t, struct trail_step step, bool has_key)
{
	bool was_finished = t->next == t->count;

	t->is_mixed |= t->count && step.rank < t->steps[t->count - 1].rank;
	t->steps = xrealloc(t->steps, t->count + 1, sizeof(step));
	t->steps[t->count++] = step;
	return was_finished && (!t->is_mixed || !has_key);
}

static void follow(const struct cdc_ordering *o, struct trail *t, struct trail_step step,
		   bool has_key)
{
	struct slice table = buf_slice(&o->partition->table);
	size_t i = 0;

	while (i < t->count && t->steps[i].rank != step.rank)
		i++;
	unfinished.count -= is_unfinished(t);
	t->shares_row = t->shares_row || has_key || may_share_row(t, step);
	t->is_disordered |= i == t->count ? !extend(t, step, has_key) : i > t->next || t->is_mixed;
	if (t->steps[i].columns != step.columns || (t->is_disordered && t->shares_row))
		stop(table, &o->place);
	t->next = i + 1;
	if (!is_unfinished(t))
		return;
	if (!unfinished.count++ || compare_positions(&o->place, &unfinished.place) > 0) {
		unfinished.place = o->place;
		unfinished.table.len = 0;
		buf_add_slice(&unfinished.table, table);
	}
}

void cdc_row_numbers_finish(void)
{
	if (unfinished.count)
		stop(buf_slice(&unfinished.table), &unfinished.place);
}

void cdc_row_numbers_check(const struct cdc_ordering *o, uint64_t row)
{
	const struct value *image = o->event->row.value, *before = o->event->before.value;
	bool has_key = o->key->count || o->message_key;
	uint64_t rank = has_key ? o->place.sections[2] : row;

	if (compare_positions(&o->place, &unfinished.place) > 0)
		cdc_row_numbers_finish();
	if (trails.count >= REMEMBERED &&
	    compare_positions(&o->place, &o->partition->memory.last)) {
		map_free(&older_trails, free_trail);
		older_trails = trails;
		trails = (struct map){0};
	}
	struct trail *trail = trail_of(o, image);
	struct trail *of_old_key = value_missing(before) ? trail : trail_of(o, before);
	struct trail_step step = {rank, o->event->kind == EVENT_DELETE ? 0 : hash_columns(image),
				  has_key ? 0 : hash_columns(before), op_of(o->event)};

	follow(o, trail, step, has_key);
	/* An update that changes the key deletes the old one. */
	if (of_old_key != trail)
		follow(o, of_old_key, (struct trail_step){.rank = rank}, has_key);
}
