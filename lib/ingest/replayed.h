/* The replays of dead letters that Iceberg tables have stored. */
#pragma once

#include "catalog/catalog.h"
#include "ledger/replays.h"

/*
 * Each of `names` is a table, or a template that gives one for each letter. The result lasts until
 * exit. Dies of a mistake, or if a table that is no template's cannot be read.
 */
struct replays *lake_replays_open(const struct catalog_options *catalog, struct strings names);
