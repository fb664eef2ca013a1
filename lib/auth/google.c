#include "auth/google.h"

#include <ctype.h>
#include <stdlib.h>

#include "auth/google_fetch.h"
#include "auth/google_file.h"

#define OWN_ACCOUNT "instance/service-accounts/default/"
#define ENDPOINT_VARIABLE "MILLRACE_GOOGLE_ENDPOINT"

struct google_auth {
	enum auth_mode mode;
	char *path;
	json_t *file; /* its content; both are NULL unless the mode is AUTH_DEFAULT */
	struct token_source *tokens;
	struct buf machine_project;
};

static void describe(void *context, struct buf *identity)
{
	const struct google_auth *auth = context;

	google_describe(auth->file, identity);
}

static bool fetch(void *context, struct token_grant *grant, struct error *err)
{
	const struct google_auth *auth = context;

	return google_fetch(auth->file, grant, err) ||
	       fail_in(err, "signing in with %s", auth->path);
}

static bool use_file(struct google_auth *auth, struct error *err)
{
	static const struct token_kind kind = {describe, fetch};

	if (!(auth->path = google_file_find()))
		return fail(err, "no Google credentials: set GOOGLE_APPLICATION_CREDENTIALS, run "
				 "'gcloud auth application-default login', or on Google Cloud "
				 "give --auth metadata");
	auth->file = google_file_read(auth->path, err);
	auth->tokens = token_source_new(&kind, auth);
	return auth->file;
}

struct google_auth *google_auth_open(enum auth_mode mode, struct error *err)
{
	struct google_auth *auth = NEW(struct google_auth);

	auth->mode = auth_resolve(mode);
	if (auth->mode == AUTH_METADATA)
		auth->tokens = token_source_new(&google_metadata_token, OWN_ACCOUNT "token");
	if (auth->mode != AUTH_DEFAULT || use_file(auth, err))
		return auth;
	google_auth_free(auth);
	return NULL;
}

void google_auth_free(struct google_auth *auth)
{
	token_source_free(auth->tokens);
	json_decref(auth->file);
	buf_free(&auth->machine_project);
	free(auth->path);
	free(auth);
}

void google_auth_describe(const struct google_auth *auth, struct buf *identity)
{
	if (auth->file)
		google_describe(auth->file, identity);
}

bool google_token(struct google_auth *auth, struct buf *token, int64_t *expires_ms,
		  struct error *err)
{
	struct token_grant grant = {0};

	if (auth->mode == AUTH_NONE)
		return fail(err, "this needs Google credentials, which --auth none forbids");
	bool ok = token_get(auth->tokens, &grant, err);

	buf_add_slice(token, buf_slice(&grant.text));
	*expires_ms = grant.expires_ms;
	token_grant_free(&grant);
	return ok;
}

static bool ask_machine(char *path, struct buf *text, bool *transient, struct error *err)
{
	struct token_source *source = token_source_new(&google_metadata_text, path);
	struct token_grant grant = {0};
	bool ok = token_get(source, &grant, err);

	buf_add_slice(text, buf_slice(&grant.text));
	*transient = grant.reply.transient;
	token_grant_free(&grant);
	token_source_free(source);
	return ok;
}

bool google_email(struct google_auth *auth, struct buf *email, struct error *err)
{
	struct slice named = google_file_email(auth->file);
	bool transient;

	if (auth->mode == AUTH_METADATA)
		return ask_machine(OWN_ACCOUNT "email", email, &transient, err);
	buf_add_slice(email, named);
	return named.len || fail(err, "these Google credentials name no e-mail address");
}

static const char *machine_project(struct google_auth *auth)
{
	struct buf *name = &auth->machine_project;
	struct error err;
	bool transient;

	if (!name->len && !ask_machine("project/project-id", name, &transient, &err) && transient)
		die_try_again("%s", err.message);
	return name->len ? buf_str(name) : NULL;
}

const char *google_project(struct google_auth *auth)
{
	const char *project = env_text("GOOGLE_CLOUD_PROJECT");

	if (!project && auth->mode == AUTH_METADATA)
		project = machine_project(auth);
	if (!project)
		project = document_text(auth->file, "project_id");
	return project ? project : document_text(auth->file, "quota_project_id");
}

const char *google_billed_project(const struct google_auth *auth)
{
	const char *named = env_text("GOOGLE_CLOUD_QUOTA_PROJECT");

	return named ? named : document_text(auth->file, "quota_project_id");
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

static const char *named_endpoint(const char *service)
{
	char *variable = xformat(ENDPOINT_VARIABLE "_%s", service);

	for (char *c = variable; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	const char *own = env_text(variable);

	free(variable);
	return own ? own : env_text(ENDPOINT_VARIABLE);
}

static char *service_url(const char *service, const char *universe)
{
	const char *named = named_endpoint(service), *gap;
	struct buf text = {0};

	if (!named)
		return xformat("https://%s.%s", service, universe);
	if (!strstr(named, "://"))
		buf_add_str(&text, "https://");
	for (; (gap = strstr(named, "{service}")); named = gap + strlen("{service}"))
		buf_printf(&text, "%.*s%s", (int)(gap - named), named, service);
	buf_add_str(&text, named);
	if (strpbrk(buf_str(&text), "{}"))
		die_usage(ENDPOINT_VARIABLE ": only {service} may stand in braces");
	char *url = http_base_url(buf_str(&text));

	buf_free(&text);
	return url;
}

bool google_service_open(struct google_service *service, const char *name,
			 const char *emulator_variable, enum auth_mode mode, struct error *err)
{
	const char *emulator = env_text(emulator_variable);

	if (emulator && auth_resolve(mode) == AUTH_DEFAULT &&
	    !env_text("GOOGLE_APPLICATION_CREDENTIALS"))
		mode = AUTH_NONE;
	if (!(service->auth = google_auth_open(mode, err)))
		return false;
	service->url = emulator ? http_base_url(emulator)
				: service_url(name, google_file_universe(service->auth->file));
	return true;
}

void google_service_close(struct google_service *service)
{
	google_auth_free(service->auth);
	free(service->url);
}
