/* A small object goes in one request, a large one in parts. Each one's SHA-256 is signed. */
#include <stdlib.h>

#include "base/clock.h"
#include "bytes/digest.h"
#include "http/xml.h"
#include "store/s3.h"

#define MAX_PARTS 10000
#define MAX_RESTARTS 3

struct s3_upload {
	struct s3 *s3;
	const char *name;
	const struct store_version *expected;
	struct body body;
	char *id;	  /* of a multipart upload */
	struct buf parts; /* the XML that completes it */
	bool raced;	  /* another write overlapped its completion, so it must start anew */
};

/* Sends the request that makes the object, under the precondition. */
static enum store_status commit(const struct s3_upload *upload, struct s3_call *call,
				struct store_version *written, struct error *err)
{
	const struct http_response *response = &call->response;
	bool ok;

	if (upload->expected)
		s3_add_if_match(upload->s3, call, upload->expected);
	else
		http_header_add(&call->request.headers, "If-None-Match: *");
	ok = s3_call_send(call, err);
	if (ok && upload->id)
		ok = s3_read_etag(buf_slice(&response->body), written, err);
	else if (ok)
		ok = cloud_set_version(written, http_header_get(&response->headers, "ETag"), err);
	if (upload->expected && response->status == 404 && !response->in_doubt)
		return STORE_CONFLICT;
	return ok ? STORE_OK : cloud_write_failure(response);
}

static enum store_status upload_whole(const struct s3_upload *upload, struct store_version *written,
				      struct error *err)
{
	struct s3_call call = s3_call_start(upload->s3, "PUT", upload->name);
	enum store_status status = STORE_FAILED;
	struct buf checksum = {0};
	uint32_t crc;

	if (digest_crc32c(upload->body, &crc, err)) {
		crc32c_format(&checksum, crc);
		http_header_add(&call.request.headers, "x-amz-checksum-crc32c: %s",
				buf_str(&checksum));
		call.request.content_type = cloud_content_type(upload->name);
		s3_options_add(&upload->s3->options, upload->name, &call.request.headers);
		call.request.body = upload->body;
		status = commit(upload, &call, written, err);
	}
	s3_call_free(&call);
	buf_free(&checksum);
	return status;
}

static bool start_parts(struct s3_upload *upload, struct error *err)
{
	struct s3_call call = s3_call_start(upload->s3, "POST", upload->name);

	buf_add_str(&call.url, "?uploads=");
	call.request.content_type = cloud_content_type(upload->name);
	s3_options_add(&upload->s3->options, upload->name, &call.request.headers);
	if (s3_call_send(&call, err)) {
		upload->id = xml_dup(buf_slice(&call.response.body), "UploadId");
		if (!upload->id)
			error_set(err, "the reply names no upload");
	}
	s3_call_free(&call);
	return upload->id != NULL;
}

static struct s3_call call_of_upload(const struct s3_upload *upload, const char *method)
{
	struct s3_call call = s3_call_start(upload->s3, method, upload->name);

	buf_add_char(&call.url, '?');
	http_add_parameter(&call.url, "uploadId", upload->id);
	return call;
}

/* Object Lock demands a checksum, and this is the one that every store knows for a part. */
static bool add_md5(struct http_request *request, struct error *err)
{
	struct buf md5 = {0};
	bool ok = digest_md5(request->body, &md5, err);

	http_header_add(&request->headers, "Content-MD5: %s", buf_str(&md5));
	buf_free(&md5);
	return ok;
}

static bool send_part(struct s3_upload *upload, int number, struct body part, struct error *err)
{
	struct s3_call call = call_of_upload(upload, "PUT");
	struct store_version etag;
	bool ok;

	buf_printf(&call.url, "&partNumber=%d", number);
	call.request.body = part;
	ok = add_md5(&call.request, err) && s3_call_send(&call, err) &&
	     cloud_set_version(&etag, http_header_get(&call.response.headers, "ETag"), err);
	if (ok)
		buf_printf(&upload->parts,
			   "<Part><PartNumber>%d</PartNumber><ETag>\"%s\"</ETag></Part>", number,
			   etag.text);
	s3_call_free(&call);
	return ok;
}

static enum store_status send_parts(struct s3_upload *upload, struct store_version *written,
				    struct error *err)
{
	int64_t size = store_part_size();
	enum store_status status;
	struct s3_call call;

	while (upload->body.size > size * MAX_PARTS)
		size *= 2;
	buf_add_str(&upload->parts, "<CompleteMultipartUpload>");
	for (int i = 0; i * size < upload->body.size; i++)
		if (!send_part(upload, i + 1, body_part(upload->body, i * size, size), err))
			return STORE_FAILED;
	buf_add_str(&upload->parts, "</CompleteMultipartUpload>");
	call = call_of_upload(upload, "POST");
	call.request.content_type = "application/xml";
	call.request.body = body_of(buf_slice(&upload->parts));
	call.request.is_transient = s3_is_transient_but_no_race;
	status = commit(upload, &call, written, err);
	upload->raced = s3_is_race(&call.response);
	s3_call_free(&call);
	return status;
}

/* Parts that are left behind cost money. */
static bool abort_parts(const struct s3_upload *upload, struct error *err)
{
	struct s3_call call = call_of_upload(upload, "DELETE");

	call.request.retry_ms = HTTP_NO_RETRY;

	bool ok = s3_call_send(&call, err);

	s3_call_free(&call);
	return ok;
}

bool s3_can_abort(struct s3 *s3, const char *name, struct error *err)
{
	struct s3_upload upload = {.s3 = s3, .name = name};
	bool ok = !start_parts(&upload, err) || abort_parts(&upload, err);

	free(upload.id);
	return ok;
}

static enum store_status upload_in_parts(struct s3_upload *upload, struct store_version *written,
					 struct error *err)
{
	enum store_status status;

	upload->raced = false;
	if (!start_parts(upload, err))
		return STORE_FAILED;
	status = send_parts(upload, written, err);
	if (status != STORE_OK)
		abort_parts(upload, &(struct error){0});
	buf_free(&upload->parts);
	free(upload->id);
	upload->id = NULL;
	return status;
}

enum store_status s3_write(struct store *store, const char *name,
			   const struct store_version *expected, struct body body,
			   struct store_version *written, struct error *err)
{
	struct s3_upload upload = {(struct s3 *)store, name, expected, body, NULL, {0}, false};

	if (body.size <= store_part_size())
		return upload_whole(&upload, written, err);
	enum store_status status = upload_in_parts(&upload, written, err);
	struct backoff backoff = backoff_start(http_retry_ms());

	for (int i = 0; upload.raced && i < MAX_RESTARTS && backoff_wait(&backoff); i++) {
		enum store_status again = upload_in_parts(&upload, written, err);

		/* If an earlier upload may have landed, a refusal of this one settles nothing. */
		if (again == STORE_OK || status != STORE_UNKNOWN)
			status = again;
	}
	return status;
}
