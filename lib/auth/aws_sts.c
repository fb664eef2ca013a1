#include "auth/aws_sts.h"

#include <stdlib.h>

#include "auth/secret.h"
#include "auth/sigv4.h"
#include "base/clock.h"
#include "http/xml.h"

static bool read_keys(struct slice reply, struct aws_keys *keys, struct error *err)
{
	char *expiration = xml_dup(reply, "Expiration");

	keys->id = xml_dup(reply, "AccessKeyId");
	keys->secret = xml_dup(reply, "SecretAccessKey");
	keys->session_token = xml_dup(reply, "SessionToken");
	bool ok = keys->id && keys->secret && aws_keys_set_expiry(keys, expiration);

	free(expiration);
	return ok || fail(err, "the reply holds no keys");
}

/* The token is read anew for each use, since Kubernetes replaces its file. */
static bool put_form(const struct aws_role *role, struct buf *form, struct error *err)
{
	char *token = role->token_file ? secret_file_read(role->token_file, err) : NULL;

	if (role->token_file && !token)
		return false;
	http_add_parameter(form, "Action", token ? "AssumeRoleWithWebIdentity" : "AssumeRole");
	http_add_parameter(form, "Version", "2011-06-15");
	http_add_parameter(form, "RoleArn", role->arn);
	http_add_parameter(form, "RoleSessionName",
			   role->session_name ? role->session_name : "millrace");
	if (role->seconds)
		http_add_parameter(form, "DurationSeconds", role->seconds);
	if (token)
		http_add_parameter(form, "WebIdentityToken", token);
	else if (role->external_id)
		http_add_parameter(form, "ExternalId", role->external_id);
	free(token);
	return true;
}

/* These come with status 400. */
static bool is_transient(const struct http_response *reply)
{
	static const char *const codes[] = {"Throttling", "ThrottlingException",
					    "RequestLimitExceeded", "RequestTimeout",
					    "IDPCommunicationError"};
	char *code = xml_dup(buf_slice(&reply->body), "Code");
	bool found = false;

	for (size_t i = 0; code && i < COUNT(codes); i++)
		found |= strcmp(code, codes[i]) == 0;
	free(code);
	return found;
}

bool aws_assume_role(const struct aws_role *role, const struct aws_keys *signing,
		     const struct aws_profile *settings, struct aws_keys *keys,
		     struct http_response *reply, struct error *err)
{
	const char *region = aws_profile_region(settings);
	struct http_tls tls = aws_profile_tls(settings);
	char *url = aws_profile_url(settings, "AWS_ENDPOINT_URL_STS", "sts", region);
	struct http_request request = {"POST", url, .tls = &tls, .is_transient = is_transient};
	struct buf form = {0};
	bool ok = put_form(role, &form, err);

	request.body = body_of(buf_slice(&form));
	http_header_add(&request.headers, "Content-Type: application/x-www-form-urlencoded");
	if (!role->token_file && sigv4_hash_body(&request, err))
		sigv4_sign(&(struct sigv4){signing, region ? region : "us-east-1", "sts",
					   clock_wall_ms() / 1000},
			   request.method, url, &request.headers);
	ok = ok && http_call(&request, reply, err) && read_keys(buf_slice(&reply->body), keys, err);
	http_headers_free(&request.headers);
	buf_free(&form);
	free(url);
	return ok || fail_in(err, "assuming the role %s", role->arn);
}
