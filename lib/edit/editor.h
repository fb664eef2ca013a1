/* The edits of one field-edit in their order, and what they make of a record and its shape. */
#pragma once

#include "edit/edit.h"
#include "record/record.h"

struct editor;

/* `settings` must outlast it. */
struct editor *editor_new(const struct edit_settings *settings);
void editor_free(struct editor *editor);

/* `name` is the option's, without its dashes. */
bool editor_add(struct editor *editor, struct slice name, struct slice argument, struct error *err);

/* One edit a line. The error starts with the line's number. */
bool editor_add_lines(struct editor *editor, struct slice text, struct error *err);

/* Whether it has none at all, or none after its last --table. */
bool editor_lacks_edit(const struct editor *editor);
bool editor_makes_parts(const struct editor *editor);

/* The records that the edits have made of one. They last until the next. */
struct edited {
	size_t count;
	bool are_parts;
};

/* Leaves `rec` as it is. False if it is to be a dead letter, and then nothing is made of it. */
bool editor_run(struct editor *editor, const struct record *rec, struct edited *edited,
		struct error *err);

/* Makes `rec` that one of them, whatever edits it had. */
void editor_give(struct editor *editor, size_t index, struct record *rec);
