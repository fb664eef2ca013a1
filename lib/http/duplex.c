#include "http/duplex.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/stop.h"
#include "http/attempt.h"

#define POLL_MS 100
/* For the server to see that the request has ended in good order. */
#define FAREWELL_MS 500

struct http_duplex {
	CURLM *multi;
	CURL *curl; /* NULL unless a request is open */
	struct curl_slist *headers;
	struct http_headers sent;
	struct http_signer signer;
	bool (*is_over)(const struct http_response *response);
	struct http_response *response;
	const struct slice *unsent, *unsent_end;
	size_t sent_of_first;
	int64_t heard_at;
	bool has_begun, is_ending;
	CURLcode result; /* once it is closed */
	char cause[CURL_ERROR_SIZE];
};

struct http_duplex *http_duplex_new(void)
{
	struct http_duplex *duplex = NEW(struct http_duplex);

	if (!(duplex->multi = curl_multi_init()))
		die("cannot start libcurl");
	return duplex;
}

static size_t on_read(char *to, size_t size, size_t count, void *context)
{
	struct http_duplex *duplex = context;
	size_t len = 0, room = size * count;

	while (len < room && duplex->unsent != duplex->unsent_end) {
		struct slice rest = slice_after(*duplex->unsent, duplex->sent_of_first);
		size_t part = rest.len < room - len ? rest.len : room - len;

		memcpy(to + len, rest.data, part);
		len += part;
		duplex->sent_of_first = part < rest.len ? duplex->sent_of_first + part : 0;
		duplex->unsent += part == rest.len;
	}
	duplex->has_begun = true;
	if (!len)
		return duplex->is_ending ? 0 : CURL_READFUNC_PAUSE;
	duplex->heard_at = clock_ms();
	return len;
}

static size_t on_header(char *line, size_t size, size_t count, void *context)
{
	struct http_duplex *duplex = context;

	attempt_take_header(duplex->response, (struct slice){line, size * count});
	curl_easy_getinfo(duplex->curl, CURLINFO_RESPONSE_CODE, &duplex->response->status);
	return size * count;
}

static size_t on_write(char *bytes, size_t size, size_t count, void *context)
{
	struct http_duplex *duplex = context;

	if (duplex->response->body.len + size * count > HTTP_MAX_REPLY_BYTES)
		return 0;
	buf_add(&duplex->response->body, bytes, size * count);
	duplex->heard_at = clock_ms();
	return size * count;
}

void http_duplex_cancel(struct http_duplex *duplex)
{
	if (!duplex->curl)
		return;
	curl_multi_remove_handle(duplex->multi, duplex->curl);
	curl_easy_cleanup(duplex->curl);
	curl_slist_free_all(duplex->headers);
	duplex->curl = NULL;
}

bool http_duplex_begin(struct http_duplex *duplex, const struct http_request *request,
		       struct http_response *response, struct error *err)
{
	struct http_headers headers = {0};

	http_duplex_cancel(duplex);
	response->headers.text.len = response->status = 0;
	response->transient = false;
	if (!attempt_sign(request, &headers, &response->transient, err)) {
		http_headers_free(&headers);
		return false;
	}
	CURL *curl = curl_easy_init();

	if (!curl)
		die("cannot start libcurl");
	http_headers_free(&duplex->sent);
	*duplex = (struct http_duplex){duplex->multi,
				       curl,
				       attempt_header_list(&headers),
				       headers,
				       request->signer,
				       request->is_over,
				       .response = response};
	attempt_set_connection(curl, request);
	/* Between turns, silence is no fault. */
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 0L);
	curl_easy_setopt(curl, CURLOPT_POST, 1L);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, duplex->headers);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, duplex->cause);
	curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_read);
	curl_easy_setopt(curl, CURLOPT_READDATA, duplex);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, duplex);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_write);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, duplex);
	curl_multi_add_handle(duplex->multi, curl);
	return true;
}

/* After the server's reset, libcurl 7.88 waits for more of our body, and watches no socket. */
static bool is_abandoned(const struct http_duplex *duplex)
{
	fd_set any;
	int highest = -1;

	FD_ZERO(&any);
	curl_multi_fdset(duplex->multi, &any, &any, &any, &highest);
	return duplex->has_begun && highest < 0;
}

/* Does what can be done without waiting. False once the request is closed. */
static bool advance(struct http_duplex *duplex)
{
	int count;

	if (!duplex->curl)
		return false;
	if (curl_multi_perform(duplex->multi, &count) != CURLM_OK)
		die("libcurl has failed");
	const CURLMsg *end = curl_multi_info_read(duplex->multi, &count);

	if (end && attempt_add_bundle(duplex->curl, end->data.result)) {
		curl_multi_remove_handle(duplex->multi, duplex->curl);
		curl_multi_add_handle(duplex->multi, duplex->curl);
		return true;
	}
	if (end)
		duplex->result = end->data.result;
	if (end || is_abandoned(duplex))
		http_duplex_cancel(duplex);
	return duplex->curl;
}

bool http_duplex_is_open(struct http_duplex *duplex)
{
	return advance(duplex) && !duplex->is_ending;
}

static void resume(struct http_duplex *duplex)
{
	duplex->heard_at = clock_ms();
	curl_easy_pause(duplex->curl, CURLPAUSE_CONT);
}

bool http_duplex_turn(struct http_duplex *duplex, const struct slice *pieces, size_t count,
		      bool is_last, struct error *err)
{
	duplex->is_ending = is_last;
	duplex->response->body.len = 0;
	duplex->unsent = pieces;
	duplex->unsent_end = pieces + count;
	duplex->sent_of_first = 0;
	resume(duplex);
	while (advance(duplex) && !duplex->is_over(duplex->response)) {
		if (clock_ms() - duplex->heard_at >
		    (stop_requested() ? STOP_GRACE_MS : ATTEMPT_STALL_MS)) {
			duplex->result = CURLE_OPERATION_TIMEDOUT;
			http_duplex_cancel(duplex);
			break;
		}
		curl_multi_poll(duplex->multi, NULL, 0, POLL_MS, NULL);
	}
	/* What would follow could not be told from the rest. */
	if (duplex->unsent != duplex->unsent_end)
		http_duplex_cancel(duplex);
	if (duplex->result == CURLE_OK || duplex->is_over(duplex->response))
		return true;
	duplex->response->transient = attempt_is_network_fault(duplex->result);
	return fail(err, "%s", *duplex->cause ? duplex->cause : curl_easy_strerror(duplex->result));
}

bool http_duplex_renew(struct http_duplex *duplex)
{
	struct http_signer signer = duplex->signer;

	return signer.renew &&
	       signer.renew(signer.context, &duplex->sent, &(struct http_response){.status = 401});
}

void http_duplex_free(struct http_duplex *duplex)
{
	duplex->is_ending = true;
	if (duplex->curl)
		resume(duplex);
	while (advance(duplex) && clock_ms() - duplex->heard_at < FAREWELL_MS)
		curl_multi_poll(duplex->multi, NULL, 0, POLL_MS, NULL);
	http_duplex_cancel(duplex);
	curl_multi_cleanup(duplex->multi);
	http_headers_free(&duplex->sent);
	free(duplex);
}
