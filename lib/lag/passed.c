/*
 * Times need not rise within a partition, so no offset divides the old messages from the new. The
 * only proof is to read all that the group has left, and to find no old one in it.
 */
#include "lag/passed.h"

#include <stdlib.h>

#include "base/instant.h"
#include "kafka/mark.h"

#define FIRST_PAUSE_MS 100
#define LONGEST_PAUSE_MS 5000

/* An old message that a group has not committed. */
struct straggler {
	char *topic; /* NULL if none is known */
	int32_t partition;
	int64_t offset, ts;
	bool is_held_back;
};

struct inquiry {
	struct kafka_reader *reader;
	struct strings topics;
	int64_t time_ms;
	struct straggler straggler;
};

/* Static, since a client that is slow to close may outlast its caller. */
static const struct kafka_settings *isolated(const struct kafka_settings *usual, bool uncommitted)
{
	static struct kafka_settings both[2];
	struct kafka_settings *settings = &both[uncommitted];

	if (settings->properties)
		return settings;
	*settings = *usual;
	settings->properties = json_copy(usual->properties);
	json_object_set_new(settings->properties, "isolation.level",
			    json_string(uncommitted ? "read_uncommitted" : "read_committed"));
	return settings;
}

/* Reads from each offset to the end, or to a straggler, and leaves the offsets where it got to. */
static void scan(struct inquiry *inquiry, partition_list *unread, bool held_back)
{
	const struct kafka_settings *usual = kafka_reader_client(inquiry->reader)->settings;
	struct kafka_reader_options options = {.range.bounded = true};
	enum kafka_reader_event event;
	struct kafka_message message;
	size_t count;

	each_entry(entry, unread)
		if (entry == unread->elems || strcmp(entry[-1].topic, entry->topic) != 0)
			LIST_PUSH(&options.topics, entry->topic);
	struct kafka_reader *reader = kafka_reader_open(isolated(usual, held_back), &options);

	kafka_reader_start(reader, unread);
	while ((event = kafka_reader_next(reader, &message, READER_TICK_MS)) < READER_END) {
		if (event == READER_IDLE)
			continue;
		int64_t ts = rd_kafka_message_timestamp(message.kafka, NULL);

		if (ts < inquiry->time_ms) {
			inquiry->straggler = (struct straggler){
				xstrdup(message.partition->topic), message.partition->id,
				message.kafka->offset, ts, held_back};
			break;
		}
	}
	if (event == READER_FAILED)
		exit(EXIT_FAILED);
	const struct kafka_partition *positions = kafka_reader_positions(reader, &count);

	for (size_t i = 0; i < count; i++)
		unread->elems[i].offset = positions[i].next;
	kafka_reader_close(reader);
	free(options.topics.items);
}

/* Those of `offsets` that are below their partition's end in `ends`. It frees `offsets`. */
static partition_list *short_of(partition_list *offsets, const partition_list *ends)
{
	partition_list *unread = partition_list_new();

	each_entry(entry, offsets)
		if (entry->offset <
		    partition_list_find(ends, entry->topic, entry->partition)->offset)
			partition_list_add(unread, entry->topic, entry->partition)->offset =
				entry->offset;
	partition_list_free(offsets);
	return unread;
}

/* Where the group has yet to read from. Dies if a commit does not vouch for all before it. */
static partition_list *starts_of(const struct inquiry *inquiry, const char *group,
				 const partition_list *commits)
{
	partition_list *starts = cluster_offsets(kafka_reader_client(inquiry->reader), commits,
						 RD_KAFKA_OFFSET_BEGINNING);
	bool *is_other = commits_of_other_logs(kafka_reader_logs(inquiry->reader), commits);

	each_entry(start, starts) {
		int64_t commit = commits->elems[start - starts->elems].offset;

		if (is_other[start - starts->elems])
			die("%s[%d]: the offset %lld of group %s is of another log by this name, so it "
			    "shows nothing of what is stored",
			    start->topic, start->partition, (long long)commit, group);
		if (commit >= 0 && commit < start->offset)
			die("%s[%d]: offsets %lld to %lld were deleted before group %s read them",
			    start->topic, start->partition, (long long)commit,
			    (long long)start->offset - 1, group);
		if (commit >= 0)
			start->offset = commit;
	}
	free(is_other);
	return starts;
}

