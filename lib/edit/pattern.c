#include "edit/pattern.h"

#include <stdlib.h>

#include "edit/outline.h"

/* Each multiplies the work by a record's depth. */
#define MAX_ANY_DEPTH 3

/* field_parse has undone the escapes, so the text tells whether a `*` had one. */
static bool read_step(struct step *step, struct slice *text, struct error *err)
{
	size_t len = 0, stars = 0;

	for (; len < text->len && text->data[len] != '.'; len++) {
		stars += text->data[len] == '*';
		len += text->data[len] == '\\' && len + 1 < text->len;
	}
	*text = slice_after(*text, len < text->len ? len + 1 : len);
	if (stars && (stars != len || stars > 2))
		return fail(err, "* and ** stand for whole names; write \\* for a star in a name");
	if (stars)
		step->kind = stars == 1 ? STEP_ANY : STEP_ANY_DEPTH;
	if (!slice_to_int64(step->name, &step->index) || step->index < 0)
		step->index = -1;
	return true;
}

static bool read_steps(struct pattern *pattern, const struct field *field, struct slice text,
		       struct error *err)
{
	int any_depths = 0;

	for (size_t i = 0; i < field->depth; i++) {
		struct step step = {.name = field->names[i]};

		if (!read_step(&step, &text, err))
			return false;
		if (i == 0 && slice_is(step.name, "_pipe")) {
			pattern->is_in_pipe = true;
			continue;
		}
		if (step.kind == STEP_ANY_DEPTH && pattern->steps.count &&
		    pattern->steps.items[pattern->steps.count - 1].kind == STEP_ANY_DEPTH)
			continue;
		step.name.data = slice_dup(step.name);
		LIST_PUSH(&pattern->steps, step);
		pattern->tail = step.kind == STEP_NAME ? pattern->tail + 1 : 0;
		any_depths += step.kind == STEP_ANY_DEPTH;
	}
	if (!pattern->steps.count)
		return fail(err, "name a member of _pipe, as in _pipe.offset");
	if (pattern->steps.count >= JSON_MAX_DEPTH)
		return fail(err, "a path may have at most %d levels", JSON_MAX_DEPTH - 1);
	return any_depths <= MAX_ANY_DEPTH ||
	       fail(err, "a path may have ** at most %d times", MAX_ANY_DEPTH);
}

bool pattern_parse(struct pattern *pattern, struct slice text, struct error *err)
{
	struct field field;

	*pattern = (struct pattern){.text = slice_dup(text)};
	if (!field_parse(&field, text, err))
		return false;
	bool is_sound = read_steps(pattern, &field, text, err);

	field_free(&field);
	return is_sound;
}

void pattern_free(struct pattern *pattern)
{
	for (size_t i = 0; i < pattern->steps.count; i++)
		free((char *)pattern->steps.items[i].name.data);
	free(pattern->steps.items);
	watch_end(&pattern->watch);
	free((char *)pattern->text);
}

struct node *step_into(const struct step *step, struct node *node)
{
	int64_t index = step->index;

	if (!node_is(node, VALUE_ARRAY))
		return node_member(node, step->name);
	if (index >= 0 && !outline_is(node, COLUMN_LIST))
		node_each(item, node)
			if (index-- == 0)
				return item;
	return NULL;
}

struct pattern_search pattern_search_begin(struct tree *tree, struct nodes *found)
{
	static uint64_t searches;

	found->count = 0;
	return (struct pattern_search){tree, .found = found, .stamp = ++searches};
}

struct pattern_walk {
	struct pattern_search *search;
	const struct step *end;
	bool takes_base64, has_matched;
};

static void take(struct pattern_walk *walk, struct node *node)
{
	walk->has_matched |= !walk->search->tree->is_outline || !walk->search->takes_maybe;
	if (node->stamp != walk->search->stamp)
		LIST_PUSH(walk->search->found, node);
	node->stamp = walk->search->stamp;
}

static void walk_on(struct pattern_walk *walk, struct node *node, const struct step *step);

static void name_as_text(struct node *object, struct slice name)
{
	static struct buf other;

	other.len = 0;
	buf_printf(&other, "%.*s_b64", (int)name.len, name.data);
	struct node *binary = node_member(object, buf_slice(&other));

	if (binary)
		node_rename(binary, tree_string(name));
}

static void walk_by_name(struct pattern_walk *walk, struct node *node, const struct step *step)
{
	if (walk->takes_base64 && step + 1 == walk->end &&
	    (node == walk->search->tree->pipe || slice_is(step->name, "value")))
		name_as_text(node, step->name);
	struct node *child = step_into(step, node);
	bool may_have_it =
		outline_is(node, COLUMN_MAP) || (outline_is(node, COLUMN_LIST) && step->index >= 0);

	if (may_have_it && walk->search->takes_maybe)
		child = node_first(node);
	else if (may_have_it)
		walk->search->tree->needs_typing = true;
	if (child)
		walk_on(walk, child, step + 1);
}

static void meet_unknown(struct pattern_walk *walk, struct node *node)
{
	if (walk->search->takes_maybe)
		take(walk, node);
	else
		walk->search->tree->needs_typing = true;
}

/* At the end of a path, `**` is every value that holds no others. Any column may hold a null. */
static void take_leaves(struct pattern_walk *walk, struct node *node)
{
	if (walk->search->tree->is_outline)
		meet_unknown(walk, node);
	if (!node_is_container(node))
		take(walk, node);
	else
		node_each(child, node)
			if (!child->is_ours)
				take_leaves(walk, child);
}

static bool has_name_within(const struct value *container, struct slice name)
{
	bool has_names = container->type == VALUE_OBJECT;

	json_each_item(v, container)
		if ((has_names && value_name_is(v++, name)) ||
		    (v->type >= VALUE_ARRAY && has_name_within(v, name)))
			return true;
	return false;
}

/* False spares `**` the opening of what has no such name within it, which is most of a record. */
HOT bool may_lead_to(const struct node *node, const struct step *step)
{
	if (!node_is_container(node))
		return node->column || node->is_unchanged;
	return node->is_open || node->column || step->kind != STEP_NAME || step->index >= 0 ||
	       has_name_within(node->value, step->name);
}

static void walk_on(struct pattern_walk *walk, struct node *node, const struct step *step)
{
	if (step == walk->end) {
		take(walk, node);
	} else if (step->kind == STEP_ANY_DEPTH && step + 1 == walk->end) {
		take_leaves(walk, node);
	} else if (!node_is_container(node)) {
		if (outline_is(node, COLUMN_JSON) || node->is_unchanged)
			meet_unknown(walk, node);
	} else if (step->kind == STEP_NAME) {
		walk_by_name(walk, node, step);
	} else {
		if (step->kind == STEP_ANY_DEPTH)
			walk_on(walk, node, step + 1);
		node_each(child, node)
			if (!child->is_ours && step->kind == STEP_ANY)
				walk_on(walk, child, step + 1);
			else if (!child->is_ours &&
				 (walk->takes_base64 || may_lead_to(child, step + 1)))
				walk_on(walk, child, step);
	}
}

void pattern_find(struct pattern *pattern, struct pattern_search *search)
{
	struct pattern_walk walk = {search, pattern->steps.items + pattern->steps.count,
				    .takes_base64 = search->takes_base64 && pattern->is_in_pipe};
	struct node *start = pattern_start(pattern, search->tree);

	if (start)
		walk_on(&walk, start, pattern->steps.items);
	if (walk.has_matched)
		watch_hit(&pattern->watch);
}
