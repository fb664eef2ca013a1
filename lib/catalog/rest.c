/* Iceberg's REST API. */
#include <stdlib.h>

#include "auth/token.h"
#include "base/utf8.h"
#include "bytes/cache.h"
#include "bytes/digest.h"
#include "catalog/kinds.h"
#include "catalog/login.h"

#define CONFIGS "catalogs"

struct rest_call {
	struct table_catalog *catalog;
	struct buf url;
	json_t *body; /* NULL for a GET */
	const char *token;
	bool is_commit;
};

static enum catalog_status status_of(const struct http_response *response, bool replied)
{
	if (replied && http_ok(response))
		return CATALOG_OK;
	if (response->status == 404 || response->status == 409)
		return response->status == 404 ? CATALOG_MISSING : CATALOG_CONFLICT;
	return response->transient || response->in_doubt ? CATALOG_UNKNOWN : CATALOG_REFUSED;
}

static bool send_once(struct rest_call *call, struct slice body, struct http_response *response,
		      struct error *err)
{
	struct http_request request = {
		.method = call->body ? "POST" : "GET",
		.url = buf_str(&call->url),
		.body = call->body ? body_of(body) : (struct body){0},
		.content_type = call->body ? "application/json" : NULL,
		.retry_ms = call->is_commit ? HTTP_NO_RETRY : 0,
	};

	if (!call->catalog->options->own_credentials)
		http_header_add(&request.headers,
				"X-Iceberg-Access-Delegation: vended-credentials");
	login_prepare(call->catalog->login, call->token, &request);
	bool replied = http_send(&request, response, err);

	http_headers_free(&request.headers);
	return replied;
}

/* Frees the call's URL and body. `*reply` is NULL unless the status is CATALOG_OK. */
static enum catalog_status rest_send(struct rest_call *call, json_t **reply, struct error *err)
{
	struct http_response response = {0};
	struct buf body = {0};

	if (call->body)
		document_put(&body, call->body);
	bool replied = send_once(call, buf_slice(&body), &response, err);

	if (http_is_denied(&response) && call->token) {
		call->token = NULL;
		replied = send_once(call, buf_slice(&body), &response, err);
	}
	enum catalog_status status = status_of(&response, replied);

	*reply = status == CATALOG_OK ? document_parse(buf_slice(&response.body), err) : NULL;
	if (status == CATALOG_OK && !*reply) {
		error_prefix(err, "the catalog's reply");
		status = call->is_commit ? CATALOG_UNKNOWN : CATALOG_REFUSED;
	} else if (status != CATALOG_OK && replied) {
		http_explain(&response, err);
		if (http_is_denied(&response) || response.status == 403)
			error_set(err, "%s%s", err->message, login_advice(call->catalog->login));
	}
	http_response_free(&response);
	buf_free(&body);
	buf_free(&call->url);
	json_decref(call->body);
	return status;
}

static const char *configured(const json_t *config, const char *name, const char *otherwise)
{
	const char *value = document_text(json_object_get(config, "overrides"), name);

	if (!value)
		value = document_text(json_object_get(config, "defaults"), name);
	return value && *value ? value : otherwise;
}

/* A prefix may have several levels, and comes escaped or not. */
static void take_config(struct table_catalog *catalog, const json_t *config)
{
	const char *prefix = configured(config, "prefix", "");
	struct buf text = {0};

	buf_printf(&text, "%s/v1/", catalog->base_url);
	buf_add_percent(&text, slice_without_suffix(slice_of(prefix), "/"), "/%:");
	buf_add_str(&text, *prefix ? "/namespaces" : "namespaces");
	catalog->prefix_url = buf_detach(&text);
	buf_add_percent(&text, slice_of(configured(config, "namespace-separator", "%1F")), "%");
	catalog->separator = buf_detach(&text);
}

