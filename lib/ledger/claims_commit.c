/* From what a writer has seen and been told, to what the ledger says. */
#include "base/clock.h"
#include "base/run.h"
#include "ledger/claims.h"
#include "ledger/transaction.h"

#define MISSING_NAMED 5

#define each_claim(slot, claims)                                                                   \
	for (const struct map_entry *slot = (claims)->by_source.entries;                           \
	     slot < (claims)->by_source.entries + (claims)->by_source.count; slot++)

static struct range range_of_span(const struct span *span)
{
	return (struct range){point_first(span->first), point_last(span->last)};
}

/* Whether a batch of the same group has succeeded that ended just where this one begins. */
static bool continues(const struct span *span)
{
	return span && span->from < span->first;
}

static const struct claim *claim_of_span(const struct claims *claims, const struct span *span)
{
	each_claim(slot, claims) {
		const struct claim *claim = slot->value;

		if (claim->topic && claim->partition == span->partition &&
		    strcmp(claim->topic, span->topic) == 0)
			return claim;
	}
	return NULL;
}

static bool take_span(struct claims *claims, const struct span *span, struct error *err)
{
	if (claims->skips_batches && !claim_of_span(claims, span))
		return true;
	struct position start = {.source = slice_of(span->topic),
				 .partition = (int32_t)span->partition,
				 .offset = span->first};
	struct claim *claim = claims_open(claims, &start, CLAIM_FIRST, err);

	if (!claim)
		return false;
	/* The command may have records of its own by that topic's name. */
	if (log_identity_compare(&claim->met, slice_of(span->log)) == LOG_OTHER ||
	    claim->latest > point_last(span->last))
		return true;
	if (log_identity_compare(&claim->known, slice_of(span->log)) == LOG_OTHER) {
		claims_refuse_log(claims, err);
		return fail_in(err, "%s[%d]", claim->topic, claim->partition);
	}
	claim->told = span;
	log_identity_merge(&claim->met,
			   &(struct log_identity){span->log, NO_FINGERPRINT, NO_FINGERPRINT,
						  span->print, NO_TIMESTAMP, span->max_ts});
	return true;
}

static bool is_topic_confirmed(const struct claims *claims, const char *topic)
{
	each_claim(slot, claims) {
		const struct claim *claim = slot->value;

		if (claim->asked && claim->log_confirmed && strcmp(claim->topic, topic) == 0)
			return true;
	}
	return false;
}

/*
 * A log that was cut short keeps its name, so a skip is always worth the question. So is a commit
 * in mid-batch, when no span has told yet that the reader went on from its last.
 */
static bool is_in_doubt(const struct claims *claims, const struct claim *claim)
{
	if (claim->skipped_any)
		return true;
	return !continues(claim->told) && claim->met.name &&
	       log_identity_compare(&claim->known, slice_of(claim->met.name)) != LOG_SAME &&
	       !is_topic_confirmed(claims, claim->topic);
}

/* The supervisor reads again a message that the account has: the first that is still there. */
static bool confirm_log(struct claims *claims, struct claim *claim, struct error *err)
{
	const struct log_identity *known = &claim->known;
	const struct fingerprint prints[] = {known->told, known->last, known->first};
	struct span question = {.topic = claim->topic,
				.partition = claim->known_partition,
				.log = known->name ? known->name : ""};
	enum log_match answer = LOG_UNSURE;

	if (claim->asked || !is_in_doubt(claims, claim))
		return true;
	for (size_t i = 0; answer == LOG_UNSURE && i < COUNT(prints); i++) {
		question.print = prints[i];
		if (question.print.offset < 0)
			continue;
		claim->asked = true;
		if (!span_ask(&question, &answer))
			return fail(
				err,
				"kconsume has ended before it could confirm that %s is still the same topic, so the open batch is not stored; its next run reads that again",
				claim->topic);
	}
	claim->log_confirmed |= answer == LOG_SAME;
	if (answer != LOG_OTHER)
		return true;
	claims_refuse_log(claims, err);
	return fail_in(err, "%s[%d]", claim->topic, claim->partition);
}

