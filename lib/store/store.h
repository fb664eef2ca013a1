/*
 * Named objects under one root: a directory, gs://BUCKET/PREFIX or s3://BUCKET/PREFIX. Names are
 * relative to the root, with "/" between levels. Every call is safe on any thread and retries what
 * is transient. A reader sees an object whole or not at all, and a write that succeeds is durable.
 * Any status but STORE_OK sets `err`, which names the object.
 */
#pragma once

#include "auth/auth.h"
#include "base/parallel.h"
#include "bytes/body.h"
#include "http/http.h"

enum store_status {
	STORE_OK,
	STORE_MISSING,	/* no such object */
	STORE_CONFLICT, /* the precondition failed, and this call changed nothing */
	STORE_UNKNOWN,	/* the write may or may not have landed: read it back before deciding */
	STORE_FAILED,	/* nothing changed, and trying again has not helped or cannot */
};

/* A generation, a file's time and size, or a bare ETag, which repeats with the content. */
struct store_version {
	char text[96];
};

struct object_info {
	int64_t size;
	int64_t modified_ms; /* since 1970, by the store's clock */
	struct store_version version;
};

/* Which bytes to read: zeroed, all there is. Any other range starts inside the object. */
struct store_range {
	int64_t offset;
	int64_t size;			     /* 0 for all that follows */
	const struct store_version *version; /* if the object has another, STORE_CONFLICT */
};

/* Gets each object of a listing, and may call the store. False ends the listing, with STORE_OK. */
typedef bool store_visit(void *context, const char *name, const struct object_info *info);

/* To wrap a store, put a `struct store` first in your struct, with your own operations. */
struct store {
	const struct store_ops *ops;
	char *url; /* the root, with a final slash: `url` and a name make an object's URL */
	const char *server; /* where a bucket is reached */
	bool is_probed;
	_Atomic bool bare_etags; /* it refuses an ETag in quotes, as Ceph does */
};

/* NULL for a malformed URL or for want of credentials. Contacts nobody and creates nothing. */
struct store *store_open(const char *url, enum auth_mode auth, struct error *err);
/* Credentials for a bucket that another has lent. They must outlast the store. */
struct store_loan {
	struct http_signer signer;
	const char *endpoint, *region; /* either may be NULL */
};

struct store *store_open_lent(const char *url, const struct store_loan *loan, struct error *err);

void store_close(struct store *store);

/* The bytes that follow the bucket in a URL. They count toward the length of each name. */
size_t store_prefix_length(const char *url);

/* Writing. The content type follows from the name. `written` may be NULL. */

/*
 * Writes `name` unless it exists. After a lost reply it compares what is there, and counts the same
 * bytes as its own. A large body goes in parts, each retried alone.
 */
enum store_status store_create(struct store *store, const char *name, struct body body,
			       struct store_version *written, struct error *err);

/* The size of those parts in a bucket: 8 MiB, or MILLRACE_PART_SIZE in steps of 256 KiB. */
int64_t store_part_size(void);

/* store_create, for an object that is to be moved to `final`, whose content type it gets. */
enum store_status store_stage(struct store *store, const char *name, const char *final,
			      struct body body, struct error *err);

/* Replaces `name` if it still has the version `expected`; one that is gone is a conflict too. */
enum store_status store_swap(struct store *store, const char *name,
			     const struct store_version *expected, struct body body,
			     struct store_version *written, struct error *err);

/*
 * Copies within the store, up to STORE_MAX_COPY_BYTES, unless `to` exists. That is STORE_OK too,
 * so a copy can be repeated by anyone. STORE_MISSING means that `from` is gone.
 */
enum store_status store_copy(struct store *store, const char *from, const char *to,
			     struct error *err);
#define STORE_MAX_COPY_BYTES ((int64_t)5 << 30)

/*
 * For a store that has `move`. Like store_copy, but in the same atomic step it deletes `from`, and
 * sets `*moved`. It makes a copy instead if the server refuses that.
 */
