#include "auth/aws.h"

#include <pthread.h>
#include <stdlib.h>

#include "auth/aws_fetch.h"
#include "auth/aws_profile.h"
#include "auth/sigv4.h"
#include "base/clock.h"

struct aws_auth {
	enum auth_mode mode;
	struct aws_profile profile;
	struct aws_role role; /* unless `arn` is NULL */

	pthread_mutex_t lock;
	struct aws_keys keys;
	int64_t refresh_ms;
};

static struct aws_keys make_keys(const char *id, const char *secret, const char *session_token)
{
	return (struct aws_keys){xstrdup(id), xstrdup(secret),
				 session_token ? xstrdup(session_token) : NULL, 0};
}

void aws_keys_free(struct aws_keys *keys)
{
	free(keys->id);
	free(keys->secret);
	free(keys->session_token);
	*keys = (struct aws_keys){0};
}

static bool keys_of_profile(const struct aws_profile *profile, struct aws_keys *keys)
{
	const char *id = aws_profile_get(profile, "aws_access_key_id");
	const char *secret = aws_profile_get(profile, "aws_secret_access_key");

	if (id && secret)
		*keys = make_keys(id, secret, aws_profile_get(profile, "aws_session_token"));
	return id && secret;
}

static bool use_profile_role(struct aws_auth *auth, const char *name, struct error *err)
{
	const char *source_name = aws_profile_get(&auth->profile, "source_profile");
	struct aws_profile source = {0};
	bool ok;

	auth->role.arn = aws_profile_get(&auth->profile, "role_arn");
	auth->role.session_name = aws_profile_get(&auth->profile, "role_session_name");
	auth->role.external_id = aws_profile_get(&auth->profile, "external_id");
	auth->role.token_file = aws_profile_get(&auth->profile, "web_identity_token_file");
	if (auth->role.token_file)
		return true;
	ok = !source_name || aws_profile_read(&source, source_name, err);
	if (ok && !keys_of_profile(&source, &auth->role.source))
		ok = fail(
			err,
			"the AWS profile %s has a role_arn, so it needs a web_identity_token_file "
			"or a source_profile with keys",
			name);
	aws_profile_free(&source);
	return ok;
}

static bool use_profile(struct aws_auth *auth, const char *name, struct error *err)
{
	if (aws_profile_get(&auth->profile, "role_arn"))
		return use_profile_role(auth, name, err);
	if (keys_of_profile(&auth->profile, &auth->keys))
		return true;
	if (!auth->profile.found && env_text("AWS_PROFILE"))
		return fail(err, "AWS_PROFILE: there is no profile %s", name);
	return fail(err, "no AWS credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (for "
			 "SSO, 'aws configure export-credentials --format env' prints them), or "
			 "on AWS give --auth metadata");
}

static bool choose_credentials(struct aws_auth *auth, const char *profile_name, struct error *err)
{
	const char *id = env_text("AWS_ACCESS_KEY_ID"), *secret = env_text("AWS_SECRET_ACCESS_KEY");

	if (!id != !secret)
		return fail(err,
			    "set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
	if (id) {
		auth->keys = make_keys(id, secret, env_text("AWS_SESSION_TOKEN"));
		return true;
	}
	auth->role.region = aws_region(auth);
	auth->role.sts_url = aws_endpoint(auth, "AWS_ENDPOINT_URL_STS");
	auth->role.token_file = env_text("AWS_WEB_IDENTITY_TOKEN_FILE");
	if (!auth->role.token_file)
		return use_profile(auth, profile_name, err);
	auth->role.arn = env_text("AWS_ROLE_ARN");
	auth->role.session_name = env_text("AWS_ROLE_SESSION_NAME");
	return auth->role.arn || fail(err, "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
}

struct aws_auth *aws_auth_open(enum auth_mode mode, struct error *err)
{
	const char *profile_name = env_text("AWS_PROFILE") ? env_text("AWS_PROFILE") : "default";
	struct aws_auth *auth = NEW(struct aws_auth);

	auth->mode = mode;
	pthread_mutex_init(&auth->lock, NULL);
	if (!aws_profile_read(&auth->profile, profile_name, err) ||
	    (mode == AUTH_DEFAULT && !choose_credentials(auth, profile_name, err))) {
		aws_auth_free(auth);
		return NULL;
	}
	auth->refresh_ms = auth->keys.id ? NO_DEADLINE : 0;
	return auth;
}

void aws_auth_free(struct aws_auth *auth)
{
	pthread_mutex_destroy(&auth->lock);
	aws_keys_free(&auth->keys);
	aws_keys_free(&auth->role.source);
	aws_profile_free(&auth->profile);
	free(auth);
}

static bool refresh(struct aws_auth *auth, struct error *err)
{
	struct aws_keys fresh = {0};

	if (!(auth->role.arn ? aws_fetch_role(&auth->role, &fresh, err)
			     : aws_fetch_metadata(&fresh, err)))
		return false;
	aws_keys_free(&auth->keys);
	auth->keys = fresh;
	auth->refresh_ms = auth_refresh_time(clock_wall_ms(), fresh.expires_ms);
	return true;
}

bool aws_keys_get(struct aws_auth *auth, struct aws_keys *keys, struct error *err)
{
	bool ok;

	if (auth->mode == AUTH_NONE)
		return fail(err, "this needs AWS keys; leave out --auth none");
	pthread_mutex_lock(&auth->lock);
	/* If a refresh fails, the old keys serve while they last. */
	ok = clock_wall_ms() < auth->refresh_ms || refresh(auth, err) ||
	     clock_wall_ms() < auth->keys.expires_ms;
	if (ok) {
		*keys = make_keys(auth->keys.id, auth->keys.secret, auth->keys.session_token);
		keys->expires_ms = auth->keys.expires_ms;
	}
	pthread_mutex_unlock(&auth->lock);
	return ok;
}

static const char *setting(const struct aws_auth *auth, const char *variable,
			   const char *second_variable, const char *in_profile)
{
	const char *value = env_text(variable) ? env_text(variable) : env_text(second_variable);

	return value ? value : aws_profile_get(&auth->profile, in_profile);
}

const char *aws_region(const struct aws_auth *auth)
{
	return setting(auth, "AWS_REGION", "AWS_DEFAULT_REGION", "region");
}

const char *aws_endpoint(const struct aws_auth *auth, const char *variable)
{
	return setting(auth, variable, "AWS_ENDPOINT_URL", "endpoint_url");
}

char *aws_host(const char *service, const char *region)
{
	return xformat("%s.%s.amazonaws.com%s", service, region,
		       slice_starts(slice_of(region), "cn-") ? ".cn" : "");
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

	*transient = false;
	if (!aws_keys_get(scope->auth, &keys, err))
		return false;
	sigv4_sign(&(struct sigv4){&keys, scope->region, scope->service, clock_wall_ms() / 1000},
		   request->method ? request->method : "GET", request->url, headers);
	aws_keys_free(&keys);
	return true;
}

struct http_signer aws_signer(struct aws_scope *scope)
{
	return (struct http_signer){scope->auth->mode == AUTH_NONE ? NULL : sign, scope, NULL};
}