static void find_straggler(struct inquiry *inquiry, const char *group,
			   const partition_list *commits)
{
	partition_list *highs =
		kafka_logs_high_watermarks(kafka_reader_logs(inquiry->reader), commits);
	partition_list *unread = short_of(starts_of(inquiry, group, commits), highs);

	free(inquiry->straggler.topic);
	inquiry->straggler.topic = NULL;
	if (unread->cnt)
		scan(inquiry, unread, false);
	/* What is left lies behind a transaction that is open, and may be as old. */
	unread = short_of(unread, highs);
	if (unread->cnt && !inquiry->straggler.topic)
		scan(inquiry, unread, true);
	partition_list_free(unread);
	partition_list_free(highs);
}

/* One that is held back may be aborted, and then no commit need ever pass it. */
static bool still_waits(const struct straggler *straggler, const partition_list *commits)
{
	if (!straggler->topic || straggler->is_held_back)
		return false;
	const partition_entry *commit =
		partition_list_find(commits, straggler->topic, straggler->partition);

	return commit && commit->offset <= straggler->offset;
}

static bool has_passed(struct inquiry *inquiry, const char *group)
{
	struct kafka_client *client = kafka_reader_client(inquiry->reader);
	partition_list *partitions = lag_partitions(client, inquiry->topics);
	partition_list *commits = lag_commits(client, group, true, inquiry->topics, partitions);

	if (!still_waits(&inquiry->straggler, commits))
		find_straggler(inquiry, group, commits);
	partition_list_free(commits);
	partition_list_free(partitions);
	return !inquiry->straggler.topic;
}

static void report_time(const char *before, int64_t ms, const char *after)
{
	struct buf time = {0};

	instant_format(&time, instant_from_count(ms, TIME_MILLIS));
	report("not yet: %s%s%s", before, ms < 0 ? "no time" : buf_str(&time), after);
	buf_free(&time);
}

static void report_straggler(const char *group, const struct straggler *straggler)
{
	char *which = xformat("group %s has not committed %s[%d]@%lld, of ", group,
			      straggler->topic, straggler->partition, (long long)straggler->offset);

	report_time(which, straggler->ts,
		    straggler->is_held_back ? ", which an open transaction holds back" : "");
	free(which);
}

/* False if the deadline has come. */
static bool pause_before(int64_t deadline, int64_t *pause_ms)
{
	int64_t left = deadline - clock_ms();

	if (left <= 0)
		return false;
	clock_sleep(left < *pause_ms ? left : *pause_ms);
	*pause_ms = 2 * *pause_ms < LONGEST_PAUSE_MS ? 2 * *pause_ms : LONGEST_PAUSE_MS;
	return true;
}

bool lag_await(struct kafka_reader *reader, struct strings groups, struct strings topics,
	       const struct lag_goal *goal)
{
	struct inquiry inquiry = {reader, topics, .time_ms = goal->time_ms};
	int64_t deadline = clock_ms() + goal->wait_ms, pause_ms = FIRST_PAUSE_MS;

	while (clock_wall_ms() < goal->time_ms + goal->late_ms)
		if (!pause_before(deadline, &pause_ms)) {
			report_time("older messages may arrive until ",
				    goal->time_ms + goal->late_ms, "");
			return false;
		}
	for (size_t i = 0; i < groups.count; i++)
		while (!has_passed(&inquiry, groups.items[i]))
			if (!pause_before(deadline, &pause_ms)) {
				report_straggler(groups.items[i], &inquiry.straggler);
				free(inquiry.straggler.topic);
				return false;
			}
	return true;
}
