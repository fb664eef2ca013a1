/*
 * OAuth2's client credentials, from the properties that librdkafka has for them. We fetch the
 * tokens ourselves: Debian's librdkafka cannot, and ours are shared among batches.
 */
#pragma once

#include "auth/oauth.h"
#include "kafka/settings.h"

struct kafka_oauth {
	struct oauth_client client;
	struct http_tls tls;
	struct token_source *tokens;
	struct strings extensions; /* names and values in turn */
};

/* Whether the settings ask for this login. Dies if they lack a part of it. */
bool kafka_oauth_wanted(const struct kafka_settings *settings);

/* Whether librdkafka must not be given this property. */
bool kafka_oauth_owns(const struct kafka_settings *settings, const char *name);

/* Gets the first token, or dies with the reason. It lasts until exit. */
struct kafka_oauth *kafka_oauth_open(const struct kafka_settings *settings);
