/*
 * AWS Glue's registry. A schema's name is its subject, and a version's UUID its GUID. There are no
 * numeric ids and no references.
 */
#include "registry/backend.h"

#include <stdlib.h>

#include "auth/aws.h"
#include "base/clock.h"
#include "bytes/digest.h"
#include "registry/glue_imports.h"

#define DEFAULT_REGISTRY "default-registry"
#define NOT_FOUND "EntityNotFoundException"
#define ALREADY_EXISTS "AlreadyExistsException"

struct glue {
	struct registry_link *link;
	struct aws_scope scope;
	const char *name;
};

/* Its `__type`, which may start with a namespace. */
static bool error_is(const struct http_response *response, const char *type)
{
	struct error unused;
	json_t *reply =
		http_ok(response) ? NULL : document_parse(buf_slice(&response->body), &unused);
	const char *named = document_text(reply, "__type");
	bool is = named && slice_ends(slice_of(named), type);

	json_decref(reply);
	return is;
}

static bool is_transient(const struct http_response *response)
{
	return error_is(response, "ThrottlingException") ||
	       error_is(response, "ConcurrentModificationException");
}

/* A name means another schema in another account, so the credentials are a part of this. */
static char *make_identity(const struct glue *glue)
{
	static const char *const variables[] = {"AWS_PROFILE", "AWS_ROLE_ARN", "AWS_ACCESS_KEY_ID"};
	struct buf identity = {0};

	buf_printf(&identity, "%s %s", registry_link_url(glue->link), glue->name);
	for (size_t i = 0; i < COUNT(variables); i++)
		if (env_text(variables[i]))
			buf_printf(&identity, " %s", env_text(variables[i]));
	return buf_detach(&identity);
}

static void *open_glue(struct registry *registry, const char *where,
		       const struct registry_options *options)
{
	struct slice name =
		slice_without_suffix(slice_after(slice_of(where), strlen(GLUE_SCHEME)), "/");
	struct glue *glue = NEW(struct glue);
	struct error err;

	glue->link = &registry->link;
	glue->name = name.len ? slice_dup(name) : DEFAULT_REGISTRY;
	if (strpbrk(glue->name, ":/@"))
		die_usage(
			"expected glue://NAME, where NAME is the registry's own, without its ARN");
	glue->scope = (struct aws_scope){aws_auth_open(options->auth, &err), .service = "glue"};
	if (!glue->scope.auth)
		die("%s", err.message);
	if (!(glue->scope.region = aws_region(glue->scope.auth)))
		die_usage("%s needs a region: set AWS_REGION", where);
	const char *endpoint = aws_endpoint(glue->scope.auth, "AWS_ENDPOINT_URL_GLUE");
	char *host = aws_host("glue", glue->scope.region);

	LIST_PUSH(&glue->link->access.urls,
		  endpoint ? http_base_url(endpoint) : xformat("https://%s", host));
	glue->link->access.signer = aws_signer(&glue->scope);
	if (!glue->link->access.tls.ca_file)
		glue->link->access.tls.ca_file = aws_tls(glue->scope.auth)->ca_file;
	glue->link->is_transient = is_transient;
	registry->identity = make_identity(glue);
	free(host);
	return glue;
}

static void set_headers(struct http_headers *headers, const char *action, const json_t *body)
{
	struct buf text = {0}, hash = {0};
	struct error unused;

	document_put(&text, body);
	digest_sha256(body_of(buf_slice(&text)), &hash, &unused);
	http_headers_free(headers);
	http_header_add(headers, "Content-Type: application/x-amz-json-1.1");
	http_header_add(headers, "X-Amz-Target: AWSGlue.%s", action);
	http_header_add(headers, "x-amz-content-sha256: %s", buf_str(&hash));
	buf_free(&text);
	buf_free(&hash);
}

