/* Ending the rows whose `_seq` is below a floor: they go, or under soft deletes are marked. */
#pragma once

#include "lake/edit.h"
#include "upsert/layout.h"
#include "upsert/output.h"

struct truncation {
	struct lake_edit *edit;
	const struct layout *layout;
	const struct lake_mirror *mirror;
	struct upsert_output *output;
	bool is_sweep; /* then it fails at a row that is later than the snapshot */
	int64_t rows;  /* that it has ended */
};

/* Dooms the files that go whole by their bounds, so that no key is looked for there. */
void truncate_whole_files(struct truncation *truncation);

/* The rest, but for rows that are doomed already. */
bool truncate_rows(struct truncation *truncation, struct error *err);
