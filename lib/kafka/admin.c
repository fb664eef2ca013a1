#include "kafka/admin.h"

#include <stdlib.h>

#include "base/set.h"

struct call {
	rd_kafka_AdminOptions_t *options;
	rd_kafka_queue_t *replies;
};

static struct call call_begin(struct kafka_client *client, struct backoff *backoff)
{
	struct call call = {rd_kafka_AdminOptions_new(client->rk, RD_KAFKA_ADMIN_OP_ANY),
			    rd_kafka_queue_new(client->rk)};
	char why[128];

	if (rd_kafka_AdminOptions_set_request_timeout(
		    call.options, kafka_client_request_ms(client, backoff), why, sizeof(why)))
		die_usage("--connect-timeout: %s", why);
	return call;
}

/* The request's timeout bounds the wait. */
static rd_kafka_event_t *call_end(struct call call)
{
	rd_kafka_event_t *reply = rd_kafka_queue_poll(call.replies, -1);

	rd_kafka_AdminOptions_destroy(call.options);
	rd_kafka_queue_destroy(call.replies);
	return reply;
}

/* A list that lacks one broker's groups is no answer. */
static rd_kafka_resp_err_t take_groups(rd_kafka_event_t *reply, struct map *states)
{
	const rd_kafka_ListConsumerGroups_result_t *result =
		rd_kafka_event_ListConsumerGroups_result(reply);
	size_t count;

	if (rd_kafka_event_error(reply))
		return rd_kafka_event_error(reply);
	const rd_kafka_error_t **errors = rd_kafka_ListConsumerGroups_result_errors(result, &count);

	if (count)
		return rd_kafka_error_code(errors[0]);
	const rd_kafka_ConsumerGroupListing_t **groups =
		rd_kafka_ListConsumerGroups_result_valid(result, &count);

	for (size_t i = 0; i < count; i++)
		map_entry(states, slice_of(rd_kafka_ConsumerGroupListing_group_id(groups[i])))
			->value = (void *)rd_kafka_consumer_group_state_name(
			rd_kafka_ConsumerGroupListing_state(groups[i]));
	return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* From the name of each group to that of its state. */
static struct map list_groups(struct kafka_client *client)
{
	struct backoff backoff = kafka_client_backoff(client);
	struct map states = {0};
	rd_kafka_resp_err_t code;

	do {
		struct call call = call_begin(client, &backoff);

		rd_kafka_ListConsumerGroups(client->rk, call.options, call.replies);
		rd_kafka_event_t *reply = call_end(call);

		code = take_groups(reply, &states);
		rd_kafka_event_destroy(reply);
	} while (code && kafka_client_retry(client, code, &backoff));
	if (code)
		die("cannot list the groups: %s", rd_kafka_err2str(code));
	return states;
}

struct strings kafka_admin_groups(struct kafka_client *client)
{
	if (client->is_mock)
		die("kmock cannot list its groups; name one with -G");
	struct map states = list_groups(client);
	struct strings names = {0};

	for (size_t i = 0; i < states.count; i++)
		LIST_PUSH(&names, slice_dup(states.entries[i].key));
	if (names.count)
		qsort(names.items, names.count, sizeof(*names.items), by_name);
	map_free(&states, NULL);
	return names;
}

static struct kafka_member copy_member(const rd_kafka_MemberDescription_t *member)
{
	const char *instance = rd_kafka_MemberDescription_group_instance_id(member);
	const partition_list *assigned =
		rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(member));
	const char *host = rd_kafka_MemberDescription_host(member);
	struct kafka_member copy = {
		xstrdup(rd_kafka_MemberDescription_consumer_id(member)),
		xstrdup(rd_kafka_MemberDescription_client_id(member)),
		xstrdup(host + (*host == '/')), /* as Java prints an address */
		instance ? xstrdup(instance) : NULL,
		assigned ? rd_kafka_topic_partition_list_copy(assigned) : partition_list_new(),
	};

	rd_kafka_topic_partition_list_sort(copy.assigned, NULL, NULL);
	return copy;
}

