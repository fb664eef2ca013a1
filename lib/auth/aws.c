#include "auth/aws.h"

#include <stdlib.h>

#include "auth/aws_source.h"
#include "auth/sigv4.h"
#include "auth/token.h"
#include "base/clock.h"

struct aws_auth {
	struct aws_profile profile;
	struct http_tls tls;
	struct aws_source *source;   /* NULL under AUTH_NONE */
	struct token_source *tokens; /* NULL also for fixed keys */
};

static void describe(void *source, struct buf *identity)
{
	aws_source_describe(source, identity);
}

/* As a token, keys are three lines. The session token is last, for token_forget. */
static bool fetch(void *source, struct token_grant *grant, struct error *err)
{
	struct aws_keys keys = {0};
	bool ok = aws_source_fetch(source, &keys, &grant->reply, err);

	if (ok) {
		buf_printf(&grant->text, "%s\n%s\n%s", keys.id, keys.secret,
			   keys.session_token ? keys.session_token : "");
		grant->expires_ms = keys.expires_ms ? keys.expires_ms : NO_DEADLINE;
	}
	aws_keys_free(&keys);
	return ok;
}

static void read_keys(struct token_grant *grant, struct aws_keys *keys)
{
	struct slice rest = buf_slice(&grant->text), id = SLICE(""), secret = SLICE("");

	slice_split(&rest, '\n', &id);
	slice_split(&rest, '\n', &secret);
	*keys = (struct aws_keys){slice_dup(id), slice_dup(secret),
				  rest.len ? slice_dup(rest) : NULL,
				  grant->expires_ms == NO_DEADLINE ? 0 : grant->expires_ms};
}

struct aws_auth *aws_auth_open(enum auth_mode mode, struct error *err)
{
	static const struct token_kind kind = {describe, fetch};
	const char *name = env_text("AWS_PROFILE") ? env_text("AWS_PROFILE") : "default";
	struct aws_auth *auth = NEW(struct aws_auth);

	mode = auth_resolve(mode);
	if (!aws_profile_read(&auth->profile, name, err) ||
	    (mode != AUTH_NONE &&
	     !(auth->source = aws_source_choose(mode, &auth->profile, name, err)))) {
		aws_auth_free(auth);
		return NULL;
	}
	if (auth->source && !aws_source_is_fixed(auth->source))
		auth->tokens = token_source_new(&kind, auth->source);
	auth->tls = aws_profile_tls(&auth->profile);
	return auth;
}

void aws_auth_free(struct aws_auth *auth)
{
	token_source_free(auth->tokens);
	aws_source_free(auth->source);
	aws_profile_free(&auth->profile);
	free(auth);
}

void aws_auth_describe(const struct aws_auth *auth, struct buf *identity)
{
	if (auth->source)
		aws_source_describe(auth->source, identity);
}

static bool get_keys(struct aws_auth *auth, struct aws_keys *keys, bool *transient,
		     struct error *err)
{
	struct token_grant grant = {0};

	if (!auth->source)
		return fail(err, "this needs AWS keys, which --auth none forbids");
	if (!auth->tokens)
		return aws_source_fetch(auth->source, keys, &grant.reply, err);
	bool ok = token_get(auth->tokens, &grant, err);

	if (ok)
		read_keys(&grant, keys);
	*transient = grant.reply.transient;
	token_grant_free(&grant);
	return ok;
}

bool aws_keys_get(struct aws_auth *auth, struct aws_keys *keys, struct error *err)
{
	bool transient;

	return get_keys(auth, keys, &transient, err);
}

const char *aws_region(const struct aws_auth *auth)
{
	return aws_profile_region(&auth->profile);
}

const char *aws_endpoint(const struct aws_auth *auth, const char *variable)
{
	return aws_profile_endpoint(&auth->profile, variable);
}

const struct http_tls *aws_tls(const struct aws_auth *auth)
{
	return &auth->tls;
}

bool aws_refuses_keys(const struct http_response *reply)
{
	static const char *const codes[] = {"ExpiredToken",	    "InvalidToken",
					    "TokenRefreshRequired", "InvalidAccessKeyId",
					    "InvalidClientTokenId", "UnrecognizedClient"};
	struct slice type = http_header_get(&reply->headers, "x-amzn-ErrorType");
	struct slice body = buf_slice(&reply->body);

	if (reply->status != 400 && reply->status != 403)
		return reply->status == 401;
	for (size_t i = 0; i < COUNT(codes); i++)
		if (slice_starts(type, codes[i]) ||
		    memmem(body.data, body.len, codes[i], strlen(codes[i])))
			return true;
	/* The answer to a HEAD cannot say why. */
	return reply->status == 400 && !body.len;
}

static bool sign(void *context, const struct http_request *request, struct http_headers *headers,
		 bool *transient, struct error *err)
{
	const struct aws_scope *scope = context;
	struct aws_keys keys;

	if (!get_keys(scope->auth, &keys, transient, err))
		return false;
	sigv4_sign(&(struct sigv4){&keys, scope->region, scope->service, clock_wall_ms() / 1000},
		   request->method ? request->method : "GET", request->url, headers);
	aws_keys_free(&keys);
	return true;
}

static bool renew(void *context, const struct http_headers *sent, const struct http_response *reply)
{
	const struct aws_scope *scope = context;

	if (!scope->auth->tokens || !aws_refuses_keys(reply))
		return false;
	struct slice session_token = http_header_get(sent, "x-amz-security-token");

	return token_forget(scope->auth->tokens, session_token.data ? session_token : SLICE(""));
}

struct http_signer aws_signer(struct aws_scope *scope)
{
	return (struct http_signer){scope->auth->source ? sign : NULL, scope, renew};
}
