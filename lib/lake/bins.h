/* Which of a table's files are written again, and which of them together. */
#pragma once

#include "lake/scan.h"

struct bin_rule {
	int64_t target_bytes; /* 0 for the table's own, or the default */
	int64_t min_files;    /* of a partition, unless there are deletes */
	int64_t max_deleted;  /* the percentage of a file's rows */
	/* For upkeep beside every commit: a small file waits until it has peers of its size. */
	bool is_gradual;
	int64_t changes; /* that this commit applies, by which its upkeep is rationed */
};

/* Files of one partition that become one. */
struct bin {
	LIST(struct lake_file *) files;
	int64_t bytes;
	bool has_deletes;
};

struct bins {
	struct bin *items;
	size_t count, capacity;
};

/* A file that cannot be copied is in none; unless the rule is gradual, it gets a notice. */
struct bins bins_plan(struct lake_scan *scan, const struct iceberg_metadata *metadata,
		      const struct bin_rule *given);
void bins_free(struct bins *bins);
