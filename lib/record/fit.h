/*
 * Fits a record to one of BigQuery's tables, before a sink checks or converts it. Any record's
 * times are respelled. A change holds a database's values, whose row must land whatever they are,
 * so those become the nearest that their column takes, and are counted.
 */
#pragma once

#include "record/record.h"

/* How the destination wants an INTERVAL. */
enum fit_intervals { FIT_INTERVALS_NOT, FIT_INTERVALS_LITERAL, FIT_INTERVALS_ISO };

/*
 * NULL if there is nothing to do; else a copy without pending edits, good until the next call.
 * What is still no value of its column is left for the sink to refuse.
 */
struct record *record_fit(const struct record *rec, const struct column *table,
			  enum fit_intervals intervals);

/* False if only a change, which has an `_op`, can need fitting to this table. */
bool record_fit_respells(const struct column *table);
