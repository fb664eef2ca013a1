#include "upsert/changes.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/run.h"
#include "base/utf8.h"
#include "supervisor/directory.h"
#include "upsert/keying.h"

/* Of a change while it waits, and besides while its table applies it. */
#define HELD_CHANGE_BYTES 144
#define APPLIED_CHANGE_BYTES 480
#define MIN_MEMORY MIB

static struct column name_element = {"element", .type = COLUMN_STRING};
static struct column passed_columns[] = {
	{"_op", .type = COLUMN_STRING},
	{SEQ_COLUMN, .type = COLUMN_STRING},
	{"_unchanged", .type = COLUMN_LIST, .fields = {&name_element, 1, 0}},
};
const struct column change_columns = {.type = COLUMN_STRUCT,
				      .fields = {passed_columns, COUNT(passed_columns), 0}};

static struct buf scratch;

void upsert_options_check(const struct upsert_options *options)
{
	for (size_t i = 0; i < options->key.count; i++)
		if (!utf8_valid(slice_of(options->key.items[i])) ||
		    key_has_column(&(struct strings){options->key.items, .count = i},
				   options->key.items[i]))
			die_usage("--key takes each column once, in UTF-8");
	if (options->max_deleted > 100)
		die_usage("--max-deleted is a percentage, up to 100");
	if (options->memory < MIN_MEMORY)
		die_usage("--memory must be at least 1M");
	if (options->index && !*options->index)
		die_usage("--index needs a directory");
}

/* A quarter is for rows, and an eighth for the deletes of files. */
bool change_store_is_full(const struct change_store *store)
{
	int64_t most = store->most_of_a_table, heavy = MIN(store->jobs, HEAVY_TABLES_AT_A_TIME);
	int64_t light = MIN(most, HEAVY_TABLE_CHANGES) * (store->jobs - heavy);
	int64_t at_a_time = MIN(store->count, most * heavy + light);

	return store->count * HELD_CHANGE_BYTES + at_a_time * APPLIED_CHANGE_BYTES >=
	       store->options->memory / 8 * 5;
}

static void start_store(struct change_store *store)
{
	const char *given = store->options->index;

	store->index_parent = given		? given
			      : run_directory() ? run_directory()
						: private_directory();
	/* Otherwise the arena of each thread keeps the row groups that it once held. */
	mallopt(M_ARENA_MAX, 1);
}

void change_store_clear(struct change_store *store)
{
	scratch_close(&store->spilled);
	buf_free(&store->held);
	*store = (struct change_store){store->options, .jobs = store->jobs};
}

static bool spill_if_large(struct change_store *store, struct error *err)
{
	struct scratch_extents unused = {0};

	if ((int64_t)store->held.len < store->options->memory / 8)
		return true;
	bool done = scratch_add(&store->spilled, &unused, buf_slice(&store->held), err);

	scratch_extents_free(&unused);
	store->held.len = 0;
	return done;
}

struct slice change_read(const struct changes *changes, const struct change *change,
			 struct buf *into)
{
	const struct change_store *store = changes->store;
	size_t len = (size_t)change->row_len + change->names_len;
	struct error err;

	if (change->offset >= store->spilled.size)
		return (struct slice){store->held.data + (change->offset - store->spilled.size),
				      len};
	into->len = 0;
	if (!body_copy(body_of_file(store->spilled.fd, change->offset, (int64_t)len),
		       buf_reserve(into, len), &err))
		die("changes that were set aside cannot be read: %s", err.message);
	return (struct slice){into->data, len};
}

bool changes_begin(struct changes *changes, struct change_store *store, struct lake_rows *rows,
		   const struct iceberg_metadata *metadata, struct error *err)
{
	*changes = (struct changes){.store = store, .rows = rows};
	if (!lake_mirror_read(&changes->mirror, metadata, err))
		return false;
	if (!changes->mirror.key.count)
		changes->mirror.is_soft = store->options->soft_delete;
	return true;
}

void changes_free(struct changes *changes)
{
	lake_mirror_free(&changes->mirror);
	map_free(&changes->key_conflicts, free);
	free(changes->items);
	*changes = (struct changes){0};
}

static bool is_log(const struct changes *changes)
{
	return column_named(&changes->rows->planned, SLICE("_op"));
}

static bool is_truncate(const struct record *rec)
{
	return value_equals(record_member(rec, SLICE("_op")), SLICE("truncate"));
}

bool changes_lack_key(const struct changes *changes, const struct record *rec)
{
	if (changes->mirror.key.count || changes->store->options->key.count ||
	    column_count_key(&changes->rows->planned))
		return false;
	const struct shape *shape = record_shape(rec);

	if (shape && column_count_key(&shape->table))
		return false;
	/* No truncate's shape has a key. */
	return is_log(changes) || (shape && !is_truncate(rec));
}

static bool add_names(const struct changes *changes, const struct record *rec, struct buf *out,
		      struct error *err)
{
	const struct value *list = record_member(rec, SLICE("_unchanged"));
	const struct column *table = &changes->rows->planned;
	const struct strings *key = &changes->mirror.key;

	if (!value_is(list, VALUE_ARRAY))
		return true;
	json_each_item(item, list) {
		struct slice name = value_text(item, &scratch);
		const struct column *column = column_matching(table, name);

		buf_add_slice(out, name);
		buf_add_char(out, '\0');
		if (column && key_has_column(key, column->name))
			return fail(err, "the source has left out the key column %s, as too large",
				    column->name);
	}
	return true;
}

