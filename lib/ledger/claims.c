/* Record by record: is it new, and what does it show? */
#include "ledger/claims.h"

#include <stdlib.h>

#include "base/run.h"

#define FILE_SOURCE "file:"
#define MAX_WEIGHT 20000
/* A run without end must forget in the end which offsets between its records it has claimed. */
#define MAX_REMEMBERED_RANGES 100000

/*
 * A replay's log and time tell it from the message at the same offset of a topic that was made
 * again. Letters without a log keep the name that they have in format 1.
 */
void claims_name_source(struct buf *name, const struct position *position, enum claim_kind kind)
{
	static const char *const prefixes[] = {"", "retry:", "retry-dead:"};

	name->len = 0;
	buf_add_str(name, prefixes[kind]);
	buf_add_str(name, position->is_file ? FILE_SOURCE : PARTITION_SOURCE);
	buf_add_percent(name, position->source, "/:#=+,@");
	if (position->is_file)
		return;
	buf_printf(name, ":%d", position->partition);
	if (kind == CLAIM_FIRST)
		return;
	struct slice rest = position->log, cluster;

	if (rest.len && slice_split(&rest, '.', &cluster)) {
		buf_printf(name, ":%lld@", (long long)(position->ts / 1000));
		buf_add_percent(name, cluster, "");
	} else {
		buf_printf(name, ":%lld", (long long)(position->ts / 3600000));
	}
}

static bool is_current(const struct claims *claims, const struct position *position,
		       enum claim_kind kind)
{
	return claims->current && kind == CLAIM_FIRST && claims->current->kind == CLAIM_FIRST &&
	       claims->current_partition == position->partition &&
	       claims->current_is_file == position->is_file &&
	       slice_equal(buf_slice(&claims->current_source), position->source);
}

static struct ranges *ranges_in(struct map *map, struct slice key)
{
	struct map_entry *slot = map_entry(map, key);

	return slot->value ? slot->value : (slot->value = NEW(struct ranges));
}

static void make_current(struct claims *claims, const struct position *position,
			 enum claim_kind kind)
{
	claims_name_source(&claims->name, position, kind);

	struct map_entry *slot = map_entry(&claims->by_source, buf_slice(&claims->name));

	if (!slot->value) {
		struct claim *claim = slot->value = NEW(struct claim);

		*claim = (struct claim){.kind = kind,
					.partition = position->partition,
					.latest = NO_POINT,
					.known = log_identity_empty(),
					.met = log_identity_empty()};
		if (kind == CLAIM_FIRST && !position->is_file)
			claim->topic = slice_dup(position->source);
		if (claim->topic && claims->seen_by_all && stage_self.in_batch)
			claim->seen_by_all = ranges_in(claims->seen_by_all, slot->key);
	}
	claims->current = slot->value;
	claims->current_partition = position->partition;
	claims->current_is_file = position->is_file;
	claims->current_source.len = 0;
	buf_add_slice(&claims->current_source, position->source);
}

/* A topic is made again as a whole, so any of its partitions shows which log the account has. */
static void know_by_sibling(const struct claims *claims, struct claim *claim)
{
	const struct map *account = map_get(&claims->dest->ledger.accounts, claims->account);
	struct slice topic = buf_slice(&claims->name);

	while (topic.data[topic.len - 1] != ':')
		topic.len--;
	for (size_t i = 0; account && i < account->count; i++) {
		const struct ledger_entry *entry = account->entries[i].value;
		struct slice source = account->entries[i].key;
		int64_t partition;

		if (source.len <= topic.len || memcmp(source.data, topic.data, topic.len) != 0 ||
		    !slice_to_int64(slice_after(source, topic.len), &partition) ||
		    !entry->log.name || !ledger_entry_holds_any(entry))
			continue;
		struct log_identity log = log_identity_empty();

		log.name = entry->log.name;
		log.told = entry->log.told.offset >= 0 ? entry->log.told : entry->log.last;
		log_identity_merge(&claim->known, &log);
		claim->known_partition = (int32_t)partition;
		return;
	}
}

struct claim *claims_open(struct claims *claims, const struct position *position,
			  enum claim_kind kind, struct error *err)
{
	if (!is_current(claims, position, kind))
		make_current(claims, position, kind);

	struct claim *claim = claims->current;
	struct slice source = buf_slice(&claims->name);
	const struct ledger_entry *entry =
		ledger_find(&claims->dest->ledger, claims->account, source);
	int64_t lowest = position->offset;

