#include "ledger/destination.h"

#include <stdlib.h>

#include "base/clock.h"
#include "store/probe.h"

/* GCS takes one write a second to an object, so this outlasts a queue of hundreds of writers. */
#define CONTENTION_BUDGET_MS (5L * 60 * 1000)
#define MAX_LOST_REPLIES 8

struct destination destination_open(const char *url, enum auth_mode auth, int64_t jobs)
{
	struct error err;

	if (jobs < 1 || jobs > MAX_JOBS)
		die_usage("--jobs must be from 1 to %d", MAX_JOBS);
	if (store_prefix_length(url) > PREFIX_MAX_BYTES)
		die_usage("%s: the prefix is longer than %d bytes", url, PREFIX_MAX_BYTES);
	struct store *store = store_open(url, auth, &err);

	if (!store)
		die("%s", err.message);
	return (struct destination){.store = store, .jobs = jobs};
}

void destination_free(struct destination *dest)
{
	ledger_free(&dest->ledger);
	free(dest->finished.items);
	buf_free(&dest->report);
}

static bool read_ledger(struct store *store, struct ledger *ledger, struct store_version *version,
			struct error *err)
{
	struct object_info info = {0};
	struct buf text = {0};
	enum store_status status = store_get(store, LEDGER_NAME, &text, &info, err);
	bool valid = status == STORE_MISSING;

	if (status == STORE_OK)
		valid = ledger_parse(ledger, buf_slice(&text), err) ||
			fail_in(err, "%s" LEDGER_NAME, store->url);
	*version = info.version;
	buf_free(&text);
	return valid;
}

bool destination_load(struct destination *dest, struct error *err)
{
	const struct ledger *known = &dest->ledger;
	struct ledger ledger = {0};
	struct store_version version;

	if (!read_ledger(dest->store, &ledger, &version, err))
		return false;
	if (known->serial &&
	    (ledger.serial < known->serial || !ledger_id_equal(&ledger.id, &known->id))) {
		ledger_free(&ledger);
		return fail(
			err,
			"%s" LEDGER_NAME
			" was deleted or replaced while in use, so what is stored is no longer known; see RECOVERY in millrace(5)",
			dest->store->url);
	}
	ledger_free(&dest->ledger);
	dest->ledger = ledger;
	dest->version = version;
	return true;
}

bool destination_probe(struct destination *dest, struct error *err)
{
	/* Named like a staged object, so that a sweep takes what a crash leaves. */
	char *prefix = xformat(STAGING_FOLDER "/%s-probe-", ledger_id_new(0).text);
	bool is_fit = store_probe(dest->store, prefix, "--no-ledger", err);

	free(prefix);
	return is_fit;
}

static bool note_shard(void *ledger, const char *name, const struct object_info *info)
{
	const char *leaf = strrchr(name, '/') + 1;

	(void)info;
	if (strlen(leaf) == 2 && strspn(leaf, "0123456789abcdef") == 2)
		((struct ledger *)ledger)->has_shard[strtol(leaf, NULL, 16)] = true;
	return true;
}

/* All that format 1 has means the same in format 2. It only lacks the list of shards. */
static bool migrate(struct destination *dest, struct error *err)
{
	struct ledger *ledger = &dest->ledger;
	char *folder = layout_archive_folder(&ledger->id);
	bool done = ledger->format != 1 || !ledger->archivings ||
		    store_list(dest->store, folder, note_shard, ledger, err) == STORE_OK;

	if (done)
		ledger->format = LEDGER_FORMAT;
	free(folder);
	return done;
}

static enum store_status write_ledger(struct destination *dest, const struct ledger_id *write,
				      struct error *err)
{
	struct ledger *ledger = &dest->ledger;
	struct store_version written = {0};
	struct buf text = {0};

	for (size_t i = 0; i < dest->finished.count; i++)
		ledger_clear_pending(ledger, &dest->finished.items[i]);
	ledger_note_write(ledger, write);
	ledger_format(ledger, &text);

	struct body body = body_of(buf_slice(&text));
	enum store_status status =
		ledger->serial == 1
			? store_create(dest->store, LEDGER_NAME, body, &written, err)
			: store_swap(dest->store, LEDGER_NAME, &dest->version, body, &written, err);

	if (status == STORE_OK)
		dest->version = written;
	else
		ledger->serial--;
	buf_free(&text);
	return status;
}

static enum exit_status landed(struct destination *dest)
{
	dest->in_doubt = false;
	dest->finished.count = 0;
	return EXIT_DONE;
}

/*
 * A write on top of serial S can only become S+1. So once the ledger has moved past S, the write
 * is among the recent ones or will never land. Until then, sending it again is safe: at most one of
 * the two can win. False if so many writes have followed that S+1 is forgotten.
 */
static bool settle_doubt(struct destination *dest, int64_t base, struct error *err)
{
	if (dest->ledger.serial - base > (int64_t)dest->ledger.recent.count)
		return fail(
			err,
			"%s" LEDGER_NAME
			": a reply was lost, and it is too late to tell whether the write has landed; run again, which stores nothing twice",
			dest->store->url);
	dest->in_doubt = dest->ledger.serial == base;
	return true;
}

/* A write that was refused while others got through was throttled, which is a lost race too. */
static bool is_busy(struct destination *dest)
{
	struct object_info info;
	struct error ignored;

	return store_stat(dest->store, LEDGER_NAME, &info, &ignored) == STORE_OK &&
	       strcmp(info.version.text, dest->version.text) != 0;
}

enum exit_status destination_update(struct destination *dest, ledger_change *change, void *context,
				    struct error *err)
{
	struct backoff backoff = backoff_start(CONTENTION_BUDGET_MS);
	struct ledger_id write = ledger_id_new(0);
	int64_t base = 0;

	dest->in_doubt = false;
	if (!destination_probe(dest, err))
		return EXIT_FAILED;
	for (int lost_replies = 0;;) {
		if (!destination_load(dest, err))
			return EXIT_FAILED;
		if (ledger_recalls_write(&dest->ledger, &write))
			return landed(dest);
		if (dest->in_doubt && !settle_doubt(dest, base, err))
			return EXIT_TRY_AGAIN;
		base = dest->ledger.serial;
		if (!migrate(dest, err))
			return EXIT_FAILED;

		enum exit_status verdict = change(dest, context, err);

		if (verdict != EXIT_DONE)
			return verdict;
		enum store_status status = write_ledger(dest, &write, err);

		if (status == STORE_OK)
			return landed(dest);
		if (status == STORE_UNKNOWN) {
			dest->in_doubt = true;
			lost_replies++;
		}
		if (lost_replies > MAX_LOST_REPLIES || (status == STORE_FAILED && !is_busy(dest)))
			return EXIT_FAILED;
		if (!backoff_wait(&backoff)) {
			error_prefix(
				err,
				"too many writers share this ledger; give them longer batches");
			return EXIT_TRY_AGAIN;
		}
	}
}
