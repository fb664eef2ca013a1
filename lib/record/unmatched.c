#include "record/unmatched.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/error.h"
#include "bytes/cache.h"

/* An input may never end. */
#define TRIES_BEFORE_NOTICE 100000
#define EARLIER_MATCHES "matched"

static LIST(struct watched_path *) unmatched;

static char *name_of(const struct watched_path *path)
{
	return xformat("%s --%s %s", tool_name, path->option, path->text);
}

static bool has_matched_earlier(const struct watched_path *path)
{
	char *name = name_of(path);
	struct buf nothing = {0};
	bool is_known = cache_get(cache_of_run(EARLIER_MATCHES), slice_of(name), &nothing);

	buf_free(&nothing);
	free(name);
	return is_known;
}

void watch_try(struct watched_path *path)
{
	if (!path->tries && (path->has_matched = has_matched_earlier(path)))
		return;
	if (!path->tries)
		LIST_PUSH(&unmatched, path);
	if (path->tries++ == TRIES_BEFORE_NOTICE)
		report("--%s %s has matched no field so far, in %d records", path->option,
		       path->text, TRIES_BEFORE_NOTICE);
}

void watch_first_hit(struct watched_path *path)
{
	char *name = name_of(path);

	path->has_matched = true;
	cache_put(cache_of_run(EARLIER_MATCHES), slice_of(name), SLICE(""));
	free(name);
	watch_end(path);
}

void watch_end(const struct watched_path *path)
{
	size_t kept = 0;

	for (size_t i = 0; i < unmatched.count; i++)
		if (unmatched.items[i] != path)
			unmatched.items[kept++] = unmatched.items[i];
	unmatched.count = kept;
}

bool watch_has_unmatched(void)
{
	return unmatched.count > 0;
}

void watch_report(void)
{
	for (size_t i = 0; i < unmatched.count; i++) {
		const struct watched_path *path = unmatched.items[i];

		report("--%s %s never matched a field, in %lld record%s; check its spelling",
		       path->option, path->text, (long long)path->tries,
		       path->tries == 1 ? "" : "s");
	}
}
