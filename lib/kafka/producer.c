#include "kafka/producer.h"

#include <stdlib.h>

#include "base/run.h"
#include "kafka/client.h"

#define TOPIC_CREATION_MS 2000
#define SENDS_PER_POLL 256
#define MAX_IDEMPOTENT_IN_FLIGHT 5
#define NO_ACKS "with acks=0 a batch is committed even if nothing has arrived; give -X acks=all"

struct producer {
	struct kafka_client *client;
	rd_kafka_topic_t *topic;
	int64_t sent, acknowledged, acknowledged_bytes;
	bool failed;
	struct error failure;
};

static void on_delivery(rd_kafka_t *rk, const rd_kafka_message_t *message, void *opaque)
{
	struct kafka_client *client = opaque;
	struct producer *producer = client->owner;

	if (!message->err) {
		producer->acknowledged++;
		producer->acknowledged_bytes += (int64_t)message->len;
	} else if (!producer->failed) {
		producer->failed = true;
		error_set(&producer->failure, "%s did not take a message of %zu bytes: %s",
			  rd_kafka_topic_name(producer->topic), message->len,
			  rd_kafka_err2str(message->err));
		rd_kafka_purge(rk, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_NON_BLOCKING);
	}
}

static void configure(rd_kafka_conf_t *conf)
{
	rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
}

static rd_kafka_resp_err_t topic_state(const struct producer *producer, struct backoff *backoff)
{
	const struct rd_kafka_metadata *metadata;
	rd_kafka_resp_err_t code =
		rd_kafka_metadata(producer->client->rk, false, producer->topic, &metadata,
				  kafka_client_request_ms(producer->client, backoff));

	if (code)
		return code;
	code = metadata->topic_cnt ? metadata->topics->err
				   : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
	rd_kafka_metadata_destroy(metadata);
	return code;
}

static void await_topic(const struct producer *producer, const char *name)
{
	struct backoff outage = kafka_client_backoff(producer->client);
	/* A cluster that creates topics on demand denies them for a moment first. */
	struct backoff creation = backoff_start(TOPIC_CREATION_MS);
	rd_kafka_resp_err_t code;

	while ((code = topic_state(producer, &outage))) {
		if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
			if (!backoff_wait(&creation))
				die("there is no topic %s; create it first", name);
		} else if (!kafka_client_retry(producer->client, code, &outage)) {
			die("topic %s: %s", name, rd_kafka_err2str(code));
		}
	}
}

static int64_t number_set(const struct kafka_settings *settings, const char *name, int64_t unset)
{
	const char *text = kafka_setting(settings, name);
	int64_t number;

	return text && slice_to_int64(slice_of(text), &number) ? number : unset;
}

/* librdkafka refuses it beside some properties, and what the user has set counts for more. */
static bool can_be_idempotent(const struct kafka_settings *settings)
{
	int64_t acks = number_set(settings, "acks", -1);
	const char *obstacle = acks == -1 ? NULL : "acks";
	bool is_decided = kafka_setting(settings, "enable.idempotence");

	if (!acks && stage_self.in_batch && !is_decided)
		die_usage(NO_ACKS);
	if (!acks && stage_self.in_batch)
		report(NO_ACKS);
	if (!obstacle && !number_set(settings, "retries", 1))
		obstacle = "retries";
	if (!obstacle && number_set(settings, "max.in.flight", 1) > MAX_IDEMPOTENT_IN_FLIGHT)
		obstacle = "max.in.flight";
	if (obstacle && !settings->quiet && !is_decided)
		report("%s=%s turns idempotence off, so a broker's failure can %srepeat or reorder messages",
		       obstacle, kafka_setting(settings, obstacle), acks == -1 ? "" : "lose, ");
	return !obstacle;
}

