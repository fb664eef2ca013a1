#include "http/http.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/units.h"
#include "http/attempt.h"
#include "http/xml.h"
#include "json/document.h"

#define DEFAULT_RETRY_MS 60000
#define QUIET_RETRY_MS 5000
#define POLL_MS 100
#define MAX_QUOTED_BYTES 200

int64_t http_retry_ms(void)
{
	const char *text = env_text("MILLRACE_RETRY");
	int64_t ms = DEFAULT_RETRY_MS;
	struct error err;

	if (text && !duration_parse(text, &ms, &err))
		die_usage("MILLRACE_RETRY: %s", err.message);
	return ms;
}

bool http_status_is_transient(long status)
{
	return status == 408 || status == 429 || (status >= 500 && status != 501);
}

static bool is_transient(const struct http_request *request, const struct http_response *response)
{
	return http_status_is_transient(response->status) ||
	       (request->is_transient && request->is_transient(response));
}

/* A request that is refused for its credentials has had no effect, so any may be sent again. */
static enum attempt_result sign_and_attempt(const struct http_request *request,
					    struct http_response *response, struct error *err)
{
	struct http_signer signer = request->signer;
	struct http_headers headers = {0};
	enum attempt_result result;
	int renewals = 0;

	do {
		bool transient = false;

		headers.text.len = response->status = 0;
		if (attempt_sign(request, &headers, &transient, err))
			result = http_attempt(request, &headers, response, err);
		else
			result = transient ? ATTEMPT_INTERRUPTED : ATTEMPT_FAILED;
	} while (result == ATTEMPT_REPLIED && signer.renew &&
		 signer.renew(signer.context, &headers, response) &&
		 renewals++ < HTTP_MAX_RENEWALS);
	http_headers_free(&headers);
	return result;
}

/* A long wait gets a line, so that it does not look like a hang: one a minute, for all threads. */
static void announce_retry(const struct error *cause)
{
	static _Atomic int64_t silent_until;
	int64_t now = clock_ms(), until = silent_until;

	if (now >= until && atomic_compare_exchange_strong(&silent_until, &until, now + 60000))
		report("%s; still trying", cause->message);
}

/* Waits at least as long as the reply's Retry-After says, within the time that is left. */
static bool wait_to_retry(struct backoff *backoff, const struct http_response *response)
{
	struct slice asked = http_header_get(&response->headers, "Retry-After");
	int64_t start = clock_ms(), seconds;

	if (!backoff_wait(backoff))
		return false;
	if (response->status && asked.data && slice_to_int64(asked, &seconds))
		while ((clock_ms() - start) / 1000 < seconds && backoff_left(backoff) > 0)
			clock_sleep(POLL_MS);
	return true;
}

bool http_send(const struct http_request *request, struct http_response *response,
	       struct error *err)
{
	int64_t budget = request->retry_ms ? request->retry_ms : http_retry_ms();
	struct backoff backoff = backoff_start(budget);
	int64_t start = clock_ms();

	response->in_doubt = false;
	for (;;) {
		enum attempt_result result = sign_and_attempt(request, response, err);
		bool replied = result == ATTEMPT_REPLIED;

		response->transient =
			replied ? is_transient(request, response) : result != ATTEMPT_FAILED;
		if (replied && response->transient) {
			response->in_doubt |= response->status != 429;
			http_explain(response, err);
		}
		if (!response->transient || result == ATTEMPT_INTERRUPTED || budget <= 0 ||
		    !wait_to_retry(&backoff, response))
			return replied;
		if (clock_ms() - start >= QUIET_RETRY_MS)
			announce_retry(err);
	}
}

bool http_call(const struct http_request *request, struct http_response *response,
	       struct error *err)
{
	if (!http_send(request, response, err))
		return false;
	return (http_ok(response) && !response->transient) || http_explain(response, err);
}

/* Where Google's APIs, OAuth, the Schema Registry and Glue put the cause. */
static const char *json_cause(const json_t *reply)
{
	const char *places[] = {
		document_text(json_object_get(reply, "error"), "message"),
		document_text(reply, "error_description"),
		document_text(reply, "message"),
		document_text(reply, "Message"),
		document_text(reply, "error"),
	};

	for (size_t i = 0; i < COUNT(places); i++)
		if (places[i])
			return places[i];
	return NULL;
}

bool http_explain(const struct http_response *response, struct error *err)
{
	struct slice body = slice_trim(buf_slice(&response->body));
	json_t *reply = document_parse(body, err);
	struct buf cause = {0};

	if (json_cause(reply)) {
		buf_add_str(&cause, json_cause(reply));
	} else if (xml_get(body, "Code", &cause)) {
		buf_add_str(&cause, ": ");
		xml_get(body, "Message", &cause);
	} else if (!slice_starts(body, "<")) {
		buf_add(&cause, body.data,
			body.len < MAX_QUOTED_BYTES ? body.len : MAX_QUOTED_BYTES);
	}
	error_set(err, "HTTP %ld%s%s", response->status, cause.len ? ": " : "", buf_str(&cause));
	json_decref(reply);
	buf_free(&cause);
	return false;
}

void http_response_free(struct http_response *response)
{
	http_headers_free(&response->headers);
	buf_free(&response->body);
}

void http_add_parameter(struct buf *out, const char *name, const char *value)
{
	if (out->len > 0 && out->data[out->len - 1] != '?')
		buf_add_char(out, '&');
	buf_printf(out, "%s=", name);
	buf_add_percent(out, slice_of(value), "");
}

char *http_base_url(const char *address)
{
	struct slice text = slice_of(address);

	while (slice_ends(text, "/"))
		text.len--;
	return xformat("%s%.*s", strstr(address, "://") ? "" : "http://", SLICE_ARG(text));
}
