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

/* The root's step, for the caller to free. Both must outlast it. */
struct pack_step *pack_plan_new(struct binding *binding, const struct parquet_node *root);

/* False if the name is spelled with an escape. */
HOT bool pack_step_is_named(const struct pack_step *step, const struct value *name)
{
	const char *text = name->text + 1;
	size_t len = step->name_len;

	if (name->len != len + 2 || name->escaped)
		return false;
	if (len < 8 || len > 24)
		return memcmp(text, step->name, len) == 0;
	size_t middle = len / 2 - 4, last = len - 8;

	return !((load_word(text) ^ load_word(step->name)) |
		 (load_word(text + middle) ^ load_word(step->name + middle)) |
		 (load_word(text + last) ^ load_word(step->name + last)));
}
