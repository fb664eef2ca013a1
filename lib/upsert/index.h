/*
 * Where the keys of a file are. Files never change, so an index holds for as long as its file is in
 * the table. One that is missing or damaged is made again. Safe on any thread.
 */
#pragma once

#include "base/alloc.h"
#include "base/error.h"
#include "base/map.h"

/* Keys with the same hash count as one. */
struct key_hash {
	uint64_t high, low;
};

struct key_hash key_hash_of(struct slice key, uint64_t seed);

/* Of one table. */
struct key_index {
	char *folder;
	bool outlasts_machine; /* it may be read after a crash, so it is synced */
};

struct index_query {
	struct key_hash hash;
	const char *decisive; /* a `_seq` that overrides every version up to it, or NULL */
};

struct index_hit {
	size_t query;
	int64_t row;   /* from 1 */
	char *version; /* to be freed; NULL if the query is known to override it */
};

struct index_hits {
	struct index_hit *items;
	size_t count, capacity;
};

/* Gives each row in turn to index_add. A version is a `_seq`, and after a space anything. */
struct index_writer;
typedef bool index_fill(void *context, struct index_writer *writer, struct error *err);
bool index_add(struct index_writer *writer, struct key_hash hash, struct slice version,
	       struct error *err);

struct index_search {
	const struct key_index *index;
	const char *name; /* from index_name */
	index_fill *fill;
	void *context;
	const struct index_query *queries; /* best in the order of their hashes */
	size_t count;
};

/* `hits` must be empty. Free them even after a failure. */
bool index_search(const struct index_search *search, struct index_hits *hits, struct error *err);

/* From all that the index depends on. To be freed. */
char *index_name(struct slice identity);

/* Removes the indexes whose names are not in the set. */
void index_keep_only(const struct key_index *index, const struct map *names);
