#include "audit/fitness.h"

#include <stdlib.h>

#include "audit/history.h"
#include "base/output.h"
#include "store/probe.h"
#include "json/write.h"

#define CONTENT "{\"millrace\":\"a check; this can be deleted\"}\n"

struct trial {
	struct destination *dest;
	struct store *store;
	struct ledger_id id;
	struct strings made; /* names that may have been written */
	const char *first;   /* of those */
	const char *note;    /* on the operation in hand */
	size_t problems;
	bool bars_deletes;
};

/* A server's message may be cut within a character. */
static json_t *text_or_null(const char *text)
{
	struct buf quoted = {0};

	if (!text)
		return NULL;
	json_put_text(&quoted, slice_of(text));

	json_t *json = json_loadb(quoted.data, quoted.len, JSON_DECODE_ANY, NULL);

	buf_free(&quoted);
	return json;
}

static void tell(struct trial *trial, const char *check, bool is_problem, const char *detail,
		 const char *needs)
{
	const char *result = detail ? "note" : "ok";

	trial->problems += is_problem;
	audit_print(json_pack("{ss ss so* ss*}", "check", check, "result",
			      is_problem ? "problem" : result, "detail", text_or_null(detail),
			      "needs", needs));
	output_flush();
}

/* Like a staged object: readers pass over it, and a sweep takes what a crash leaves. */
static const char *scratch(struct trial *trial, const char *ending)
{
	char *name = xformat(STAGING_FOLDER "/%s-check-%s", trial->id.text, ending);

	LIST_PUSH(&trial->made, name);
	return name;
}

static bool create(struct trial *trial, const char *name, struct store_version *written,
		   struct error *err)
{
	return store_create(trial->store, name, body_of(SLICE(CONTENT)), written, err) == STORE_OK;
}

static bool holds(struct trial *trial, const char *name, struct store_range range,
		  struct slice expected, struct error *err)
{
	struct buf found = {0};
	bool ok = store_read(trial->store, name, range, receiver_of_buf(&found), NULL, err) ==
			  STORE_OK &&
		  (slice_equal(buf_slice(&found), expected) ||
		   fail(err, "%s%s: other bytes came back", trial->store->url, name));

	buf_free(&found);
	return ok;
}

static bool is_gone(struct trial *trial, const char *name, struct error *err)
{
	enum store_status status = store_stat(trial->store, name, &(struct object_info){0}, err);

	return status == STORE_MISSING ||
	       (status == STORE_OK && fail(err, "%s%s is still there", trial->store->url, name));
}

static bool note_listed(void *is_listed, const char *name, const struct object_info *info)
{
	(void)name, (void)info;
	*(bool *)is_listed = true;
	return false;
}

static bool try_list(struct trial *trial, struct error *err)
{
	return store_list(trial->store, STAGING_FOLDER "/", note_listed, &(bool){0}, err) ==
	       STORE_OK;
}

static bool try_ledger(struct trial *trial, struct error *err)
{
	return destination_load(trial->dest, err);
}

static bool try_create(struct trial *trial, struct error *err)
{
	trial->first = scratch(trial, "first");
	return create(trial, trial->first, NULL, err);
}

/* Recovery takes a staged object that is not listed for a published one. */
static bool try_read(struct trial *trial, struct error *err)
{
	bool is_listed = false;

	return holds(trial, trial->first, (struct store_range){0}, SLICE(CONTENT), err) &&
	       holds(trial, trial->first, (struct store_range){.offset = 2, .size = 8},
		     SLICE("millrace"), err) &&
	       store_list(trial->store, trial->first, note_listed, &is_listed, err) == STORE_OK &&
	       (is_listed || fail(err, "%s%s is not listed at once, so records could be lost",
				  trial->store->url, trial->first));
}

static bool try_delete(struct trial *trial, struct error *err)
{
	return store_delete(trial->store, trial->first, err) == STORE_OK &&
	       is_gone(trial, trial->first, err);
}

/* Beside the ledger, since permissions can go by the folder. */
static bool try_swap(struct trial *trial, struct error *err)
{
	char *name = xformat(LEDGER_FOLDER "/check-%s", trial->id.text);
	struct store_version version;
	struct object_info info;

	LIST_PUSH(&trial->made, name);
	if (!create(trial, name, &version, err) ||
	    !store_try_preconditions(trial->store, name, version, "--no-ledger", err) ||
	    store_stat(trial->store, name, &info, err) != STORE_OK)
		return false;
	if (trial->store->bare_etags)
		trial->note = "the store takes an ETag only without quotes, and gets it so";
	return store_swap(trial->store, name, &info.version, body_of(SLICE("{}\n")), &version,
			  err) == STORE_OK &&
	       store_delete_version(trial->store, name, &version, err) == STORE_OK;
}

static bool try_large(struct trial *trial, struct error *err)
{
	size_t size = (size_t)store_part_size() + 1;
	char *lines = memset(xcalloc(size, 1), '\n', size);
	const char *name = scratch(trial, "large");
	bool ok = store_create(trial->store, name, body_of((struct slice){lines, size}), NULL,
			       err) == STORE_OK &&
		  holds(trial, name, (struct store_range){.offset = (int64_t)size - 2},
			SLICE("\n\n"), err);

	free(lines);
	return ok;
}

