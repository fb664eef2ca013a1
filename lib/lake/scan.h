/* The files of a snapshot. */
#pragma once

#include "lake/table.h"
#include "parquet/merge.h"

struct lake_file {
	struct iceberg_file entry;

	/* Set by lake/deletes.h. Of data: */
	struct row_numbers deleted;		    /* all of them once `is_read` */
	LIST(const struct lake_file *) own_deletes; /* the files of positions that name no other */
	bool has_shared_deletes, is_read;
	const char *equality_deletes; /* the path of a file of them that may apply, or NULL */
	/* Of position deletes: the live files that they name. */
	LIST(struct lake_file *) targets;

	/* For lake/edit.h: the rows that are to go, in any order, or that all are. */
	struct row_numbers doomed;
	bool is_doomed;
};

/* Oldest first. Empty when zeroed. */
struct lake_scan {
	struct lake_file *items;
	size_t count, capacity;
};

#define each_data_file(file, scan)                                                                 \
	for (struct lake_file *file = (scan)->items; file < (scan)->items + (scan)->count; file++) \
		if (file->entry.content == ICEBERG_DATA)

/* `snapshot` may be NULL. */
bool lake_scan_read(struct lake_scan *scan, const struct lake_table *table,
		    const struct iceberg_snapshot *snapshot, struct error *err);
void lake_scan_free(struct lake_scan *scan);
