#include "groups/reset.h"

#include <stdlib.h>

#include "groups/rows.h"
#include "kafka/admin.h"
#include "kafka/mark.h"

struct offset_move {
	const partition_entry *commit; /* its offset is negative if there is none */
	bool of_other_log;
	int64_t from; /* where the group would go on: its commit, or else the oldest message */
	int64_t to;
};

struct reset {
	const struct reset_options *options;
	struct kafka_reader *reader;
	partition_list *commits;
	LIST(struct offset_move) moves;
};

#define each_move(move, reset)                                                                     \
	for (struct offset_move * (move) = (reset)->moves.items;                                   \
	     (move) < (reset)->moves.items + (reset)->moves.count; (move)++)

static bool has_place(const struct offset_move *move)
{
	return move->commit->offset >= 0 && !move->of_other_log;
}

static int64_t skipped(const struct offset_move *move)
{
	return move->to > move->from ? move->to - move->from : 0;
}

static int64_t repeated(const struct offset_move *move)
{
	return move->to < move->from ? move->from - move->to : 0;
}

static void find_places(struct reset *reset)
{
	struct kafka_client *client = kafka_reader_client(reset->reader);

	reset->commits = kafka_admin_commits(client, reset->options->group,
					     kafka_reader_partitions(reset->reader));
	rd_kafka_topic_partition_list_sort(reset->commits, NULL, NULL);
	partition_list *lows = cluster_offsets(client, reset->commits, RD_KAFKA_OFFSET_BEGINNING);
	bool *is_other = commits_of_other_logs(kafka_reader_logs(reset->reader), reset->commits);

	for (int i = 0; i < reset->commits->cnt; i++) {
		struct offset_move move = {&reset->commits->elems[i], .of_other_log = is_other[i]};

		move.from = has_place(&move) ? move.commit->offset : lows->elems[i].offset;
		LIST_PUSH(&reset->moves, move);
	}
	partition_list_free(lows);
	free(is_other);
}

/* Starts the reader as for a new group, or at `offset`, and returns where it then stands. */
static const struct kafka_partition *start_reader(struct reset *reset, int64_t offset)
{
	partition_list *starts = partition_list_new();
	size_t count;

	each_entry(commit, reset->commits)
		partition_list_add(starts, commit->topic, commit->partition)->offset = offset;
	kafka_reader_start(reset->reader, starts);
	partition_list_free(starts);
	return kafka_reader_positions(reset->reader, &count);
}

static void aim_at_start(struct reset *reset)
{
	const struct kafka_partition *start = start_reader(reset, RD_KAFKA_OFFSET_INVALID);

	each_move(move, reset)
		move->to = start++->next;
}

/* Markers and aborted messages may lie before it. -1 if there is none. */
static int64_t next_message(struct reset *reset, int64_t from)
{
	struct kafka_message message;
	enum kafka_reader_event event;

	start_reader(reset, from);
	while ((event = kafka_reader_next(reset->reader, &message, READER_TICK_MS)) == READER_IDLE)
		continue;
	if (event == READER_FAILED)
		exit(EXIT_FAILED);
	return event == READER_MESSAGE ? message.kafka->offset : -1;
}

/* A message that cannot even be fetched must be skipped too, so it is not read if need not be. */
static bool is_next(struct reset *reset, const struct offset_move *move, int64_t offset,
		    int64_t *next)
{
	partition_list *high =
		kafka_logs_high_watermarks(kafka_reader_logs(reset->reader), reset->commits);
	bool exists = offset < high->elems->offset;

	partition_list_free(high);
	*next = exists && offset == move->from ? offset : next_message(reset, move->from);
	return *next == offset;
}

static void aim_past_message(struct reset *reset)
{
	struct offset_move *move = reset->moves.items;
	const char *topic = move->commit->topic;
	int32_t partition = move->commit->partition;
	int64_t skip = reset->options->skip, next;

	if (reset->moves.count > 1)
		die_usage("--skip is for one message; give one topic, and its partition with -p");
	if (move->of_other_log)
		die("%s[%d]: the group's offset %lld is of another log by this name; say with -o where to go on",
		    topic, partition, (long long)move->commit->offset);
	move->to = move->from > skip ? move->from : skip + 1;
	if (move->from > skip || is_next(reset, move, skip, &next))
		return;
	if (next < 0 || next > skip)
		die("%s[%d] has no message to read at offset %lld", topic, partition,
		    (long long)skip);
	die("%s[%d]: the group has yet to read offsets %lld to %lld, which would be lost too; run it "
	    "with --max-records 1 until it stops at the message, or skip them all with -o %lld",
	    topic, partition, (long long)next, (long long)skip - 1, (long long)skip + 1);
}