/* A catalog may answer each login differently. */
static void put_config_key(const struct table_catalog *catalog, struct buf *key)
{
	struct buf identity = {0};

	token_describe(&identity, catalog->base_url);
	token_describe(&identity, catalog->options->warehouse);
	login_describe(catalog->login, &identity);
	digest_sha256(body_of(buf_slice(&identity)), key, &(struct error){0});
	buf_free(&identity);
}

static bool recall_config(struct table_catalog *catalog, struct slice key)
{
	struct buf text = {0};
	bool found = cache_get(cache_of_run(CONFIGS), key, &text);
	struct slice prefix_url = buf_slice(&text), separator;

	if (found) {
		slice_split(&prefix_url, ' ', &separator);
		catalog->prefix_url = slice_dup(prefix_url);
		catalog->separator = slice_dup(separator);
	}
	buf_free(&text);
	return found;
}

static void forget_config(struct table_catalog *catalog)
{
	free(catalog->prefix_url);
	free(catalog->separator);
	catalog->prefix_url = catalog->separator = NULL;
}

static enum catalog_status fetch_config(struct table_catalog *catalog, struct slice key,
					struct error *err)
{
	struct rest_call call = {.catalog = catalog};
	json_t *config;

	buf_printf(&call.url, "%s/v1/config%s", catalog->base_url,
		   catalog->options->warehouse ? "?" : "");
	if (catalog->options->warehouse)
		http_add_parameter(&call.url, "warehouse", catalog->options->warehouse);
	enum catalog_status status = rest_send(&call, &config, err);

	if (status != CATALOG_OK) {
		error_prefix(err, "the catalog's configuration");
		return status == CATALOG_UNKNOWN ? status : CATALOG_REFUSED;
	}
	take_config(catalog, config);
	json_decref(config);
	char *text = xformat("%s %s", catalog->separator, catalog->prefix_url);

	cache_put(cache_of_run(CONFIGS), key, slice_of(text));
	free(text);
	return CATALOG_OK;
}

static char *check_name(struct table_catalog *catalog, const char *name, struct error *err)
{
	(void)catalog;
	if (strchr(name, '.') && *name != '.' && !strstr(name, "..") && !strchr(name, '/') &&
	    !slice_ends(slice_of(name), ".") && utf8_valid(slice_of(name)))
		return xstrdup(name);
	error_set(err, "in a catalog, a table is NAMESPACE.NAME");
	return NULL;
}

static const char *own_name(const struct catalog_table *table)
{
	return strrchr(table->name, '.') + 1;
}

static struct slice namespace_of(const struct catalog_table *table)
{
	return (struct slice){table->name, own_name(table) - 1 - table->name};
}

static struct rest_call call_for_tables(const struct catalog_table *table, json_t *body)
{
	struct rest_call call = {table->catalog, .body = body};
	struct slice rest = namespace_of(table), level;

	buf_add_str(&call.url, table->catalog->prefix_url);
	for (const char *before = "/"; slice_split(&rest, '.', &level);
	     before = table->catalog->separator) {
		buf_add_str(&call.url, before);
		buf_add_percent(&call.url, level, "");
	}
	buf_add_str(&call.url, "/tables");
	return call;
}

static struct rest_call call_for_table(const struct catalog_table *table, json_t *body)
{
	struct rest_call call = call_for_tables(table, body);

	buf_add_char(&call.url, '/');
	buf_add_percent(&call.url, slice_of(own_name(table)), "");
	return call;
}

static json_t *renew_loan(void *table, struct error *err)
{
	struct rest_call call = call_for_table(table, NULL);
	json_t *reply;

	rest_send(&call, &reply, err);
	return reply;
}

static enum catalog_status take_metadata(struct catalog_table *table, json_t *reply,
					 struct error *err)
{
	return catalog_adopt(table, json_object_get(reply, "metadata"),
			     document_text(reply, "metadata-location"), err);
}

static enum catalog_status fetch_table(struct catalog_table *table, struct rest_call call,
				       struct error *err)
{
	struct table_catalog *catalog = table->catalog;
	json_t *reply;
	enum catalog_status status = rest_send(&call, &reply, err);
	const char *token = document_text(json_object_get(reply, "config"), "token");

