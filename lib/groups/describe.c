#include "groups/describe.h"

#include <stdlib.h>

#include "groups/rows.h"
#include "kafka/admin.h"

/* The topics that the group has commits on or is reading, sorted. */
static json_t *topics_of(struct kafka_client *client, const char *group,
			 const struct kafka_group_state *state)
{
	partition_list *used = kafka_admin_commits(client, group, NULL);
	json_t *topics = json_array();

	for (size_t i = 0; i < state->members.count; i++)
		each_entry(entry, state->members.items[i].assigned)
			partition_list_add(used, entry->topic, entry->partition);
	rd_kafka_topic_partition_list_sort(used, NULL, NULL);
	each_entry(entry, used)
		if (entry == used->elems || strcmp(entry[-1].topic, entry->topic) != 0)
			json_array_append_new(topics, rows_name(entry->topic));
	partition_list_free(used);
	return topics;
}

static bool any_matches(struct strings wanted, const json_t *topics)
{
	for (size_t i = 0; i < json_array_size(topics); i++)
		if (topic_matches(wanted, json_string_value(json_array_get(topics, i))))
			return true;
	return !wanted.count;
}

static void add_group(json_t *rows, struct kafka_client *client, const char *group,
		      struct strings wanted)
{
	struct kafka_group_state state = kafka_admin_describe(client, group);
	json_t *topics = topics_of(client, group, &state);

	if (state.state && any_matches(wanted, topics))
		json_array_append_new(
			rows, json_pack("{s:o, s:s, s:o, s:O}", "group", rows_name(group), "state",
					state.state, "members",
					state.hides_members
						? json_null()
						: json_integer((json_int_t)state.members.count),
					"topics", topics));
	json_decref(topics);
	kafka_group_state_free(&state);
}

static void refuse_mock(const struct kafka_client *client)
{
	if (client->is_mock)
		die("kmock cannot list its groups or their members");
}

json_t *groups_list(struct kafka_client *client, struct strings topics)
{
	refuse_mock(client);
	/* This refuses a name that is no topic. */
	partition_list_free(cluster_partitions(client, topics));
	struct strings names = kafka_admin_groups(client);
	json_t *rows = json_array();

	for (size_t i = 0; i < names.count; i++) {
		add_group(rows, client, names.items[i], topics);
		free((char *)names.items[i]);
	}
	free(names.items);
	return rows;
}

static json_t *member_row(const char *group, const struct kafka_member *member)
{
	json_t *assigned = json_object();

	each_entry(entry, member->assigned) {
		if (!json_object_get(assigned, entry->topic))
			json_object_set_new(assigned, entry->topic, json_array());
		json_array_append_new(json_object_get(assigned, entry->topic),
				      json_integer(entry->partition));
	}
	return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "group", rows_name(group), "member",
			 rows_name(member->id), "instance", rows_name(member->instance_id),
			 "client", rows_name(member->client_id), "host", rows_name(member->host),
			 "partitions", assigned);
}

json_t *group_members(struct kafka_client *client, const char *group)
{
	refuse_mock(client);
	struct kafka_group_state state = kafka_admin_describe(client, group);
	json_t *rows = json_array();

	if (!state.state)
		die("there is no group %s; kgroup list names them", group);
	if (state.hides_members)
		die("group %s has members of Kafka 4's protocol, which this librdkafka (%s) cannot list",
		    group, rd_kafka_version_str());
	if (!state.members.count)
		report("group %s has no members", group);
	for (size_t i = 0; i < state.members.count; i++)
		json_array_append_new(rows, member_row(group, &state.members.items[i]));
	kafka_group_state_free(&state);
	return rows;
}