/* The suffix gets it the storage class of rows. */
static bool try_copy(struct trial *trial, struct error *err)
{
	const char *from = scratch(trial, "original"), *to = scratch(trial, "copy.json");

	return create(trial, from, NULL, err) &&
	       store_copy(trial->store, from, to, err) == STORE_OK &&
	       holds(trial, to, (struct store_range){0}, SLICE(CONTENT), err);
}

static bool try_move(struct trial *trial, struct error *err)
{
	const char *from = scratch(trial, "unmoved"), *to = scratch(trial, "moved.json");
	bool moved;

	if (!create(trial, from, NULL, err) ||
	    store_move(trial->store, from, to, &moved, err) != STORE_OK)
		return false;
	if (!moved)
		trial->note =
			"refused, so objects are published by a copy and a delete, which soft delete and cold classes bill twice";
	return holds(trial, to, (struct store_range){0}, SLICE(CONTENT), err) &&
	       (!moved || is_gone(trial, from, err));
}

struct operation {
	const char *name;
	bool (*try)(struct trial *, struct error *);
	bool is_basic; /* without it the rest would tell nothing, or leave objects behind */
	const char *gcs_needs, *s3_needs;
};

/* The first request is also the one that logs in. */
static const struct operation reads[] = {
	{"list", try_list, true, "a login that works, and storage.objects.list",
	 "a login that works, and s3:ListBucket"},
	{"read ledger", try_ledger, false, "storage.objects.get", "s3:GetObject and s3:ListBucket"},
};

static const struct operation writes[] = {
	{"create", try_create, true, "storage.objects.create",
	 "s3:PutObject, and what the bucket's policy demands of MILLRACE_S3_SSE, MILLRACE_S3_KMS_KEY and MILLRACE_S3_ACL; with a key, kms:GenerateDataKey"},
	{"read", try_read, false, "storage.objects.get", "s3:GetObject; with a key, kms:Decrypt"},
	{"delete", try_delete, true, "storage.objects.delete, and no retention policy or hold",
	 "s3:DeleteObject"},
	{"replace", try_swap, false,
	 "storage.objects.create and storage.objects.delete in " LEDGER_FOLDER "/",
	 "conditional writes, and s3:PutObject, s3:GetObject and s3:DeleteObject in " LEDGER_FOLDER
	 "/"},
	{"upload in parts", try_large, false, "storage.objects.create",
	 "s3:PutObject, and a MILLRACE_PART_SIZE of at least 5M; with a key, kms:Decrypt"},
	{"copy", try_copy, false, "storage.objects.get and storage.objects.create",
	 "s3:GetObject and s3:PutObject, and a MILLRACE_S3_STORAGE_CLASS that the store has"},
	{"move", try_move, false,
	 "storage.objects.get, storage.objects.create and storage.objects.delete", NULL},
};

static const char *needs_of(const struct store *store, const struct operation *operation)
{
	if (store->ops->local)
		return "a directory that can be read and written, with hard links and flock";
	return store->ops->has_etags ? operation->s3_needs : operation->gcs_needs;
}

/* False if it stopped short. */
static bool try_each(struct trial *trial, const struct operation *operations, size_t count)
{
	for (const struct operation *each = operations; each < operations + count; each++) {
		struct error err;

		trial->note = NULL;
		if (each->try == try_move && !trial->store->ops->move)
			continue;
		if (each->try(trial, &err)) {
			tell(trial, each->name, false, trial->note, NULL);
			continue;
		}
		tell(trial, each->name, true, err.message, needs_of(trial->store, each));
		if (each->is_basic)
			return false;
	}
	return true;
}

static void tell_setting(void *context, enum store_finding finding, const char *setting,
			 const char *text)
{
	struct trial *trial = context;

	trial->bars_deletes |= finding == FINDING_NO_DELETES;
	tell(trial, setting, finding != FINDING_NOTE, text, NULL);
}

/* False if nothing should be written. */
static bool inspect(struct trial *trial)
{
	static const char *const kept[] = {LEDGER_NAME, LEDGER_FOLDER "/archive-",
					   STAGING_FOLDER "/", NULL};
	char *name = xformat(STAGING_FOLDER "/%s-check-aborted", trial->id.text);

	if (trial->store->ops->inspect)
		trial->store->ops->inspect(
			trial->store, &(struct store_inspection){kept, name, tell_setting, trial});
	free(name);
	return !trial->bars_deletes;
}

/* After a basic step has failed, its own line has told why this does. */
static void clean_up(struct trial *trial, bool tells)
{
	for (size_t i = 0; i < trial->made.count; i++) {
		struct error err;

		if (store_delete(trial->store, trial->made.items[i], &err) != STORE_OK && tells)
			tell(trial, "clean up", true, err.message, NULL);
		free((char *)trial->made.items[i]);
	}
	free(trial->made.items);
}

bool audit_fitness(struct destination *dest, struct error *err)
{
	struct trial trial = {.dest = dest, .store = dest->store, .id = ledger_id_new(0)};
	bool is_whole = try_each(&trial, reads, COUNT(reads)) && inspect(&trial) &&
			try_each(&trial, writes, COUNT(writes));

	clean_up(&trial, is_whole);
	return !trial.problems ||
	       fail(err, "%s is not fit for use: %zu problem%s%s", dest->store->url, trial.problems,
		    trial.problems == 1 ? "" : "s", is_whole ? "" : ", and the rest was not tried");
}