static void note_passed(struct claim *claim)
{
	struct range ahead = {claim->latest + 1, point_last(INT64_MAX) + 1};

	ranges_add_all(&claim->passed, &claim->before);
	ranges_remove_all(&claim->passed, &(struct ranges){&ahead, 1, 1});
}

/*
 * A foreign filter that has died looks like one that dropped the last records. So behind any
 * foreign program, what follows the last record is only noted, as the tail.
 */
static void add_told(struct claim *claim, bool direct)
{
	struct range whole = range_of_span(claim->told);

	if (direct)
		ranges_add(&claim->ours, whole);
	else if (claim->latest >= whole.first)
		ranges_add(&claim->ours, (struct range){whole.first, claim->latest});
	if (!direct && claim->latest < whole.last)
		ranges_add(&claim->tail,
			   (struct range){claim->latest >= whole.first ? claim->latest + 1
								       : whole.first,
					  whole.last});
	ranges_remove_all(&claim->tail, &claim->before);
}

/* With the other shares' records between them, or each would be a range of its own. */
static void add_records(struct claim *claim)
{
	struct ranges unseen = {0};

	if (!claim->seen_by_all) {
		ranges_add_trail(&claim->ours, &claim->seen);
		return;
	}
	ranges_add_all(&unseen, &claim->spans);
	ranges_remove_all(&unseen, claim->seen_by_all);
	ranges_add_all(&claim->ours, &claim->spans);
	ranges_remove_all(&claim->ours, &unseen);
	ranges_free(&unseen);
}

bool claims_close(struct claims *claims, const struct upstream *upstream, bool records_only,
		  struct error *err)
{
	for (size_t i = 0; upstream && i < upstream->input.spans.count; i++)
		if (!take_span(claims, &upstream->input.spans.items[i], err))
			return false;
	each_claim(slot, claims) {
		struct claim *claim = slot->value;

		if (!claim->looked_up)
			continue;
		if (claim->topic && !confirm_log(claims, claim, err))
			return false;
		if (claim->kind != CLAIM_FIRST)
			ranges_sort(&claim->spans);
		if (records_only && claim->kind == CLAIM_FIRST)
			add_records(claim);
		else
			ranges_add_all(&claim->ours, &claim->spans);
		if (claim->told)
			add_told(claim, upstream->direct);
		ranges_remove_all(&claim->ours, &claim->before);
		ranges_remove_all(&claim->ours, &claim->done);
		ranges_remove_all(&claim->ours, &claim->passed);
		if (claim->topic && stage_self.in_batch)
			note_passed(claim);
		claim->skipped_in_run |= claim->skipped_any;
	}
	return true;
}

bool claims_any(const struct claims *claims)
{
	each_claim(slot, claims) {
		const struct claim *claim = slot->value;

		if (claim->ours.count || claim->tail.count)
			return true;
	}
	return false;
}

bool claims_any_again(const struct claims *claims)
{
	each_claim(slot, claims) {
		const struct claim *claim = slot->value;
		const struct ledger_entry *entry =
			ledger_find(&claims->dest->ledger, claims->account, slot->key);

		if (entry && ranges_overlap(&claim->ours, &entry->undone))
			return true;
	}
	return false;
}

bool claims_skipped_unconfirmed(const struct claims *claims)
{
	each_claim(slot, claims) {
		const struct claim *claim = slot->value;

		if (claim->topic && claim->skipped_in_run && !claim->log_confirmed)
			return true;
	}
	return false;
}

int64_t claims_start_of(const struct claims *claims, struct slice source)
{
	const struct claim *claim = map_get(&claims->by_source, source);

	if (!claim || !claim->topic || !(claim->told || claim->spans.count))
		return -1;
	if (claim->told)
		return claim->told->first;
	/* In a batch, `from` tells where the group began. */
	if (stage_self.in_batch || claim->done.count)
		return point_offset(claim->spans.items->first);
	return claim->from;
}

