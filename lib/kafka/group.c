#include "kafka/group.h"

#include <stdlib.h>

#include "kafka/internal.h"
#include "kafka/mark.h"

#define LEAVE_MS 3000

struct kafka_group {
	const char *name;
	struct kafka_client *client;
	struct kafka_reader *reader;
	const struct kafka_reader_options *options;
	bool revoked, leaving;
	partition_list *offered; /* an assignment that awaits kafka_group_rebalance */
	bool unsaved;		 /* the reader began somewhere that no commit records */
	/* A commit that was refused, and where the work behind it began. */
	partition_list *owed, *owed_since;
};

/* The group that we are in, if any. */
static struct kafka_group *joined;

static void forget(partition_list **list)
{
	if (*list)
		partition_list_free(*list);
	*list = NULL;
}

/* The group waits until we answer with rd_kafka_assign, and goes on with its heartbeats. */
static void on_rebalance(rd_kafka_t *rk, rd_kafka_resp_err_t event, partition_list *partitions,
			 void *opaque)
{
	struct kafka_group *group = ((struct kafka_client *)opaque)->owner;

	forget(&group->offered);
	if (group->leaving)
		rd_kafka_assign(rk, NULL);
	else if (event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS)
		group->offered = rd_kafka_topic_partition_list_copy(partitions);
	else
		group->revoked = true;
}

static void configure(rd_kafka_conf_t *conf)
{
	rd_kafka_conf_set_rebalance_cb(conf, on_rebalance);
}

static struct kafka_client *open_member(const struct kafka_settings *settings,
					struct kafka_group *group)
{
	/* The mock cluster makes each newcomer wait out a whole session. */
	static const struct kafka_property for_mock[] = {
		{"session.timeout.ms", "3000"},
		{"heartbeat.interval.ms", "200"},
		{0},
	};
	char *unwanted = internal_topics_blacklist(group->options->topics,
						   kafka_setting(settings, "topic.blacklist"));
	const struct kafka_property required[] = {
		{"group.id", group->name},
		{"group.protocol", "classic"},
		{"enable.auto.commit", "false"},
		{*unwanted ? "topic.blacklist" : NULL, unwanted},
		{0},
	};
	const char *strategy = kafka_setting(settings, "partition.assignment.strategy");

	if (strategy && strstr(strategy, "cooperative"))
		die_usage("partition.assignment.strategy must be range or roundrobin");
	struct kafka_client *client = kafka_client_open(
		settings,
		&(struct kafka_role){RD_KAFKA_CONSUMER,
				     kafka_reader_client(group->reader)->is_mock ? for_mock : NULL,
				     required, configure, group, false});

	free(unwanted);
	return client;
}

/* Else the group would hold our partitions back until the session had timed out. */
static void leave_at_exit(void)
{
	if (joined)
		kafka_group_leave(joined);
}

struct kafka_group *kafka_group_join(const struct kafka_settings *settings, const char *name,
				     struct kafka_reader *reader,
				     const struct kafka_reader_options *options)
{
	struct kafka_group *group = NEW(struct kafka_group);
	partition_list *topics = partition_list_new();

	*group = (struct kafka_group){.name = name, .reader = reader, .options = options};
	group->client = open_member(settings, group);
	/* Without a coordinator this fails in the end, whereas joining would wait for ever. */
	partition_list *commits = cluster_commits(group->client, kafka_reader_partitions(reader));

	kafka_reader_note_commits(reader, commits);
	partition_list_free(commits);
	for (size_t i = 0; i < options->topics.count; i++)
		if (!partition_list_find(topics, options->topics.items[i], RD_KAFKA_PARTITION_UA))
			partition_list_add(topics, options->topics.items[i], RD_KAFKA_PARTITION_UA);
	rd_kafka_resp_err_t code = rd_kafka_subscribe(group->client->rk, topics);

	if (code)
		die("cannot join group %s: %s", name, rd_kafka_err2str(code));
	partition_list_free(topics);
	joined = group;
	atexit(leave_at_exit);
	return group;
}

/* rd_kafka_consumer_close would wait for a broker that never answers. */
static bool close_in_time(const struct kafka_client *client)
{
	int64_t most = client->settings->outage_ms,
		deadline = clock_ms() + (most < LEAVE_MS ? most : LEAVE_MS);
	rd_kafka_queue_t *queue = rd_kafka_queue_new(client->rk);

	rd_kafka_error_destroy(rd_kafka_consumer_close_queue(client->rk, queue));
	while (!rd_kafka_consumer_closed(client->rk) && clock_ms() < deadline)
		rd_kafka_queue_poll_callback(queue, 5);
	rd_kafka_queue_destroy(queue);
	return rd_kafka_consumer_closed(client->rk);
}

void kafka_group_leave(struct kafka_group *group)
{
	joined = NULL;
	group->leaving = true;
	if (group->revoked || group->offered)
		rd_kafka_assign(group->client->rk, NULL);
	if (!close_in_time(group->client))
		return;
	kafka_client_close(group->client);
	forget(&group->offered);
	forget(&group->owed);
	forget(&group->owed_since);
	free(group);
}

