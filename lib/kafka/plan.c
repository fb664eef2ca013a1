#include "kafka/plan.h"

#include <stdlib.h>

#include "base/set.h"
#include "kafka/internal.h"
#include "kafka/mark.h"

/* The offsets that a partition holds: from `low` to just before `high`. */
struct log_bounds {
	int64_t low, high;
};

static void add_numbered(partition_list *chosen, const partition_list *all, const char *topic,
			 struct strings numbers)
{
	for (size_t i = 0; i < numbers.count; i++) {
		int64_t id;

		if (!slice_to_int64(slice_of(numbers.items[i]), &id) || id < 0 || id > INT32_MAX)
			die_usage("-p: '%s' is no partition number", numbers.items[i]);
		if (!partition_list_find(all, topic, (int32_t)id))
			die("%s has no partition %d; kconsume -L lists them", topic, (int)id);
		if (!partition_list_find(chosen, topic, (int32_t)id))
			partition_list_add(chosen, topic, (int32_t)id);
	}
}

static partition_list *select_partitions(struct kafka_client *client,
					 const struct kafka_reader_options *options)
{
	partition_list *all = cluster_partitions(client, options->topics);

	for (int i = all->cnt; i--;)
		if (internal_topic_is_left_out(options->topics, all->elems[i].topic))
			rd_kafka_topic_partition_list_del_by_idx(all, i);
	if (options->topics.count && !all->cnt)
		die("no topic matches %s; kconsume -L lists them", options->topics.items[0]);
	if (!options->partitions.count)
		return all;
	partition_list *chosen = partition_list_new();

	each_entry(entry, all)
		if (entry->partition == 0)
			add_numbered(chosen, all, entry->topic, options->partitions);
	partition_list_free(all);
	return chosen;
}

void read_plan_open(struct read_plan *plan, struct kafka_client *client,
		    const struct kafka_reader_options *options)
{
	*plan = (struct read_plan){client, options, kafka_logs_new(client),
				   select_partitions(client, options),
				   .added = partition_list_new()};
}

void read_plan_close(struct read_plan *plan)
{
	kafka_logs_free(plan->logs);
	partition_list_free(plan->selected);
	partition_list_free(plan->added);
}

partition_list *read_plan_ends(const struct read_plan *plan)
{
	const struct read_range *range = &plan->options->range;
	partition_list *ends = cluster_offsets(plan->client, plan->selected, RD_KAFKA_OFFSET_END);

	if (!range->has_until)
		return ends;
	partition_list *later = cluster_offsets(plan->client, plan->selected, range->until);

	for (int i = 0; i < ends->cnt; i++)
		if (later->elems[i].offset >= 0 && later->elems[i].offset < ends->elems[i].offset)
			ends->elems[i].offset = later->elems[i].offset;
	partition_list_free(later);
	return ends;
}

static bool is_named(struct strings names, const char *topic)
{
	for (size_t i = 0; i < names.count; i++)
		if (strcmp(names.items[i], topic) == 0)
			return true;
	return false;
}

/* Partitions are added at the end of a topic, and topics join a pattern unasked. */
void read_plan_note_commits(struct read_plan *plan, const partition_list *commits)
{
	struct map highest = {0};

	each_entry(commit, commits)
		if (commit->offset >= 0)
			map_entry(&highest, slice_of(commit->topic))->value = commit;
	each_entry(entry, commits) {
		const partition_entry *last = map_get(&highest, slice_of(entry->topic));

		if (last ? entry->partition > last->partition
			 : highest.count && !is_named(plan->options->topics, entry->topic))
			partition_list_add(plan->added, entry->topic, entry->partition);
	}
	plan->has_commits = highest.count;
	map_free(&highest, NULL);
}

/*
 * A partition without a commit starts at `low`. If the group was there before it, messages are
 * lost. That is no refusal, as it looks the same to the later members of a group that is starting.
 */
static void mention_expired(const struct read_plan *plan, const struct kafka_partition *p,
			    int64_t first, int64_t low)
{
	if (first < low && !plan->options->first_only &&
	    (plan->has_commits || !partition_list_find(plan->selected, p->topic, p->id)))
		report("%s[%d]: offsets %lld to %lld were deleted before they were read; the group has no commit there, and starts after them",
		       p->topic, p->id, (long long)first, (long long)low - 1);
}

/* `err` says why the partition cannot go on from `next`. */
static bool start_over(const struct read_plan *plan, struct kafka_partition *p, int64_t low,
		       struct error *err)
{
	if (!plan->options->allow_gap)
		return fail(err, "%s; --allow-gap goes on from offset %lld", err->message,
			    (long long)low);
	/* A peek at the oldest message loses nothing. */
	if (!plan->options->first_only)
		report("%s; going on from offset %lld", err->message, (long long)low);
	p->from = p->untold = p->next = low;
	p->last = p->anchor = NO_FINGERPRINT;
	return true;
}