void claims_trim(const struct claims *claims, struct slice source, struct ranges *offsets)
{
	const struct ranges *spans =
		&((const struct claim *)map_get(&claims->by_source, source))->spans;
	struct ranges outside = {0};

	if (spans->count && spans->items->first)
		ranges_add(&outside, (struct range){0, spans->items->first - 1});
	ranges_add(&outside, (struct range){ranges_highest(spans) + 1, point_last(INT64_MAX) + 1});
	ranges_remove_all(offsets, &outside);
	ranges_free(&outside);
}

static enum exit_status check_unclaimed(struct claims *claims, struct slice source,
					const struct ranges *ours, struct error *err)
{
	enum exit_status status = EXIT_DONE;
	struct ranges stored = {0};

	if (ours->count && !archive_look_up(&claims->archive, claims->dest, claims->account, source,
					    point_offset(ours->items->first), &stored, err)) {
		status = EXIT_FAILED;
	} else if (ranges_overlap(ours, &stored)) {
		error_set(
			err,
			"another writer has stored some of %.*s meanwhile, so this batch is not stored; run again to store the rest",
			SLICE_ARG(source));
		status = EXIT_TRY_AGAIN;
	}
	ranges_free(&stored);
	return status;
}

/* Format 1 has no tails, and no names: there each record stood for all that came before it. */
static void close_tail(struct ledger_entry *entry, const struct span *span, bool skips_batches)
{
	point end = point_first(span->first) - 1, highest = ranges_highest(&entry->stored);
	bool bridges = !entry->log.name || (skips_batches && !entry->undone.count);

	if (continues(span) && bridges && highest != NO_POINT && highest < end &&
	    point_first(span->from) <= highest + 1)
		ranges_add(&entry->tail, (struct range){highest + 1, end});
	/* One that begins before `from` is of a batch that the group was moved past. */
	if (continues(span) && ranges_highest(&entry->tail) == end &&
	    entry->tail.items->first >= point_first(span->from))
		ledger_entry_add(entry, &entry->tail);
	ranges_free(&entry->tail);
}

static enum exit_status enter(struct claims *claims, struct slice source, const struct claim *claim,
			      struct transaction *transaction, struct error *err)
{
	struct ledger_entry *entry = ledger_entry(&claims->dest->ledger, claims->account, source);
	enum exit_status status = check_unclaimed(claims, source, &claim->ours, err);

	if (!ledger_entry_holds_any(entry) && !entry->tail.count)
		log_identity_clear(&entry->log);
	if (claim->met.name && ledger_entry_holds_any(entry) &&
	    log_identity_compare(&entry->log, slice_of(claim->met.name)) == LOG_OTHER) {
		claims_refuse_log(claims, err);
		return EXIT_FAILED;
	}
	if (status != EXIT_DONE)
		return status;
	if (claim->told) {
		close_tail(entry, claim->told, claims->skips_batches);
		ranges_add_all(&entry->tail, &claim->tail);
		ranges_remove_all(&entry->tail, &entry->stored);
	}
	if (claim->topic) {
		log_identity_merge(&entry->log, &claim->met);
		if (entry->log.committed_at < clock_wall_ms())
			entry->log.committed_at = clock_wall_ms();
	}
	ledger_entry_add(entry, &claim->ours);

	struct ranges *listed = transaction_offsets(transaction, source);

	ranges_add_all(listed, &claim->ours);
	if (claim->told)
		ranges_add_all(listed, &entry->tail);
	return EXIT_DONE;
}

enum exit_status claims_enter(struct claims *claims, struct transaction *transaction,
			      struct error *err)
{
	enum exit_status status = EXIT_DONE;

	transaction_clear_offsets(transaction);
	each_claim(slot, claims) {
		const struct claim *claim = slot->value;

		if (status == EXIT_DONE && (claim->ours.count || claim->tail.count))
			status = enter(claims, slot->key, claim, transaction, err);
	}
	return status;
}

void claims_note_committed(struct claims *claims)
{
	each_claim(slot, claims) {
		struct claim *claim = slot->value;

		if (claim->kind == CLAIM_FIRST)
			ranges_add_all(&claim->done, &claim->ours);
	}
}