static void print_plan(const struct reset *reset)
{
	json_t *rows = json_array();

	each_move(move, reset) {
		const partition_entry *commit = move->commit;

		json_array_append_new(
			rows,
			json_pack("{s:o, s:s, s:i, s:o, s:I, s:I, s:I}", "group",
				  rows_name(reset->options->group), "topic", commit->topic,
				  "partition", commit->partition, "committed",
				  commit->offset < 0 ? json_null() : json_integer(commit->offset),
				  "new", (json_int_t)move->to, "skipped", (json_int_t)skipped(move),
				  "again", (json_int_t)repeated(move)));
	}
	rows_print(rows, reset->options->as_table);
}

/* Of the offsets that are read again, those that no mark says a batch of the group has had. */
static int64_t unvouched(const struct offset_move *move)
{
	int64_t vouched_from = commit_mark_read(move->commit).from;

	return repeated(move) && move->to < vouched_from ? vouched_from - move->to : 0;
}

static void explain_plan(const struct reset *reset)
{
	int64_t lost = 0, again = 0, unknown = 0;
	bool has_commits = false;
	const char *other_log = NULL;

	each_move(move, reset) {
		lost += skipped(move);
		again += repeated(move);
		unknown += unvouched(move);
		has_commits |= move->commit->offset >= 0;
		other_log = move->of_other_log ? move->commit->topic : other_log;
	}
	if (!has_commits)
		report("group %s has no commits there yet; check its name", reset->options->group);
	if (other_log)
		report("the group's commits on %s are of another log by this name; a ledger that has the "
		       "old log refuses the new one, until it is read into a new account",
		       other_log);
	if (lost)
		report("offsets that the group will never read: %lld", (long long)lost);
	if (again)
		report("offsets that the group will read again: %lld; gcs-put and iceberg-put skip what "
		       "their account has stored or dropped, and other commands get them twice",
		       (long long)again);
	if (unknown)
		report("for %lld of those, the commits do not show that kconsume --into read them; what "
		       "another consumer has stored of them is stored twice",
		       (long long)unknown);
}

/*
 * After a skip the mark vouches for no batch, or a sink could take the skipped offsets for done.
 * The note stays: its stage sees by itself that offsets have gone back, and would trust a lack.
 */
static void add_commit(partition_list *commits, const struct reset *reset,
		       const struct offset_move *move)
{
	struct commit_mark old = commit_mark_read(move->commit);
	const char *topic = move->commit->topic;
	bool still_holds = repeated(move) && !unvouched(move);
	struct commit_mark mark = {
		.from = still_holds ? old.from : move->to,
		.untold = still_holds && old.untold < move->to ? old.untold : move->to,
		.log = kafka_logs_name(kafka_reader_logs(reset->reader), topic),
		.last = has_place(move) && old.last.offset < move->to ? old.last : NO_FINGERPRINT,
		.note = old.note,
	};
	partition_entry *commit = partition_list_add(commits, topic, move->commit->partition);

	commit->offset = move->to;
	commit_mark_put(commit, &mark);
}

static bool is_live(struct kafka_client *client, const char *group)
{
	if (client->is_mock)
		return false;
	struct kafka_group_state state = kafka_admin_describe(client, group);
	bool live = state.members.count || state.hides_members;

	kafka_group_state_free(&state);
	return live;
}

static void conclude(const struct reset *reset)
{
	struct kafka_client *client = kafka_reader_client(reset->reader);
	const char *group = reset->options->group;
	partition_list *commits = partition_list_new();

	each_move(move, reset)
		if (!has_place(move) || move->to != move->from)
			add_commit(commits, reset, move);
	/* The broker looks again, so a member that joins in between is no danger. */
	bool refused = is_live(client, group) || (reset->options->execute && commits->cnt &&
						  !kafka_admin_set_commits(client, group, commits));

	if (refused && client->is_mock)
		die("kmock cannot reset a group that has ever had a member");
	if (refused)
		die("group %s is live, so nothing is changed; stop what kgroup members lists; a "
		    "killed or static member stays for its session.timeout.ms",
		    group);
	if (!commits->cnt)
		report("there is nothing to change");
	else if (!reset->options->execute)
		report("this is only the plan; --execute carries it out");
	partition_list_free(commits);
}

void group_reset(const struct kafka_settings *settings, const struct reset_options *options)
{
	struct kafka_reader_options reading = options->reading;

	reading.first_only = true;
	struct reset reset = {options, .reader = kafka_reader_open(settings, &reading)};

	find_places(&reset);
	if (options->skip == RESET_NO_SKIP)
		aim_at_start(&reset);
	else
		aim_past_message(&reset);
	kafka_reader_stop(reset.reader);
	print_plan(&reset);
	explain_plan(&reset);
	conclude(&reset);
	free(reset.moves.items);
	partition_list_free(reset.commits);
	kafka_reader_close(reset.reader);
}
