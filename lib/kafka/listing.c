#include "kafka/listing.h"

#include <stdlib.h>

#include "base/output.h"
#include "kafka/cluster.h"
#include "kafka/internal.h"

static void print_ids(const char *label, const int32_t *ids, int count)
{
	buf_printf(&output, ", %s: ", label);
	for (int i = 0; i < count; i++)
		buf_printf(&output, "%s%d", i ? "," : "", ids[i]);
}

static void print_topic(const struct rd_kafka_metadata_topic *topic)
{
	buf_printf(&output, "  topic \"%s\" with %d partitions:\n", topic->topic,
		   topic->partition_cnt);
	for (int i = 0; i < topic->partition_cnt; i++) {
		const struct rd_kafka_metadata_partition *p = &topic->partitions[i];

		buf_printf(&output, "    partition %d, leader %d", p->id, p->leader);
		print_ids("replicas", p->replicas, p->replica_cnt);
		print_ids("isrs", p->isrs, p->isr_cnt);
		if (p->err)
			buf_printf(&output, ", %s", rd_kafka_err2str(p->err));
		buf_add_char(&output, '\n');
	}
}

void listing_print(const struct kafka_settings *settings, struct strings topics)
{
	struct kafka_client *client =
		kafka_client_open(settings, &(struct kafka_role){.type = RD_KAFKA_CONSUMER});
	const struct rd_kafka_metadata *metadata = cluster_metadata(client);
	LIST(const struct rd_kafka_metadata_topic *) chosen = {0};

	/* This refuses a name that is no topic. */
	if (topics.count)
		partition_list_free(cluster_partitions(client, topics));
	for (int i = 0; i < metadata->topic_cnt; i++)
		if (!topics.count ||
		    (topic_matches(topics, metadata->topics[i].topic) &&
		     !internal_topic_is_left_out(topics, metadata->topics[i].topic)))
			LIST_PUSH(&chosen, &metadata->topics[i]);
	buf_printf(&output, " %d brokers:\n", metadata->broker_cnt);
	for (int i = 0; i < metadata->broker_cnt; i++)
		buf_printf(&output, "  broker %d at %s:%d\n", metadata->brokers[i].id,
			   metadata->brokers[i].host, metadata->brokers[i].port);
	buf_printf(&output, " %zu topics:\n", chosen.count);
	for (size_t i = 0; i < chosen.count; i++)
		print_topic(chosen.items[i]);
	output_close();
	free(chosen.items);
	rd_kafka_metadata_destroy(metadata);
}
