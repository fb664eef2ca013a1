/* What keeps a change record valid while it is edited. */
#pragma once

#include "edit/edit.h"

/* Finds out whether the tree is one, and sets its `_op`, `_seq` and `_unchanged` apart. */
void change_recognize(struct tree *tree);

/* Whether it is a change with this `_op`. */
bool change_is(const struct tree *tree, struct slice kind);

/* Applies an edit: to the row with the columns that `_unchanged` lists, and to the Kafka key. */
bool change_apply(struct edit *edit, struct tree *tree, struct error *err);

/* Fails if the path may start at a column whose value the source has left out. */
bool change_need_value(const struct tree *tree, const struct pattern *path, struct error *err);

/* The list, or NULL. */
struct node *change_unchanged(const struct tree *tree);

/* Gives a row that was made anew the `_unchanged` of `was`, and the other two if it lacks them. */
void change_restore(struct tree *tree, const struct tree *was);

/* Takes the columns that are `is_unchanged` out of the row, and lists just them. */
bool change_list_unchanged(struct tree *tree, struct error *err);
