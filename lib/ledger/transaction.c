#include "ledger/transaction.h"

#include <stdlib.h>

#include "bytes/digest.h"
#include "record/object_report.h"

enum object_state { OBJECT_DONE, OBJECT_STAGED, OBJECT_MOVED, OBJECT_GIVEN_UP };

struct publication {
	struct destination *dest;
	const struct transaction *transaction;
	enum object_state *states; /* as far as we know */
	const struct new_object *replacing;
	bool by_moves;
};

struct commit {
	struct transaction *transaction;
	ledger_change *change;
	void *context;
};

bool transaction_stage(struct destination *dest, struct transaction *transaction, size_t index,
		       struct body body, struct error *err)
{
	struct new_object *object = &transaction->objects.items[index];
	struct buf sha256 = {0};

	if (body.size > STORE_MAX_COPY_BYTES)
		return fail(err, "an object would exceed the limit of 5 GiB; ask for smaller ones");
	if (!store_check_name(dest->store, object->name, err))
		return fail_in(err, "%s%s", dest->store->url, object->name);
	char *name = layout_staged_name(&transaction->id, index);
	bool done = digest_sha256(body, &sha256, err) &&
		    store_stage(dest->store, name, object->name, body, err) == STORE_OK;

	object->bytes = body.size;
	object->sha256 = buf_detach(&sha256);
	free(name);
	return done;
}

void destination_report(struct destination *dest, const struct new_object *object)
{
	if (new_object_is_void(object))
		return;
	char *url = xformat("%s%s", dest->store->url, object->name);

	object_report_add(&dest->report, url, object->rows, object->bytes, object->replaces.count);
	free(url);
}

static bool place_staged(void *context, size_t index, struct error *err)
{
	struct publication *p = context;
	const struct new_object *object = &p->transaction->objects.items[index];

	if (p->states[index] == OBJECT_DONE || new_object_is_void(object))
		return true;
	/* Format 1 let a compactor commit such a name. The inputs still hold every row. */
	if (object->replaces.count && !store_check_name(p->dest->store, object->name, err)) {
		report("giving up the merge into %s%s, and keeping its inputs: %s",
		       p->dest->store->url, object->name, err->message);
		p->states[index] = OBJECT_GIVEN_UP;
		return true;
	}
	char *name = layout_staged_name(&p->transaction->id, index);
	bool moved = false;
	enum store_status status =
		p->by_moves ? store_move(p->dest->store, name, object->name, &moved, err)
			    : store_copy(p->dest->store, name, object->name, err);

	free(name);
	if (moved)
		p->states[index] = OBJECT_MOVED;
	if (status == STORE_MISSING)
		p->states[index] = OBJECT_DONE;
	return status == STORE_OK || status == STORE_MISSING;
}

/* An input that has been written anew holds rows that its replacement lacks, so it stays. */
static bool delete_replaced(void *context, size_t index, struct error *err)
{
	struct publication *p = context;
	const struct old_object *old = &p->replacing->replaces.items[index];
	enum store_status status =
		store_delete_version(p->dest->store, old->name, &old->version, err);

	if (status == STORE_CONFLICT)
		report("%s%s was rewritten after it had been merged into %s; both are kept, so the rows that they share count twice",
		       p->dest->store->url, old->name, p->replacing->name);
	return status == STORE_OK || status == STORE_CONFLICT;
}

static bool delete_removed(void *context, size_t index, struct error *err)
{
	struct publication *p = context;

	return store_delete(p->dest->store, p->transaction->removes.items[index], err) == STORE_OK;
}

static bool delete_staged(void *context, size_t index, struct error *err)
{
	struct publication *p = context;

	if (p->states && (p->states[index] == OBJECT_DONE || p->states[index] == OBJECT_MOVED))
		return true;
	char *name = layout_staged_name(&p->transaction->id, index);
	bool done = store_delete(p->dest->store, name, err) == STORE_OK;

	free(name);
	return done;
}

static enum store_status stat_receipt(struct destination *dest,
				      const struct transaction *transaction,
				      struct object_info *info, struct error *err)
{
	char *name = layout_receipt_name(&dest->ledger.id, transaction->id.text);
	enum store_status status = store_stat(dest->store, name, info, err);

	free(name);
	return status;
}

static bool has_receipt(struct destination *dest, const struct transaction *transaction)
{
	return stat_receipt(dest, transaction, &(struct object_info){0}, &(struct error){0}) ==
	       STORE_OK;
}

/* `replaced` is NULL for a new one. */
static enum store_status put_receipt(struct destination *dest,
				     const struct transaction *transaction,
				     const struct store_version *replaced, struct error *err)
{
	char *name = layout_receipt_name(&dest->ledger.id, transaction->id.text);
	json_t *json = transaction_to_json(transaction);
	struct buf text = {0};

	document_put(&text, json);
	buf_add_char(&text, '\n');

	struct body body = body_of(buf_slice(&text));
	enum store_status status =
		replaced ? store_swap(dest->store, name, replaced, body, NULL, err)
			 : store_create(dest->store, name, body, NULL, err);

	buf_free(&text);
	json_decref(json);
	free(name);
	return status;
}

