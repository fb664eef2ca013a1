/* Files of position deletes. A file of data has its own read when they are needed. */
#pragma once

#include "lake/scan.h"

/* Finds which deletes apply to which data. It reads only files that may name several. */
bool lake_deletes_link(struct lake_scan *scan, const struct lake_table *table, struct error *err);

/* Completes `file->deleted`, if it is not. Safe on any thread, each with a file of its own. */
bool lake_deletes_read(struct lake_file *file, const struct lake_table *table, struct error *err);

/* Frees what can be read again. */
void lake_deletes_forget(struct lake_file *file);

/* With the doomed rows. Unless they are read, some may count twice. */
int64_t lake_deletes_count(const struct lake_file *file);

/* Reads them, and adds the doomed rows. Only forgetting is left then. */
bool lake_deletes_unite(struct lake_file *file, const struct lake_table *table, struct error *err);

bool lake_is_deleted(const struct lake_file *file, int64_t row);

/* Stores `data->deleted`, and completes `deletes`, which is from lake_new_file. */
bool lake_deletes_store(const struct lake_table *table, const struct lake_file *data,
			struct iceberg_file *deletes, struct error *err);
