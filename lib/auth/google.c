#include "auth/google.h"

#include <stdlib.h>
#include <unistd.h>

#include "auth/jwt.h"
#include "auth/oauth.h"
#include "auth/secret.h"
#include "base/clock.h"

#define TOKEN_URL "https://oauth2.googleapis.com/token"
#define SCOPE "https://www.googleapis.com/auth/cloud-platform"

struct google_auth {
	enum auth_mode mode;
	char *path;
	json_t *file; /* its content; both are NULL unless the mode is AUTH_DEFAULT */
	struct token_source *tokens;
};

static const struct token_kind kind;

static const char *credential(const struct google_auth *auth, const char *name)
{
	return document_text(auth->file, name);
}

static bool has_type(const struct google_auth *auth, const char *type)
{
	return credential(auth, "type") && strcmp(credential(auth, "type"), type) == 0;
}

static char *find_credentials(void)
{
	const char *named = env_text("GOOGLE_APPLICATION_CREDENTIALS");
	const char *config = env_text("CLOUDSDK_CONFIG"), *home = env_text("HOME");
	char *path;

	if (named)
		return xstrdup(named);
	if (!config && !home)
		return NULL;
	path = xformat("%s%s/application_default_credentials.json", config ? config : home,
		       config ? "" : "/.config/gcloud");
	if (access(path, F_OK) == 0)
		return path;
	free(path);
	return NULL;
}

static bool check_credentials(const struct google_auth *auth, struct error *err)
{
	static const char *const of_account[] = {"client_email", "private_key", NULL};
	static const char *const of_user[] = {"client_id", "client_secret", "refresh_token", NULL};
	bool is_user = has_type(auth, "authorized_user");

	if (!is_user && !has_type(auth, "service_account"))
		return fail(err, "%s: \"type\" must be service_account or authorized_user",
			    auth->path);
	for (const char *const *name = is_user ? of_user : of_account; *name; name++)
		if (!credential(auth, *name))
			return fail(err, "%s: \"%s\" is missing", auth->path, *name);
	return true;
}

static bool read_credentials(struct google_auth *auth, struct error *err)
{
	auth->path = find_credentials();
	if (!auth->path)
		return fail(err, "no Google credentials: set GOOGLE_APPLICATION_CREDENTIALS, run "
				 "'gcloud auth application-default login', or on Google Cloud "
				 "give --auth metadata");
	char *text = secret_file_read(auth->path, err);

	if (!text)
		return fail_in(err, "GOOGLE_APPLICATION_CREDENTIALS");
	auth->file = document_parse(slice_of(text), err);
	free(text);
	/* The parser's own message would quote the key. */
	if (!auth->file)
		return fail(err, "%s: not valid JSON; download the key again", auth->path);
	return check_credentials(auth, err);
}

void google_auth_free(struct google_auth *auth)
{
	json_decref(auth->file);
	token_source_free(auth->tokens);
	free(auth->path);
	free(auth);
}

struct google_auth *google_auth_open(enum auth_mode mode, struct error *err)
{
	struct google_auth *auth = NEW(struct google_auth);

	auth->mode = mode;
	auth->tokens = token_source_new(&kind, auth);
	if (mode != AUTH_DEFAULT || read_credentials(auth, err))
		return auth;
	google_auth_free(auth);
	return NULL;
}

static bool ask_metadata(const char *item, struct http_response *response, struct error *err)
{
	const char *host = env_text("GCE_METADATA_HOST");
	char *url = xformat("http://%s/computeMetadata/v1/instance/service-accounts/default/%s",
			    host ? host : "metadata.google.internal", item);
	struct http_request request = {.url = url, .direct = true};
	bool ok;

	http_header_add(&request.headers, "Metadata-Flavor: Google");
	ok = http_call(&request, response, err);
	http_headers_free(&request.headers);
	free(url);
	return ok || fail_in(err, "Google's metadata server");
}

static bool put_account_grant(const struct google_auth *auth, struct buf *form, struct error *err)
{
	json_int_t now = clock_wall_ms() / 1000;
	json_t *claims = json_pack("{ss ss ss sI sI}", "iss", credential(auth, "client_email"),
				   "scope", SCOPE, "aud", TOKEN_URL, "iat", now, "exp", now + 3600);
	bool ok;

	http_add_parameter(form, "grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer");
	buf_add_str(form, "&assertion=");
	ok = jwt_sign(form, claims, credential(auth, "private_key"),
		      credential(auth, "private_key_id"), err);
	json_decref(claims);
	return ok;
}

