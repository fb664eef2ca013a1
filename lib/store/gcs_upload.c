/* A small object takes one request, a large one a resumable session. Both state a CRC32C. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "bytes/digest.h"
#include "store/gcs.h"

#define RESUME_INCOMPLETE 308
#define MAX_SESSIONS 3

struct gcs_upload {
	const struct gcs *gcs;
	const char *content_type, *generation;
	struct buf metadata;
	struct body body;
	struct http_response response;
};

static bool put_metadata(struct gcs_upload *upload, const char *name, struct error *err)
{
	struct buf checksum = {0};
	json_t *metadata;
	uint32_t crc;

	if (!digest_crc32c(upload->body, &crc, err))
		return false;
	crc32c_format(&checksum, crc);
	metadata = json_pack("{ss+ ss ss}", "name", upload->gcs->prefix, name, "contentType",
			     upload->content_type, "crc32c", buf_str(&checksum));
	if (metadata)
		document_put(&upload->metadata, metadata);
	json_decref(metadata);
	buf_free(&checksum);
	return upload->metadata.len > 0 || fail(err, "the name is not UTF-8");
}

/* Takes over `headers`. */
static bool post(struct gcs_upload *upload, const char *type, struct http_headers headers,
		 struct slice content, struct error *err)
{
	const struct gcs *gcs = upload->gcs;
	char *url = xformat("%s/upload/storage/v1/b/%s/o?uploadType=%s&ifGenerationMatch=%s",
			    gcs->service.url, gcs->bucket, type, upload->generation);
	struct http_request request = {.method = "POST",
				       .url = url,
				       .headers = headers,
				       .body = body_of(content),
				       .signer = gcs->signer};
	bool ok = http_call(&request, &upload->response, err);

	http_headers_free(&headers);
	free(url);
	return ok;
}

static bool upload_whole(struct gcs_upload *upload, struct error *err)
{
	char *boundary = random_name("", 16);
	struct buf content = {0};
	struct http_headers headers = {0};
	bool ok;

	buf_printf(&content, "--%s\r\nContent-Type: application/json; charset=UTF-8\r\n\r\n%s\r\n",
		   boundary, buf_str(&upload->metadata));
	buf_printf(&content, "--%s\r\nContent-Type: %s\r\n\r\n", boundary, upload->content_type);
	buf_reserve(&content, upload->body.size + 64);
	ok = body_send(upload->body, receiver_of_buf(&content), err);
	if (ok) {
		buf_printf(&content, "\r\n--%s--\r\n", boundary);
		http_header_add(&headers, "Content-Type: multipart/related; boundary=%s", boundary);
		ok = post(upload, "multipart", headers, buf_slice(&content), err);
	}
	buf_free(&content);
	free(boundary);
	return ok;
}

/* The session's URL, to be freed, or NULL. */
static char *start_session(struct gcs_upload *upload, struct error *err)
{
	struct http_headers headers = {0};
	struct slice location;

	http_header_add(&headers, "Content-Type: application/json; charset=UTF-8");
	http_header_add(&headers, "X-Upload-Content-Type: %s", upload->content_type);
	http_header_add(&headers, "X-Upload-Content-Length: %" PRId64, upload->body.size);
	if (!post(upload, "resumable", headers, buf_slice(&upload->metadata), err))
		return NULL;
	location = http_header_get(&upload->response.headers, "Location");
	if (location.data)
		return slice_dup(location);
	error_set(err, "the reply names no upload session");
	return NULL;
}

/* Sends `size` bytes from `offset`, once. With a size of 0 it asks how much has arrived. */
static bool send_part(struct gcs_upload *upload, const char *session, int64_t offset, int64_t size,
		      struct error *err)
{
	struct http_request request = {.method = "PUT",
				       .url = session,
				       .body = body_part(upload->body, offset, size),
				       .signer = upload->gcs->signer,
				       .retry_ms = HTTP_NO_RETRY};
	bool ok;

	if (request.body.size > 0)
		http_header_add(&request.headers,
				"Content-Range: bytes %" PRId64 "-%" PRId64 "/%" PRId64, offset,
				offset + request.body.size - 1, upload->body.size);
	else
		http_header_add(&request.headers, "Content-Range: bytes */%" PRId64,
				upload->body.size);
	ok = http_call(&request, &upload->response, err);
	http_headers_free(&request.headers);
	return ok;
}

/* From "Range: bytes=0-LAST"; without it, nothing has arrived. */
static int64_t bytes_arrived(const struct gcs_upload *upload)
{
	struct slice range = http_header_get(&upload->response.headers, "Range");
	int64_t last;

	if (!slice_starts(range, "bytes=0-") ||
	    !slice_to_int64(slice_after(range, strlen("bytes=0-")), &last) || last < 0 ||
	    last >= upload->body.size)
		return 0;
	return last + 1;
}

static bool run_session(struct gcs_upload *upload, const char *session, bool *in_doubt,
			struct error *err)
{
	struct backoff backoff = backoff_start(http_retry_ms());
	int64_t offset = 0, furthest = 0, size = store_part_size();

	while (!send_part(upload, session, offset, size, err)) {
		bool incomplete = upload->response.status == RESUME_INCOMPLETE;

		*in_doubt |= upload->response.in_doubt;
		if (!incomplete && !upload->response.transient)
			return false;
		if (incomplete)
			offset = bytes_arrived(upload);
		if (offset > furthest) {
			furthest = offset;
			backoff = backoff_start(http_retry_ms());
		} else if (!backoff_wait(&backoff)) {
			return false;
		}
		size = incomplete ? store_part_size() : 0;
	}
	return true;
}

static bool upload_in_parts(struct gcs_upload *upload, struct error *err)
{
	bool ok = false, in_doubt = false, expired = true;

	for (int i = 0; i < MAX_SESSIONS && expired; i++) {
		char *session = start_session(upload, err);

		ok = session && run_session(upload, session, &in_doubt, err);
		expired = session &&
			  (upload->response.status == 404 || upload->response.status == 410);
		free(session);
	}
	upload->response.in_doubt = in_doubt;
	return ok;
}

static bool read_generation(const struct gcs_upload *upload, struct store_version *written,
			    struct error *err)
{
	json_t *reply = document_parse(buf_slice(&upload->response.body), err);
	const char *generation = document_text(reply, "generation");
	bool ok = cloud_set_version(written, slice_of(generation ? generation : ""), err);

	json_decref(reply);
	return ok;
}

static enum store_status write_as(struct store *store, const char *name, const char *final,
				  const struct store_version *expected, struct body body,
				  struct store_version *written, struct error *err)
{
	struct gcs_upload upload = {.gcs = (struct gcs *)store,
				    .content_type = cloud_content_type(final),
				    .generation = expected ? expected->text : "0",
				    .body = body};
	bool ok = put_metadata(&upload, name, err) &&
		  (body.size > store_part_size() ? upload_in_parts(&upload, err)
						 : upload_whole(&upload, err)) &&
		  read_generation(&upload, written, err);
	enum store_status status = ok ? STORE_OK : cloud_write_failure(&upload.response);

	http_response_free(&upload.response);
	buf_free(&upload.metadata);
	return status;
}

enum store_status gcs_write(struct store *store, const char *name,
			    const struct store_version *expected, struct body body,
			    struct store_version *written, struct error *err)
{
	return write_as(store, name, name, expected, body, written, err);
}

enum store_status gcs_stage(struct store *store, const char *name, const char *final,
			    struct body body, struct error *err)
{
	return write_as(store, name, final, NULL, body, &(struct store_version){0}, err);
}