enum store_status store_move(struct store *store, const char *from, const char *to, bool *moved,
			     struct error *err);

/* STORE_OK also if it was not there. */
enum store_status store_delete(struct store *store, const char *name, struct error *err);

/* The same, unless it has another version than `expected`: that is STORE_CONFLICT. */
enum store_status store_delete_version(struct store *store, const char *name,
				       const struct store_version *expected, struct error *err);

/* Whether an object can have this name, in this and in every other kind of store. */
bool store_check_name(const struct store *store, const char *name, struct error *err);

/*
 * parallel_for, for steps that create, copy or delete. What they did is durable once this has
 * returned true, and perhaps no sooner. No other thread may use the store meanwhile.
 */
bool store_for_each(struct store *store, size_t count, size_t threads, parallel_step *step,
		    void *context, struct error *err);

/* Reading. `info` describes the whole object, and may be NULL except for store_stat. */

enum store_status store_stat(struct store *store, const char *name, struct object_info *info,
			     struct error *err);

/* Appends the object to `out`. The bytes and `info` are of one version. */
enum store_status store_get(struct store *store, const char *name, struct buf *out,
			    struct object_info *info, struct error *err);

/* Passes the bytes to `to` as they come. A broken transfer resumes, in the same version. */
enum store_status store_read(struct store *store, const char *name, struct store_range range,
			     struct receiver to, struct object_info *info, struct error *err);

/* Visits the objects at any depth whose names start with `prefix`, in byte order, page by page. */
enum store_status store_list(struct store *store, const char *prefix, store_visit *visit,
			     void *context, struct error *err);

/*
 * Adds to `names`, in byte order, the folders directly below the last "/" of `prefix` whose names
 * start with it. Each is whole, ends in "/", and is for the caller to free. For gs:// only.
 */
enum store_status store_list_folders(struct store *store, const char *prefix, struct strings *names,
				     struct error *err);

/* What a bucket's settings mean for us. */
enum store_finding {
	FINDING_NOTE,
	FINDING_DANGER,
	FINDING_NO_DELETES, /* whatever is written has to stay */
};

struct store_inspection {
	const char *const *kept; /* names, or their starts, that must never expire; then NULL */
	const char *scratch;	 /* a name that is free */
	void (*found)(void *context, enum store_finding, const char *setting, const char *text);
	void *context;
};

/* What a kind of store provides. The functions above check names, and add the URL to `err`. */
struct store_ops {
	/* `expected` is NULL to create, or to remove any version. No result pointer is NULL. */
	enum store_status (*write)(struct store *, const char *name,
				   const struct store_version *expected, struct body,
				   struct store_version *written, struct error *);
	enum store_status (*copy)(struct store *, const char *from, const char *to, struct error *);
	/* Both are NULL for a store that has no use for a move, or none to offer. */
	enum store_status (*stage)(struct store *, const char *name, const char *final, struct body,
				   struct error *);
	enum store_status (*move)(struct store *, const char *from, const char *to, bool *moved,
				  struct error *);
	enum store_status (*remove)(struct store *, const char *name,
				    const struct store_version *expected, struct error *);
	enum store_status (*stat)(struct store *, const char *name, struct object_info *,
				  struct error *);
	enum store_status (*read)(struct store *, const char *name, struct store_range,
				  struct receiver, struct object_info *, struct error *);
	enum store_status (*list)(struct store *, const char *prefix, store_visit *, void *context,
				  struct error *);
	/* May be NULL. */
	enum store_status (*folders)(struct store *, const char *prefix, struct strings *,
				     struct error *);
	/* NULL if each write is durable at once. */
	bool (*for_each)(struct store *, size_t count, size_t threads, parallel_step *,
			 void *context, struct error *);
	/* May be NULL. A setting that cannot be read is a note. */
	void (*inspect)(struct store *, const struct store_inspection *);
	void (*close)(struct store *); /* frees the store and its `url` */
	bool local;		       /* `url` is a path, and its preconditions need no check */
	bool has_etags;
};
