#include "edit/tree.h"

#include <ctype.h>
#include <stdlib.h>

#include "json/write.h"

#define BLOCK_BYTES ((size_t)64 << 10)
#define ALIGNMENT 16

struct block {
	struct block *before;
	char *end;
	char bytes[];
};

static struct block *block;
static char *next;
static size_t room;

static void add_block(size_t size)
{
	struct block *before = block;

	room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
	block = xmalloc(sizeof(*block) + room);
	*block = (struct block){before, block->bytes + room};
	next = block->bytes;
}

HOT void *take(size_t size)
{
	size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	if (unlikely(size >= room))
		add_block(size);
	room -= size;
	next += size;
	return next - size;
}

void *tree_alloc(size_t size)
{
	return take(size);
}

void tree_release(void *mark)
{
	while ((uintptr_t)mark < (uintptr_t)block->bytes ||
	       (uintptr_t)mark > (uintptr_t)block->end) {
		struct block *before = block->before;

		free(block);
		block = before;
	}
	next = mark;
	room = block->end - next;
}

struct node *node_of(const struct value *value)
{
	struct node *node = take(sizeof(*node));

	*node = (struct node){.value = value};
	return node;
}

struct node *node_empty(enum value_type type)
{
	static const struct value empty[] = {
		[VALUE_NULL] = {"null", 4, VALUE_NULL, .span = 1},
		[VALUE_ARRAY] = {"[]", 2, VALUE_ARRAY, .span = 1},
		[VALUE_OBJECT] = {"{}", 2, VALUE_OBJECT, .span = 1},
	};

	return node_of(&empty[type]);
}

static enum value_type type_of_scalar(char first)
{
	switch (first) {
	case '"':
		return VALUE_STRING;
	case 'n':
		return VALUE_NULL;
	case 't':
		return VALUE_TRUE;
	case 'f':
		return VALUE_FALSE;
	default:
		return VALUE_NUMBER;
	}
}

const struct value *tree_scalar(struct slice json)
{
	struct value *value = tree_alloc(sizeof(*value) + json.len);

	*value = (struct value){memcpy(value + 1, json.data, json.len), (uint32_t)json.len,
				type_of_scalar(json.data[0]),
				memchr(json.data, '\\', json.len) != NULL, 1};
	return value;
}

const struct value *tree_string(struct slice text)
{
	static struct buf json;

	json.len = 0;
	json_put_text(&json, text);
	return tree_scalar(buf_slice(&json));
}

HOT void link_last(struct node *parent, struct node *child)
{
	child->parent = parent;
	if (parent->last)
		parent->last->next = child;
	else
		parent->first = child;
	parent->last = child;
}

void node_open(struct node *node)
{
	const struct value *end = node->value + node->value->span;
	bool has_names = node_is(node, VALUE_OBJECT);
	struct node **link = &node->first, *last = NULL;

	node->is_open = true;
	for (const struct value *v = node->value + 1; v < end; v = value_next(v)) {
		const struct value *name = has_names ? v++ : NULL;

		last = *link = take(sizeof(*last));
		*last = (struct node){name, v, node, .is_in_place = true};
		link = &last->next;
	}
	node->last = last;
}

struct node *node_copy(const struct node *node)
{
	struct node *copy = tree_alloc(sizeof(*copy));

	*copy = *node;
	copy->parent = copy->next = copy->first = copy->last = NULL;
	for (struct node *child = node_live(node->first); child; child = node_live(child->next))
		link_last(copy, node_copy(child));
	return copy;
}

struct tree tree_of(const struct value *root, const struct value *pipe)
{
	struct tree tree = {.root = root ? node_of(root) : NULL,
			    .pipe = pipe ? node_of(pipe) : node_empty(VALUE_OBJECT)};

	if (root && pipe)
		node_each(member, tree.root)
			if (member->value == pipe) {
				member->is_removed = true;
				break;
			}
	return tree;
}

struct tree tree_copy(const struct tree *tree)
{
	struct tree copy = *tree;

	copy.root = node_copy(tree->root);
	copy.pipe = node_copy(tree->pipe);
	return copy;
}

static void touch(struct node *node)
{
	for (; node && !node->is_edited; node = node->parent)
		node->is_edited = true;
}

struct node *node_member(struct node *object, struct slice name)
{
	struct node *found = NULL;

