#include "auth/google_fetch.h"

#include <stdlib.h>

#include "auth/google_file.h"
#include "auth/google_subject.h"
#include "auth/jwt.h"
#include "auth/oauth.h"
#include "base/clock.h"
#include "base/instant.h"
#include "base/options.h"

#define TOKEN_URL "https://oauth2.googleapis.com/token"
#define SCOPE "https://www.googleapis.com/auth/cloud-platform"
/* Enough for a token that only impersonates. */
#define IAM_SCOPE "https://www.googleapis.com/auth/iam"
#define LIFE_SECONDS 3600

static const char *text_or(const json_t *file, const char *name, const char *absent)
{
	const char *text = document_text(file, name);

	return text && *text ? text : absent;
}

/* `name` and `value` are a claim besides the usual ones. */
static bool put_assertion(struct buf *out, const json_t *file, const char *name, const char *value,
			  struct error *err)
{
	json_int_t now = clock_wall_ms() / 1000;
	json_t *claims =
		json_pack("{ss ss ss sI sI}", "iss", document_text(file, "client_email"), "scope",
			  SCOPE, name, value, "iat", now, "exp", now + LIFE_SECONDS);
	bool ok = jwt_sign(out, claims, document_text(file, "private_key"),
			   document_text(file, "private_key_id"), err);

	json_decref(claims);
	return ok;
}

