#include "auth/google_subject.h"

#include <stdlib.h>

#include "auth/aws_metadata.h"
#include "auth/secret.h"
#include "auth/sigv4.h"
#include "base/clock.h"

#define VERIFICATION_URL "regional_cred_verification_url"
#define FIELD_NAME "subject_token_field_name"

static const json_t *source_of(const json_t *file)
{
	return json_object_get(file, "credential_source");
}

static bool is_aws(const json_t *source)
{
	return document_text(source, "environment_id");
}

bool google_subject_check(const json_t *file, struct error *err)
{
	const json_t *source = source_of(file), *format = json_object_get(source, "format");

	if (is_aws(source) && !document_text_is(source, "environment_id", "aws1"))
		return fail(err, "\"environment_id\" must be aws1");
	if (is_aws(source))
		return document_text(source, VERIFICATION_URL) ||
		       fail(err, "\"" VERIFICATION_URL "\" is missing");
	if (!document_text(source, "file") == !document_text(source, "url"))
		return fail(err, "it must name either a file, a url or AWS; "
				 "executables and certificates are not supported");
	if (document_text_is(format, "type", "json"))
		return document_text(format, FIELD_NAME) ||
		       fail(err, "\"" FIELD_NAME "\" is missing");
	return !document_text(format, "type") || document_text_is(format, "type", "text") ||
	       fail(err, "the format's \"type\" must be text or json");
}

void google_subject_describe(const json_t *file, struct buf *identity)
{
	const json_t *source = source_of(file);

	if (is_aws(source)) {
		token_describe(identity, env_text("AWS_ACCESS_KEY_ID"));
		token_describe(identity, env_text("AWS_SECRET_ACCESS_KEY"));
	} else if (document_text(source, "file")) {
		token_describe_file(identity, document_text(source, "file"));
	}
}

static char *ask_url(const json_t *source, struct http_response *reply, struct error *err)
{
	struct http_request request = {.url = document_text(source, "url")};
	const char *name;
	json_t *value;

	json_object_foreach(json_object_get(source, "headers"), name, value)
		if (json_is_string(value))
			http_header_add(&request.headers, "%s: %s", name, json_string_value(value));
	bool ok = http_call(&request, reply, err);

	http_headers_free(&request.headers);
	return ok ? slice_dup(slice_trim(buf_slice(&reply->body))) : NULL;
}

static char *read_text(const json_t *source, struct http_response *reply, struct error *err)
{
	const json_t *format = json_object_get(source, "format");
	const char *path = document_text(source, "file");
	char *text = path ? secret_file_read(path, err) : ask_url(source, reply, err);

	if (!text)
		return NULL;
	bool is_json = document_text_is(format, "type", "json");
	json_t *document = is_json ? document_parse(slice_of(text), err) : NULL;
	const char *found =
		is_json ? document_text(document, document_text(format, FIELD_NAME)) : text;
	char *token = found && *found ? xstrdup(found) : NULL;

	if (!token)
		error_set(err, "%s has no token%s%s", path ? path : "the reply",
			  is_json ? " in the JSON member " : "",
			  is_json ? document_text(format, FIELD_NAME) : "");
	json_decref(document);
	free(text);
	return token;
}

/* A signed GetCallerIdentity request, which Google sends to AWS. */
static char *sign_for_aws(const json_t *file, const struct aws_keys *keys, const char *region)
{
	const char *pattern = document_text(source_of(file), VERIFICATION_URL);
	const char *gap = strstr(pattern, "{region}");
	char *url = gap ? xformat("%.*s%s%s", (int)(gap - pattern), pattern, region,
				  gap + strlen("{region}"))
			: xstrdup(pattern);
	struct http_headers headers = {0};
	struct buf text = {0}, coded = {0};
	json_t *list = json_array();
	struct slice name, value;

	http_header_add(&headers, "x-goog-cloud-target-resource: %s",
			document_text(file, "audience"));
	sigv4_sign(&(struct sigv4){keys, region, "sts", clock_wall_ms() / 1000}, "POST", url,
		   &headers);
	for (struct slice rest = buf_slice(&headers.text); http_header_next(&rest, &name, &value);)
		json_array_append_new(list, json_pack("{ss% ss%}", "key", name.data, name.len,
						      "value", value.data, value.len));
	json_t *request = json_pack("{so ss so?}", "headers", list, "method", "POST", "url",
				    json_string(url));

	document_put(&text, request);
	buf_add_percent(&coded, buf_slice(&text), "/");
	json_decref(request);
	http_headers_free(&headers);
	buf_free(&text);
	free(url);
	return buf_detach(&coded);
}

static char *find_region(const json_t *source, struct http_response *reply, struct error *err)
{
	const char *named =
		env_text("AWS_REGION") ? env_text("AWS_REGION") : env_text("AWS_DEFAULT_REGION");

	if (named)
		return xstrdup(named);
	if (document_text(source, "region_url"))
		return aws_instance_region(document_text(source, "imdsv2_session_token_url"),
					   document_text(source, "region_url"), reply, err);
	error_set(err, "there is no \"region_url\"; set AWS_REGION");
	return NULL;
}

static bool find_keys(const json_t *source, struct aws_keys *keys, struct http_response *reply,
		      struct error *err)
{
	if (aws_keys_of_environment(keys))
		return true;
	if (!document_text(source, "url"))
		return fail(err, "there is no \"url\"; set AWS_ACCESS_KEY_ID and "
				 "AWS_SECRET_ACCESS_KEY");
	return aws_instance_keys(document_text(source, "imdsv2_session_token_url"),
				 document_text(source, "url"), keys, reply, err);
}

static char *prove_aws(const json_t *file, struct http_response *reply, struct error *err)
{
	char *region = find_region(source_of(file), reply, err), *proof = NULL;
	struct aws_keys keys = {0};

	if (region && find_keys(source_of(file), &keys, reply, err))
		proof = sign_for_aws(file, &keys, region);
	aws_keys_free(&keys);
	free(region);
	return proof;
}

char *google_subject_get(const json_t *file, struct http_response *reply, struct error *err)
{
	char *token = is_aws(source_of(file)) ? prove_aws(file, reply, err)
					      : read_text(source_of(file), reply, err);

	if (!token)
		error_prefix(err, "credential_source");
	return token;
}
