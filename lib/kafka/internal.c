#include "kafka/internal.h"

#include "base/buf.h"
#include "kafka/cluster.h"

/* librdkafka does not pass on the flag that marks them. Other names with "__" are users' topics. */
static const char *const internal[] = {"__consumer_offsets", "__transaction_state",
				       "__share_group_state"};

static bool is_asked_for(struct strings names, const char *topic)
{
	for (size_t i = 0; i < names.count; i++)
		if ((*names.items[i] != '^' || names.items[i][1] == '_') &&
		    topic_matches((struct strings){.items = &names.items[i], .count = 1}, topic))
			return true;
	return false;
}

bool internal_topic_is_left_out(struct strings names, const char *topic)
{
	for (size_t i = 0; i < COUNT(internal); i++)
		if (strcmp(topic, internal[i]) == 0)
			return !is_asked_for(names, topic);
	return false;
}

char *internal_topics_blacklist(struct strings names, const char *users)
{
	struct buf list = {0};

	buf_add_str(&list, users ? users : "");
	for (size_t i = 0; i < COUNT(internal); i++)
		if (!is_asked_for(names, internal[i]))
			buf_printf(&list, "%s^%s$", list.len ? "," : "", internal[i]);
	return buf_detach(&list);
}
