#include "kafka/login.h"

#include <stdlib.h>

#include "auth/google.h"
#include "base/base64.h"
#include "kafka/oauth.h"
#include "json/write.h"

#define MSK_TOKEN_SECONDS 900

const struct kafka_property token_login_properties[] = {
	{"security.protocol", "SASL_SSL"},
	{"sasl.mechanism", "OAUTHBEARER"},
	{0},
};

/* A process has one identity, whatever the number of its handles. */
static struct {
	struct aws_auth *aws;
	const char *region;
	struct google_auth *google;
	struct kafka_oauth *oauth;
} login;

struct token {
	struct buf text, principal;
	int64_t expires_ms;
	struct strings extensions; /* borrowed */
};

int64_t msk_token(struct buf *token, const struct aws_keys *keys, const char *region, int64_t now)
{
	char *url =
		xformat("https://kafka.%s.amazonaws.com/?Action=kafka-cluster%%3AConnect", region);
	int64_t expires_ms = (now + MSK_TOKEN_SECONDS) * 1000;
	struct buf signed_url = {0};

	sigv4_presign(&(struct sigv4){keys, region, "kafka-cluster", now}, url, MSK_TOKEN_SECONDS,
		      &signed_url);
	buf_add_str(&signed_url, "&User-Agent=millrace%2F" MILLRACE_VERSION);
	base64url_encode(token, buf_slice(&signed_url));
	buf_free(&signed_url);
	free(url);
	return keys->expires_ms && keys->expires_ms < expires_ms ? keys->expires_ms : expires_ms;
}

char *msk_region(const char *brokers)
{
	const char *end = strstr(brokers, ".amazonaws.com");
	const char *dot = end ? memrchr(brokers, '.', end - brokers) : NULL;
	struct slice service = {brokers, dot ? dot - brokers : 0};

	if (!slice_ends(service, ".kafka") && !slice_ends(service, ".kafka-serverless"))
		return NULL;
	return slice_dup((struct slice){dot + 1, end - dot - 1});
}

static bool get_msk_token(struct token *token, struct error *err)
{
	struct aws_keys keys;

	if (!aws_keys_get(login.aws, &keys, err))
		return false;
	token->expires_ms = msk_token(&token->text, &keys, login.region, clock_wall_ms() / 1000);
	buf_add_str(&token->principal, keys.id);
	aws_keys_free(&keys);
	return true;
}

static bool get_google_principal(struct buf *principal, struct error *err)
{
	const char *named = env_text("GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL");

	if (named)
		buf_add_str(principal, named);
	return named || google_email(login.google, principal, err) ||
	       fail(err, "%s; set GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL to the account's address",
		    err->message);
}

/* It has the shape of a JWT, with an access token in place of the signature. */
static bool get_google_token(struct token *token, struct error *err)
{
	struct buf access = {0}, claims = {0};
	bool got = get_google_principal(&token->principal, err) &&
		   google_token(login.google, &access, &token->expires_ms, err);

	if (got) {
		buf_printf(&claims, "{\"exp\":%lld,\"iat\":%lld,\"iss\":\"Google\",\"sub\":",
			   (long long)token->expires_ms / 1000, (long long)clock_wall_ms() / 1000);
		json_put_text(&claims, buf_slice(&token->principal));
		buf_add_char(&claims, '}');
		base64url_encode(&token->text,
				 SLICE("{\"typ\":\"JWT\",\"alg\":\"GOOG_OAUTH2_TOKEN\"}"));
		buf_add_char(&token->text, '.');
		base64url_encode(&token->text, buf_slice(&claims));
		buf_add_char(&token->text, '.');
		base64url_encode(&token->text, buf_slice(&access));
	}
	buf_free(&access);
	buf_free(&claims);
	return got;
}

static bool get_oauth_token(struct token *token, struct error *err)
{
	struct token_grant grant = {0};
	bool got = token_get(login.oauth->tokens, &grant, err);

	buf_add_slice(&token->text, buf_slice(&grant.text));
	buf_add_str(&token->principal, login.oauth->client.id);
	token->expires_ms = grant.expires_ms;
	token->extensions = login.oauth->extensions;
	token_grant_free(&grant);
	return got;
}

static bool get_token(struct token *token, struct error *err)
{
	if (login.oauth)
		return get_oauth_token(token, err);
	return login.aws ? get_msk_token(token, err) : get_google_token(token, err);
}

/* A failure reaches the client as an error, and librdkafka tries again in ten seconds. */
static void renew(rd_kafka_t *rk, const char *config, void *opaque)
{
	struct token token = {0};
	struct error err;

	(void)config;
	(void)opaque;
	if (!get_token(&token, &err) ||
	    rd_kafka_oauthbearer_set_token(rk, buf_str(&token.text), token.expires_ms,
					   buf_str(&token.principal), token.extensions.items,
					   token.extensions.count, err.message,
					   sizeof(err.message)))
		rd_kafka_oauthbearer_set_token_failure(rk, err.message);
	buf_free(&token.text);
	buf_free(&token.principal);
}

static bool open_aws(const struct kafka_settings *settings, struct error *err)
{
	login.aws = aws_auth_open(settings->auth, err);
	if (!login.aws)
		return false;
	login.region = msk_region(kafka_setting(settings, "bootstrap.servers"));
	if (!login.region)
		login.region = aws_region(login.aws);
	return login.region ||
	       fail(err, "the brokers' names do not give the region; set AWS_REGION");
}

static bool open_credentials(const struct kafka_settings *settings, struct error *err)
{
	if (settings->cloud == KAFKA_MSK_IAM)
		return open_aws(settings, err);
	login.google = google_auth_open(settings->auth, err);
	return login.google != NULL;
}

bool token_login_wanted(const struct kafka_settings *settings)
{
	return settings->cloud || kafka_oauth_wanted(settings);
}

void token_login_configure(rd_kafka_conf_t *conf, const struct kafka_settings *settings)
{
	struct error err;

	if (!settings->cloud && !login.oauth)
		login.oauth = kafka_oauth_open(settings);
	if (settings->cloud && auth_resolve(settings->auth) == AUTH_NONE)
		die_usage("--kafka-auth needs credentials, which --auth none forbids");
	if (settings->cloud && !login.aws && !login.google && !open_credentials(settings, &err))
		die("--kafka-auth: %s", err.message);
	rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf, renew);
	rd_kafka_conf_enable_sasl_queue(conf, true);
}

void token_login_start(rd_kafka_t *rk)
{
	rd_kafka_error_t *error = rd_kafka_sasl_background_callbacks_enable(rk);

	if (error)
		die_usage(
			"--kafka-auth needs SASL with OAUTHBEARER, and the properties say otherwise");
}
