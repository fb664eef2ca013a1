/*
 * What a table that changes are applied to keeps in a property. All of it is true of the source
 * whatever the table holds, so a rollback need not undo it.
 */
#pragma once

#include "lake/table.h"

#define MIRROR_PROPERTY "millrace.mirror"
#define TOMBSTONE_FOLDER "_deletes"

#define SEQ_MAX_LEN (4 * 17 - 1)

/* A `_seq`, to be compared by strcmp. Empty for none, which is below all others. */
struct seq {
	char text[SEQ_MAX_LEN + 2]; /* with room for the slash that an erased row's gets */
};

/* False if it is too long, or has a character that none has. */
bool seq_set(struct seq *seq, struct slice text);

/* The deletes that have won, so that no older change brings their rows back. */
struct tombstone_file {
	char *path;
	int64_t size;
	struct seq newest;
};

/* A full snapshot of the source. */
struct source_snapshot {
	struct seq seq;
	int64_t time_ms;
};

/* Keeps the later of the two. */
void source_snapshot_raise(struct source_snapshot *snapshot, const struct source_snapshot *other);

/* Empty when zeroed. It owns its strings. */
struct lake_mirror {
	struct strings key; /* the columns' names; none until there has been a row */
	bool is_soft;
	struct seq floor; /* of the last truncate */
	struct source_snapshot snapshot;
	LIST(struct tombstone_file) tombstones; /* oldest first */
};

/* It stays empty if the table is no mirror, or is yet to be made. Free it even after a failure. */
bool lake_mirror_read(struct lake_mirror *mirror, const struct iceberg_metadata *metadata,
		      struct error *err);

bool key_has_column(const struct strings *key, const char *name);

/* In any order. */
bool lake_mirror_has_key(const struct lake_mirror *mirror, const struct strings *key);

/* The properties to set. */
json_t *lake_mirror_properties(const struct lake_mirror *mirror,
			       const struct iceberg_metadata *metadata);

void lake_mirror_free(struct lake_mirror *mirror);
