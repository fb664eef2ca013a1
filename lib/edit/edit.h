/* One edit of field-edit, and what each kind of edit has to offer. */
#pragma once

#include "base/instant.h"
#include "edit/pattern.h"

struct edit_settings {
	enum time_unit time_unit;
	struct slice secret; /* `data` is NULL if none was given */
};

/* Where an edit sends each record that it makes. */
struct onward {
	bool (*take)(const struct onward *onward, struct tree *tree, struct error *err);
	void *context;
	size_t number;
	const struct shape *shape; /* before the edit */
};

struct edit;

struct edit_kind {
	const char *name;
	bool (*parse)(struct edit *edit, struct slice argument, struct error *err);
	/* For an outline, and without `branch` for a record too. False makes a dead letter. */
	bool (*apply)(struct edit *edit, struct tree *tree, struct error *err);
	/* For an edit that makes any number of records of one. */
	bool (*branch)(struct edit *edit, struct tree *tree, const struct onward *onward,
		       struct error *err);
	void (*free)(void *state);
	bool makes_parts;
	bool follows_in_key; /* a change record's Kafka key gets the edit too */
};

struct edit {
	const struct edit_kind *kind;
	const struct edit_settings *settings;
	LIST(struct pattern) paths; /* those that are to match */
	struct pattern target;	    /* where it writes, if `text` is set */
	void *state;		    /* the kind's own */
	struct nodes found;
};

extern const struct edit_kind edit_where, edit_drop, edit_keep, edit_rename, edit_copy, edit_set,
	edit_cast, edit_hash, edit_mask, edit_flatten, edit_fit_names, edit_explode, edit_key,
	edit_jq;

/* Splits at the first of `stops` that no backslash makes plain. `*rest` starts with it. */
struct slice edit_take_until(struct slice *rest, const char *stops);

/* Splits "LEFT=RIGHT", or says that the argument must have the given form. */
bool edit_split(struct slice argument, struct slice *left, struct slice *right, const char *form,
		struct error *err);

/* Fails for "int64,b=string", the right of a list of pairs. */
bool edit_check_one_pair(struct slice right, struct error *err);

enum path_use {
	PATH_READ,
	PATH_CHANGE, /* in `_pipe`, only of the members that are the user's */
	PATH_OF_FIELDS,
};

bool edit_parse_path(struct pattern *pattern, struct slice text, enum path_use use,
		     struct error *err);
bool edit_add_path(struct edit *edit, struct slice text, enum path_use use, struct error *err);
bool edit_add_paths(struct edit *edit, struct slice list, enum path_use use, struct error *err);

/* The members of `_pipe` that an edit may change. Ends with NULL. */
extern const char *const edit_pipe_members[];

/* What the edit's paths match, in `edit->found`. */
void edit_find(struct edit *edit, struct tree *tree);

/* The same for an edit that hides values: it finds a key or a header's value in base64 too. */
void edit_find_to_hide(struct edit *edit, struct tree *tree);

bool edit_needs_fields(const struct edit *edit);

/* For an edit that needs fields: whether it changes `_pipe` as well. */
bool edit_changes_pipe(const struct edit *edit);

void edit_free(struct edit *edit);