	if (claim->latest != NO_POINT && point_offset(claim->latest) < lowest)
		lowest = point_offset(claim->latest);
	if (!archive_look_up(&claims->archive, claims->dest, claims->account, source, lowest,
			     &claim->before, err))
		return NULL;
	claim->known_partition = claim->partition;
	if (ledger_entry_holds_any(entry))
		log_identity_merge(&claim->known, &entry->log);
	else if (claim->topic)
		know_by_sibling(claims, claim);
	claim->looked_up = true;
	claims->weight++;
	if (kind != CLAIM_FIRST)
		claims->known_weight += claim->before.count;
	return claim;
}

/* A first run by hand and then a group, or a renamed group, would double rows without a word. */
static void mention_other_account(struct claims *claims, const struct position *position, point at)
{
	const struct ledger *ledger = &claims->dest->ledger;

	for (size_t i = 0; claims->mention_others && i < ledger->accounts.count; i++) {
		struct slice other = ledger->accounts.entries[i].key;
		const struct ledger_entry *entry =
			ledger_find(ledger, other, buf_slice(&claims->name));

		if (entry && ranges_contain(&entry->stored, at) &&
		    log_identity_judge(&entry->log, position,
				       entry->log.committed_at != NO_TIMESTAMP) != LOG_OTHER) {
			report("the account '%.*s' has %s already, and '%.*s' stores it again; if that is the same pipeline, name the first with --ledger",
			       SLICE_ARG(other), buf_str(&claims->name),
			       SLICE_ARG(claims->account));
			claims->mention_others = false;
		}
	}
}

/* The archive does not say whose its entries are. */
bool claims_know_files(const struct claims *claims)
{
	const struct ledger *ledger = &claims->dest->ledger;
	const struct map *account = map_get(&ledger->accounts, claims->account);

	for (size_t i = 0; account && i < account->count; i++)
		if (slice_starts(account->entries[i].key, FILE_SOURCE))
			return true;
	return ledger->archivings;
}

/* A result does not say which files it was made of, so nothing shows which of its rows are new. */
static bool check_unmerged(const struct claims *claims, const struct position *position,
			   struct error *err)
{
	return !claims->refuse_merged || !position->is_file ||
	       !layout_is_merged(position->source) ||
	       fail(err,
		    "gcs-compact made this file of others, whose rows the account '%.*s' may have already; if it has none of them, use --allow-merged",
		    SLICE_ARG(claims->account));
}

bool claims_refuse_log(const struct claims *claims, struct error *err)
{
	return fail(
		err,
		"the account '%.*s' holds offsets of another log by this name: the topic was recreated, or is on another cluster; "
		"to store this one too, read it from the beginning into a new account: give kconsume -G a new group, or %s --ledger a new name",
		SLICE_ARG(claims->account), tool_name);
}

static bool check_log(struct claims *claims, struct claim *claim, const struct position *position,
		      bool covered, struct error *err)
{
	enum log_match match = log_identity_judge(&claim->known, position, covered);

	if (match == LOG_OTHER || log_identity_compare(&claim->met, position->log) == LOG_OTHER)
		return claims_refuse_log(claims, err);
	if (match == LOG_SAME)
		claim->log_confirmed = true;
	return true;
}

struct range claims_range_of(const struct position *position, enum claim_kind kind)
{
	point first = point_first(position->offset);

	if (kind != CLAIM_FIRST)
		return (struct range){first + position->share.first, first + position->share.last};
	if (position->part == NO_PART)
		return (struct range){first, point_last(position->offset)};
	return (struct range){first + position->part, first + position->part};
}

static struct slice key_of(const struct position *position)
{
	return (struct slice){(const char *)&position->offset, sizeof(position->offset)};
}

static void extend_run(struct claim *claim, struct range record)
{
	trail_add(&claim->seen, record.first, record.last);
	if (claim->seen_by_all)
		ranges_add(claim->seen_by_all, record);
	if (claim->latest != NO_POINT && !claim->run_broke)
		record.first = claim->latest + 1;
	ranges_add(&claim->spans, record);
	claim->latest = record.last;
}

