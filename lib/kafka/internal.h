/* The topics in which the brokers keep their own state. A pattern such as ^.* does not mean them.
 */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

/* Whether it is one, and neither named in `names` nor matched by a pattern that starts with ^_. */
bool internal_topic_is_left_out(struct strings names, const char *topic);

/* Those for librdkafka's topic.blacklist, after the user's own list, if any. To be freed. */
char *internal_topics_blacklist(struct strings names, const char *users);
