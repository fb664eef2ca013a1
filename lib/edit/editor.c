#include "edit/editor.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/utf8.h"
#include "edit/change.h"
#include "edit/outline.h"
#include "table/typer.h"

/* Of all that is made of one record, since none of it may go on before the last is sound. */
#define MAX_RESULTS_BYTES ((size_t)256 << 20)

static const struct edit_kind *const kinds[] = {
	&edit_where,	 &edit_drop,	&edit_keep, &edit_rename, &edit_copy,
	&edit_set,	 &edit_cast,	&edit_hash, &edit_mask,	  &edit_flatten,
	&edit_fit_names, &edit_explode, &edit_key,  &edit_jq,
};

/* What an edit makes of a shape. Not yet known when zeroed. */
struct reshaping {
	struct shape *shape;
	char *fault;
	bool needs_typing;
};

struct listed_edit {
	struct edit edit;
	struct watched_path *table; /* that it is only for, or NULL */
	char *label;		    /* for messages */
	bool needs_fields, has_told_of_key;
	LIST(struct reshaping) reshapings; /* by the shape's number */
};

struct edit_result {
	size_t start, fields_len, pipe_len; /* in `text`; a length is 0 if that is as it came */
	struct shape *shape;
};

struct editor {
	const struct edit_settings *settings;
	LIST(struct listed_edit) edits;
	LIST(struct watched_path *) tables;
	const struct record *rec;
	LIST(struct edit_result) results;
	bool are_parts, has_named_edit;
	struct buf text;
};

struct editor *editor_new(const struct edit_settings *settings)
{
	struct editor *editor = NEW(struct editor);

	editor->settings = settings;
	return editor;
}

void editor_free(struct editor *editor)
{
	for (size_t i = 0; i < editor->edits.count; i++) {
		struct listed_edit *listed = &editor->edits.items[i];

		for (size_t j = 0; j < listed->reshapings.count; j++)
			free(listed->reshapings.items[j].fault);
		free(listed->reshapings.items);
		free(listed->label);
		edit_free(&listed->edit);
	}
	for (size_t i = 0; i < editor->tables.count; i++) {
		watch_end(editor->tables.items[i]);
		free((char *)editor->tables.items[i]->text);
		free(editor->tables.items[i]);
	}
	free(editor->tables.items);
	free(editor->edits.items);
	free(editor->results.items);
	buf_free(&editor->text);
	free(editor);
}

static bool add_table(struct editor *editor, struct slice name, struct error *err)
{
	if (editor->tables.count && editor_lacks_edit(editor))
		return fail(err, "--table %s has no edit; give each table its own",
			    editor->tables.items[editor->tables.count - 1]->text);
	struct watched_path *table = NEW(struct watched_path);

	*table = (struct watched_path){"table", .text = slice_dup(name)};
	LIST_PUSH(&editor->tables, table);
	return name.len || fail(err, "--table needs a name, as in _pipe.table");
}

bool editor_add(struct editor *editor, struct slice name, struct slice argument, struct error *err)
{
	size_t i = 0, tables = editor->tables.count;

	if (slice_is(name, "table"))
		return add_table(editor, argument, err);
	while (i < COUNT(kinds) && !slice_is(name, kinds[i]->name))
		i++;
	if (i == COUNT(kinds))
		return fail(err, "there is no edit \"%.*s\"", SLICE_ARG(name));
	if (!utf8_valid(argument) || memchr(argument.data, '\0', argument.len))
		return fail(err, "--%s: the value is not UTF-8 text", kinds[i]->name);
	bool is_shown = argument.len && kinds[i] != &edit_jq;
	struct listed_edit listed = {
		.edit = {kinds[i], .settings = editor->settings},
		.table = tables ? editor->tables.items[tables - 1] : NULL,
		.label = xformat(is_shown ? "--%s %.*s" : "--%s", kinds[i]->name,
				 SLICE_ARG(argument)),
	};
	bool is_sound = kinds[i]->parse(&listed.edit, argument, err);

	listed.needs_fields = edit_needs_fields(&listed.edit);
	LIST_PUSH(&editor->edits, listed);
	return is_sound || fail_in(err, "%s", listed.label);
}

