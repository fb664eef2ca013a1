#include "store/store.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "bytes/digest.h"
#include "store/kinds.h"

#define BUCKET_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
#define MAX_NAME_BYTES 1024
#define GOOGLE_RESERVED ".well-known/acme-challenge/"

static const struct scheme {
	const char *start;
	struct store *(*open)(const char *bucket, const char *prefix, enum auth_mode,
			      const struct store_loan *, struct error *);
} bucket_schemes[] = {
	{"gs://", gcs_open},
	{"s3://", s3_open},
};

static struct store *bucket_open(const struct scheme *scheme, const char *url, enum auth_mode auth,
				 const struct store_loan *loan, struct error *err)
{
	const char *start = url + strlen(scheme->start);
	size_t bucket_len = strspn(start, BUCKET_CHARACTERS);
	struct slice path = slice_of(start + bucket_len);
	struct store *store;
	char *bucket, *prefix;

	if (bucket_len == 0 || (path.len > 0 && path.data[0] != '/')) {
		error_set(err,
			  "%s: a bucket's name must follow \"://\", in letters, digits and -_.",
			  url);
		return NULL;
	}
	while (slice_ends(path, "/"))
		path.len--;
	bucket = slice_dup((struct slice){start, bucket_len});
	prefix = path.len ? xformat("%.*s/", SLICE_ARG(slice_after(path, 1))) : xstrdup("");
	store = scheme->open(bucket, prefix, auth, loan, err);
	if (store)
		store->url = xformat("%s%s/%s", scheme->start, bucket, prefix);
	free(bucket);
	free(prefix);
	return store;
}

/* "gs:/log" and "kakfa:dead" are slips of the finger, not folders. */
static bool has_scheme(const char *url)
{
	return strstr(url, "://") ||
	       (isalpha((unsigned char)*url) && url[strspn(url, BUCKET_CHARACTERS)] == ':');
}

static struct store *open_any(const char *url, enum auth_mode auth, const struct store_loan *loan,
			      struct error *err)
{
	struct slice text = slice_of(url);

	for (size_t i = 0; i < COUNT(bucket_schemes); i++)
		if (slice_starts(text, bucket_schemes[i].start))
			return bucket_open(&bucket_schemes[i], url, auth, loan, err);
	if (slice_starts(text, "file:///"))
		return directory_open(url + strlen("file://"), err);
	if (text.len > 0 && !has_scheme(url))
		return directory_open(url, err);
	error_set(err, "'%s' is not gs://BUCKET/PREFIX, s3://BUCKET/PREFIX or a directory%s", url,
		  text.len > 0 && !strstr(url, "://") ? "; for one of that name, put ./ in front"
						      : "");
	return NULL;
}

struct store *store_open(const char *url, enum auth_mode auth, struct error *err)
{
	return open_any(url, auth, NULL, err);
}

struct store *store_open_lent(const char *url, const struct store_loan *loan, struct error *err)
{
	return open_any(url, AUTH_NONE, loan, err);
}

void store_close(struct store *store)
{
	if (store)
		store->ops->close(store);
}

static enum store_status name_in_error(const struct store *store, const char *name,
				       enum store_status status, struct error *err)
{
	if (status != STORE_OK)
		error_prefix(err, "%s%s", store->url, name);
	return status;
}

size_t store_prefix_length(const char *url)
{
	const char *bucket = strstr(url, "://");
	const char *prefix = bucket ? strchr(bucket + 3, '/') : NULL;

	return prefix ? strlen(prefix + 1) : 0;
}

bool store_check_name(const struct store *store, const char *name, struct error *err)
{
	size_t prefix = store_prefix_length(store->url);
	struct slice rest = slice_of(name), level;

	if (prefix + rest.len > MAX_NAME_BYTES || !utf8_valid(rest) || strpbrk(name, "\r\n"))
		return fail(err, "a name must be one line of UTF-8, of at most %d bytes",
			    MAX_NAME_BYTES);
	if (!prefix && !store->ops->local && slice_starts(rest, GOOGLE_RESERVED))
		return fail(err, "no name may start with " GOOGLE_RESERVED);
	while (slice_split(&rest, '/', &level))
		if (level.len == 0 || slice_is(level, ".") || slice_is(level, ".."))
			return fail(err, "no level of a name may be empty, \".\" or \"..\"");
	return true;
}

/* Other bytes settle nothing: ours may have landed, and been replaced since. */
static enum store_status compare_stored(struct store *store, const char *name, struct body body,
					struct store_version *written)
{
	uint32_t ours, stored = 0;
	struct object_info info;
	struct error ignored;

	if (!digest_crc32c(body, &ours, &ignored) ||
	    store->ops->read(store, name, (struct store_range){0}, receiver_of_crc32c(&stored),
			     &info, &ignored) != STORE_OK ||
	    info.size != body.size || stored != ours)
		return STORE_UNKNOWN;
	*written = info.version;
	return STORE_OK;
}

