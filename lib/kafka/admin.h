/* Questions by the admin interface. They die as those of kafka/cluster.h do. */
#pragma once

#include "base/map.h"
#include "kafka/cluster.h"

/* The names of all groups, sorted. The caller frees each, and the list. */
struct strings kafka_admin_groups(struct kafka_client *client);

struct kafka_member {
	char *id, *client_id, *host;
	char *instance_id; /* or NULL */
	partition_list *assigned;
};

struct kafka_group_state {
	const char *state; /* as Kafka spells it; NULL if there is no such group */
	LIST(struct kafka_member) members;
	bool hides_members; /* it has some, under a protocol that this librdkafka cannot ask about
			     */
};

struct kafka_group_state kafka_admin_describe(struct kafka_client *client, const char *group);
void kafka_group_state_free(struct kafka_group_state *state);

/* Sets these commits, with their metadata. False if the broker finds that the group has members. */
bool kafka_admin_set_commits(struct kafka_client *client, const char *group,
			     const partition_list *commits);

/* The group's commits on `partitions`, or with NULL on any. A missing offset is negative. */
partition_list *kafka_admin_commits(struct kafka_client *client, const char *group,
				    const partition_list *partitions);

/* Maps the names of these partitions' topics to their ids, if librdkafka and the brokers can. */
void kafka_admin_topic_ids(struct kafka_client *client, const partition_list *partitions,
			   struct map *ids);