/* A line that is pasted from a command line has dashes, and perhaps quotes. */
bool editor_add_lines(struct editor *editor, struct slice text, struct error *err)
{
	struct slice line;

	for (int number = 0; text_next_line(&text, &line, &number);) {
		struct slice name = slice_without_prefix(edit_take_until(&line, " \t="), "--");

		line = slice_trim(slice_without_prefix(line, "="));
		if (line.len > 1 && (*line.data == '\'' || *line.data == '"') &&
		    line.data[line.len - 1] == *line.data)
			line = (struct slice){line.data + 1, line.len - 2};
		if (!editor_add(editor, name, line, err))
			return fail_in(err, "%d", number);
	}
	return true;
}

bool editor_lacks_edit(const struct editor *editor)
{
	size_t count = editor->edits.count, tables = editor->tables.count;

	return !count ||
	       (tables && editor->edits.items[count - 1].table != editor->tables.items[tables - 1]);
}

bool editor_makes_parts(const struct editor *editor)
{
	for (size_t i = 0; i < editor->edits.count; i++)
		if (editor->edits.items[i].edit.kind->makes_parts)
			return true;
	return false;
}

static void tell_of_key(struct listed_edit *listed, const struct shape *was,
			const struct shape *now)
{
	if (was == now || listed->has_told_of_key || !column_count_key(&was->table) ||
	    column_count_key(&now->table))
		return;
	report("%s leaves the records without their key, so a mirror cannot follow them",
	       listed->label);
	listed->has_told_of_key = true;
}

static struct reshaping reshape(struct listed_edit *listed, struct shape *shape)
{
	struct tree outline = outline_of(shape);
	struct shape *edited = NULL;
	struct error err;

	change_recognize(&outline);
	if (change_apply(&listed->edit, &outline, &err))
		edited = outline_shape(&outline, &err);
	if (edited)
		tell_of_key(listed, shape, edited);
	return (struct reshaping){edited, edited ? NULL : xstrdup(err.message),
				  outline.needs_typing};
}

static bool type_by_values(struct tree *tree, struct error *err)
{
	static struct typer typer;
	static struct scanner scanner;
	static struct buf text;
	const struct value *fields = tree_scan(tree, &text, &scanner, err);

	tree->shape = fields ? typer_shape(&typer, tree->shape, fields, NULL, err) : NULL;
	return tree->shape;
}

/* The tree has been edited, and its shape not yet. */
static bool follow_in_shape(struct listed_edit *listed, struct tree *tree, struct error *err)
{
	struct shape *was = tree->shape;
	bool needs_typing = tree->needs_typing;

	tree->needs_typing = false;
	if (!was)
		return true;
	if (listed->edit.kind->apply) {
		while (listed->reshapings.count <= was->number)
			LIST_PUSH(&listed->reshapings, (struct reshaping){0});
		struct reshaping *known = &listed->reshapings.items[was->number];

		if (!known->shape && !known->fault)
			*known = reshape(listed, was);
		if (known->fault)
			return fail(err, "%s", known->fault);
		tree->shape = known->shape;
		needs_typing = known->needs_typing;
	}
	return !needs_typing || !tree->root || (!tree->root->is_edited && tree->shape == was) ||
	       type_by_values(tree, err);
}

static bool keep_result(struct editor *editor, const struct tree *tree, struct error *err)
{
	struct buf *text = &editor->text;
	struct edit_result result = {text->len, .shape = tree->shape};

	editor->has_named_edit = true;
	if (tree->root && tree->root->is_edited)
		node_write(text, tree->root);
	result.fields_len = text->len - result.start;
	if (tree->pipe->is_edited)
		node_write(text, tree->pipe);
	result.pipe_len = text->len - result.start - result.fields_len;
	LIST_PUSH(&editor->results, result);
	editor->are_parts |= tree->is_part || editor->results.count > 1;
	if (text->len - result.start + tree->pipe->value->len > JSON_MAX_BYTES)
		return fail(err, "the edited record would be longer than the limit of 64 MiB");
	if (text->len + editor->results.count * sizeof(result) > MAX_RESULTS_BYTES)
		return fail(err, "the parts of the record would be more than the limit of %zu MiB",
			    MAX_RESULTS_BYTES >> 20);
	editor->has_named_edit = false;
	return true;
}

/* A failure passes back through every edit that branches, and is only the first one's. */
static bool blame(struct editor *editor, const struct listed_edit *listed, struct error *err)
{
	if (!editor->has_named_edit)
		error_prefix(err, "%s", listed->label);
	editor->has_named_edit = true;
	return false;
}

