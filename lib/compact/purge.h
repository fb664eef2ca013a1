/* Deletes the dead letters that have been replayed. */
#pragma once

#include "ledger/replays.h"

/* Those of `dest`. The replays may be in the same place, but must have another struct. */
enum exit_status purge_run(struct destination *dest, struct replays *replays, bool dry_run,
			   struct error *err);
