#include "store/s3.h"

#include <stdlib.h>

#include "auth/sigv4.h"
#include "http/xml.h"

static struct slice error_code(const struct http_response *response)
{
	return xml_first(buf_slice(&response->body), "Code");
}

bool s3_is_race(const struct http_response *response)
{
	return slice_is(error_code(response), "ConditionalRequestConflict");
}

/* A copy and the end of a multipart upload can fail after their status 200 has been sent. */
static bool is_transient(const struct http_response *response)
{
	return slice_is(error_code(response), "RequestTimeout") || s3_is_race(response) ||
	       (http_ok(response) && error_code(response).data);
}

bool s3_is_transient_but_no_race(const struct http_response *response)
{
	return is_transient(response) && !s3_is_race(response);
}

static void put_key(struct buf *out, const struct s3 *s3, const char *name)
{
	buf_add_char(out, '/');
	buf_add_percent(out, slice_of(s3->prefix), "/");
	buf_add_percent(out, slice_of(name), "/");
}

struct s3_call s3_call_start(struct s3 *s3, const char *method, const char *name)
{
	struct s3_call call = {s3->scope.region, .request = {.method = method,
							     .signer = s3->signer,
							     .tls = aws_tls(s3->scope.auth),
							     .is_transient = is_transient}};

	buf_add_str(&call.url, s3->bucket_url);
	if (name)
		put_key(&call.url, s3, name);
	return call;
}

/* Other refusals can name a region too, on a store that takes any. */
static void hint_at_region(const struct s3_call *call, struct error *err)
{
	struct slice region = http_header_get(&call->response.headers, "x-amz-bucket-region");
	long status = call->response.status;

	if ((status / 100 == 3 || status == 400) && region.len > 0 &&
	    !slice_is(region, call->region))
		error_set(err, "the bucket is not in %s; set AWS_REGION=%.*s", call->region,
			  SLICE_ARG(region));
}

bool s3_call_send(struct s3_call *call, struct error *err)
{
	call->request.url = buf_str(&call->url);
	if (!sigv4_hash_body(&call->request, err))
		return false;
	if (http_call(&call->request, &call->response, err))
		return !s3_is_race(&call->response) || http_explain(&call->response, err);
	hint_at_region(call, err);
	return false;
}

void s3_add_if_match(const struct s3 *s3, struct s3_call *call, const struct store_version *version)
{
	const char *quote = s3->store.bare_etags ? "" : "\"";

	http_header_add(&call->request.headers, "If-Match: %s%s%s", quote, version->text, quote);
}

void s3_call_free(struct s3_call *call)
{
	http_response_free(&call->response);
	http_headers_free(&call->request.headers);
	buf_free(&call->url);
}

bool s3_read_etag(struct slice xml, struct store_version *version, struct error *err)
{
	struct buf etag = {0};
	bool ok;

	xml_get(xml, "ETag", &etag);
	ok = cloud_set_version(version, buf_slice(&etag), err);
	buf_free(&etag);
	return ok;
}

/* That of a multipart upload, "...-PARTS", is a checksum of checksums. */
static struct slice stated_checksum(const struct http_headers *headers)
{
	struct slice checksum = http_header_get(headers, "x-amz-checksum-crc32c");

	return slice_ends(checksum, "==") ? checksum : SLICE("");
}

static const struct cloud_dialect dialect = {"ETag", stated_checksum};

static enum store_status stat_object(struct store *store, const char *name,
				     struct object_info *info, struct error *err)
{
	struct s3_call call = s3_call_start((struct s3 *)store, "HEAD", name);
	bool ok = s3_call_send(&call, err) && cloud_describe(&dialect, &call.response, info, err);
	enum store_status status = ok ? STORE_OK : cloud_read_failure(&call.response);

	s3_call_free(&call);
	return status;
}

static enum store_status read_object(struct store *store, const char *name,
				     struct store_range range, struct receiver to,
				     struct object_info *info, struct error *err)
{
	struct s3_call call = s3_call_start((struct s3 *)store, "GET", name);
	enum store_status status;

	http_header_add(&call.request.headers, "x-amz-checksum-mode: ENABLED");
	call.request.url = buf_str(&call.url);
	sigv4_hash_body(&call.request, err);
	status = cloud_read(&dialect, call.request, range, to, info, &call.response, err);
	if (status != STORE_OK)
		hint_at_region(&call, err);
	s3_call_free(&call);
	return status;
}