static enum claim_verdict check_first(struct claims *claims, struct claim *claim,
				      const struct position *position, struct error *err)
{
	struct range record = claims_range_of(position, CLAIM_FIRST);
	bool covered = ranges_contain(&claim->before, record.first);

	if (claim->topic && !check_log(claims, claim, position, covered, err))
		return CLAIM_REFUSED;
	if (record.first <= claim->latest) {
		error_set(
			err,
			"this record follows offset %lld, and the ledger needs offsets that rise; sort the input and run again, number the records of one message in _pipe.part, or use --no-ledger",
			(long long)point_offset(claim->latest));
		return CLAIM_OUT_OF_ORDER;
	}
	claim->run_broke = position->from != claim->from;
	claim->from = position->from;
	if (!covered)
		return CLAIM_NEW;
	claim->skipped_any = true;
	extend_run(claim, record);
	return CLAIM_STORED;
}

static enum claim_verdict check_replay(const struct claim *claim, const struct position *position)
{
	struct range record = claims_range_of(position, claim->kind);
	const struct ranges *in_commit = map_get(&claim->replayed, key_of(position));
	enum coverage before = ranges_cover(&claim->before, record);
	enum coverage now = in_commit ? ranges_cover(in_commit, record) : COVERS_NONE;

	if (before == COVERS_ALL || now == COVERS_ALL)
		return CLAIM_STORED;
	return before == COVERS_NONE && now == COVERS_NONE ? CLAIM_NEW : CLAIM_PARTLY_STORED;
}

enum claim_verdict claims_check(struct claims *claims, const struct position *position,
				enum claim_kind kind, struct error *err)
{
	point at = claims_range_of(position, kind).first;

	if (!is_current(claims, position, kind))
		make_current(claims, position, kind);

	struct claim *claim = claims->current;

	if (!claim->looked_up && !claims_open(claims, position, kind, err))
		return CLAIM_REFUSED;
	if (!claim->before.count && !claim->spans.count) {
		if (kind == CLAIM_FIRST && !check_unmerged(claims, position, err))
			return CLAIM_REFUSED;
		mention_other_account(claims, position, at);
	}
	if (kind == CLAIM_FIRST)
		return check_first(claims, claim, position, err);
	return check_replay(claim, position);
}

void claims_add(struct claims *claims, const struct position *position)
{
	struct claim *claim = claims->current;
	struct range record = claims_range_of(position, claim->kind);

	if (claim->kind == CLAIM_FIRST) {
		extend_run(claim, record);
		if (claim->topic)
			log_identity_note(&claim->met, position);
		return;
	}
	if (!claim->spans.count ||
	    claim->spans.items[claim->spans.count - 1].last + 1 != record.first)
		claims->weight++;
	ranges_add(ranges_in(&claim->replayed, key_of(position)), record);
	LIST_PUSH(&claim->spans, record);
}

/* Each commit of replays rewrites those before it, so the commits grow to keep that linear. */
bool claims_are_heavy(const struct claims *claims)
{
	return claims->weight >= MAX_WEIGHT + claims->known_weight;
}

void claims_free_ranges(void *ranges)
{
	ranges_free(ranges);
	free(ranges);
}

static void forget_commit(struct claim *claim)
{
	ranges_free(&claim->before);
	ranges_free(&claim->spans);
	ranges_free(&claim->ours);
	ranges_free(&claim->tail);
	map_free(&claim->replayed, claims_free_ranges);
	log_identity_clear(&claim->known);
	log_identity_clear(&claim->met);
	claim->looked_up = claim->skipped_any = false;
	claim->told = NULL;
}

static void free_claim(void *memory)
{
	struct claim *claim = memory;

	if (!claim)
		return;
	forget_commit(claim);
	trail_free(&claim->seen);
	ranges_free(&claim->done);
	ranges_free(&claim->passed);
	free(claim->topic);
	free(claim);
}

/* Files come in turn, so only partitions and the current file keep their order checked. */
void claims_reset(struct claims *claims)
{
	struct map kept = {0};

	for (size_t i = 0; i < claims->by_source.count; i++) {
		struct map_entry *slot = &claims->by_source.entries[i];
		struct claim *claim = slot->value;

		if (!claim->topic && claim != claims->current)
			continue;
		forget_commit(claim);
		if (!stage_self.in_batch && claim->seen.count > MAX_REMEMBERED_RANGES) {
			trail_free(&claim->seen);
			ranges_free(&claim->done);
		}
		map_entry(&kept, slot->key)->value = claim;
		slot->value = NULL;
	}
	map_free(&claims->by_source, free_claim);
	claims->by_source = kept;
	claims->weight = claims->known_weight = 0;
}

void claims_free(struct claims *claims)
{
	map_free(&claims->by_source, free_claim);
	buf_free(&claims->current_source);
	buf_free(&claims->name);
	archive_free(&claims->archive);
}
