/* What the sinks of a batch have made of it: each leaves that in the batch's folder as it exits. */
#pragma once

#include <jansson.h>

#include "record/tally.h"

/* For a sink. Outside a batch these do nothing. */
void outcome_set_tally(const struct tally *tally);
void outcome_count_rows(struct slice table, int64_t rows);

/* Counts an object's rows for its table: Iceberg's location, or the folder above any time. */
void outcome_count_object(const char *url, int64_t rows);

struct outcome {
	char tool[32];
	bool has_tally; /* false if it failed before the end of its input */
	struct tally tally;
	json_t *rows; /* by table */
};

struct outcomes {
	struct outcome *items;
	size_t count, capacity;
};

/* For the supervisor, once the command has ended. They are sorted by tool. */
struct outcomes outcomes_read(void);
void outcomes_free(struct outcomes *outcomes);

/* A tally's counts by name, in the order of its equation. */
#define TALLY_COUNTS 7
extern const char *const tally_names[TALLY_COUNTS];
int64_t *tally_count(struct tally *tally, size_t index);