/* `*http_status` is that of the reply. */
static enum store_status send_copy(struct s3 *s3, const char *from, const char *to,
				   bool create_only, long *http_status, struct error *err)
{
	struct s3_call call = s3_call_start(s3, "PUT", to);
	enum store_status status = STORE_OK;
	struct buf source = {0};
	struct store_version copied;

	put_key(&source, s3, from);
	http_header_add(&call.request.headers, "x-amz-copy-source: /%s%s", s3->bucket,
			buf_str(&source));
	http_header_add(&call.request.headers, "x-amz-metadata-directive: REPLACE");
	call.request.content_type = cloud_content_type(to);
	s3_options_add(&s3->options, to, &call.request.headers);
	if (create_only)
		http_header_add(&call.request.headers, "If-None-Match: *");
	if (!s3_call_send(&call, err) ||
	    !s3_read_etag(buf_slice(&call.response.body), &copied, err))
		status = cloud_write_failure(&call.response);
	*http_status = call.response.status;
	s3_call_free(&call);
	buf_free(&source);
	return status;
}

static enum store_status copy_object(struct store *store, const char *from, const char *to,
				     struct error *err)
{
	struct object_info info;
	struct error ignored;
	long http_status;
	enum store_status status = send_copy((struct s3 *)store, from, to, true, &http_status, err);

	/* Some stores have no conditional copy. A repeated plain one writes the same bytes. */
	if (http_status == 501)
		status = send_copy((struct s3 *)store, from, to, false, &http_status, err);
	if (http_status == 412)
		return STORE_OK;
	/* Some answer 400 for a source that has gone. */
	if (http_status == 404 ||
	    (http_status == 400 && stat_object(store, from, &info, &ignored) == STORE_MISSING))
		return STORE_MISSING;
	return status;
}

static enum store_status remove_object(struct store *store, const char *name,
				       const struct store_version *expected, struct error *err)
{
	struct s3_call call = s3_call_start((struct s3 *)store, "DELETE", name);

	if (expected)
		s3_add_if_match((struct s3 *)store, &call, expected);
	bool ok = s3_call_send(&call, err) || call.response.status == 404;
	bool lacks_condition = expected && call.response.status == 501;
	enum store_status status = ok ? STORE_OK : cloud_write_failure(&call.response);

	s3_call_free(&call);
	return lacks_condition ? remove_object(store, name, NULL, err) : status;
}

static void close_s3(struct store *store)
{
	struct s3 *s3 = (struct s3 *)store;

	aws_auth_free(s3->scope.auth);
	free(s3->bucket);
	free(s3->prefix);
	free(s3->bucket_url);
	free(store->url);
	free(s3);
}

char *s3_bucket_url(const char *bucket, const char *region, const char *endpoint)
{
	/* Amazon's certificate covers no dot in a name, and old names may be unfit for a host. */
	bool fits_host = !bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")];
	char *base = endpoint ? http_base_url(endpoint) : aws_host("s3", region);
	char *url;

	if (endpoint)
		url = xformat("%s/%s", base, bucket);
	else if (fits_host)
		url = xformat("https://%s.%s", bucket, base);
	else
		url = xformat("https://%s/%s", base, bucket);
	free(base);
	return url;
}

struct store *s3_open(const char *bucket, const char *prefix, enum auth_mode auth,
		      const struct store_loan *loan, struct error *err)
{
	static const struct store_ops ops = {
		.write = s3_write,
		.copy = copy_object,
		.remove = remove_object,
		.stat = stat_object,
		.read = read_object,
		.list = s3_list,
		.inspect = s3_inspect,
		.close = close_s3,
		.has_etags = true,
	};
	struct aws_scope scope = {aws_auth_open(auth, err), "us-east-1", "s3"};
	struct s3 *s3;

	if (!scope.auth)
		return NULL;
	if (loan && loan->region)
		scope.region = loan->region;
	else if (aws_region(scope.auth))
		scope.region = aws_region(scope.auth);
	s3 = NEW(struct s3);
	*s3 = (struct s3){{.ops = &ops},
			  scope,
			  .bucket = xstrdup(bucket),
			  .prefix = xstrdup(prefix),
			  .options = s3_options_read()};
	s3->signer = loan ? loan->signer : aws_signer(&s3->scope);
	s3->bucket_url = s3_bucket_url(bucket, scope.region,
				       loan && loan->endpoint
					       ? loan->endpoint
					       : aws_endpoint(scope.auth, "AWS_ENDPOINT_URL_S3"));
	s3->store.server = s3->bucket_url;
	return &s3->store;
}
