/* Groups and their members, as arrays for groups/rows.h. These die without an answer. */
#pragma once

#include "kafka/client.h"

/* With `topics`, only the groups that have commits or members on one of them. */
json_t *groups_list(struct kafka_client *client, struct strings topics);

json_t *group_members(struct kafka_client *client, const char *group);
