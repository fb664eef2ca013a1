/* Keeping the rows that are erased from a mirror from coming back in a replay. */
#pragma once

#include "lake/erase.h"

/* An erase_note: stores a tombstone just above each doomed row that is live. */
bool upsert_note_erased(struct lake_edit *edit, json_t **properties, struct error *err);