static bool as_service_account(const json_t *file, struct token_grant *grant, struct error *err)
{
	struct oauth_client server = {.token_url = text_or(file, "token_uri", TOKEN_URL)};
	struct buf form = {0};

	/* Other universes have no token server, and take the signed claims themselves. */
	if (strcmp(google_file_universe(file), GOOGLE_UNIVERSE) != 0) {
		grant->expires_ms = (clock_wall_ms() / 1000 + LIFE_SECONDS) * 1000;
		return put_assertion(&grant->text, file, "sub", document_text(file, "client_email"),
				     err);
	}
	http_add_parameter(&form, "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
	buf_add_str(&form, "&assertion=");
	if (put_assertion(&form, file, "aud", TOKEN_URL, err))
		return oauth_ask(&server, &form, grant, err);
	buf_free(&form);
	return false;
}

static bool as_user(const json_t *file, struct token_grant *grant, struct error *err)
{
	bool is_external = google_file_type(file) == GOOGLE_EXTERNAL_USER;
	struct oauth_client client = {
		text_or(file, is_external ? "token_url" : "token_uri", TOKEN_URL),
		document_text(file, "client_id"), document_text(file, "client_secret"),
		.basic = is_external};
	struct buf form = {0};

	http_add_parameter(&form, "grant_type", "refresh_token");
	http_add_parameter(&form, "refresh_token", document_text(file, "refresh_token"));
	return oauth_ask(&client, &form, grant, err);
}

/* The option is percent-encoded once more than the rest of the form. */
static void add_user_project(struct buf *form, const char *project)
{
	json_t *options = json_pack("{ss}", "userProject", project);
	struct buf text = {0}, coded = {0};

	document_put(&text, options);
	buf_add_percent(&coded, buf_slice(&text), "");
	http_add_parameter(form, "options", buf_str(&coded));
	buf_free(&text);
	buf_free(&coded);
	json_decref(options);
}

static bool by_exchange(const json_t *file, const char *scope, struct token_grant *grant,
			struct error *err)
{
	char *subject = google_subject_get(file, &grant->reply, err);

	if (!subject)
		return false;
	char *usual_url = xformat("https://sts.%s/v1/token", google_file_universe(file));
	const char *project = text_or(file, "workforce_pool_user_project", NULL);
	struct oauth_client client = {text_or(file, "token_url", usual_url),
				      text_or(file, "client_id", NULL),
				      document_text(file, "client_secret"), scope, .basic = true};
	struct buf form = {0};

	http_add_parameter(&form, "grant_type", "urn:ietf:params:oauth:grant-type:token-exchange");
	http_add_parameter(&form, "audience", document_text(file, "audience"));
	http_add_parameter(&form, "requested_token_type",
			   "urn:ietf:params:oauth:token-type:access_token");
	http_add_parameter(&form, "subject_token", subject);
	http_add_parameter(&form, "subject_token_type", document_text(file, "subject_token_type"));
	if (project && !client.id)
		add_user_project(&form, project);
	bool ok = oauth_ask(&client, &form, grant, err);

	free(usual_url);
	free(subject);
	return ok;
}

static bool read_impersonation(struct token_grant *grant, struct error *err)
{
	json_t *reply = document_parse(buf_slice(&grant->reply.body), err);
	const char *token = text_or(reply, "accessToken", NULL);
	struct instant end;
	bool ok = token && instant_parse(slice_of(text_or(reply, "expireTime", "")), &end, NULL);

	if (ok) {
		grant->text.len = 0;
		buf_add_str(&grant->text, token);
		grant->expires_ms = instant_to_ms(end);
	}
	json_decref(reply);
	return ok || fail(err, "the reply lacks accessToken or expireTime");
}

/* Trades the token in `grant`, which is that of `source`, for one of the account in `file`. */
static bool impersonate(const json_t *file, const json_t *source, struct token_grant *grant,
			struct error *err)
{
	int64_t seconds = document_integer(json_object_get(file, "service_account_impersonation"),
					   "token_lifetime_seconds", LIFE_SECONDS);
	json_t *body =
		json_pack("{sO* s[s] so}", "delegates", json_object_get(file, "delegates"), "scope",
			  SCOPE, "lifetime", json_sprintf("%llds", (long long)seconds));
	struct http_request request = {"POST", document_text(file, GOOGLE_IMPERSONATION_URL),
				       .content_type = "application/json"};
	const char *billed = text_or(source, "quota_project_id", NULL);
	struct buf text = {0};

	document_put(&text, body);
	request.body = body_of(buf_slice(&text));
	http_header_add(&request.headers, "Authorization: Bearer %s", buf_str(&grant->text));
	if (billed)
		http_header_add(&request.headers, "x-goog-user-project: %s", billed);
	bool ok = http_call(&request, &grant->reply, err) && read_impersonation(grant, err);

	http_headers_free(&request.headers);
	buf_free(&text);
	json_decref(body);
	return ok || fail_in(err, "impersonating %.*s", SLICE_ARG(google_file_email(file)));
}

bool google_fetch(const json_t *file, struct token_grant *grant, struct error *err)
{
	const json_t *source = json_object_get(file, "source_credentials");

	switch (google_file_type(file)) {
	case GOOGLE_SERVICE_ACCOUNT:
		return as_service_account(file, grant, err);
	case GOOGLE_EXTERNAL_ACCOUNT:
		if (!text_or(file, GOOGLE_IMPERSONATION_URL, NULL))
			return by_exchange(file, SCOPE, grant, err);
		return by_exchange(file, IAM_SCOPE, grant, err) &&
		       impersonate(file, file, grant, err);
	case GOOGLE_IMPERSONATED:
		return google_fetch(source, grant, err) && impersonate(file, source, grant, err);
	default:
		return as_user(file, grant, err);
	}
}

void google_describe(const json_t *file, struct buf *identity)
{
	document_put(identity, file);
	for (; file; file = json_object_get(file, "source_credentials"))
		google_subject_describe(file, identity);
}

static char *metadata_url(const char *path)
{
	const char *host = env_text("GCE_METADATA_HOST");

	return xformat("http://%s/computeMetadata/v1/%s", host ? host : "metadata.google.internal",
		       path);
}

static void describe_metadata(void *path, struct buf *identity)
{
	char *url = metadata_url(path);

	token_describe(identity, url);
	free(url);
}

static bool ask_metadata(const char *path, struct http_response *reply, struct error *err)
{
	char *url = metadata_url(path);
	struct http_request request = {.url = url, .direct = true};

	http_header_add(&request.headers, "Metadata-Flavor: Google");
	bool ok = http_call(&request, reply, err);

	http_headers_free(&request.headers);
	free(url);
	return ok || fail_in(err, "Google's metadata server");
}

static bool fetch_metadata_token(void *path, struct token_grant *grant, struct error *err)
{
	return ask_metadata(path, &grant->reply, err) && oauth_read_reply(grant, err);
}

static bool fetch_metadata_text(void *path, struct token_grant *grant, struct error *err)
{
	if (!ask_metadata(path, &grant->reply, err))
		return false;
	buf_add_slice(&grant->text, slice_trim(buf_slice(&grant->reply.body)));
	grant->expires_ms = clock_wall_ms() + SECONDS_PER_DAY * 1000L;
	return true;
}

const struct token_kind google_metadata_token = {describe_metadata, fetch_metadata_token};
const struct token_kind google_metadata_text = {describe_metadata, fetch_metadata_text};