struct producer *producer_open(const struct kafka_settings *settings, const char *topic)
{
	struct producer *producer = NEW(struct producer);
	char *timeout = xformat("%d", settings->outage_ms < INT32_MAX ? (int)settings->outage_ms
								      : INT32_MAX);
	const struct kafka_property defaults[] = {
		{"enable.idempotence", can_be_idempotent(settings) ? "true" : "false"},
		{"partitioner", "murmur2_random"},
		{"message.timeout.ms", timeout},
		{"queue.buffering.max.kbytes", "65536"},
		/* The topic's own limit decides. */
		{"message.max.bytes", "100000000"},
		{0},
	};
	const struct kafka_property required[] = {{"delivery.report.only.error", "false"}, {0}};

	producer->client = kafka_client_open(
		settings, &(struct kafka_role){RD_KAFKA_PRODUCER, defaults, required, configure,
					       producer, false});
	producer->topic = rd_kafka_topic_new(producer->client->rk, topic, NULL);
	if (!producer->topic)
		die("topic %s: %s", topic, rd_kafka_err2str(rd_kafka_last_error()));
	await_topic(producer, topic);
	free(timeout);
	return producer;
}

void producer_close(struct producer *producer)
{
	rd_kafka_topic_destroy(producer->topic);
	kafka_client_close(producer->client);
	free(producer);
}

static rd_kafka_headers_t *copy_headers(const struct outgoing *message)
{
	if (!message->headers.count)
		return NULL;
	rd_kafka_headers_t *headers = rd_kafka_headers_new(message->headers.count);

	for (size_t i = 0; i < message->headers.count; i++) {
		const struct outgoing_header *header = &message->headers.items[i];

		rd_kafka_header_add(headers, header->name.data, (ssize_t)header->name.len,
				    header->value.data, (ssize_t)header->value.len);
	}
	return headers;
}

static rd_kafka_resp_err_t enqueue(struct producer *producer, const struct outgoing *message)
{
	rd_kafka_headers_t *headers = copy_headers(message);
	rd_kafka_resp_err_t code = rd_kafka_producev(
		producer->client->rk, RD_KAFKA_V_RKT(producer->topic),
		RD_KAFKA_V_PARTITION(message->has_partition ? message->partition
							    : RD_KAFKA_PARTITION_UA),
		RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
		RD_KAFKA_V_KEY(message->key.data, message->key.len),
		RD_KAFKA_V_VALUE((void *)message->value.data, message->value.len),
		RD_KAFKA_V_TIMESTAMP(message->ts), RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);

	if (code && headers)
		rd_kafka_headers_destroy(headers);
	return code;
}

static bool is_sound(const struct producer *producer, struct error *err)
{
	return !producer->failed || fail(err, "%s", producer->failure.message);
}

bool producer_send(struct producer *producer, const struct outgoing *message, struct error *err)
{
	const char *topic = rd_kafka_topic_name(producer->topic);
	rd_kafka_resp_err_t code;

	while (is_sound(producer, err) && (code = enqueue(producer, message))) {
		if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL &&
		    producer->sent > producer->acknowledged) {
			rd_kafka_poll(producer->client->rk, 100);
			continue;
		}
		if (code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION)
			return fail(err, "%s has no partition %d", topic, message->partition);
		return fail(err, "cannot send to %s: %s", topic, rd_kafka_err2str(code));
	}
	if (producer->failed)
		return false;
	return ++producer->sent % SENDS_PER_POLL || producer_check(producer, err);
}

bool producer_check(struct producer *producer, struct error *err)
{
	rd_kafka_poll(producer->client->rk, 0);
	return is_sound(producer, err);
}

bool producer_flush(struct producer *producer, struct error *err)
{
	/* message.timeout.ms bounds the wait. */
	while (!producer->failed && producer->acknowledged < producer->sent)
		rd_kafka_flush(producer->client->rk, 100);
	return is_sound(producer, err);
}

int64_t producer_acknowledged(const struct producer *producer, int64_t *bytes)
{
	*bytes = producer->acknowledged_bytes;
	return producer->acknowledged;
}
