/* The tables that one run writes to, and which of them a record is for. */
#pragma once

#include "ingest/append.h"
#include "route/template.h"

/* Set the first five, then call lake_targets_open. */
struct lake_targets {
	struct table_catalog *catalog;
	const struct lake_options *options;
	struct lake_creation creation;
	int64_t max_count;
	struct claims claims; /* what each table's start as */

	struct path_template *pattern; /* of the table's own name; NULL if there is one table */
	struct lake_target *only;      /* in that case */
	struct map by_name;

	/* Private. */
	char *prefix;
	struct map by_spelling, seen_by_all;
};

/* `separator` stands before a table's own name. Dies of a mistake, and contacts nobody. */
void lake_targets_open(struct lake_targets *targets, const char *template, char separator,
		       enum time_unit time_unit);

/*
 * ROW_APPENDED if it has found one. `spelling` is the template's value, until the next call; its
 * `data` is NULL if there is no template, or the value is remembered.
 */
enum row_fate lake_targets_find(struct lake_targets *targets, const struct record *rec,
				struct lake_target **target, struct slice *spelling,
				struct error *err);

/* Whether there is a template, and the table lies where its tables do. */
bool lake_targets_may_give(const struct lake_targets *targets, const char *name);

/* For a value that the target has taken. */
void lake_targets_remember(struct lake_targets *targets, struct slice spelling,
			   struct lake_target *target);

void lake_targets_free(struct lake_targets *targets);
