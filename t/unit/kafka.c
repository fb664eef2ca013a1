/* MSK's tokens, the marks in commits, and closing a client. */
#include <stdlib.h>
#include <unistd.h>

#include "base/base64.h"
#include "kafka/fetcher.h"
#include "kafka/login.h"
#include "kafka/mark.h"
#include "tap.h"

#define NEW_YEAR_2024 1704067200LL

static void check_token(void)
{
	struct aws_keys keys = {"AKID", "SECRET", "TOKEN", 0};
	struct buf token = {0}, url = {0};
	int64_t expires = msk_token(&token, &keys, "us-east-1", NEW_YEAR_2024);

	ok(base64_decode(&url, buf_slice(&token)) &&
		   strstr(buf_str(&url), "&X-Amz-Signature=3d0d0d62996c057e3f3993fb3a33c3d3c8dec382"
					 "2e39a927bcbbae0e993f6cda&User-Agent="),
	   "an MSK token has the signature that botocore gives");
	ok(expires == (NEW_YEAR_2024 + 900) * 1000, "it lasts 15 minutes");
	keys.expires_ms = (NEW_YEAR_2024 + 60) * 1000;
	ok(msk_token(&token, &keys, "us-east-1", NEW_YEAR_2024) == keys.expires_ms,
	   "but no longer than its keys");
	buf_free(&token);
	buf_free(&url);
}

static bool region_is(const char *brokers, const char *expected)
{
	char *region = msk_region(brokers);
	bool same = strcmp(region ? region : "none", expected) == 0;

	free(region);
	return same;
}

static int64_t from_at_18(const char *metadata)
{
	partition_entry commit = {
		.offset = 18, .metadata = (char *)metadata, .metadata_size = strlen(metadata)};

	return commit_mark_read(&commit).from;
}

/* librdkafka's threads do not end while a message is held. */
static void check_close(void)
{
	static struct kafka_settings settings = {.connect_ms = 60000, .outage_ms = 60000};
	static struct fetcher fetcher;

	settings.properties = json_pack("{ssss}", "test.mock.num.brokers", "1",
					"allow.auto.create.topics", "true");
	fetcher_open(&fetcher, &settings, FETCH_ALL);
	fetcher_start(&fetcher, "empty", 0, 0);
	ok(fetcher_next(&fetcher, 60000), "the end of a partition comes as a message");
	alarm(60);
	kafka_client_close(fetcher.client);
	ok(alarm(0) > 0, "a client closes though that message has leaked");
}

int main(void)
{
	check_token();
	ok(region_is("b-1.logs.x.c2.kafka.eu-west-1.amazonaws.com:9098,b-2", "eu-west-1") &&
		   region_is("boot-x.c1.kafka-serverless.us-east-2.amazonaws.com", "us-east-2") &&
		   region_is("ec2-1.compute.amazonaws.com", "none") && region_is("kafka", "none"),
	   "the region is read from the names of MSK brokers, and no others");
	ok(from_at_18("millrace:1 from=5 next=18") == 5, "a mark gives where the group began");
	ok(from_at_18("millrace:1 from=5 next=17") == 18 &&
		   from_at_18("millrace:1 from=19 next=18") == 18 &&
		   from_at_18("millrace:1 from=-1 next=18") == 18 &&
		   from_at_18("millrace:10 from=5 next=18") == 18 &&
		   from_at_18("millrace:1 from=5") == 18 && from_at_18("") == 18,
	   "a stale, damaged or newer one says nothing");
	check_close();
	return tap_done();
}