static void need_column(struct changes *changes, const char *name, enum column_type type)
{
	if (!column_named(&changes->rows->own, slice_of(name)))
		column_add(&changes->rows->own, name, column_of(type));
}

static bool check_free(const struct record *rec, const char *name, struct error *err)
{
	return !record_member(rec, slice_of(name)) ||
	       fail(err,
		    "a mirror has a column %s of its own; put field-edit --rename before the sink",
		    name);
}

static bool read_change(const struct changes *changes, const struct record *rec,
			struct change *change, struct error *err)
{
	const struct value *op = record_member(rec, SLICE("_op"));
	const struct value *seq = record_member(rec, SLICE(SEQ_COLUMN));
	const struct lake_mirror *mirror = &changes->mirror;

	change->is_delete = value_equals(op, SLICE("delete"));
	if (!change->is_delete && !value_equals(op, SLICE("upsert")) && !is_truncate(rec))
		return fail(err, "_op is %.*s, and not upsert, delete or truncate", VALUE_ARG(op));
	if (seq->type != VALUE_STRING || !seq_set(&change->seq, value_text(seq, &scratch)) ||
	    !*change->seq.text || strlen(change->seq.text) > SEQ_MAX_LEN)
		return fail(err, "_seq is %.*s, and not as cdc-unwrap makes it", VALUE_ARG(seq));
	if (!value_to_int64(record_pipe(rec, "source_ts"), &change->source_ms) ||
	    !instant_in_range(instant_from_count(change->source_ms, TIME_MILLIS)))
		change->source_ms = 0;
	if (is_log(changes) || changes->rows->objects.by_tuple.count)
		return fail(err,
			    "the table takes rows as they come, and this is a change to apply; "
			    "give --append, or mirror into a new table");
	if (strcmp(change->seq.text, mirror->floor.text) < 0 &&
	    strcmp(mirror->floor.text, mirror->snapshot.seq.text) == 0 &&
	    change->source_ms > mirror->snapshot.time_ms)
		return fail(err, "this change is later than the snapshot that the table was swept "
				 "by, but ranks below it; take another snapshot, and sweep again");
	return check_free(rec, CARRIED_COLUMN, err) && check_free(rec, SOURCE_TIME_COLUMN, err) &&
	       (!mirror->is_soft || check_free(rec, DELETED_COLUMN, err));
}

static enum row_fate add_truncate(struct changes *changes, const struct change *truncate,
				  struct error *err)
{
	const struct lake_rows *rows = changes->rows;

	if (rows->is_new && !rows->planned.fields.count && rows->options->partition_by) {
		error_set(err, "no table can be made of a truncate with --partition-by; replay it "
			       "once there is one");
		return ROW_REFUSED;
	}
	if (strcmp(truncate->seq.text, changes->mirror.floor.text) > 0)
		changes->mirror.floor = truncate->seq;
	changes->truncates++;
	return ROW_APPENDED;
}

static enum row_fate add_row(struct changes *changes, const struct record *rec,
			     struct change change, struct error *err)
{
	struct change_store *store = changes->store;
	size_t start = store->held.len;
	enum row_fate fate = lake_rows_pack(changes->rows, rec, &change_columns, &store->held, err);

	if (fate == ROW_REFUSED && change.is_delete && (rec = keying_strip(changes, rec, err)))
		fate = lake_rows_pack(changes->rows, rec, &change_columns, &store->held, err);
	if (fate == ROW_REFUSED)
		keying_explain_conflict(changes, change.shape, err);
	change.offset = store->spilled.size + (int64_t)start;
	change.row_len = store->held.len - start;
	if (fate == ROW_APPENDED && (fate = keying_settle(changes, rec, err)) == ROW_APPENDED &&
	    !change.is_delete && !add_names(changes, rec, &store->held, err))
		fate = ROW_REFUSED;
	if (fate != ROW_APPENDED) {
		store->held.len = start;
		return fate;
	}
	change.names_len = store->held.len - start - change.row_len;
	LIST_PUSH(changes, change);
	store->count++;
	store->most_of_a_table = MAX(store->most_of_a_table, (int64_t)changes->count);
	if (value_equals(record_pipe(rec, "snapshot"), SLICE("last")))
		source_snapshot_raise(&changes->mirror.snapshot,
				      &(struct source_snapshot){change.seq, change.source_ms});
	return spill_if_large(store, err) ? ROW_APPENDED : ROW_FAILED;
}

enum row_fate changes_add(struct changes *changes, const struct record *rec, struct error *err)
{
	struct change_store *store = changes->store;
	size_t before = changes->count;
	struct change change = {.shape = record_shape(rec)};

	if (!read_change(changes, rec, &change, err))
		return ROW_REFUSED;
	enum row_fate fate = is_truncate(rec) ? add_truncate(changes, &change, err)
					      : add_row(changes, rec, change, err);

	if (fate != ROW_APPENDED)
		return fate;
	if (!store->index_parent)
		start_store(store);
	need_column(changes, SEQ_COLUMN, COLUMN_STRING);
	if (changes->count == before)
		return fate;
	if (change.source_ms)
		need_column(changes, SOURCE_TIME_COLUMN, COLUMN_TIMESTAMP);
	if (changes->mirror.is_soft)
		need_column(changes, DELETED_COLUMN, COLUMN_BOOL);
	if (changes->mirror.is_soft || changes->items[before].names_len)
		need_column(changes, CARRIED_COLUMN, COLUMN_STRING);
	return fate;
}