/* Releases `body`. NULL if Glue says no to what was asked; any other error ends the program. */
static json_t *call(struct glue *glue, const char *action, json_t *body, struct error *err)
{
	const struct http_response *response = &glue->link->response;

	if (!body)
		die("a schema's name is not UTF-8");
	set_headers(&glue->link->access.headers, action, body);
	bool replied = registry_link_send(glue->link, "POST", "/", body, err);

	json_decref(body);
	if (!replied)
		return NULL;
	if (http_ok(response)) {
		json_t *reply = document_parse(buf_slice(&response->body), err);

		if (!json_is_object(reply))
			registry_link_die_foreign(glue->link, action);
		return reply;
	}
	http_explain(response, err);
	if (!error_is(response, NOT_FOUND) && !error_is(response, ALREADY_EXISTS) &&
	    !error_is(response, "InvalidInputException"))
		die("%s refuses glue:%s: %s", registry_link_url(glue->link), action, err->message);
	error_prefix(err, "Glue in %s says", glue->scope.region);
	return NULL;
}

static bool is_missing(const struct glue *glue)
{
	return !glue->link->is_down && error_is(&glue->link->response, NOT_FOUND);
}

static json_t *named(const struct glue *glue, const char *subject)
{
	return json_pack("{s:s, s:s}", "RegistryName", glue->name, "SchemaName", subject);
}

/* Releases `request`. The document also has Glue's "status". */
static json_t *get_version(struct glue *glue, json_t *request, struct error *err)
{
	json_t *reply = call(glue, "GetSchemaVersion", request, err);

	if (!reply)
		return NULL;
	const char *text = document_text(reply, "SchemaDefinition");
	const char *arn = document_text(reply, "SchemaArn");
	const char *slash = arn ? strrchr(arn, '/') : NULL;
	json_t *schema = json_pack("{s:s, s:s, s:s, s:s, s:i, s:s}", "schema", text, "schemaType",
				   document_text(reply, "DataFormat"), "guid",
				   document_text(reply, "SchemaVersionId"), "subject",
				   slash ? slash + 1 : NULL, "version",
				   registry_reply_int(reply, "VersionNumber"), "status",
				   document_text(reply, "Status"));

	if (!schema)
		registry_link_die_foreign(glue->link, "GetSchemaVersion");
	if (document_text_is(schema, "schemaType", "PROTOBUF"))
		json_object_set_new(schema, "references", glue_import_references(text));
	json_decref(reply);
	return schema;
}

static json_t *by_guid(struct glue *glue, const char *guid, struct error *err)
{
	return get_version(glue, json_pack("{s:s}", "SchemaVersionId", guid), err);
}

static json_t *by_id(void *self, const struct schema_id *id, const char *subject, struct error *err)
{
	struct buf name = {0};
	json_t *schema = NULL;

	(void)subject;
	schema_id_format(&name, id);
	if (id->kind == ID_GUID)
		schema = by_guid(self, buf_str(&name), err);
	else
		error_set(err, "Glue's ids are UUIDs");
	buf_free(&name);
	return schema;
}

/* A version that failed Glue's check keeps its number and its id, but is not to be used. */
static json_t *if_available(json_t *schema, struct error *err)
{
	if (!schema || document_text_is(schema, "status", "AVAILABLE"))
		return schema;
	error_set(err, "Glue gives version %d of %s the status %s%s",
		  registry_reply_int(schema, "version"), document_text(schema, "subject"),
		  document_text(schema, "status"),
		  document_text_is(schema, "status", "FAILURE") ? ": it is incompatible" : "");
	json_decref(schema);
	return NULL;
}

static json_t *by_version(void *self, const char *subject, int version, struct error *err)
{
	json_t *import = glue_import(subject);

	if (import)
		return import;
	json_t *number = version == VERSION_LATEST ? json_pack("{s:b}", "LatestVersion", true)
						   : json_pack("{s:i}", "VersionNumber", version);
	json_t *request = json_pack("{s:o, s:o}", "SchemaId", named(self, subject),
				    "SchemaVersionNumber", number);

	return if_available(get_version(self, request, err), err);
}