static void note_tries(struct listed_edit *listed, const struct tree *tree)
{
	for (size_t i = 0; i < listed->edit.paths.count; i++) {
		struct pattern *path = &listed->edit.paths.items[i];

		if (!path->watch.has_matched && pattern_start(path, tree) &&
		    !change_is(tree, SLICE("delete")))
			watch_try(&path->watch);
	}
}

static bool is_tombstone(const struct record *rec)
{
	json_each_member(name, rec->root)
		if (!record_is_pipe(rec, name))
			return false;
	return value_is(record_pipe(rec, "value"), VALUE_NULL);
}

static bool is_of_table(const struct record *rec, struct watched_path *table)
{
	bool is_its = value_equals(record_pipe(rec, "table"), slice_of(table->text));

	if (!table->has_matched)
		watch_try(table);
	if (is_its)
		watch_hit(table);
	return is_its;
}

static bool run_from(struct editor *editor, size_t number, struct tree *tree, struct error *err);

static bool go_on(const struct onward *onward, struct tree *tree, struct error *err)
{
	struct editor *editor = onward->context;
	struct listed_edit *listed = &editor->edits.items[onward->number];

	if (!follow_in_shape(listed, tree, err))
		return false;
	if (!listed->edit.kind->apply)
		tell_of_key(listed, onward->shape, tree->shape);
	return run_from(editor, onward->number + 1, tree, err);
}

static bool run_from(struct editor *editor, size_t number, struct tree *tree, struct error *err)
{
	for (; number < editor->edits.count; number++) {
		struct listed_edit *listed = &editor->edits.items[number];
		struct edit *edit = &listed->edit;

		if (listed->table && !is_of_table(editor->rec, listed->table))
			continue;
		if (!tree->root && listed->needs_fields) {
			bool lacks_nothing = is_tombstone(editor->rec);

			/* A tombstone must go on, but never with a key that others lose. */
			if (lacks_nothing && !edit_changes_pipe(edit))
				continue;
			if (!lacks_nothing || edit->target.text)
				return record_need_fields(editor->rec, err) ||
				       blame(editor, listed, err);
		}
		note_tries(listed, tree);
		if (edit->kind->branch)
			return edit->kind->branch(
				       edit, tree,
				       &(struct onward){go_on, editor, number, tree->shape}, err) ||
			       blame(editor, listed, err);
		if (!change_apply(edit, tree, err) || !follow_in_shape(listed, tree, err))
			return blame(editor, listed, err);
	}
	return keep_result(editor, tree, err);
}

bool editor_run(struct editor *editor, const struct record *rec, struct edited *edited,
		struct error *err)
{
	bool has_fields = !record_pipe(rec, "value") && !record_pipe(rec, "value_b64");
	void *mark = tree_alloc(0);
	struct tree tree = tree_of(has_fields ? rec->root : NULL, rec->pipe);

	if (record_has_shape(rec) && !(tree.shape = record_need_shape(rec, err)))
		die("%s", err->message);
	if (has_fields && record_member(rec, SLICE("_op")))
		change_recognize(&tree);
	editor->rec = rec;
	editor->results.count = editor->text.len = 0;
	editor->are_parts = editor->has_named_edit = false;
	bool is_done = run_from(editor, 0, &tree, err);

	tree_release(mark);
	*edited = (struct edited){editor->results.count, editor->are_parts};
	return is_done;
}

static void give_pipe(struct record *rec, struct slice text)
{
	static struct scanner scanner;
	struct error err;
	const struct value *pipe = json_scan(&scanner, text, &err);

	if (!pipe)
		die("_pipe as edited: %s", err.message);
	for (const char *const *name = edit_pipe_members; *name; name++) {
		const struct value *value = value_get(pipe, *name);

		if (value)
			buf_add_slice(record_set_pipe(rec, *name), value_json(value));
		else
			record_unset_pipe(rec, *name);
	}
}

void editor_give(struct editor *editor, size_t index, struct record *rec)
{
	const struct edit_result *result = &editor->results.items[index];

	record_forget_edits(rec);
	if (result->fields_len)
		buf_add(record_set_fields(rec), editor->text.data + result->start,
			result->fields_len);
	if (result->pipe_len)
		give_pipe(rec,
			  (struct slice){editor->text.data + result->start + result->fields_len,
					 result->pipe_len});
	if (result->shape && (result->fields_len || result->shape != record_shape(rec)))
		record_set_shape(rec, result->shape);
}
