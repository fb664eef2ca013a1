/*
 * What a packer does with each column, worked out once. A plan is one small piece of memory, so
 * those of hundreds of log types stay in the CPU's cache.
 */
#pragma once

#include "parquet/entries.h"
#include "table/binding.h"

enum pack_kind {
	PACK_STRUCT,
	PACK_LIST,
	PACK_MAP,
	/* Leaves that have a short cut. */
	PACK_TEXT,
	PACK_BOOL,
	PACK_INT32,
	PACK_INT53,
	PACK_INT64,
	PACK_DOUBLE,
	PACK_TIMESTAMP,
	PACK_OTHER,
};

struct pack_step {
	const char *name;
	const struct pack_step *fields;
	struct binding *binding;
	const struct parquet_node *node;
	uint32_t name_len, count;
	uint16_t leaf;
	uint8_t kind, rep, def;
	bool is_required;
};

struct pack_plan {
	struct pack_step *root; /* to be freed */
	size_t size;
};

/* Both must outlast it. */
struct pack_plan pack_plan_of(struct binding *binding, const struct parquet_node *root);

/* Asks for a small plan at once. If the type changes from row to row, each step would else wait. */
static inline void pack_plan_prefetch(struct pack_plan plan)
{
	for (size_t at = 0; at < plan.size && plan.size <= 4096; at += 64)
		__builtin_prefetch((const char *)plan.root + at);
}
