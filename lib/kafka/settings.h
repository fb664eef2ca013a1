/* How to reach a cluster: the options, files and variables that all Kafka tools share. */
#pragma once

#include <jansson.h>

#include "auth/auth.h"
#include "base/options.h"

enum kafka_cloud { KAFKA_NO_CLOUD, KAFKA_MSK_IAM, KAFKA_GOOGLE };

/* Zeroed, it takes everything from the environment. */
struct kafka_options {
	const char *brokers;
	const char *config_file;
	struct strings properties; /* NAME=VALUE */
	enum kafka_cloud cloud;
	int64_t connect_ms; /* 0 for the default */
	int64_t outage_ms;  /* likewise */
	bool quiet;
};

bool kafka_add_property(const struct option_spec *spec, const char *value, struct error *err);

/* clang-format off */
#define KAFKA_OPTIONS(o) \
	OPT_TEXT('b', "brokers", "HOST:PORT,...", &(o)->brokers, "the cluster [$KAFKA_BROKERS]"), \
	OPT_TEXT('F', "config", "FILE", &(o)->config_file, "librdkafka properties [$KCAT_CONFIG]"), \
	OPT_CUSTOM('X', "property", "NAME=VALUE", kafka_add_property, &(o)->properties, "one librdkafka property"), \
	OPT_CHOICE(0, "kafka-auth", "none|msk-iam|google", &(o)->cloud, "log in with cloud credentials"), \
	OPT_DURATION(0, "connect-timeout", &(o)->connect_ms, "how long to try the brokers at first [10s]"), \
	OPT_DURATION(0, "max-outage", &(o)->outage_ms, "how long to wait for them later")
/* clang-format on */

/* The options, with what the environment, the file and the defaults add. */
struct kafka_settings {
	json_t *properties; /* names to strings; always has bootstrap.servers */
	enum kafka_cloud cloud;
	enum auth_mode auth;
	int64_t connect_ms, outage_ms;
	bool quiet;
};

/* Lasts until exit. Dies if the file is bad or no brokers are named. */
const struct kafka_settings *kafka_settings_load(const struct kafka_options *options,
						 enum auth_mode auth);

/* NULL if the property is not set. */
const char *kafka_setting(const struct kafka_settings *settings, const char *name);

/* Puts the settings but for secrets in the environment, for our tools in a child that names no
 * cluster. */
void kafka_settings_export(const struct kafka_settings *settings);
