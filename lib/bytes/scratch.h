/* A temporary file that holds the bytes of many objects, each in pieces. */
#pragma once

#include "base/alloc.h"
#include "bytes/body.h"

/* Empty when zeroed. The file is made for the first bytes. */
struct scratch {
	int fd;
	bool open;
	int64_t size;
};

/* Where one object's bytes lie. Empty when zeroed. */
struct scratch_extents {
	struct extent *items;
	size_t count, capacity;
};

/* Several threads may add at once, each to extents of its own. */
bool scratch_add(struct scratch *scratch, struct scratch_extents *extents, struct slice bytes,
		 struct error *err);

/* Good until the extents grow or are freed. */
struct body scratch_body(const struct scratch *scratch, const struct scratch_extents *extents);

void scratch_close(struct scratch *scratch);
int64_t scratch_extents_size(const struct scratch_extents *extents);
void scratch_extents_free(struct scratch_extents *extents);

/* Writes at `offset` of a file from temp_file_open. The error says how to move such files. */
bool temp_file_write(int fd, int64_t offset, struct slice bytes, struct error *err);
