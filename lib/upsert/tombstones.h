/*
 * The deletes of a mirror, in files of lines: the key's hash in hex, a space and the `_seq`. A file
 * is frames of zstd, so two are merged by joining them.
 */
#pragma once

#include "lake/mirror.h"
#include "upsert/index.h"

/* Of one commit. Empty when zeroed. Free `lines` when done. */
struct new_tombstones {
	struct buf lines;
	struct seq newest;
	bool stay_apart; /* from the older files, which may be gone */
};

void tombstones_add(struct new_tombstones *added, struct key_hash hash, const struct seq *seq);

struct tombstone_reading {
	const struct lake_table *table;
	const struct tombstone_file *file;
	bool forgets; /* a file that is gone or damaged, with a notice */
	bool is_gone;
};

/* An index_fill, for a `struct tombstone_reading`. It fails if the file is gone, even then. */
bool tombstones_fill(void *context, struct index_writer *writer, struct error *err);

/* Stores them, with the last files if these are small, and drops the files below the floor. */
bool tombstones_store(const struct new_tombstones *added, const struct lake_table *table,
		      struct lake_mirror *mirror, bool forgets, struct error *err);
