/* Which dead letters have been replayed into a destination. */
#pragma once

#include "ledger/archive.h"
#include "record/message.h"

/* What each account has of one source. */
struct holdings {
	struct buf source;
	int64_t serial; /* of the ledger that they are from */
	LIST(struct ranges) by_account;
};

/* Zero it, then set `dest`. It goes by the ledger as that was last read. */
struct replays {
	struct destination *dest;
	/* If set, it is shown each letter first, and adds to a ledger that is only in memory. */
	bool (*gather)(void *context, const struct record *letter, struct error *err);
	void *context;
	/*
	 * Unless 0, an account's name starts with its sink's and a space. Each must have replayed
	 * the letter, for a template may not show what it read.
	 */
	size_t sinks;

	/* Private. */
	struct archive archive;
	struct buf asked;
	struct holdings read, replayed;
};

/*
 * Whether all of the letter's share has become rows. Letters do not name their account, so as many
 * accounts must have replayed it as have read the message.
 */
bool replays_have(struct replays *replays, const struct record *rec,
		  const struct position *position, bool *have, struct error *err);

void replays_free(struct replays *replays);
