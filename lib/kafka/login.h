/* Logging in with OAUTHBEARER tokens: Amazon MSK's, Google's, or those of kafka/oauth.h. */
#pragma once

#include "auth/sigv4.h"
#include "kafka/client.h"

extern const struct kafka_property token_login_properties[];

bool token_login_wanted(const struct kafka_settings *settings);

/* Before the handle is made. Dies if there are no credentials. */
void token_login_configure(rd_kafka_conf_t *conf, const struct kafka_settings *settings);

/* After it. Tokens are renewed on a thread of librdkafka's, even while the caller is blocked. */
void token_login_start(rd_kafka_t *rk);

/* Appends MSK's token, and returns when it expires, in epoch milliseconds. `now` is in seconds. */
int64_t msk_token(struct buf *token, const struct aws_keys *keys, const char *region, int64_t now);

/* The region in the name of an MSK broker, for the caller to free; or NULL. */
char *msk_region(const char *brokers);
