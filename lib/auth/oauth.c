#include "auth/oauth.h"

#include "base/base64.h"
#include "base/clock.h"
#include "base/instant.h"
#include "json/document.h"

#define ASSUMED_LIFE_SECONDS 3600

/* Some servers send the number as a string. */
static int64_t life_ms(const json_t *expires_in)
{
	double seconds = ASSUMED_LIFE_SECONDS;
	int64_t whole;

	if (json_is_number(expires_in))
		seconds = json_number_value(expires_in);
	else if (json_is_string(expires_in) &&
		 slice_to_int64(slice_of(json_string_value(expires_in)), &whole))
		seconds = (double)whole;
	return (int64_t)((seconds < 0 || seconds > SECONDS_PER_DAY ? SECONDS_PER_DAY : seconds) *
			 1000);
}

bool oauth_read_reply(struct token_grant *grant, struct error *err)
{
	json_t *reply = document_parse(buf_slice(&grant->reply.body), err);
	const char *token = document_text(reply, "access_token");
	bool ok = token && *token;

	if (ok) {
		buf_add_str(&grant->text, token);
		grant->expires_ms = clock_wall_ms() + life_ms(json_object_get(reply, "expires_in"));
	}
	json_decref(reply);
	return ok || fail(err, "the token server's reply has no access_token");
}

static void add_basic(struct http_headers *headers, const struct oauth_client *client)
{
	struct buf pair = {0}, coded = {0};

	buf_printf(&pair, "%s:%s", client->id, client->secret ? client->secret : "");
	base64_encode(&coded, buf_slice(&pair));
	http_header_add(headers, "Authorization: Basic %s", buf_str(&coded));
	buf_free(&pair);
	buf_free(&coded);
}

bool oauth_ask(const struct oauth_client *client, struct buf *form, struct token_grant *grant,
	       struct error *err)
{
	struct http_request request = {"POST", client->token_url, .tls = client->tls,
				       .content_type = "application/x-www-form-urlencoded"};

	if (client->id && client->basic) {
		add_basic(&request.headers, client);
	} else if (client->id) {
		http_add_parameter(form, "client_id", client->id);
		http_add_parameter(form, "client_secret", client->secret);
	}
	if (client->scope)
		http_add_parameter(form, "scope", client->scope);
	request.body = body_of(buf_slice(form));
	bool ok = http_call(&request, &grant->reply, err) && oauth_read_reply(grant, err);

	http_headers_free(&request.headers);
	buf_free(form);
	return ok;
}

static void describe(void *context, struct buf *identity)
{
	const struct oauth_client *client = context;
	const char *parts[] = {"oauth",	      client->token_url,
			       client->id,    client->secret,
			       client->scope, client->tls ? client->tls->cert_file : NULL};

	for (size_t i = 0; i < COUNT(parts); i++)
		token_describe(identity, parts[i]);
}

static bool fetch(void *context, struct token_grant *grant, struct error *err)
{
	struct buf form = {0};

	http_add_parameter(&form, "grant_type", "client_credentials");
	return oauth_ask(context, &form, grant, err) || fail_in(err, "no OAuth2 token");
}

struct token_source *oauth_source_new(struct oauth_client *client)
{
	static const struct token_kind kind = {describe, fetch};

	return token_source_new(&kind, client);
}
