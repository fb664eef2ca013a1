#include "bigquery/client.h"

void bigquery_open(struct bigquery *bq, const char *project, enum auth_mode auth)
{
	struct error err;

	*bq = (struct bigquery){0};
	if (project)
		project_name_check("--project", project);
	if (!google_service_open(&bq->service, "bigquery", BIGQUERY_EMULATOR, auth, &err))
		die("%s", err.message);
	bq->project = project ? project : google_project(bq->service.auth);
}

const char *bigquery_project(const char *named, const char *fallback)
{
	if (!named && !fallback)
		die_usage("a project is needed: use --project, or set GOOGLE_CLOUD_PROJECT");
	return named ? named : fallback;
}

struct buf bigquery_url(const struct bigquery *bq, const char *project)
{
	struct buf url = {0};

	buf_printf(&url, "%s/bigquery/v2/projects/", bq->service.url);
	buf_add_percent(&url, slice_of(bigquery_project(project, bq->project)), "");
	return url;
}

/* A rate limit comes as a 403, like a spent quota, which no retry helps. */
static bool is_transient(const struct http_response *response)
{
	static const char *const reasons[] = {"rateLimitExceeded", "backendError", "internalError",
					      "badGateway"};
	struct error err;
	json_t *reply = http_ok(response) ? NULL : document_parse(buf_slice(&response->body), &err);
	json_t *errors = json_object_get(json_object_get(reply, "error"), "errors");
	const char *reason = document_text(json_array_get(errors, 0), "reason");
	bool found = false;

	for (size_t i = 0; reason && i < COUNT(reasons); i++)
		found |= strcmp(reason, reasons[i]) == 0;
	json_decref(reply);
	return found;
}

static bool call(struct bigquery *bq, const char *method, struct buf *url, const char *etag,
		 const json_t *body, struct error *err)
{
	struct http_request request = {
		.method = method,
		.url = buf_str(url),
		.signer = google_signer(bq->service.auth),
		.is_transient = is_transient,
	};
	struct buf text = {0};

	if (etag)
		http_header_add(&request.headers, "If-Match: %s", etag);
	if (body) {
		document_put(&text, body);
		request.body = body_of(buf_slice(&text));
		request.content_type = "application/json";
	}
	bool ok = http_call(&request, &bq->reply, err);

	http_headers_free(&request.headers);
	buf_free(&text);
	return ok;
}

bool bigquery_call(struct bigquery *bq, struct buf *url, const json_t *body, struct error *err)
{
	return call(bq, body ? "POST" : "GET", url, NULL, body, err);
}

bool bigquery_patch(struct bigquery *bq, struct buf *url, const char *etag, const json_t *body,
		    struct error *err)
{
	return call(bq, "PATCH", url, etag, body, err);
}

json_t *bigquery_reply(const struct bigquery *bq)
{
	struct error err;
	json_t *reply = document_parse(buf_slice(&bq->reply.body), &err);

	if (!reply)
		die("%s does not answer as BigQuery does: %s", bq->service.url, err.message);
	return reply;
}