static rd_kafka_resp_err_t take_state(rd_kafka_event_t *reply, struct kafka_group_state *state)
{
	size_t count;

	if (rd_kafka_event_error(reply))
		return rd_kafka_event_error(reply);
	const rd_kafka_ConsumerGroupDescription_t *group =
		rd_kafka_DescribeConsumerGroups_result_groups(
			rd_kafka_event_DescribeConsumerGroups_result(reply), &count)[0];
	rd_kafka_resp_err_t code =
		rd_kafka_error_code(rd_kafka_ConsumerGroupDescription_error(group));
	rd_kafka_consumer_group_state_t now = rd_kafka_ConsumerGroupDescription_state(group);

	if (code || now == RD_KAFKA_CONSUMER_GROUP_STATE_DEAD)
		return code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND ? RD_KAFKA_RESP_ERR_NO_ERROR
								    : code;
	state->state = rd_kafka_consumer_group_state_name(now);
	for (size_t i = 0; i < rd_kafka_ConsumerGroupDescription_member_count(group); i++)
		LIST_PUSH(&state->members,
			  copy_member(rd_kafka_ConsumerGroupDescription_member(group, i)));
	return RD_KAFKA_RESP_ERR_NO_ERROR;
}

struct kafka_group_state kafka_admin_describe(struct kafka_client *client, const char *group)
{
	struct backoff backoff = kafka_client_backoff(client);
	struct kafka_group_state state = {0};
	rd_kafka_resp_err_t code;

	do {
		struct call call = call_begin(client, &backoff);

		rd_kafka_DescribeConsumerGroups(client->rk, &group, 1, call.options, call.replies);
		rd_kafka_event_t *reply = call_end(call);

		code = take_state(reply, &state);
		rd_kafka_event_destroy(reply);
	} while (code && kafka_client_retry(client, code, &backoff));
	if (code)
		die("cannot describe group %s: %s", group, rd_kafka_err2str(code));
	if (state.state)
		return state;
	/* To the classic request, a group of Kafka 4's protocol is dead. It is still listed. */
	struct map states = list_groups(client);

	state.state = map_get(&states, slice_of(group));
	state.hides_members = state.state && strcmp(state.state, "Empty") != 0;
	map_free(&states, NULL);
	return state;
}

void kafka_group_state_free(struct kafka_group_state *state)
{
	for (size_t i = 0; i < state->members.count; i++) {
		struct kafka_member *member = &state->members.items[i];

		free(member->id);
		free(member->client_id);
		free(member->host);
		free(member->instance_id);
		partition_list_free(member->assigned);
	}
	free(state->members.items);
}

static rd_kafka_resp_err_t group_error(const rd_kafka_group_result_t *group)
{
	const partition_list *list = rd_kafka_group_result_partitions(group);
	rd_kafka_resp_err_t code = rd_kafka_error_code(rd_kafka_group_result_error(group));

	return list ? partition_list_error(list, code) : code;
}

static rd_kafka_resp_err_t take_outcome(rd_kafka_event_t *reply)
{
	size_t count;

	if (rd_kafka_event_error(reply))
		return rd_kafka_event_error(reply);
	return group_error(rd_kafka_AlterConsumerGroupOffsets_result_groups(
		rd_kafka_event_AlterConsumerGroupOffsets_result(reply), &count)[0]);
}

bool kafka_admin_set_commits(struct kafka_client *client, const char *group,
			     const partition_list *commits)
{
	struct backoff backoff = kafka_client_backoff(client);
	rd_kafka_resp_err_t code;

	do {
		rd_kafka_AlterConsumerGroupOffsets_t *request =
			rd_kafka_AlterConsumerGroupOffsets_new(group, commits);
		struct call call = call_begin(client, &backoff);

		rd_kafka_AlterConsumerGroupOffsets(client->rk, &request, 1, call.options,
						   call.replies);
		rd_kafka_event_t *reply = call_end(call);

		code = take_outcome(reply);
		rd_kafka_event_destroy(reply);
		rd_kafka_AlterConsumerGroupOffsets_destroy(request);
	} while (code && kafka_client_retry(client, code, &backoff));
	if (code && code != RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID &&
	    code != RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS)
		die("cannot set the commits of group %s: %s; some may be set, as klag shows", group,
		    rd_kafka_err2str(code));
	return !code;
}

static rd_kafka_resp_err_t take_commits(rd_kafka_event_t *reply, partition_list **commits)
{
	size_t count;

	if (rd_kafka_event_error(reply))
		return rd_kafka_event_error(reply);
	const rd_kafka_group_result_t *group = rd_kafka_ListConsumerGroupOffsets_result_groups(
		rd_kafka_event_ListConsumerGroupOffsets_result(reply), &count)[0];
	const partition_list *list = rd_kafka_group_result_partitions(group);
	rd_kafka_resp_err_t code = group_error(group);

	if (!code)
		*commits = list ? rd_kafka_topic_partition_list_copy(list) : partition_list_new();
	return code;
}