static enum exit_status enter_all(struct destination *dest, void *context, struct error *err)
{
	struct claims *claims = context;

	(void)dest;
	return claims_enter(claims, claims->transaction, err);
}

enum exit_status claims_commit(struct claims *claims, struct transaction *transaction,
			       struct error *err)
{
	claims->transaction = transaction;

	enum exit_status status =
		transaction_commit(claims->dest, transaction, enter_all, claims, err);

	if (status == EXIT_DONE)
		claims_note_committed(claims);
	return status;
}

void claims_report_holes(const struct claims *claims)
{
	each_claim(slot, claims) {
		const struct claim *claim = slot->value;
		const struct ledger_entry *entry =
			ledger_find(&claims->dest->ledger, claims->account, slot->key);
		struct ranges held = {0};
		int64_t first, last;

		if (!claim->topic || !claim->ours.count || !entry)
			continue;
		/* The entry lacks what is in the archive. */
		ranges_add_all(&held, &entry->stored);
		ranges_add_all(&held, &claim->before);
		for (size_t i = 0; i < held.count; i++)
			if (ranges_contain(&claim->ours, held.items[i].first) &&
			    ranges_hole(&held, i, &first, &last))
				report("%s[%d]: offsets %lld to %lld are a hole in the account '%.*s': no run has stored or dropped them, so read them if Kafka still has them%s",
				       claim->topic, claim->partition, (long long)first,
				       (long long)last, SLICE_ARG(claims->account),
				       claims->update ? "" : "; gcs-ledger verify lists all holes");
		ranges_free(&held);
	}
}

static enum exit_status withdraw_unseen(struct destination *dest, void *context, struct error *err)
{
	const struct claims *claims = context;

	(void)err;
	each_claim(slot, claims) {
		const struct claim *claim = slot->value;

		if (claim->done.count)
			ledger_entry_remove(ledger_entry(&dest->ledger, claims->account, slot->key),
					    &claim->done);
	}
	return EXIT_DONE;
}

enum exit_status claims_withdraw(struct claims *claims, struct error *err)
{
	bool any = false;

	each_claim(slot, claims) {
		struct claim *claim = slot->value;

		ranges_remove_trail(&claim->done, &claim->seen);
		any |= claim->done.count > 0;
	}
	if (!any)
		return EXIT_DONE;
	if (claims->update)
		return claims->update(claims->dest, withdraw_unseen, claims, err);
	return destination_update(claims->dest, withdraw_unseen, claims, err);
}

/* Returns how many of the span's offsets no record had, and names them up to the limit. */
static int64_t name_missing(const struct claims *claims, const struct span *span, int64_t named,
			    struct buf *text)
{
	const struct claim *claim = claim_of_span(claims, span);
	struct ranges missing = {0};
	int64_t count = 0;

	ranges_add(&missing, range_of_span(span));
	if (claim)
		ranges_remove_trail(&missing, &claim->seen);
	for (size_t i = 0; i < missing.count; i++) {
		int64_t first = point_offset(missing.items[i].first + POINTS_PER_OFFSET - 1);
		int64_t end = point_offset(missing.items[i].last + 1);

		for (int64_t offset = first;
		     offset < end && named + count + offset - first < MISSING_NAMED; offset++)
			buf_printf(text, "%s%s[%lld]@%lld", text->len ? ", " : " (", span->topic,
				   (long long)span->partition, (long long)offset);
		count += end > first ? end - first : 0;
	}
	ranges_free(&missing);
	return count;
}

void claims_name_missing(void *claims, const struct upstream *upstream, struct buf *text)
{
	int64_t count = 0;

	for (size_t i = 0; i < upstream->input.spans.count; i++)
		count += name_missing(claims, &upstream->input.spans.items[i], count, text);
	if (count == upstream->tally.unaccounted)
		buf_add_str(text, count > MISSING_NAMED ? "...)" : ")");
	else
		text->len = 0;
}
