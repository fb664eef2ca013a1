#include "store/gcs.h"

#include <stdlib.h>

#include "base/instant.h"

#define OBJECT_FIELDS "name,size,generation,updated"

static void put_object(struct buf *url, const struct gcs *gcs, const char *name)
{
	buf_printf(url, "/b/%s/o/", gcs->bucket);
	buf_add_percent(url, slice_of(gcs->prefix), "");
	buf_add_percent(url, slice_of(name), "");
}

static struct buf object_url(const struct gcs *gcs, const char *name)
{
	struct buf url = {0};

	buf_printf(&url, "%s/storage/v1", gcs->service.url);
	put_object(&url, gcs, name);
	return url;
}

enum store_status gcs_call(const struct gcs *gcs, const char *method, struct buf *url,
			   const char *body, json_t **reply, struct error *err)
{
	struct http_request request = {
		.method = method, .url = buf_str(url), .signer = gcs->signer};
	struct http_response response = {0};
	enum store_status status = STORE_OK;
	bool ok;

	if (body) {
		request.body = body_of(slice_of(body));
		request.content_type = "application/json";
	}
	ok = http_call(&request, &response, err);
	if (ok && reply) {
		*reply = document_parse(buf_slice(&response.body), err);
		ok = *reply || fail_in(err, "the reply is not JSON");
	}
	if (response.status == 412)
		status = STORE_CONFLICT;
	else if (!ok && (response.status == 404 || strcmp(method, "GET") == 0))
		status = cloud_read_failure(&response);
	else if (!ok)
		status = cloud_write_failure(&response);
	http_response_free(&response);
	return status;
}

static bool describe(const json_t *object, struct object_info *info, struct error *err)
{
	const char *size = document_text(object, "size"),
		   *updated = document_text(object, "updated");
	const char *generation = document_text(object, "generation");
	struct instant modified;

	info->size = 0;
	if ((size && !slice_to_int64(slice_of(size), &info->size)) || !generation || !updated ||
	    !instant_parse(slice_of(updated), &modified, NULL))
		return fail(err, "the reply does not describe an object");
	info->modified_ms = instant_to_ms(modified);
	return cloud_set_version(&info->version, slice_of(generation), err);
}

static enum store_status stat_object(struct store *store, const char *name,
				     struct object_info *info, struct error *err)
{
	struct buf url = object_url((struct gcs *)store, name);
	json_t *reply = NULL;
	enum store_status status = gcs_call((struct gcs *)store, "GET", &url, NULL, &reply, err);

	if (status == STORE_OK && !describe(reply, info, err))
		status = STORE_FAILED;
	json_decref(reply);
	buf_free(&url);
	return status;
}

/* "x-goog-hash: crc32c=AAAAAA==, md5=...", on one line or several. */
static struct slice stated_checksum(const struct http_headers *headers)
{
	struct slice rest = buf_slice(&headers->text), name, hashes, hash;

	while (http_header_next(&rest, &name, &hashes))
		if (strncasecmp(name.data, "x-goog-hash:", name.len + 1) == 0)
			while (slice_split(&hashes, ',', &hash))
				if (slice_starts(slice_trim(hash), "crc32c="))
					return slice_after(slice_trim(hash), strlen("crc32c="));
	return SLICE("");
}

static enum store_status read_object(struct store *store, const char *name,
				     struct store_range range, struct receiver to,
				     struct object_info *info, struct error *err)
{
	static const struct cloud_dialect dialect = {"x-goog-generation", stated_checksum};
	struct gcs *gcs = (struct gcs *)store;
	struct http_request request = {.signer = gcs->signer};
	struct http_response response = {0};
	struct buf url = object_url(gcs, name);
	enum store_status status;

	buf_add_str(&url, "?alt=media");
	request.url = buf_str(&url);
	/* Asks for the stored bytes of an object that has Content-Encoding: gzip. */
	http_header_add(&request.headers, "Accept-Encoding: gzip");
	status = cloud_read(&dialect, request, range, to, info, &response, err);
	http_response_free(&response);
	http_headers_free(&request.headers);
	buf_free(&url);
	return status;
}

