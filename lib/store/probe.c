#include "store/probe.h"

#include <stdlib.h>

#include "base/file.h"
#include "bytes/cache.h"

#define MAX_SWAPS 5

/*
 * `expected` is NULL to create, and `current` follows the object. STORE_UNKNOWN means that a reply
 * was lost, and that nothing has changed.
 */
static enum store_status try_write(struct store *store, const char *name,
				   const struct store_version *expected, const char *text,
				   struct store_version *current, struct error *err)
{
	struct body body = body_of(slice_of(text));
	struct object_info info;
	enum store_status status = expected ? store_swap(store, name, expected, body, current, err)
					    : store_create(store, name, body, current, err);

	if (status != STORE_UNKNOWN)
		return status;
	if (store_stat(store, name, &info, err) != STORE_OK)
		return STORE_FAILED;
	if (strcmp(info.version.text, current->text) == 0)
		return STORE_UNKNOWN;
	*current = info.version;
	return STORE_OK;
}

static bool is_unfit(const struct store *store, const char *fault, const char *way_out,
		     struct error *err)
{
	return fail(err, "%s: this store %s; use one with conditional writes, or give %s",
		    store->url, fault, way_out);
}

static bool is_refused(struct store *store, const char *name, const struct store_version *stale,
		       struct store_version current, const char *way_out, struct error *err)
{
	enum store_status status = try_write(store, name, stale, "third\n", &current, err);

	if (status == STORE_OK)
		return is_unfit(
			store,
			"ignores preconditions on writes, so records could be lost or doubled",
			way_out, err);
	return status == STORE_CONFLICT || status == STORE_UNKNOWN;
}

/* In quotes, as HTTP has it, or else bare. */
static bool find_etag_form(struct store *store, const char *name, struct store_version *current,
			   const char *way_out, struct error *err)
{
	struct store_version right = *current;
	enum store_status status = STORE_UNKNOWN;

	for (int i = 0; i < MAX_SWAPS; i++) {
		status = try_write(store, name, &right, "second\n", current, err);
		if (status == STORE_CONFLICT && store->bare_etags)
			return is_unfit(store, "refuses a write whose If-Match is true", way_out,
					err);
		if (status == STORE_CONFLICT)
			store->bare_etags = true;
		else if (status != STORE_UNKNOWN)
			break;
	}
	return status == STORE_OK;
}

bool store_try_preconditions(struct store *store, const char *name, struct store_version current,
			     const char *way_out, struct error *err)
{
	if (store->ops->has_etags && !find_etag_form(store, name, &current, way_out, err))
		return false;
	struct store_version stale = current;

	stale.text[1] = current.text[1] == '0' ? '1' : '0';
	return is_refused(store, name, NULL, current, way_out, err) &&
	       is_refused(store, name, &stale, current, way_out, err);
}

static bool can_delete(struct store *store, const char *name, const char *way_out,
		       struct error *err)
{
	struct error why;
	enum store_status status = store_delete(store, name, &why);

	if (status == STORE_FAILED)
		return fail(
			err,
			"%s; commits must delete and replace objects, so allow that, use a bucket without a retention policy or hold, or give %s",
			why.message, way_out);
	return status == STORE_OK || fail(err, "%s", why.message);
}

static bool run_probe(struct store *store, const char *prefix, const char *way_out,
		      struct error *err)
{
	char *name = random_name(prefix, 12);
	struct store_version current;
	bool ok = store_create(store, name, body_of(SLICE("first\n")), &current, err) == STORE_OK;

	/* What bars a delete also bars the other writes, and is then the better explanation. */
	if (ok) {
		ok = store_try_preconditions(store, name, current, way_out, err);
		ok = can_delete(store, name, way_out, err) && ok;
	}
	free(name);
	return ok;
}

bool store_probe(struct store *store, const char *prefix, const char *way_out, struct error *err)
{
	if (store->ops->local || store->is_probed)
		return true;
	char *key = xformat("%s %s", store->server, store->url);
	struct cache *probes = cache_of_run("stores");
	struct buf form = {0};

	if (cache_get(probes, slice_of(key), &form)) {
		store->bare_etags = slice_is(buf_slice(&form), "bare");
		store->is_probed = true;
	} else if (run_probe(store, prefix, way_out, err)) {
		cache_put(probes, slice_of(key), slice_of(store->bare_etags ? "bare" : "usual"));
		store->is_probed = true;
	}
	buf_free(&form);
	free(key);
	return store->is_probed;
}
