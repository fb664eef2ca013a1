#include "auth/aws_metadata.h"

#include <stdlib.h>

#include "auth/secret.h"
#include "auth/token.h"
#include "base/options.h"
#include "json/document.h"

#define CONTAINER_URL "http://169.254.170.2"
#define INSTANCE_URL "http://169.254.169.254"
#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI"
#define TOKEN "AWS_CONTAINER_AUTHORIZATION_TOKEN"
#define TOKEN_FILE "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"
#define INSTANCE_ENDPOINT "AWS_EC2_METADATA_SERVICE_ENDPOINT"
#define SESSION_HEADER "X-aws-ec2-metadata-token"

/* The reply's text, to be freed, or NULL. `value` may be NULL for no header. */
static char *ask(const char *method, const char *url, const char *header, const char *value,
		 struct http_response *reply, struct error *err)
{
	struct http_request request = {method, url, .direct = true};

	if (value)
		http_header_add(&request.headers, "%s: %s", header, value);
	bool ok = http_call(&request, reply, err);

	http_headers_free(&request.headers);
	return ok ? slice_dup(slice_trim(buf_slice(&reply->body))) : NULL;
}

static bool ask_for_keys(const char *url, const char *header, const char *value,
			 struct aws_keys *keys, struct http_response *reply, struct error *err)
{
	char *text = ask("GET", url, header, value, reply, err);

	if (!text)
		return false;
	json_t *found = document_parse(slice_of(text), err);
	bool ok = aws_keys_set(keys, document_text(found, "AccessKeyId"),
			       document_text(found, "SecretAccessKey"),
			       document_text(found, "Token")) &&
		  aws_keys_set_expiry(keys, document_text(found, "Expiration"));

	json_decref(found);
	free(text);
	return ok || fail(err, "the reply holds no keys");
}

bool aws_is_container(void)
{
	return env_text(RELATIVE_URI) || env_text(FULL_URI);
}

bool aws_container_keys(struct aws_keys *keys, struct http_response *reply, struct error *err)
{
	const char *relative = env_text(RELATIVE_URI), *token_file = env_text(TOKEN_FILE);

	if (!aws_is_container())
		return fail(err, "neither " RELATIVE_URI " nor " FULL_URI " is set");
	char *url = relative ? xformat(CONTAINER_URL "%s", relative) : xstrdup(env_text(FULL_URI));
	char *token = token_file ? secret_file_read(token_file, err) : NULL;
	bool ok = (token || !token_file) &&
		  ask_for_keys(url, "Authorization", token ? token : env_text(TOKEN), keys, reply,
			       err);

	free(token);
	free(url);
	return ok || fail_in(err, "the container's credentials");
}

static bool begin_session(const char *url, char **session, struct http_response *reply,
			  struct error *err)
{
	*session = url ? ask("PUT", url, SESSION_HEADER "-ttl-seconds", "300", reply, err) : NULL;
	return !url || *session;
}

bool aws_instance_keys(const char *session_url, const char *roles_url, struct aws_keys *keys,
		       struct http_response *reply, struct error *err)
{
	char *session, *role = NULL, *url = NULL;

	if (begin_session(session_url, &session, reply, err))
		role = ask("GET", roles_url, SESSION_HEADER, session, reply, err);
	if (role)
		url = xformat("%.*s/%s", SLICE_ARG(slice_without_suffix(slice_of(roles_url), "/")),
			      role);
	bool ok = url && ask_for_keys(url, SESSION_HEADER, session, keys, reply, err);

	free(url);
	free(role);
	free(session);
	return ok || fail_in(err, "the instance's credentials");
}

bool aws_own_instance_keys(struct aws_keys *keys, struct http_response *reply, struct error *err)
{
	const char *named = env_text(INSTANCE_ENDPOINT);
	const char *disabled = env_text("AWS_EC2_METADATA_DISABLED");

	if (disabled && strcasecmp(disabled, "true") == 0)
		return fail(err,
			    "AWS_EC2_METADATA_DISABLED is true; unset it for the instance's keys");
	char *base = http_base_url(named ? named : INSTANCE_URL);
	char *session_url = xformat("%s/latest/api/token", base);
	char *roles_url = xformat("%s/latest/meta-data/iam/security-credentials/", base);
	bool ok = aws_instance_keys(session_url, roles_url, keys, reply, err);

	free(roles_url);
	free(session_url);
	free(base);
	return ok;
}

/* A zone is its region and a letter. */
char *aws_instance_region(const char *session_url, const char *zone_url,
			  struct http_response *reply, struct error *err)
{
	char *session, *zone = NULL;

	if (begin_session(session_url, &session, reply, err))
		zone = ask("GET", zone_url, SESSION_HEADER, session, reply, err);
	if (!zone)
		error_prefix(err, "the instance's region");
	else if (*zone)
		zone[strlen(zone) - 1] = 0;
	free(session);
	return zone;
}

void aws_metadata_describe(struct buf *identity)
{
	static const char *const variables[] = {RELATIVE_URI, FULL_URI, TOKEN, INSTANCE_ENDPOINT};

	for (size_t i = 0; i < COUNT(variables); i++)
		token_describe(identity, env_text(variables[i]));
	if (env_text(TOKEN_FILE))
		token_describe_file(identity, env_text(TOKEN_FILE));
}
