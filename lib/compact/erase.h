/* Erases the rows and dead letters in which a field has one of some values. */
#pragma once

#include "compact/value_list.h"

/* What becomes of a row that may or may not hold one. */
enum unsure_rule { UNSURE_FAIL, UNSURE_KEEP, UNSURE_ERASE };

/* Ready when zeroed. */
struct erase_options {
	struct strings field_names, value_files;
	enum unsure_rule unsure;

	/* Set by erase_options_settle. */
	struct fields fields;
	struct value_list values;
};

/* clang-format off */
#define ERASE_OPTIONS(o) \
	OPT_LIST(0, "erase", "FIELD,...", &(o)->field_names, "erase rows by these fields instead"), \
	OPT_EACH(0, "values", "FILE", &(o)->value_files, "the values to erase, one a line"), \
	OPT_CHOICE(0, "unsure", "fail|keep|erase", &(o)->unsure, "rows that may hold one (fail)")
/* clang-format on */

/* Reads the values. Dies of a mistake. */
void erase_options_settle(struct erase_options *options);

#define HASHES_STAY                                                                                \
	"the fields hold hashes and the list has none, so those rows stay; list the values as "    \
	"field-edit --hash makes them too"

/* Names the places of the values that no row has had. */
void erase_report_unmet(const struct value_list *values);

/* Reports what it did. EXIT_DONE only if no such row is left that was stored when it began. */
enum exit_status erase_run(struct destination *dest, const struct compact_options *options,
			   struct erase_options *erase, struct error *err);