	if (status != CATALOG_OK)
		return status;
	free(table->token);
	table->token = token ? xstrdup(token) : NULL;
	if (table->files != catalog->files)
		files_renew(table->files, reply);
	else if (!catalog->options->own_credentials)
		table->files = files_lent(catalog->files, reply, renew_loan, table);
	status = take_metadata(table, reply, err);
	json_decref(reply);
	return status;
}

/* An earlier batch's configuration stands only if the table is found by it. */
static enum catalog_status load_first(struct catalog_table *table, struct error *err)
{
	struct table_catalog *catalog = table->catalog;
	enum catalog_status status = CATALOG_MISSING;
	struct buf key = {0};

	put_config_key(catalog, &key);
	if (recall_config(catalog, buf_slice(&key)))
		status = fetch_table(table, call_for_table(table, NULL), err);
	if (status != CATALOG_OK)
		forget_config(catalog);
	if (status != CATALOG_OK && status != CATALOG_UNKNOWN &&
	    (status = fetch_config(catalog, buf_slice(&key), err)) == CATALOG_OK)
		status = fetch_table(table, call_for_table(table, NULL), err);
	buf_free(&key);
	return status;
}

static enum catalog_status load(struct catalog_table *table, struct error *err)
{
	struct table_catalog *catalog = table->catalog;

	pthread_mutex_lock(&catalog->lock);
	bool is_first = !catalog->prefix_url;
	enum catalog_status status = is_first ? load_first(table, err) : CATALOG_OK;

	pthread_mutex_unlock(&catalog->lock);
	return is_first ? status : fetch_table(table, call_for_table(table, NULL), err);
}

/* Level by level. One that cannot be made may exist, so only the last failure counts. */
static enum catalog_status create_namespace(struct catalog_table *table, struct error *err)
{
	struct slice rest = namespace_of(table), level;
	enum catalog_status status = CATALOG_OK;
	json_t *levels = json_array(), *reply;

	while (slice_split(&rest, '.', &level)) {
		json_array_append_new(levels, json_stringn(level.data, level.len));
		struct rest_call call = {table->catalog, .body = json_pack("{sO s{}}", "namespace",
									   levels, "properties")};

		buf_add_str(&call.url, table->catalog->prefix_url);
		status = rest_send(&call, &reply, err);
		json_decref(reply);
	}
	json_decref(levels);
	if (status == CATALOG_OK || status == CATALOG_CONFLICT)
		return CATALOG_OK;
	error_prefix(err, "cannot make its namespace");
	return status;
}

static enum catalog_status create(struct catalog_table *table, json_t *request, struct error *err)
{
	json_t *body = json_deep_copy(request);

	json_object_set_new(body, "name", json_string(own_name(table)));
	/* Optional by the specification, but S3 Tables and Nessie require it. */
	json_object_set_new(body, "stage-create", json_false());
	json_object_set_new(json_object_get(body, "properties"), "format-version",
			    json_string("2"));
	enum catalog_status status =
		fetch_table(table, call_for_tables(table, json_incref(body)), err);

	if (status == CATALOG_MISSING && (status = create_namespace(table, err)) == CATALOG_OK)
		status = fetch_table(table, call_for_tables(table, json_incref(body)), err);
	json_decref(body);
	return status;
}

static enum catalog_status commit(struct catalog_table *table, json_t *requirements,
				  json_t *updates, struct error *err)
{
	struct rest_call call = call_for_table(
		table, json_pack("{sO sO}", "requirements", requirements, "updates", updates));
	json_t *reply;

	call.token = table->token;
	call.is_commit = true;
	enum catalog_status status = rest_send(&call, &reply, err);

	if (status == CATALOG_OK && take_metadata(table, reply, err) != CATALOG_OK)
		status = CATALOG_UNKNOWN;
	json_decref(reply);
	return status;
}

const struct catalog_ops rest_catalog = {check_name, load, create, commit, NULL};
