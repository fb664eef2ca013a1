#include "store/cloud.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "bytes/digest.h"

#define PART_STEP (256 * KIB)

struct download {
	const struct cloud_dialect *dialect;
	struct store_range range;
	struct receiver to;
	struct object_info *info;
	struct http_response *response;
	bool described, changed;      /* of the reply in hand */
	struct store_version version; /* that all replies must have, once it is known */
	int64_t received;
	uint32_t crc;
	struct buf stated_crc;
};

int64_t store_part_size(void)
{
	const char *text = env_text("MILLRACE_PART_SIZE");
	int64_t size = 8 * MIB;
	struct error err;

	if (text && !size_parse(text, &size, &err))
		die_usage("MILLRACE_PART_SIZE: %s", err.message);
	return size > PART_STEP ? size / PART_STEP * PART_STEP : PART_STEP;
}

const char *cloud_content_type(const char *name)
{
	/* Never Content-Encoding: GCS would then decompress on the way out. */
	static const char *const types[][2] = {
		{".gz", "application/gzip"},
		{".zst", "application/zstd"},
		{".json", "application/json"},
		{".parquet", "application/vnd.apache.parquet"},
	};

	for (size_t i = 0; i < COUNT(types); i++)
		if (slice_ends(slice_of(name), types[i][0]))
			return types[i][1];
	return CLOUD_PLAIN_TYPE;
}

enum store_status cloud_read_failure(const struct http_response *response)
{
	return response->status == 404 ? STORE_MISSING : STORE_FAILED;
}

enum store_status cloud_write_failure(const struct http_response *response)
{
	if (response->in_doubt || http_ok(response))
		return STORE_UNKNOWN;
	return response->status == 412 ? STORE_CONFLICT : STORE_FAILED;
}

bool cloud_set_version(struct store_version *version, struct slice text, struct error *err)
{
	if (text.len >= 2 && slice_starts(text, "\"") && slice_ends(text, "\""))
		text = (struct slice){text.data + 1, text.len - 2};
	if (text.len == 0 || text.len >= sizeof(version->text))
		return fail(err, "the reply does not give the object's version");
	snprintf(version->text, sizeof(version->text), "%.*s", SLICE_ARG(text));
	return true;
}

void cloud_found(const struct store_inspection *inspection, enum store_finding finding,
		 const char *setting, const char *format, ...)
{
	char text[2 * sizeof(struct error)];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	inspection->found(inspection->context, finding, setting, text);
}

const char *cloud_kept_under(const struct store_inspection *inspection, const char *root,
			     const char *rule_prefix)
{
	for (const char *const *kept = inspection->kept; *kept; kept++) {
		char *whole = xformat("%s%s", root, *kept);
		bool is_reached = slice_starts(slice_of(whole), rule_prefix) ||
				  slice_starts(slice_of(rule_prefix), whole);

		free(whole);
		if (is_reached)
			return *kept;
	}
	return NULL;
}

static bool whole_size(const struct http_headers *headers, int64_t *size)
{
	struct slice length = http_header_get(headers, "Content-Range"), range;

	slice_split(&length, '/', &range);
	if (!length.data)
		length = http_header_get(headers, "Content-Length");
	if (!length.data)
		length = http_header_get(headers, "x-goog-stored-content-length");
	return length.data && slice_to_int64(length, size);
}

bool cloud_describe(const struct cloud_dialect *dialect, const struct http_response *response,
		    struct object_info *info, struct error *err)
{
	struct slice modified = http_header_get(&response->headers, "Last-Modified");

	if (modified.data) {
		char *text = slice_dup(modified);

		info->modified_ms = (int64_t)curl_getdate(text, NULL) * 1000;
		free(text);
	}
	if (!whole_size(&response->headers, &info->size))
		return fail(err, "the reply does not give the object's size");
	return cloud_set_version(&info->version,
				 http_header_get(&response->headers, dialect->version_header), err);
}

static bool is_partial(const struct download *download)
{
	return download->range.offset + download->received > 0 || download->range.size > 0;
}

/* Checks each reply once, before any of its bytes go on. */
static bool accept_reply(struct download *download, struct error *err)
{
	if (download->described)
		return true;
	download->described = true;
	if (!cloud_describe(download->dialect, download->response, download->info, err))
		return false;
	download->changed = *download->version.text &&
			    strcmp(download->version.text, download->info->version.text) != 0;
	if (download->changed)
		return fail(err,
			    "it has changed meanwhile; run this again when its writer is done");
	download->version = download->info->version;
	if (!is_partial(download))
		buf_add_slice(&download->stated_crc,
			      download->dialect->checksum(&download->response->headers));
	else if (download->response->status != 206)
		return fail(err, "the store ignores Range, so it cannot send part of an object");
	return true;
}

static bool take_bytes(void *context, struct slice bytes, struct error *err)
{
	struct download *download = context;

	if (!accept_reply(download, err))
		return false;
	download->received += (int64_t)bytes.len;
	if (download->stated_crc.len > 0)
		body_send(body_of(bytes), receiver_of_crc32c(&download->crc), err);
	return download->to.take(download->to.context, bytes, err);
}

static bool fetch_rest(struct download *download, struct http_request request, struct error *err)
{
	struct slice common_headers = buf_slice(&request.headers.text);
	struct store_range range = download->range;
	int64_t first = range.offset + download->received;
	bool ok;

	request.headers = (struct http_headers){0};
	buf_add_slice(&request.headers.text, common_headers);
	if (range.size > 0)
		http_header_add(&request.headers, "Range: bytes=%" PRId64 "-%" PRId64, first,
				range.offset + range.size - 1);
	else if (first > 0)
		http_header_add(&request.headers, "Range: bytes=%" PRId64 "-", first);
	request.receiver = (struct receiver){take_bytes, download};
	download->described = false;
	ok = http_call(&request, download->response, err) && accept_reply(download, err);
	http_headers_free(&request.headers);
	return ok;
}

static bool check_crc(const struct download *download, struct error *err)
{
	struct buf actual = {0};
	bool ok;

	crc32c_format(&actual, download->crc);
	ok = download->stated_crc.len == 0 ||
	     slice_equal(buf_slice(&actual), buf_slice(&download->stated_crc));
	buf_free(&actual);
	return ok || fail(err, "the download fails its CRC32C; discard it and run this again");
}

enum store_status cloud_read(const struct cloud_dialect *dialect, struct http_request request,
			     struct store_range range, struct receiver to, struct object_info *info,
			     struct http_response *response, struct error *err)
{
	struct download download = {
		.dialect = dialect, .range = range, .to = to, .info = info, .response = response};
	enum store_status status = STORE_OK;
	int64_t before;
	bool ok;

	if (range.version)
		download.version = *range.version;
	do {
		before = download.received;
		ok = fetch_rest(&download, request, err);
	} while (!ok && response->transient && download.received > before);
	if (download.changed)
		status = STORE_CONFLICT;
	else if (!ok || !check_crc(&download, err))
		status = cloud_read_failure(response);
	buf_free(&download.stated_crc);
	return status;
}