static enum store_status write_object(struct store *store, const char *name,
				      const struct store_version *expected, struct body body,
				      struct store_version *written, struct error *err)
{
	enum store_status status = STORE_FAILED;
	struct store_version version = {0};

	if (store_check_name(store, name, err))
		status = store->ops->write(store, name, expected, body, &version, err);
	if (status == STORE_UNKNOWN && !expected)
		status = compare_stored(store, name, body, &version);
	if (status == STORE_OK && written)
		*written = version;
	return name_in_error(store, name, status, err);
}

enum store_status store_create(struct store *store, const char *name, struct body body,
			       struct store_version *written, struct error *err)
{
	return write_object(store, name, NULL, body, written, err);
}

enum store_status store_stage(struct store *store, const char *name, const char *final,
			      struct body body, struct error *err)
{
	if (!store->ops->stage)
		return store_create(store, name, body, NULL, err);
	enum store_status status = store_check_name(store, name, err)
					   ? store->ops->stage(store, name, final, body, err)
					   : STORE_FAILED;

	if (status == STORE_UNKNOWN)
		status = compare_stored(store, name, body, &(struct store_version){0});
	return name_in_error(store, name, status, err);
}

enum store_status store_swap(struct store *store, const char *name,
			     const struct store_version *expected, struct body body,
			     struct store_version *written, struct error *err)
{
	return write_object(store, name, expected, body, written, err);
}

enum store_status store_copy(struct store *store, const char *from, const char *to,
			     struct error *err)
{
	enum store_status status = store_check_name(store, to, err)
					   ? store->ops->copy(store, from, to, err)
					   : STORE_FAILED;

	return name_in_error(store, status == STORE_MISSING ? from : to, status, err);
}

enum store_status store_move(struct store *store, const char *from, const char *to, bool *moved,
			     struct error *err)
{
	*moved = false;

	enum store_status status = store_check_name(store, to, err)
					   ? store->ops->move(store, from, to, moved, err)
					   : STORE_FAILED;

	return name_in_error(store, status == STORE_MISSING ? from : to, status, err);
}

enum store_status store_delete(struct store *store, const char *name, struct error *err)
{
	return name_in_error(store, name, store->ops->remove(store, name, NULL, err), err);
}

static enum store_status check_version(struct store *store, const char *name,
				       const struct store_version *expected, struct error *err)
{
	struct object_info info;
	enum store_status status = store->ops->stat(store, name, &info, err);

	if (status == STORE_OK && strcmp(info.version.text, expected->text) != 0)
		return store_fail(STORE_CONFLICT, err, "another writer has changed it");
	return status;
}

/*
 * It looks first, since some stores ignore a precondition on a delete. It looks again after a
 * refusal, since SeaweedFS refuses if the object has gone, and some stores even a true
 * precondition.
 */
enum store_status store_delete_version(struct store *store, const char *name,
				       const struct store_version *expected, struct error *err)
{
	enum store_status status = check_version(store, name, expected, err);

	if (status == STORE_OK) {
		status = store->ops->remove(store, name, expected, err);
		if (status == STORE_CONFLICT &&
		    (status = check_version(store, name, expected, err)) == STORE_OK)
			status = store->ops->remove(store, name, NULL, err);
	}
	return name_in_error(store, name, status == STORE_MISSING ? STORE_OK : status, err);
}

enum store_status store_stat(struct store *store, const char *name, struct object_info *info,
			     struct error *err)
{
	return name_in_error(store, name, store->ops->stat(store, name, info, err), err);
}

enum store_status store_read(struct store *store, const char *name, struct store_range range,
			     struct receiver to, struct object_info *info, struct error *err)
{
	struct object_info found = {0};
	enum store_status status = store->ops->read(store, name, range, to, &found, err);

	if (info)
		*info = found;
	return name_in_error(store, name, status, err);
}

enum store_status store_get(struct store *store, const char *name, struct buf *out,
			    struct object_info *info, struct error *err)
{
	enum store_status status = STORE_CONFLICT;
	size_t start = out->len;

	/* A conflict means that it was replaced while a broken transfer was being resumed. */
	for (int attempt = 0; attempt < 10 && status == STORE_CONFLICT; attempt++) {
		status = store_read(store, name, (struct store_range){0}, receiver_of_buf(out),
				    info, err);
		if (status != STORE_OK)
			out->len = start;
	}
	return status == STORE_CONFLICT ? STORE_FAILED : status;
}

enum store_status store_list(struct store *store, const char *prefix, store_visit *visit,
			     void *context, struct error *err)
{
	return name_in_error(store, prefix, store->ops->list(store, prefix, visit, context, err),
			     err);
}

enum store_status store_list_folders(struct store *store, const char *prefix, struct strings *names,
				     struct error *err)
{
	return name_in_error(store, prefix, store->ops->folders(store, prefix, names, err), err);
}

bool store_for_each(struct store *store, size_t count, size_t threads, parallel_step *step,
		    void *context, struct error *err)
{
	if (store->ops->for_each)
		return store->ops->for_each(store, count, threads, step, context, err);
	return parallel_for(count, threads, step, context, err);
}
