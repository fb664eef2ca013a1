/* Which files may hold one of a batch's keys, by their bounds and partitions. */
#pragma once

#include "upsert/keys.h"

/* All three must outlast it. */
struct pruner *pruner_new(const struct changed_keys *keys, const struct strings *key,
			  const struct iceberg_metadata *metadata);
void pruner_free(struct pruner *pruner);

bool pruner_admits(struct pruner *pruner, const struct iceberg_file *file);
