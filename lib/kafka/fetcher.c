#include "kafka/fetcher.h"

#include <malloc.h>
#include <stdlib.h>

#include "base/units.h"
#include "kafka/unpacking.h"

#define FIRST_WITH_QUEUE_BACKOFF 0x02020000
#define WAKE_BYTES ((size_t)MIB)
#define MESSAGE_OVERHEAD 256
#define AWAY_MS 300

/* librdkafka refuses less than the largest message, which a user's file may set for producing. */
static const char *fetch_bytes(const struct kafka_settings *settings)
{
	const char *largest = kafka_setting(settings, "message.max.bytes");

	return largest && strtoll(largest, NULL, 0) > MIB ? largest : "1048576";
}

void fetcher_open(struct fetcher *fetcher, const struct kafka_settings *settings,
		  enum fetch_purpose purpose)
{
	bool inspects = purpose == FETCH_TO_INSPECT;
	const struct kafka_property required[] = {
		{"enable.partition.eof", "true"},
		{"auto.offset.reset", "error"},
		{"auto.commit.enable", "false"},
		{inspects ? "isolation.level" : NULL, "read_uncommitted"},
		{0},
	};
	const struct kafka_property defaults[] = {
		{"check.crcs", "true"},
		{"queued.max.messages.kbytes", "8192"},
		{"queued.min.messages", "20000"},
		{"fetch.max.bytes", fetch_bytes(settings)},
		{"max.partition.fetch.bytes", purpose == FETCH_ALL ? "1048576" : "16384"},
		{"fetch.wait.max.ms", inspects ? "5" : "100"},
		{"fetch.queue.backoff.ms", "5"},
		/* Above AWAY_MS, so that an error which librdkafka keeps to itself shows as
		   silence. */
		{"fetch.error.backoff.ms", inspects ? "100" : "350"},
		{0},
	};
	struct kafka_role role = {RD_KAFKA_CONSUMER, defaults, required,
				  unpacking_limit,   NULL,     .patient = inspects};

	/* Else each reply's buffer goes back to the kernel, and is faulted in again. */
	mallopt(M_MMAP_THRESHOLD, 8 * MIB);
	mallopt(M_TRIM_THRESHOLD, 32 * MIB);
	mallopt(M_TOP_PAD, MIB);
	*fetcher = (struct fetcher){
		.client = kafka_client_open(settings, &role),
		.must_wake = rd_kafka_version() < FIRST_WITH_QUEUE_BACKOFF,
	};
	fetcher->queue = rd_kafka_queue_new(fetcher->client->rk);
}

void fetcher_close(struct fetcher *fetcher)
{
	fetcher_discard(fetcher);
	rd_kafka_queue_destroy(fetcher->queue);
	kafka_client_close(fetcher->client);
}

rd_kafka_topic_t *fetcher_start(struct fetcher *fetcher, const char *topic, int32_t partition,
				int64_t offset)
{
	rd_kafka_topic_t *handle = rd_kafka_topic_new(fetcher->client->rk, topic, NULL);

	if (!handle || rd_kafka_consume_start_queue(handle, partition, offset, fetcher->queue) < 0)
		die("cannot read %s[%d]: %s", topic, partition,
		    rd_kafka_err2str(rd_kafka_last_error()));
	return handle;
}

void fetcher_stop(rd_kafka_topic_t *topic, int32_t partition)
{
	rd_kafka_consume_stop(topic, partition);
	rd_kafka_topic_destroy(topic);
}

void fetcher_discard(struct fetcher *fetcher)
{
	for (size_t i = 0; i < fetcher->taken_count; i++) {
		fetcher->room_made += fetcher->taken[i]->len + MESSAGE_OVERHEAD;
		rd_kafka_message_destroy(fetcher->taken[i]);
	}
	fetcher->taken_count = fetcher->handed_out = 0;
}

/*
 * Before 2.2, a thread that finds the queue full sleeps for a second, however soon there is room.
 * Setting the credentials to what they are is the one call that wakes them all and changes nothing.
 */
static void wake_threads(struct fetcher *fetcher)
{
	const char *user = kafka_setting(fetcher->client->settings, "sasl.username");
	const char *password = kafka_setting(fetcher->client->settings, "sasl.password");

	if (fetcher->must_wake)
		rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(
			fetcher->client->rk, user ? user : "", password ? password : ""));
	fetcher->room_made = 0;
}

void fetcher_is_back(struct fetcher *fetcher)
{
	fetcher->was_away = fetcher->client->had_error = false;
	fetcher->heard_at = clock_ms();
}

bool fetcher_is_overdue(const struct fetcher *fetcher)
{
	return clock_ms() - fetcher->heard_at > AWAY_MS;
}

/* librdkafka says nothing if a topic is back by the time that it asks about it. */
static void note_messages(struct fetcher *fetcher)
{
	int64_t now = clock_ms();

	if (fetcher->client->had_error || now - fetcher->heard_at > AWAY_MS)
		fetcher->was_away = true;
	fetcher->heard_at = now;
}

static bool refill(struct fetcher *fetcher, int timeout_ms)
{
	fetcher_discard(fetcher);
	ssize_t count = rd_kafka_consume_batch_queue(fetcher->queue, 0, fetcher->taken,
						     COUNT(fetcher->taken));

	if (count <= 0 || fetcher->room_made >= WAKE_BYTES)
		wake_threads(fetcher);
	/* Asked for many, librdkafka would wait until it had them all. */
	if (count <= 0 && timeout_ms)
		count = rd_kafka_consume_batch_queue(fetcher->queue, timeout_ms, fetcher->taken, 1);
	if (count <= 0)
		return false;
	note_messages(fetcher);
	fetcher->taken_count = count;
	kafka_client_note_life(fetcher->client);
	return true;
}

const rd_kafka_message_t *fetcher_next(struct fetcher *fetcher, int timeout_ms)
{
	if (fetcher->handed_out == fetcher->taken_count && !refill(fetcher, timeout_ms))
		return NULL;
	return fetcher->taken[fetcher->handed_out++];
}