static json_t *call_with_text(struct glue *glue, const char *action, const char *subject,
			      const json_t *schema, struct error *err)
{
	return call(glue, action,
		    json_pack("{s:o, s:s}", "SchemaId", named(glue, subject), "SchemaDefinition",
			      document_text(schema, "schema")),
		    err);
}

/* With the level that AWS's serializers give a new schema. */
static json_t *create(struct glue *glue, const char *subject, const json_t *schema,
		      struct error *err)
{
	return call(glue, "CreateSchema",
		    json_pack("{s:{s:s}, s:s, s:s, s:s, s:s}", "RegistryId", "RegistryName",
			      glue->name, "SchemaName", subject, "DataFormat",
			      document_text(schema, "schemaType"), "Compatibility", "BACKWARD",
			      "SchemaDefinition", document_text(schema, "schema")),
		    err);
}

static json_t *add_version(struct glue *glue, const char *subject, const json_t *schema,
			   struct error *err)
{
	json_t *reply = call_with_text(glue, "RegisterSchemaVersion", subject, schema, err);

	if (reply || !is_missing(glue))
		return reply;
	reply = create(glue, subject, schema, err);
	if (reply || !error_is(&glue->link->response, ALREADY_EXISTS))
		return reply;
	return call_with_text(glue, "RegisterSchemaVersion", subject, schema, err);
}

/* Glue checks a new version's compatibility after it has answered. */
static json_t *await_verdict(struct glue *glue, const char *guid, struct error *err)
{
	struct backoff backoff = backoff_start(glue->link->timeout_ms);
	json_t *schema;

	while ((schema = by_guid(glue, guid, err)) &&
	       document_text_is(schema, "status", "PENDING")) {
		json_decref(schema);
		if (!backoff_wait(&backoff))
			die_try_again("Glue has not yet checked the new version, %s", guid);
	}
	return if_available(schema, err);
}

static json_t *enrol(void *self, const char *subject, json_t *schema, bool add, struct error *err)
{
	struct glue *glue = self;
	json_t *reply, *found = NULL;

	reply = call_with_text(glue, "GetSchemaByDefinition", subject, schema, err);
	if (!reply && add && is_missing(glue))
		reply = add_version(glue, subject, schema, err);
	if (reply && !document_text(reply, "SchemaVersionId"))
		registry_link_die_foreign(glue->link, "a schema's definition");
	if (reply)
		found = await_verdict(glue, document_text(reply, "SchemaVersionId"), err);
	if (!found)
		error_prefix(err, "%s under %s",
			     add ? "cannot register" : "the schema is not registered", subject);
	json_decref(reply);
	return found;
}

static json_t *list_request(const struct glue *glue, const char *subject, const json_t *last_page)
{
	const char *token = document_text(last_page, "NextToken");

	if (subject)
		return json_pack("{s:o, s:s*}", "SchemaId", named(glue, subject), "NextToken",
				 token);
	return json_pack("{s:{s:s}, s:s*}", "RegistryId", "RegistryName", glue->name, "NextToken",
			 token);
}

static json_t *list(void *self, const char *subject, bool deleted_too, struct error *err)
{
	const char *action = subject ? "ListSchemaVersions" : "ListSchemas";
	json_t *found = json_array(), *page = NULL, *each;
	size_t i;

	(void)deleted_too;
	do {
		json_t *request = list_request(self, subject, page);

		json_decref(page);
		if (!(page = call(self, action, request, err))) {
			json_decref(found);
			return NULL;
		}
		json_array_foreach(json_object_get(page, "Schemas"), i, each)
			if (document_text_is(each, subject ? "Status" : "SchemaStatus",
					     "AVAILABLE"))
				json_array_append(found,
						  json_object_get(each, subject ? "VersionNumber"
										: "SchemaName"));
	} while (document_text(page, "NextToken"));
	json_decref(page);
	return found;
}

const struct registry_backend registry_glue = {
	.open = open_glue,
	.by_id = by_id,
	.by_version = by_version,
	.instead = "for Glue there are only subjects, versions, get and register",
	.enrol = enrol,
	.list = list,
};
