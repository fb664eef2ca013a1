#include "compact/purge.h"

#include "base/units.h"
#include "compact/sift.h"
#include "dlq/stub.h"
#include "ledger/replays.h"
#include "ledger/transaction.h"
#include "source/source.h"

struct purge {
	struct replays *replays;
	bool may_drop;
	struct record letter;
	struct buf source;
};

static enum exit_status bar_undos(struct destination *dest, void *context, struct error *err)
{
	(void)context, (void)err;
	dest->ledger.compactions++;
	return EXIT_DONE;
}

/* From this commit on, the replays that the ledger has cannot be undone by themselves. */
static bool announce(struct destination *dest, struct error *err)
{
	struct transaction purge = {.id = ledger_id_new(0), .drops = DROPS_REPLAYED};

	return transaction_commit(dest, &purge, bar_undos, NULL, err) == EXIT_DONE;
}

static bool judge(void *context, const struct sieve_row *row, enum sieve_verdict *verdict,
		  struct error *err)
{
	struct purge *purge = context;
	struct record *letter = &purge->letter;
	struct position position;
	bool replayed = false;

	*verdict = SIEVE_KEEP;
	if (!row->rec || !row->line->file.len || !record_is_dead(row->rec))
		return true;
	if (!record_parse(letter, row->line->text, err) ||
	    !source_place_letter(letter, row->line, err) ||
	    (stub_position(letter, &position, &purge->source) &&
	     !replays_have(purge->replays, letter, &position, &replayed, err)))
		return false;
	if (replayed && !purge->may_drop) {
		purge->may_drop = announce(purge->replays->dest, err);
		return purge->may_drop && judge(purge, row, verdict, err);
	}
	if (replayed)
		*verdict = SIEVE_DROP;
	return true;
}

enum exit_status purge_run(struct destination *dest, struct replays *replays, bool dry_run,
			   struct error *err)
{
	struct purge purge = {replays, .may_drop = dry_run || replays->gather};
	struct sieve sieve = {DROPS_REPLAYED, judge, .context = &purge};
	struct sifting sifting = {.sieve = &sieve};
	struct compact_options options = {.survey.target_bytes = 128 * MIB, .dry_run = dry_run};

	under_add(&options.survey.under, DEAD_FOLDER, err);

	enum exit_status status = sift_run(&sifting, dest, &options, err);

	report("%s %lld dead letters from %lld objects", dry_run ? "would purge" : "purged",
	       (long long)sifting.rows_dropped, (long long)sifting.objects_changed);
	under_free(&options.survey.under);
	record_free(&purge.letter);
	buf_free(&purge.source);
	if (status != EXIT_DONE || !sifting.objects_given_up)
		return status;
	error_set(err, "%lld objects were left alone, and may still hold replayed letters",
		  (long long)sifting.objects_given_up);
	return EXIT_FAILED;
}