static bool put_grant(const struct google_auth *auth, struct buf *form, struct error *err)
{
	if (has_type(auth, "service_account"))
		return put_account_grant(auth, form, err);
	http_add_parameter(form, "grant_type", "refresh_token");
	http_add_parameter(form, "client_id", credential(auth, "client_id"));
	http_add_parameter(form, "client_secret", credential(auth, "client_secret"));
	http_add_parameter(form, "refresh_token", credential(auth, "refresh_token"));
	return true;
}

static bool exchange_grant(const struct google_auth *auth, struct http_response *response,
			   struct error *err)
{
	const char *url = credential(auth, "token_uri");
	struct http_request request = {.method = "POST", .url = url ? url : TOKEN_URL};
	struct buf form = {0};
	bool ok = put_grant(auth, &form, err);

	request.body = body_of(buf_slice(&form));
	request.content_type = "application/x-www-form-urlencoded";
	ok = ok && http_call(&request, response, err);
	buf_free(&form);
	return ok || fail_in(err, "signing in with %s", auth->path);
}

static bool fetch(void *context, struct token_grant *grant, struct error *err)
{
	const struct google_auth *auth = context;

	return (auth->mode == AUTH_METADATA ? ask_metadata("token", &grant->reply, err)
					    : exchange_grant(auth, &grant->reply, err)) &&
	       oauth_read_reply(grant, err);
}

static void describe(void *context, struct buf *identity)
{
	const struct google_auth *auth = context;

	token_describe(identity, "google");
	if (auth->file)
		document_put(identity, auth->file);
	else
		token_describe(identity, env_text("GCE_METADATA_HOST"));
}

static const struct token_kind kind = {describe, fetch};

bool google_token(struct google_auth *auth, struct buf *token, int64_t *expires_ms,
		  struct error *err)
{
	struct token_grant grant = {0};

	if (auth->mode == AUTH_NONE)
		return fail(err, "this needs Google credentials; leave out --auth none");
	bool ok = token_get(auth->tokens, &grant, err);

	buf_add_slice(token, buf_slice(&grant.text));
	*expires_ms = grant.expires_ms;
	token_grant_free(&grant);
	return ok;
}

bool google_email(struct google_auth *auth, struct buf *email, struct error *err)
{
	struct http_response response = {0};
	bool ok;

	if (credential(auth, "client_email")) {
		buf_add_str(email, credential(auth, "client_email"));
		return true;
	}
	if (auth->mode != AUTH_METADATA)
		return fail(err, "these Google credentials name no e-mail address");
	ok = ask_metadata("email", &response, err);
	if (ok)
		buf_add_slice(email, slice_trim(buf_slice(&response.body)));
	http_response_free(&response);
	return ok;
}

const char *google_project(const struct google_auth *auth)
{
	const char *project = env_text("GOOGLE_CLOUD_PROJECT");

	if (!project && auth)
		project = credential(auth, "project_id");
	if (!project && auth)
		project = credential(auth, "quota_project_id");
	return project;
}

const char *google_billed_project(const struct google_auth *auth)
{
	const char *named = env_text("GOOGLE_CLOUD_QUOTA_PROJECT");

	return named ? named : credential(auth, "quota_project_id");
}

static bool sign(void *context, const struct http_request *request, struct http_headers *headers,
		 bool *transient, struct error *err)
{
	const struct google_auth *auth = context;

	if (google_billed_project(auth))
		http_header_add(headers, "x-goog-user-project: %s", google_billed_project(auth));
	return token_signer(auth->tokens).sign(auth->tokens, request, headers, transient, err);
}

static bool renew(void *context, const struct http_headers *sent, const struct http_response *reply)
{
	const struct google_auth *auth = context;

	return token_signer(auth->tokens).renew(auth->tokens, sent, reply);
}

struct http_signer google_signer(struct google_auth *auth)
{
	return auth->mode == AUTH_NONE ? (struct http_signer){0}
				       : (struct http_signer){sign, auth, renew};
}

bool google_service_open(struct google_service *service, const char *url,
			 const char *emulator_variable, enum auth_mode mode, struct error *err)
{
	const char *emulator = env_text(emulator_variable);

	if (emulator && mode == AUTH_DEFAULT && !env_text("GOOGLE_APPLICATION_CREDENTIALS"))
		mode = AUTH_NONE;
	service->auth = google_auth_open(mode, err);
	if (service->auth)
		service->url = http_base_url(emulator ? emulator : url);
	return service->auth != NULL;
}

void google_service_close(struct google_service *service)
{
	google_auth_free(service->auth);
	free(service->url);
}