static bool write_receipt(struct destination *dest, const struct transaction *transaction,
			  struct error *err)
{
	enum store_status status =
		transaction->number ? put_receipt(dest, transaction, NULL, err) : STORE_OK;

	return status == STORE_OK || status == STORE_CONFLICT;
}

bool transaction_amend_receipt(struct destination *dest, const struct transaction *transaction,
			       struct error *err)
{
	struct object_info info;

	return destination_probe(dest, err) &&
	       stat_receipt(dest, transaction, &info, err) == STORE_OK &&
	       put_receipt(dest, transaction, &info.version, err) == STORE_OK;
}

/* Of our own transaction we report every object, whoever has published it. */
static bool take_steps(struct publication *p, bool is_ours, struct error *err)
{
	const struct transaction *transaction = p->transaction;
	struct destination *dest = p->dest;
	size_t count = transaction->objects.count;

	if (p->by_moves && !write_receipt(dest, transaction, err))
		return false;
	if (!store_for_each(dest->store, count, dest->jobs, place_staged, p, err))
		return false;
	for (size_t i = 0; i < count; i++) {
		p->replacing = &transaction->objects.items[i];
		/* Each is synced at once: a writer that finds one gone will not sync it again. */
		if (p->states[i] == OBJECT_STAGED &&
		    !parallel_for(p->replacing->replaces.count, dest->jobs, delete_replaced, p,
				  err))
			return false;
		if (p->states[i] == OBJECT_STAGED || p->states[i] == OBJECT_MOVED || is_ours)
			destination_report(dest, p->replacing);
	}
	return parallel_for(transaction->removes.count, dest->jobs, delete_removed, p, err) &&
	       (p->by_moves || write_receipt(dest, transaction, err)) &&
	       store_for_each(dest->store, count, dest->jobs, delete_staged, p, err);
}

static bool is_staged(const struct map *staged, const struct ledger_id *id, size_t index)
{
	char *name = layout_staged_name(id, index);
	bool found = map_get(staged, slice_of(name));

	free(name);
	return found;
}

/*
 * A compaction needs its staged object as the sign that inputs are still to be deleted. What format
 * 1 left pending has no account, and was staged without its content type.
 */
static bool can_move(const struct destination *dest, const struct transaction *transaction)
{
	return dest->store->ops->move && transaction->account;
}

/* `staged` is a listing, or NULL for our own transaction. */
static bool publish(struct destination *dest, const struct transaction *transaction,
		    const struct map *staged, struct error *err)
{
	size_t count = transaction->objects.count;
	struct publication p = {dest, transaction, xcalloc(count + 1, sizeof(*p.states)), NULL,
				can_move(dest, transaction)};
	bool unfinished = !count && (!staged || !has_receipt(dest, transaction));

	for (size_t i = 0; i < count; i++) {
		if (!staged || is_staged(staged, &transaction->id, i)) {
			p.states[i] = OBJECT_STAGED;
			unfinished = true;
		}
	}
	bool done = !unfinished || take_steps(&p, !staged, err);

	free(p.states);
	if (!done)
		return fail_in(err, "committed, but left for the next run to publish");
	LIST_PUSH(&dest->finished, transaction->id);
	return true;
}

void transaction_abandon(struct destination *dest, const struct transaction *transaction)
{
	struct publication p = {.dest = dest, .transaction = transaction};
	struct error left_for_a_sweep;

	store_for_each(dest->store, transaction->objects.count, dest->jobs, delete_staged, &p,
		       &left_for_a_sweep);
}

static enum exit_status add_transaction(struct destination *dest, void *context, struct error *err)
{
	struct commit *commit = context;

	if (commit->transaction->objects.count &&
	    ledger_id_time(&commit->transaction->id) < dest->ledger.epoch) {
		error_set(
			err,
			"%s: a sweep has deleted this batch's uploads, as those of a writer that died; nothing of it is stored, so run again",
			dest->store->url);
		return EXIT_TRY_AGAIN;
	}
	enum exit_status verdict = commit->change(dest, commit->context, err);

	if (verdict == EXIT_DONE)
		ledger_add_pending(&dest->ledger, commit->transaction);
	return verdict;
}

enum exit_status transaction_commit(struct destination *dest, struct transaction *transaction,
				    ledger_change *change, void *context, struct error *err)
{
	struct commit commit = {transaction, change, context};
	enum exit_status status = destination_update(dest, add_transaction, &commit, err);

	if (status == EXIT_DONE)
		return publish(dest, transaction, NULL, err) ? EXIT_DONE : EXIT_FAILED;
	if (!dest->in_doubt)
		transaction_abandon(dest, transaction);
	return status;
}

static bool note_staged(void *staged, const char *name, const struct object_info *info)
{
	(void)info;
	map_entry(staged, slice_of(name))->value = staged;
	return true;
}

/* The listing comes after the ledger, so it misses no object of a transaction that is pending. */
bool destination_finish_pending(struct destination *dest, struct map *staged, struct error *err)
{
	if (store_list(dest->store, STAGING_FOLDER "/", note_staged, staged, err) != STORE_OK)
		return false;
	dest->finished.count = 0;
	for (size_t i = 0; i < dest->ledger.pending.count; i++)
		if (!publish(dest, &dest->ledger.pending.items[i], staged, err))
			return false;
	return true;
}
