#include "edit/change.h"

static const char *const ours[] = {"_op", "_seq", "_unchanged"};

void change_recognize(struct tree *tree)
{
	tree->is_change =
		node_member(tree->root, SLICE("_op")) && node_member(tree->root, SLICE("_seq"));
	for (size_t i = 0; tree->is_change && i < COUNT(ours); i++) {
		struct node *member = node_member(tree->root, slice_of(ours[i]));

		if (member)
			member->is_ours = true;
	}
}

bool change_is(const struct tree *tree, struct slice kind)
{
	const struct node *op = tree->is_change ? node_member(tree->root, SLICE("_op")) : NULL;

	return op && value_equals(op->value, kind);
}

struct node *change_unchanged(const struct tree *tree)
{
	struct node *list = tree->is_change && !tree->is_outline
				    ? node_member(tree->root, SLICE("_unchanged"))
				    : NULL;

	return list && node_is(list, VALUE_ARRAY) ? list : NULL;
}

bool change_need_value(const struct tree *tree, const struct pattern *path, struct error *err)
{
	struct node *list = path->is_in_pipe ? NULL : change_unchanged(tree);

	if (list)
		node_each(name, list)
			if (path->steps.items->kind != STEP_NAME ||
			    value_equals(name->value, path->steps.items->name))
				return fail(err,
					    "the source has left out %.*s, which is in _unchanged; "
					    "with REPLICA IDENTITY FULL it sends every column",
					    VALUE_ARG(name->value));
	return true;
}

void change_restore(struct tree *tree, const struct tree *was)
{
	struct node *list =
		change_unchanged(was) ? node_member(tree->root, SLICE("_unchanged")) : NULL;

	if (list)
		node_remove(list);
	for (size_t i = 0; was->is_change && i < COUNT(ours); i++) {
		const struct node *member = node_member(was->root, slice_of(ours[i]));

		if (member && !node_member(tree->root, slice_of(ours[i])))
			node_insert(tree->root, NULL, member->name, node_copy(member));
	}
	change_recognize(tree);
}

static void add_unchanged(struct tree *tree, struct node *list)
{
	node_each(name, list)
		if (node_is(name, VALUE_STRING))
			node_insert(tree->root, NULL, name->value, node_empty(VALUE_NULL))
				->is_unchanged = true;
}

static bool holds_unchanged(const struct node *parent)
{
	for (struct node *child = node_live(parent->first); child; child = node_live(child->next))
		if (child->is_unchanged || holds_unchanged(child))
			return true;
	return false;
}

bool change_list_unchanged(struct tree *tree, struct error *err)
{
	struct node *list = change_unchanged(tree), *names = node_empty(VALUE_ARRAY);

	node_each(member, tree->root) {
		if (member->is_unchanged) {
			node_insert(names, NULL, NULL, node_of(member->name));
			node_remove(member);
		} else if (holds_unchanged(member)) {
			return fail(err, "a column that is in _unchanged cannot go within %.*s",
				    VALUE_ARG(member->name));
		}
	}
	if (list && names->first)
		node_become(list, names);
	else if (list)
		node_remove(list);
	return true;
}

/* A key that is still text stays text. Connect's schema would be stale, so only its payload does.
 */
static bool apply_to_key(struct edit *edit, struct tree *tree, struct error *err)
{
	static struct scanner scanner;
	static struct buf scratch, text;
	struct node *key = node_member(tree->pipe, SLICE("key")), *columns = key;
	bool is_text = key && node_is(key, VALUE_STRING);
	struct error ignored;

	if (is_text) {
		const struct value *json =
			json_scan(&scanner, value_text(key->value, &scratch), &ignored);

		columns = json ? node_of(json) : NULL;
	}
	if (columns && node_member(columns, SLICE("schema")) &&
	    node_member(columns, SLICE("payload")))
		columns = node_member(columns, SLICE("payload"));
	if (!columns || !node_is(columns, VALUE_OBJECT))
		return true;
	struct tree row = {columns, node_empty(VALUE_OBJECT), .is_outline = tree->is_outline};

	if (!edit->kind->apply(edit, &row, err))
		return fail_in(err, "_pipe.key");
	if (columns == key || !columns->is_edited)
		return true;
	text.len = 0;
	node_write(&text, columns);
	node_become(key, is_text ? node_of(tree_string(buf_slice(&text))) : columns);
	return true;
}

bool change_apply(struct edit *edit, struct tree *tree, struct error *err)
{
	struct node *list = change_unchanged(tree);

	if (list)
		add_unchanged(tree, list);
	return edit->kind->apply(edit, tree, err) && (!list || change_list_unchanged(tree, err)) &&
	       (!tree->is_change || !edit->kind->follows_in_key || apply_to_key(edit, tree, err));
}
