#include "kafka/oauth.h"

#include <strings.h>

#define OAUTH "sasl.oauthbearer."
#define CA_FILE "https.ca.location"

static const char *const required[] = {OAUTH "token.endpoint.url", OAUTH "client.id",
				       OAUTH "client.secret"};
static const char *const optional[] = {OAUTH "method", OAUTH "grant.type", OAUTH "scope",
				       OAUTH "extensions", CA_FILE};

static bool is_unset_or(const struct kafka_settings *settings, const char *name, const char *start)
{
	const char *value = kafka_setting(settings, name);

	return !value || strncasecmp(value, start, strlen(start)) == 0;
}

/* A newer librdkafka has more ways to a token, such as a signed assertion. */
static bool is_librdkafkas(const struct kafka_settings *settings)
{
	return !is_unset_or(settings, OAUTH "grant.type", "client_credentials") ||
	       !is_unset_or(settings, OAUTH "metadata.authentication.type", "none") ||
	       kafka_setting(settings, "https.ca.pem");
}

bool kafka_oauth_wanted(const struct kafka_settings *settings)
{
	bool wanted = false;

	if (settings->cloud || is_librdkafkas(settings) ||
	    !is_unset_or(settings, "sasl.mechanism", "OAUTHBEARER") ||
	    !is_unset_or(settings, "security.protocol", "SASL"))
		return false;
	for (size_t i = 0; i < COUNT(required); i++)
		wanted |= kafka_setting(settings, required[i]) != NULL;
	wanted |= !is_unset_or(settings, OAUTH "method", "default");
	for (size_t i = 0; wanted && i < COUNT(required); i++)
		if (!kafka_setting(settings, required[i]))
			die_usage("the OAuth login lacks %s; see millrace-kafka(7)", required[i]);
	return wanted;
}

bool kafka_oauth_owns(const struct kafka_settings *settings, const char *name)
{
	bool is_listed = false;

	for (size_t i = 0; i < COUNT(required); i++)
		is_listed |= strcmp(name, required[i]) == 0;
	for (size_t i = 0; i < COUNT(optional); i++)
		is_listed |= strcmp(name, optional[i]) == 0;
	return is_listed && !is_librdkafkas(settings);
}

static void read_extensions(struct strings *extensions, const char *text)
{
	struct slice pair, name;

	for (struct slice rest = slice_of(text ? text : ""); rest.len;) {
		slice_split(&rest, ',', &pair);
		if (!slice_split(&pair, '=', &name) || !pair.data)
			die_usage(OAUTH "extensions: expected NAME=VALUE,...");
		LIST_PUSH(extensions, slice_dup(slice_trim(name)));
		LIST_PUSH(extensions, slice_dup(slice_trim(pair)));
	}
}

struct kafka_oauth *kafka_oauth_open(const struct kafka_settings *settings)
{
	struct kafka_oauth *oauth = NEW(struct kafka_oauth);
	const char *ca_file = kafka_setting(settings, CA_FILE);
	struct token_grant first = {0};
	struct error err;

	/* "probe" is librdkafka's word for the system's authorities. */
	oauth->tls.ca_file = ca_file && strcmp(ca_file, "probe") != 0 ? ca_file : NULL;
	oauth->client = (struct oauth_client){
		.token_url = kafka_setting(settings, OAUTH "token.endpoint.url"),
		.id = kafka_setting(settings, OAUTH "client.id"),
		.secret = kafka_setting(settings, OAUTH "client.secret"),
		.scope = kafka_setting(settings, OAUTH "scope"),
		.basic = true,
		.tls = &oauth->tls,
	};
	oauth->tokens = oauth_source_new(&oauth->client);
	read_extensions(&oauth->extensions, kafka_setting(settings, OAUTH "extensions"));
	/* On librdkafka's thread, a slow failure would pass for brokers that do not answer. */
	if (!token_get(oauth->tokens, &first, &err))
		(first.reply.transient ? die_try_again : die)("cannot log in to Kafka: %s",
							      err.message);
	token_grant_free(&first);
	return oauth;
}