/* Replaces the token at the URL's end. False if there is no new one. */
static bool next_page(struct buf *url, size_t common_len, const char *parameter, const char *token)
{
	url->len = common_len;
	if (token && *token)
		http_add_parameter(url, parameter, token);
	return token && *token;
}

static enum store_status copy_object(struct store *store, const char *from, const char *to,
				     struct error *err)
{
	struct gcs *gcs = (struct gcs *)store;
	char *metadata = xformat("{\"contentType\":\"%s\"}", cloud_content_type(to));
	struct buf url = object_url(gcs, from);
	enum store_status status;
	size_t common_len;
	bool more;

	buf_add_str(&url, "/rewriteTo");
	put_object(&url, gcs, to);
	buf_add_str(&url, "?ifGenerationMatch=0");
	common_len = url.len;
	do {
		json_t *reply = NULL;

		status = gcs_call(gcs, "POST", &url, metadata, &reply, err);
		more = status == STORE_OK && !json_is_true(json_object_get(reply, "done"));
		if (more && !next_page(&url, common_len, "rewriteToken",
				       document_text(reply, "rewriteToken")))
			status = store_fail(STORE_UNKNOWN, err,
					    "GCS left the copy unfinished, with no token to go on");
		json_decref(reply);
	} while (more && status == STORE_OK);
	buf_free(&url);
	free(metadata);
	return status == STORE_CONFLICT ? STORE_OK : status;
}

static enum store_status send_move(struct gcs *gcs, const char *from, const char *to,
				   struct error *err)
{
	struct buf url = object_url(gcs, from);
	char *whole_name = xformat("%s%s", gcs->prefix, to);
	json_t *reply = NULL;

	buf_add_str(&url, "/moveTo/o/");
	buf_add_percent(&url, slice_of(whole_name), "");
	buf_add_str(&url, "?ifGenerationMatch=0");

	enum store_status status = gcs_call(gcs, "POST", &url, NULL, &reply, err);
	const char *name = document_text(reply, "name");

	if (status == STORE_OK && (!name || strcmp(name, whole_name) != 0))
		status = store_fail(STORE_FAILED, err, "the reply is not that of a move");
	json_decref(reply);
	free(whole_name);
	buf_free(&url);
	return status;
}

/* A 404 may mean that the server knows no moves, so only a copy can tell that `from` is gone. */
static enum store_status move_object(struct store *store, const char *from, const char *to,
				     bool *moved, struct error *err)
{
	struct gcs *gcs = (struct gcs *)store;
	enum store_status status =
		gcs->refuses_moves ? STORE_FAILED : send_move(gcs, from, to, err);

	*moved = status == STORE_OK;
	if (status == STORE_OK || status == STORE_CONFLICT)
		return STORE_OK;
	if (status == STORE_UNKNOWN)
		return status;
	status = copy_object(store, from, to, err);
	if (status == STORE_OK)
		gcs->refuses_moves = true;
	return status;
}

static enum store_status remove_object(struct store *store, const char *name,
				       const struct store_version *expected, struct error *err)
{
	struct buf url = object_url((struct gcs *)store, name);

	if (expected) {
		buf_add_char(&url, '?');
		http_add_parameter(&url, "ifGenerationMatch", expected->text);
	}
	enum store_status status = gcs_call((struct gcs *)store, "DELETE", &url, NULL, NULL, err);

	buf_free(&url);
	return status == STORE_MISSING ? STORE_OK : status;
}

/* Of objects, for `visit`, or else of folders. */
struct gcs_listing {
	store_visit *visit;
	void *context;
	struct strings *folders;
	bool more;
};

static bool visit_page(const struct gcs *gcs, const json_t *page, struct gcs_listing *listing,
		       struct error *err)
{
	const json_t *items = json_object_get(page, listing->folders ? "prefixes" : "items");