static void take_error(const struct kafka_group *group, const rd_kafka_message_t *notice)
{
	const char *cause = rd_kafka_message_errstr(notice);

	/* After the first we join again; about the second, the reader knows best. */
	if (notice->err == RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED ||
	    notice->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
		report("group %s: %s", group->name, cause);
	else if (!kafka_error_passes(notice->err))
		die("group %s: %s", group->name, cause);
}

bool kafka_group_poll(struct kafka_group *group)
{
	rd_kafka_message_t *notice;

	rd_kafka_poll(group->client->rk, 0);
	while ((notice = rd_kafka_consumer_poll(group->client->rk, 0))) {
		take_error(group, notice);
		rd_kafka_message_destroy(notice);
	}
	return group->revoked || group->offered;
}

/*
 * Moves commits up to a refused one, where nobody has passed it since. Members whose batches
 * outlast a rebalance would otherwise throw each other out in turn, and never get anywhere.
 */
static bool recover_owed(const struct kafka_group *group, partition_list *commits)
{
	bool recovered = false;

	for (int i = 0; group->owed && i < group->owed->cnt; i++) {
		partition_entry *owed = &group->owed->elems[i];
		partition_entry *commit =
			partition_list_find(commits, owed->topic, owed->partition);

		if (!commit || commit->offset >= owed->offset ||
		    (commit->offset >= 0 && commit->offset < group->owed_since->elems[i].offset))
			continue;
		partition_entry older = *commit;

		commit->offset = owed->offset;
		commit->metadata = owed->metadata;
		commit->metadata_size = owed->metadata_size;
		owed->metadata = older.metadata;
		recovered = true;
	}
	return recovered;
}

static void take_offer(struct kafka_group *group)
{
	partition_list *offered = group->offered, *nothing = partition_list_new();

	group->offered = NULL;
	rd_kafka_assign(group->client->rk, nothing);
	partition_list *commits = cluster_commits(group->client, offered);

	group->unsaved = recover_owed(group, commits);
	forget(&group->owed);
	forget(&group->owed_since);
	/* "The end" or "two hours ago" would be somewhere else for the next member. */
	each_entry(commit, commits)
		group->unsaved |=
			commit->offset < 0 && group->options->range.start != START_BEGINNING;
	kafka_reader_start(group->reader, commits);
	kafka_group_commit(group);
	partition_list_free(commits);
	partition_list_free(offered);
	partition_list_free(nothing);
}

bool kafka_group_rebalance(struct kafka_group *group)
{
	bool is_due = group->revoked || group->offered;

	if (group->revoked) {
		group->revoked = false;
		kafka_reader_stop(group->reader);
		rd_kafka_assign(group->client->rk, NULL);
	}
	if (group->offered)
		take_offer(group);
	return is_due;
}

static bool is_outdated(rd_kafka_resp_err_t code)
{
	return code == RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS ||
	       code == RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION ||
	       code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID ||
	       code == RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST;
}

/* A synchronous commit has no time limit. */
static rd_kafka_resp_err_t try_commit(struct kafka_group *group, const partition_list *commits,
				      struct backoff *backoff)
{
	rd_kafka_queue_t *queue = rd_kafka_queue_new(group->client->rk);
	rd_kafka_resp_err_t code =
		rd_kafka_commit_queue(group->client->rk, commits, queue, NULL, NULL);
	int64_t earliest_end =
		clock_ms() + kafka_client_request_ms(group->client, &(struct backoff){0});
	rd_kafka_event_t *reply = NULL;

	while (!code && !(reply = rd_kafka_queue_poll(queue, READER_TICK_MS)))
		if (backoff_left(backoff) <= 0 && clock_ms() >= earliest_end)
			code = RD_KAFKA_RESP_ERR__TIMED_OUT;
	if (reply) {
		const partition_list *results = rd_kafka_event_topic_partition_list(reply);

		code = rd_kafka_event_error(reply);
		if (results)
			code = partition_list_error(results, code);
		rd_kafka_event_destroy(reply);
	}
	rd_kafka_queue_destroy(queue);
	return code;
}

static rd_kafka_resp_err_t send_commit(struct kafka_group *group, partition_list *commits)
{
	struct backoff backoff = kafka_client_backoff(group->client);
	rd_kafka_resp_err_t code;

	do {
		kafka_group_poll(group);
		code = try_commit(group, commits, &backoff);
	} while (code && kafka_client_retry(group->client, code, &backoff));
	return code;
}

/* Printed messages are no batch that has succeeded. */
static struct commit_mark mark_of(const struct kafka_group *group, const struct kafka_partition *p)
{
	if (!group->options->trust_marks)
		return (struct commit_mark){p->next, p->next, p->log, p->last, SLICE("")};
	return (struct commit_mark){p->from, p->untold, p->log, p->last, buf_slice(&p->note)};
}

bool kafka_group_commit(struct kafka_group *group)
{
	size_t count;
	const struct kafka_partition *partitions = kafka_reader_positions(group->reader, &count);
	bool moved = false;

	for (size_t i = 0; i < count; i++)
		moved |= partitions[i].next != partitions[i].settled;
	if (moved && !kafka_reader_confirm(group->reader))
		return false;
	partition_list *commits = partition_list_new(), *since = partition_list_new();

	for (size_t i = 0; i < count; i++) {
		const struct kafka_partition *p = &partitions[i];
		partition_entry *commit = partition_list_add(commits, p->topic, p->id);

		struct commit_mark mark = mark_of(group, p);

		commit->offset = p->next;
		commit_mark_put(commit, &mark);
		partition_list_add(since, p->topic, p->id)->offset = p->settled;
	}
	rd_kafka_resp_err_t code =
		(moved || group->unsaved) && count ? send_commit(group, commits) : 0;

	if (code && !is_outdated(code))
		die("cannot commit for group %s: %s; the last batch will be read again",
		    group->name, rd_kafka_err2str(code));
	group->unsaved = false;
	if (code) {
		report("group %s refused the commit (%s); the last batch may be read again",
		       group->name, rd_kafka_err2str(code));
		group->owed = commits;
		group->owed_since = since;
		kafka_reader_stop(group->reader);
		return false;
	}
	kafka_reader_settle(group->reader);
	partition_list_free(commits);
	partition_list_free(since);
	return true;
}
