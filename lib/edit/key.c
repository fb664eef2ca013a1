/* --key, which edits the shape alone. */
#include "edit/change.h"
#include "edit/outline.h"

static struct slice name_at(const struct edit *edit, size_t index)
{
	return edit->paths.items[index].steps.items->name;
}

static bool parse_key(struct edit *edit, struct slice argument, struct error *err)
{
	if (!edit_add_paths(edit, argument, PATH_OF_FIELDS, err))
		return false;
	for (size_t i = 0; i < edit->paths.count; i++) {
		const struct pattern *path = &edit->paths.items[i];

		if (path->steps.count != 1 || path->steps.items->kind != STEP_NAME)
			return fail(err,
				    "a key's columns are of the top level, and have no wildcard");
		for (size_t earlier = 0; earlier < i; earlier++)
			if (slice_equal(name_at(edit, earlier), name_at(edit, i)))
				return fail(err, "it names %s twice", path->text);
	}
	return true;
}

static bool check_columns(const struct edit *edit, const struct shape *shape, struct error *err)
{
	if (!shape)
		return fail(err, "the record has no shape; give --typed to the tool that reads it, "
				 "or put json-decode --typed first");
	for (size_t i = 0; i < edit->paths.count; i++)
		if (!column_named(&shape->table, name_at(edit, i)))
			return fail(err, "the record's shape has no column %s",
				    edit->paths.items[i].text);
	return true;
}

static bool set_key(struct edit *edit, struct tree *tree, struct error *err)
{
	edit_find(edit, tree);
	/* A truncate has no row, and needs no key. */
	if (!check_columns(edit, tree->shape, err))
		return tree->is_outline || (tree->shape && change_is(tree, SLICE("truncate")));
	if (!tree->is_outline)
		return true;
	node_each(member, tree->root)
		outline_leave_key(member);
	for (size_t i = 0; i < edit->paths.count; i++)
		node_member(tree->root, name_at(edit, i))->column->key_rank = (int)i + 1;
	tree->key_columns = edit->paths.count;
	return true;
}

const struct edit_kind edit_key = {"key", parse_key, .apply = set_key};