	for (size_t i = 0; listing->more && i < json_array_size(items); i++) {
		const json_t *item = json_array_get(items, i);
		const char *name =
			listing->folders ? json_string_value(item) : document_text(item, "name");
		struct object_info info;

		if (!name || !slice_starts(slice_of(name), gcs->prefix))
			return fail(err, "the store listed a name outside the prefix asked for");
		if (listing->folders)
			LIST_PUSH(listing->folders, xstrdup(name + strlen(gcs->prefix)));
		else if (!describe(item, &info, err))
			return false;
		/* The console makes empty objects to stand for folders. */
		else if (!slice_ends(slice_of(name), "/"))
			listing->more =
				listing->visit(listing->context, name + strlen(gcs->prefix), &info);
	}
	return true;
}

static enum store_status list_pages(struct gcs *gcs, const char *prefix, struct gcs_listing listing,
				    struct error *err)
{
	char *whole_prefix = xformat("%s%s", gcs->prefix, prefix);
	struct buf url = {0};
	size_t common_len;
	bool ok = true;

	buf_printf(&url, "%s/storage/v1/b/%s/o?", gcs->service.url, gcs->bucket);
	http_add_parameter(&url, "prefix", whole_prefix);
	if (listing.folders)
		http_add_parameter(&url, "delimiter", "/");
	http_add_parameter(&url, "fields",
			   listing.folders ? "nextPageToken,prefixes"
					   : "nextPageToken,items(" OBJECT_FIELDS ")");
	common_len = url.len;
	for (listing.more = true; ok && listing.more;) {
		json_t *page = NULL;

		ok = gcs_call(gcs, "GET", &url, NULL, &page, err) == STORE_OK &&
		     visit_page(gcs, page, &listing, err);
		listing.more = listing.more && next_page(&url, common_len, "pageToken",
							 document_text(page, "nextPageToken"));
		json_decref(page);
	}
	buf_free(&url);
	free(whole_prefix);
	return ok ? STORE_OK : STORE_FAILED;
}

static enum store_status list_objects(struct store *store, const char *prefix, store_visit *visit,
				      void *context, struct error *err)
{
	return list_pages((struct gcs *)store, prefix,
			  (struct gcs_listing){.visit = visit, .context = context}, err);
}

static enum store_status list_folders(struct store *store, const char *prefix,
				      struct strings *names, struct error *err)
{
	return list_pages((struct gcs *)store, prefix, (struct gcs_listing){.folders = names}, err);
}

static void close_gcs(struct store *store)
{
	struct gcs *gcs = (struct gcs *)store;

	google_service_close(&gcs->service);
	free(gcs->bucket);
	free(gcs->prefix);
	free(store->url);
	free(gcs);
}

struct store *gcs_open(const char *bucket, const char *prefix, enum auth_mode auth,
		       const struct store_loan *loan, struct error *err)
{
	static const struct store_ops ops = {
		.write = gcs_write,
		.copy = copy_object,
		.stage = gcs_stage,
		.move = move_object,
		.remove = remove_object,
		.stat = stat_object,
		.read = read_object,
		.list = list_objects,
		.folders = list_folders,
		.inspect = gcs_inspect,
		.close = close_gcs,
	};
	struct google_service service;
	struct gcs *gcs;

	if (!google_service_open(&service, "storage", "STORAGE_EMULATOR_HOST", auth, err))
		return NULL;
	if (loan && loan->endpoint) {
		free(service.url);
		service.url = http_base_url(loan->endpoint);
	}
	gcs = NEW(struct gcs);
	*gcs = (struct gcs){.store = {.ops = &ops, .server = service.url},
			    .service = service,
			    .signer = loan ? loan->signer : google_signer(service.auth),
			    .bucket = xstrdup(bucket),
			    .prefix = xstrdup(prefix)};
	return &gcs->store;
}
