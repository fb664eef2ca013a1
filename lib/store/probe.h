/* Whether a store can keep a ledger: it honours preconditions, and lets objects be deleted. */
#pragma once

#include "store/store.h"

/*
 * Writes and deletes one small object, named `prefix` and a random ending. A success is remembered,
 * also in the run directory, and a directory needs no probe. It must come before any swap, since it
 * finds how the store wants a version written. `way_out` is the option that does without all this.
 * For one thread at a time.
 */
bool store_probe(struct store *store, const char *prefix, const char *way_out, struct error *err);

/* The part of that which concerns preconditions, on a small object that exists. It may change it.
 */
bool store_try_preconditions(struct store *store, const char *name, struct store_version current,
			     const char *way_out, struct error *err);