static bool skip_gap(const struct read_plan *plan, struct kafka_partition *p, struct log_bounds log,
		     struct error *err)
{
	if (p->next < log.low)
		error_set(err, "%s[%d]: offsets %lld to %lld were deleted before they were read",
			  p->topic, p->id, (long long)p->next, (long long)log.low - 1);
	else
		error_set(
			err,
			"%s[%d]: offset %lld is not in the log, which ends at %lld; the topic was made again or cut short",
			p->topic, p->id, (long long)p->next, (long long)log.high);
	return start_over(plan, p, log.low, err);
}

static int64_t only_offset(partition_list *answer)
{
	int64_t offset = answer->elems->offset;

	partition_list_free(answer);
	return offset;
}

static partition_list *list_of(const struct kafka_partition *p)
{
	partition_list *one = partition_list_new();

	partition_list_add(one, p->topic, p->id);
	return one;
}

/* `log.high` stops at the first open transaction, but an offset beyond that is still in the log. */
static struct log_bounds reaching(const struct read_plan *plan, const struct kafka_partition *p,
				  struct log_bounds log, int64_t offset)
{
	if (offset > log.high) {
		partition_list *one = list_of(p);

		log.high = only_offset(kafka_logs_high_watermarks(plan->logs, one));
		partition_list_free(one);
	}
	return log;
}

/* `timed` is the first offset at or after the range's time, if it has one. */
static int64_t range_start(const struct read_range *range, struct log_bounds log, int64_t timed)
{
	switch (range->start) {
	case START_END:
		return log.high;
	case START_OFFSET:
		return range->start_value;
	case START_TAIL:
		return log.high - range->start_value;
	case START_TIME:
		return timed < 0 ? log.high : timed;
	default:
		return log.low;
	}
}

static void begin(const struct read_plan *plan, struct kafka_partition *p, struct log_bounds log,
		  int64_t timed)
{
	const struct read_range *range = &plan->options->range;
	int64_t start = range_start(range, log, timed);

	log = reaching(plan, p, log, start);
	if (range->start == START_OFFSET && start > log.high)
		die("%s[%d] ends at offset %lld, before %lld; -p picks partitions", p->topic, p->id,
		    (long long)log.high, (long long)start);
	if (range->start == START_OFFSET && start && start < log.low)
		report("%s[%d] starts at offset %lld, after %lld", p->topic, p->id,
		       (long long)log.low, (long long)start);
	p->untold = p->next = start > log.low ? start : log.low;
	p->from = start > log.low ? start : 0;
}

static void leave_other_log(const struct read_plan *plan, struct kafka_partition *p, int64_t low)
{
	struct error err;

	error_set(
		&err,
		"%s[%d]: the group's offset %lld is of another log by this name: the topic was made again or cut short, or this is another cluster",
		p->topic, p->id, (long long)p->next);
	if (!start_over(plan, p, low, &err))
		die("%s; or give -G a new group, which also has a new account in gcs-put's ledger",
		    err.message);
}

static void resume(const struct read_plan *plan, struct kafka_partition *p, struct log_bounds log,
		   const partition_entry *commit)
{
	struct commit_mark mark = commit_mark_read(commit);
	struct error err;

	p->resumed = true;
	p->next = commit->offset;
	p->from = plan->options->trust_marks ? mark.from : commit->offset;
	p->untold = mark.untold;
	p->last = mark.last;
	buf_add_slice(&p->note, mark.note);
	log = reaching(plan, p, log, p->next);
	if (log_compare(slice_of(mark.log.text), slice_of(p->log.text)) == LOG_OTHER)
		leave_other_log(plan, p, log.low);
	else if ((p->next < log.low || p->next > log.high) && !skip_gap(plan, p, log, &err))
		die("%s", err.message);
}

/* A commit holds only if the message before it is still the one that was read. */
static void check_resumed(const struct read_plan *plan, struct kafka_partition *partitions,
			  const partition_list *lows)
{
	LIST(struct log_check) checks = {0};

	for (struct kafka_partition *p = partitions; p < partitions + lows->cnt; p++)
		if (p->last.offset >= lows->elems[p - partitions].offset)
			LIST_PUSH(&checks,
				  (struct log_check){p->topic, p->id, p->last, .owner = p});
	kafka_logs_check(plan->logs, checks.items, checks.count);
	for (size_t i = 0; i < checks.count; i++) {
		struct kafka_partition *p = checks.items[i].owner;

		if (checks.items[i].match == LOG_OTHER)
			leave_other_log(plan, p, lows->elems[p - partitions].offset);
	}
	free(checks.items);
}