partition_list *kafka_admin_commits(struct kafka_client *client, const char *group,
				    const partition_list *partitions)
{
	struct backoff backoff = kafka_client_backoff(client);
	partition_list *commits = NULL;
	rd_kafka_resp_err_t code;

	if (partitions && !partitions->cnt)
		return partition_list_new();
	do {
		rd_kafka_ListConsumerGroupOffsets_t *request =
			rd_kafka_ListConsumerGroupOffsets_new(group, partitions);
		struct call call = call_begin(client, &backoff);

		rd_kafka_ListConsumerGroupOffsets(client->rk, &request, 1, call.options,
						  call.replies);
		rd_kafka_event_t *reply = call_end(call);

		code = take_commits(reply, &commits);
		rd_kafka_event_destroy(reply);
		rd_kafka_ListConsumerGroupOffsets_destroy(request);
	} while (code && kafka_client_retry(client, code, &backoff));
	if (code)
		die("cannot read the commits of group %s: %s", group, rd_kafka_err2str(code));
	return commits;
}

#if RD_KAFKA_VERSION >= 0x02030000

static rd_kafka_resp_err_t take_topic_ids(rd_kafka_event_t *reply, struct map *ids)
{
	size_t count;

	if (rd_kafka_event_error(reply))
		return rd_kafka_event_error(reply);
	const rd_kafka_TopicDescription_t **topics = rd_kafka_DescribeTopics_result_topics(
		rd_kafka_event_DescribeTopics_result(reply), &count);

	for (size_t i = 0; i < count; i++) {
		rd_kafka_resp_err_t code =
			rd_kafka_error_code(rd_kafka_TopicDescription_error(topics[i]));
		const rd_kafka_Uuid_t *id = rd_kafka_TopicDescription_topic_id(topics[i]);

		if (code)
			return code;
		/* Before Kafka 2.8 it is zero. */
		if (!rd_kafka_Uuid_most_significant_bits(id) &&
		    !rd_kafka_Uuid_least_significant_bits(id))
			continue;
		struct map_entry *slot =
			map_entry(ids, slice_of(rd_kafka_TopicDescription_name(topics[i])));

		free(slot->value);
		slot->value = xstrdup(rd_kafka_Uuid_base64str(id));
	}
	return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* The brokers are asked in turn. Left to itself, librdkafka would wait for a controller. */
static rd_kafka_resp_err_t ask_topic_ids(struct kafka_client *client,
					 const rd_kafka_TopicCollection_t *topics, int attempt,
					 struct backoff *backoff, struct map *ids)
{
	const struct rd_kafka_metadata *cluster;
	rd_kafka_resp_err_t code = rd_kafka_metadata(client->rk, false, NULL, &cluster,
						     kafka_client_request_ms(client, backoff));

	if (code)
		return code;
	struct call call = call_begin(client, backoff);

	if (cluster->broker_cnt)
		rd_kafka_AdminOptions_set_broker(
			call.options, cluster->brokers[attempt % cluster->broker_cnt].id, NULL, 0);
	rd_kafka_metadata_destroy(cluster);
	rd_kafka_DescribeTopics(client->rk, topics, call.options, call.replies);

	rd_kafka_event_t *reply = call_end(call);

	code = take_topic_ids(reply, ids);
	rd_kafka_event_destroy(reply);
	return code;
}

void kafka_admin_topic_ids(struct kafka_client *client, const partition_list *partitions,
			   struct map *ids)
{
	struct backoff backoff = kafka_client_backoff(client);
	struct strings names = {0};
	struct map seen = {0};
	rd_kafka_resp_err_t code;

	if (!partitions->cnt)
		return;
	each_entry(entry, partitions)
		if (set_add(&seen, slice_of(entry->topic)))
			LIST_PUSH(&names, entry->topic);

	rd_kafka_TopicCollection_t *topics =
		rd_kafka_TopicCollection_of_topic_names(names.items, names.count);

	int attempt = 0;

	do
		code = ask_topic_ids(client, topics, attempt++, &backoff, ids);
	while (code && kafka_client_retry(client, code, &backoff));
	if (code)
		die("cannot read the id of %s%s: %s", names.items[0],
		    names.count > 1 ? " or another topic" : "", rd_kafka_err2str(code));
	rd_kafka_TopicCollection_destroy(topics);
	map_free(&seen, NULL);
	free(names.items);
}

#else

void kafka_admin_topic_ids(struct kafka_client *client, const partition_list *partitions,
			   struct map *ids)
{
	(void)client, (void)partitions, (void)ids;
}

#endif