	if (!node_is(object, VALUE_OBJECT))
		return NULL;
	node_each(member, object) {
		if (!member->name || !value_name_is(member->name, name))
			continue;
		if (found)
			node_remove(found);
		found = member;
	}
	return found;
}

static size_t hash_name(struct slice name)
{
	size_t hash = 0;

	for (size_t i = 0; i < name.len; i++)
		hash = (hash ^ (name.data[i] | ' ')) * 0x9e3779b97f4a7c15;
	return hash >> 32;
}

static bool is_same_name(struct slice a, struct slice b, bool ignores_case)
{
	if (!ignores_case || a.len != b.len)
		return slice_equal(a, b);
	for (size_t i = 0; i < a.len; i++)
		if (tolower((unsigned char)a.data[i]) != tolower((unsigned char)b.data[i]))
			return false;
	return true;
}

struct node *node_find_twin(struct node *object, bool ignores_case)
{
	static struct buf own, other;
	size_t size = 1;

	node_each(member, object)
		size += 2;
	const struct value **slots = tree_alloc(size * sizeof(const struct value *));

	memset((void *)slots, 0, size * sizeof(const struct value *));
	node_each(member, object) {
		struct slice name = value_text(member->name, &own);
		size_t slot = hash_name(name) % size;

		for (; slots[slot]; slot = (slot + 1) % size)
			if (is_same_name(name, value_text(slots[slot], &other), ignores_case))
				return member;
		slots[slot] = member->name;
	}
	return NULL;
}

struct node *node_insert(struct node *parent, struct node *after, const struct value *name,
			 struct node *child)
{
	node_first(parent);
	child->name = name;
	child->next = after ? after->next : NULL;
	child->is_in_place = child->is_ours = false;
	if (child->next) {
		child->parent = parent;
		after->next = child;
	} else {
		link_last(parent, child);
	}
	touch(parent);
	return child;
}

void node_remove(struct node *node)
{
	node->is_removed = true;
	touch(node->parent);
}

void node_rename(struct node *node, const struct value *name)
{
	node->name = name;
	node->is_in_place = node->is_ours = false;
	touch(node->parent);
}

void node_become(struct node *node, struct node *other)
{
	*node = (struct node){
		.name = node->name,
		.parent = node->parent,
		.next = node->next,
		.stamp = node->stamp,
		.is_ours = node->is_ours,
		.value = other->value,
		.first = other->first,
		.last = other->last,
		.column = other->column,
		.is_open = other->is_open,
		.is_edited = other->is_edited,
		.is_unchanged = other->is_unchanged,
	};
	for (struct node *child = node->first; child; child = child->next)
		child->parent = node;
	touch(node->parent);
}

HOT bool is_as_it_came(const struct node *node)
{
	return node && node->is_in_place && !node->is_edited && !node->is_removed;
}

HOT const struct value *start_of(const struct node *node)
{
	return node->name ? node->name : node->value;
}

/* Writes as many untouched neighbours as can be copied at once, and returns the last. */
HOT const struct node *write_run(struct buf *out, const struct node *node)
{
	const char *start = start_of(node)->text;

	while (is_as_it_came(node->next) && start_of(node->next) == value_next(node->value))
		node = node->next;
	buf_add(out, start, node->value->text + node->value->len - start);
	return node;
}

void node_write(struct buf *out, const struct node *node)
{
	if (!node->is_open) {
		buf_add_slice(out, value_json(node->value));
		return;
	}
	buf_add_char(out, node_is(node, VALUE_OBJECT) ? '{' : '[');
	for (const struct node *child = node->first; child; child = child->next) {
		if (child->is_removed)
			continue;
		json_put_comma(out);
		if (is_as_it_came(child)) {
			child = write_run(out, child);
			continue;
		}
		if (child->name) {
			buf_add_slice(out, value_json(child->name));
			buf_add_char(out, ':');
		}
		node_write(out, child);
	}
	buf_add_char(out, node_is(node, VALUE_OBJECT) ? '}' : ']');
}

const struct value *tree_scan(const struct tree *tree, struct buf *text, struct scanner *scanner,
			      struct error *err)
{
	text->len = 0;
	node_write(text, tree->root);
	return json_scan(scanner, buf_slice(text), err);
}