/* All of such a partition lies after "the end", and after what the group has read. */
static bool is_young(const struct read_plan *plan, const struct kafka_partition *p)
{
	return partition_list_find(plan->added, p->topic, p->id) ||
	       (plan->options->range.start != START_TIME &&
		!partition_list_find(plan->selected, p->topic, p->id));
}

void read_plan_starts(const struct read_plan *plan, const partition_list *commits,
		      struct kafka_partition *partitions)
{
	const struct read_range *range = &plan->options->range;

	if (!plan->options->first_only)
		kafka_logs_refresh(plan->logs, commits);
	/* The ends come before the times: a message that arrives in between must not be passed. */
	partition_list *lows = cluster_offsets(plan->client, commits, RD_KAFKA_OFFSET_BEGINNING);
	partition_list *highs = cluster_offsets(plan->client, commits, RD_KAFKA_OFFSET_END);
	partition_list *timed = range->start == START_TIME
					? cluster_offsets(plan->client, commits, range->start_value)
					: NULL;

	for (int i = 0; i < commits->cnt; i++) {
		struct log_bounds log = {lows->elems[i].offset, highs->elems[i].offset};
		struct kafka_partition *p = &partitions[i];

		p->log = kafka_logs_name(plan->logs, p->topic);
		p->last = NO_FINGERPRINT;
		if (commits->elems[i].offset >= 0)
			resume(plan, p, log, &commits->elems[i]);
		else if (is_young(plan, p))
			p->untold = p->next = log.low;
		else
			begin(plan, p, log, timed ? timed->elems[i].offset : -1);
		if (!p->resumed && !p->from)
			mention_expired(plan, p, 0, log.low);
	}
	check_resumed(plan, partitions, lows);
	partition_list_free(lows);
	partition_list_free(highs);
	if (timed)
		partition_list_free(timed);
}

static bool made_again(const struct kafka_partition *p, struct error *err)
{
	return fail(
		err,
		"%s was made again or cut short while it was read, so its offsets mean other messages now; nothing more is read or committed",
		p->topic);
}

static bool has_same_name(const struct read_plan *plan, const struct kafka_partition *p)
{
	return log_compare(slice_of(kafka_logs_name(plan->logs, p->topic).text),
			   slice_of(p->log.text)) != LOG_OTHER;
}

bool read_plan_after_gap(const struct read_plan *plan, struct kafka_partition *p, struct error *err)
{
	partition_list *one = list_of(p);
	struct log_bounds log = {
		only_offset(cluster_offsets(plan->client, one, RD_KAFKA_OFFSET_BEGINNING)),
		only_offset(kafka_logs_high_watermarks(plan->logs, one))};
	bool wants_oldest = !p->resumed && !p->from && p->next == p->first;

	kafka_logs_refresh(plan->logs, one);
	partition_list_free(one);
	/* One run cannot hand out two messages for one offset, even if gaps are allowed. */
	if (!plan->options->first_only && (p->next >= log.low || !has_same_name(plan, p)))
		return made_again(p, err);
	if (!wants_oldest || p->next >= log.low)
		return skip_gap(plan, p, log, err);
	mention_expired(plan, p, p->next, log.low);
	p->first = p->settled = p->untold = p->next = log.low;
	return true;
}

/* A topic is made again as a whole, so one partition speaks for all. */
bool read_plan_confirm(const struct read_plan *plan, struct kafka_partition *partitions,
		       size_t count, struct error *err)
{
	if (plan->options->first_only)
		return true;
	partition_list *all = partition_list_new();
	const struct kafka_partition *changed = NULL;
	LIST(struct log_check) checks = {0};
	struct map checked = {0};

	for (struct kafka_partition *p = partitions; p < partitions + count; p++)
		partition_list_add(all, p->topic, p->id);
	kafka_logs_refresh(plan->logs, all);
	partition_list_free(all);
	for (struct kafka_partition *p = partitions; p < partitions + count; p++) {
		if (!has_same_name(plan, p))
			changed = p;
		else if (!strchr(p->log.text, '.') && p->anchor.offset >= 0 &&
			 set_add(&checked, slice_of(p->topic)))
			LIST_PUSH(&checks,
				  (struct log_check){p->topic, p->id, p->anchor, .owner = p});
	}
	kafka_logs_check(plan->logs, checks.items, checks.count);
	for (size_t i = 0; i < checks.count; i++)
		if (checks.items[i].match == LOG_OTHER)
			changed = checks.items[i].owner;
	for (size_t i = 0; !changed && i < count; i++)
		if (partitions[i].last.offset >= 0)
			partitions[i].anchor = partitions[i].last;
	map_free(&checked, NULL);
	free(checks.items);
	return !changed || made_again(changed, err);
}
