/*
 * A record while it is edited: a tree over its scanned values, opened only where a path leads, so
 * that what no edit touches is written as it came. Nodes last until tree_release. For one thread.
 */
#pragma once

#include "table/shape.h"
#include "json/value.h"

struct node {
	const struct value *name;  /* NULL unless it is an object's member */
	const struct value *value; /* once `is_edited`, only its type holds */
	struct node *parent, *next, *first, *last;
	struct column *column; /* in an outline */
	uint64_t stamp;	       /* for a search to tell what it has met */
	bool is_open, is_edited, is_removed;
	bool is_in_place;  /* its name and value still lie in the parent's text */
	bool is_ours;	   /* `_op` and its like in a change record, which no wildcard matches */
	bool is_unchanged; /* a null that stands for a column that `_unchanged` lists */
};

struct nodes {
	struct node **items;
	size_t count, capacity;
};

struct tree {
	struct node *root, *pipe;
	struct shape *shape; /* of the tree as it is, or NULL */
	bool is_outline;     /* it stands for all records of a shape: see edit/outline.h */
	bool is_change;
	bool needs_typing; /* the shape alone does not tell what the last edit has done */
	bool is_part;
	size_t key_columns; /* of an outline: with any other number of them left, it has no key */
};

/* Memory for nodes. tree_release frees `mark`, which it gave, and all that it has given since. */
void *tree_alloc(size_t size);
void tree_release(void *mark);

/* `root` may hold `pipe`. Either may be NULL. */
struct tree tree_of(const struct value *root, const struct value *pipe);
struct tree tree_copy(const struct tree *tree);

/* The user's fields as they are now. They last until `text` or `scanner` is used again. */
const struct value *tree_scan(const struct tree *tree, struct buf *text, struct scanner *scanner,
			      struct error *err);

/* These nodes have no parent yet. */
struct node *node_of(const struct value *value);
struct node *node_empty(enum value_type type); /* null, {} or [] */
struct node *node_copy(const struct node *node);

/* A scalar's JSON, or any UTF-8 text as a string, in the tree's memory. */
const struct value *tree_scalar(struct slice json);
const struct value *tree_string(struct slice text);

static inline bool node_is(const struct node *node, enum value_type type)
{
	return node->value->type == type;
}

static inline bool node_is_container(const struct node *node)
{
	return node->value->type >= VALUE_ARRAY;
}

void node_open(struct node *node);

/* The first from `node` on that is not removed. */
static inline struct node *node_live(struct node *node)
{
	while (node && node->is_removed)
		node = node->next;
	return node;
}

static inline struct node *node_first(struct node *parent)
{
	if (!parent->is_open)
		node_open(parent);
	return node_live(parent->first);
}

#define node_each(child, parent)                                                                   \
	for (struct node *child = node_first(parent); child; child = node_live(child->next))

/* NULL if there is none. Of repeated names the last counts, and the others are removed. */
struct node *node_member(struct node *object, struct slice name);

/* The second of two members with one name, or NULL. */
struct node *node_find_twin(struct node *object, bool ignores_case);

/* Takes a child that has no parent, and puts it after `after`, or last if that is NULL. */
struct node *node_insert(struct node *parent, struct node *after, const struct value *name,
			 struct node *child);
void node_remove(struct node *node);
void node_rename(struct node *node, const struct value *name);

/* `node` keeps its name and place, and takes all else from `other`, which is used up. */
void node_become(struct node *node, struct node *other);

void node_write(struct buf *out, const struct node *node);
