/* Which snapshots and schemas a commit takes out of the metadata. Their files stay. */
#pragma once

#include "lake/table.h"

/* Adds to the two lists of a commit that adds one snapshot to `main`. */
void expiry_add(const struct lake_table *table, json_t *requirements, json_t *updates);

/* Whether a commit would take a snapshot out that one before it should have. */
bool expiry_is_overdue(const struct lake_table *table);

/* Says how long other snapshots keep rows that `main` has lost after this sequence number. */
void expiry_report_older(const struct lake_table *table, int64_t sequence_number);
