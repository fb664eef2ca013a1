#include "ledger/replays.h"

#include <stdlib.h>

#include "base/set.h"
#include "ledger/claims.h"

static void forget(struct holdings *holdings)
{
	while (holdings->by_account.count)
		ranges_free(&holdings->by_account.items[--holdings->by_account.count]);
	holdings->source.len = 0;
}

static bool look_up(struct replays *replays, struct holdings *holdings,
		    const struct position *position, enum claim_kind kind, struct error *err)
{
	const struct ledger *ledger = &replays->dest->ledger;

	claims_name_source(&replays->asked, position, kind);
	if (holdings->serial == ledger->serial &&
	    slice_equal(buf_slice(&replays->asked), buf_slice(&holdings->source)))
		return true;
	forget(holdings);
	for (size_t i = 0; i < ledger->accounts.count; i++) {
		LIST_PUSH(&holdings->by_account, (struct ranges){0});
		if (!archive_look_up(&replays->archive, replays->dest,
				     ledger->accounts.entries[i].key, buf_slice(&replays->asked), 0,
				     &holdings->by_account.items[i], err))
			return false;
	}
	buf_add_slice(&holdings->source, buf_slice(&replays->asked));
	holdings->serial = ledger->serial;
	return true;
}

static bool is_of_other_log(const struct replays *replays, size_t account,
			    const struct position *position)
{
	const struct ledger *ledger = &replays->dest->ledger;
	const struct ledger_entry *entry = ledger_find(
		ledger, ledger->accounts.entries[account].key, buf_slice(&replays->read.source));

	return entry && log_identity_compare(&entry->log, position->log) == LOG_OTHER;
}

bool replays_have(struct replays *replays, const struct record *rec,
		  const struct position *position, bool *have, struct error *err)
{
	struct range letter = claims_range_of(position, CLAIM_RETRY);
	struct range message = {point_first(position->offset), point_last(position->offset)};
	size_t readers = 0, replayers = 0;
	struct map sinks = {0};

	if ((replays->gather && !replays->gather(replays->context, rec, err)) ||
	    !look_up(replays, &replays->read, position, CLAIM_FIRST, err) ||
	    !look_up(replays, &replays->replayed, position, CLAIM_RETRY, err))
		return false;
	for (size_t i = 0; i < replays->read.by_account.count; i++) {
		readers +=
			ranges_cover(&replays->read.by_account.items[i], message) != COVERS_NONE &&
			!is_of_other_log(replays, i, position);
		if (ranges_cover(&replays->replayed.by_account.items[i], letter) != COVERS_ALL)
			continue;
		struct slice account = replays->dest->ledger.accounts.entries[i].key, sink;

		replayers++;
		if (replays->sinks && slice_split(&account, ' ', &sink))
			set_add(&sinks, sink);
	}
	*have = replayers && replayers >= readers && sinks.count >= replays->sinks;
	map_free(&sinks, NULL);
	return true;
}

static void free_holdings(struct holdings *holdings)
{
	forget(holdings);
	free(holdings->by_account.items);
	buf_free(&holdings->source);
}

void replays_free(struct replays *replays)
{
	archive_free(&replays->archive);
	free_holdings(&replays->read);
	free_holdings(&replays->replayed);
	buf_free(&replays->asked);
}
