/* The sink of iceberg-put: each table takes its share of a batch in a commit of its own. */
#pragma once

#include "dlq/outlet.h"
#include "ingest/targets.h"
#include "sink/put.h"

struct lake_setup {
	struct lake_targets targets;
	struct lake_row_options rows;
	struct upsert_options upsert;
	struct outlet *dead; /* or NULL */
	bool appends_changes;
	const char *url; /* tells it from the other sinks of a batch */
};

struct put_result lake_put(struct lake_setup *setup, struct stream *stream,
			   const struct put_options *options);
