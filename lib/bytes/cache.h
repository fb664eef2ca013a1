/*
 * Results kept in a directory from one process to the next. An entry that is missing, damaged or
 * another key's is a miss, and one that cannot be written costs a notice. NULL is no cache.
 */
#pragma once

#include "base/buf.h"

/* Touches nothing yet. It lasts until the program ends. */
struct cache *cache_open(const char *directory);

/* The one cache of this folder of the run directory. NULL if there is no run directory. */
struct cache *cache_of_run(const char *name);

/* Appends the entry to `out`, if there is one. */
bool cache_get(const struct cache *cache, struct slice key, struct buf *out);

void cache_put(struct cache *cache, struct slice key, struct slice value);
