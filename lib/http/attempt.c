#include "http/attempt.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/stop.h"

#define CONNECT_MS 10000L
#define TRANSFER_BUFFER_BYTES (256L << 10)

struct transfer {
	CURL *curl;
	int64_t moved, heard_at; /* bytes either way, and when the last of them went */
	const struct http_request *request;
	struct http_response *response;
	struct error *err;
	int64_t bytes_sent;
	int times_sent;
	bool delivered, stopped;
};

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST(CURL *) idle_handles;
static _Atomic bool needs_bundle;

static CURL *borrow_handle(void)
{
	CURL *curl;

	pthread_mutex_lock(&pool_lock);
	curl = idle_handles.count ? idle_handles.items[--idle_handles.count] : curl_easy_init();
	pthread_mutex_unlock(&pool_lock);
	if (!curl)
		die("cannot start libcurl");
	return curl;
}

static void return_handle(CURL *curl)
{
	curl_easy_reset(curl);
	pthread_mutex_lock(&pool_lock);
	LIST_PUSH(&idle_handles, curl);
	pthread_mutex_unlock(&pool_lock);
}

void http_disconnect(void)
{
	pthread_mutex_lock(&pool_lock);
	while (idle_handles.count)
		curl_easy_cleanup(idle_handles.items[--idle_handles.count]);
	pthread_mutex_unlock(&pool_lock);
}

static size_t on_read(char *to, size_t size, size_t count, void *context)
{
	struct transfer *t = context;
	struct body part = body_part(t->request->body, t->bytes_sent, (int64_t)(size * count));

	t->stopped = !body_copy(part, to, t->err);
	t->bytes_sent += part.size;
	return t->stopped ? CURL_READFUNC_ABORT : (size_t)part.size;
}

static int on_seek(void *context, curl_off_t offset, int origin)
{
	(void)origin;
	((struct transfer *)context)->bytes_sent = offset;
	return CURL_SEEKFUNC_OK;
}

void attempt_take_header(struct http_response *response, struct slice line)
{
	struct slice text = slice_trim(line);

	if (memchr(text.data, ':', text.len))
		http_header_add(&response->headers, "%.*s", SLICE_ARG(text));
}

static size_t on_header(char *line, size_t size, size_t count, void *context)
{
	struct transfer *t = context;

	attempt_take_header(t->response, (struct slice){line, size * count});
	return size * count;
}

static bool take_reply(struct transfer *t, struct slice bytes)
{
	struct receiver to = t->request->receiver;

	curl_easy_getinfo(t->curl, CURLINFO_RESPONSE_CODE, &t->response->status);
	if (to.take && http_ok(t->response)) {
		t->delivered = true;
		return to.take(to.context, bytes, t->err);
	}
	if (t->response->body.len + bytes.len > HTTP_MAX_REPLY_BYTES)
		return fail(t->err, "the reply is larger than %zu MiB", HTTP_MAX_REPLY_BYTES >> 20);
	buf_add_slice(&t->response->body, bytes);
	return true;
}

static size_t on_write(char *bytes, size_t size, size_t count, void *context)
{
	struct transfer *t = context;

	t->stopped = !take_reply(t, (struct slice){bytes, size * count});
	return t->stopped ? 0 : size * count;
}

/* When a reused connection closes without a reply, libcurl sends again and does not tell. */
// NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's.
static int on_connected(void *context, char *peer, char *local, int peer_port, int local_port)
{
	(void)peer, (void)local, (void)peer_port, (void)local_port;
	((struct transfer *)context)->times_sent++;
	return CURL_PREREQFUNC_OK;
}

/* After a stop request, a silent server gets no more than the grace. */
static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
		       curl_off_t sent)
{
	struct transfer *t = context;

	(void)to_get, (void)to_send;
	if (!stop_requested() || !t->heard_at || got + sent != t->moved) {
		t->moved = got + sent;
		t->heard_at = clock_ms();
	}
	return clock_ms() - t->heard_at > STOP_GRACE_MS;
}

bool attempt_sign(const struct http_request *request, struct http_headers *headers, bool *transient,
		  struct error *err)
{
	struct http_signer signer = request->signer;

	buf_add_slice(&headers->text, buf_slice(&request->headers.text));
	if (request->content_type)
		http_header_add(headers, "Content-Type: %s", request->content_type);
	return !signer.sign || signer.sign(signer.context, request, headers, transient, err);
}

struct curl_slist *attempt_header_list(const struct http_headers *headers)
{
	struct curl_slist *list = curl_slist_append(NULL, "Expect:");
	struct slice rest = buf_slice(&headers->text), name, value;

	while (http_header_next(&rest, &name, &value)) {
		char *line = xformat("%.*s: %.*s", SLICE_ARG(name), SLICE_ARG(value));

		list = curl_slist_append(list, line);
		free(line);
	}
	return list;
}

/*
 * OpenSSL takes tens of milliseconds to read the system's bundle, in each process and thread. From
 * a directory it reads only the authority that it needs, so the bundle waits until that has failed.
 */
static void set_authorities(CURL *curl, bool with_bundle)
{
	const char *file = env_text("SSL_CERT_FILE"), *directory = env_text("MILLRACE_CA_DIR");

	with_bundle |= file && !directory;
	if (!file)
		curl_easy_getinfo(curl, CURLINFO_CAINFO, &file);
	if (!directory)
		curl_easy_getinfo(curl, CURLINFO_CAPATH, &directory);
	with_bundle |= !directory;
	curl_easy_setopt(curl, CURLOPT_CAINFO, with_bundle ? file : NULL);
	curl_easy_setopt(curl, CURLOPT_CAPATH, directory);
	curl_easy_setopt(curl, CURLOPT_PRIVATE, with_bundle ? NULL : &needs_bundle);
}

bool attempt_add_bundle(CURL *curl, CURLcode code)
{
	char *lacks_bundle;

	curl_easy_getinfo(curl, CURLINFO_PRIVATE, &lacks_bundle);
	if (code != CURLE_PEER_FAILED_VERIFICATION || !lacks_bundle)
		return false;
	needs_bundle = true;
	set_authorities(curl, true);
	return true;
}

void attempt_set_connection(CURL *curl, const struct http_request *request)
{
	static const struct http_tls system_tls;
	const struct http_tls *tls = request->tls ? request->tls : &system_tls;
	int64_t stall_ms = request->stall_ms ? request->stall_ms : ATTEMPT_STALL_MS;

	curl_easy_setopt(curl, CURLOPT_URL, request->url);
	curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "millrace/" MILLRACE_VERSION);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_MS);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)((stall_ms + 999) / 1000));
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, TRANSFER_BUFFER_BYTES);
	curl_easy_setopt(curl, CURLOPT_HTTP_VERSION,
			 request->http2 ? (long)CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE
					: (long)CURL_HTTP_VERSION_1_1);
	/* libcurl 7.88 fails every reuse of an HTTP/2 connection that has no TLS. */
	if (request->http2 && slice_starts(slice_of(request->url), "http:"))
		curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
	if (request->direct)
		curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
	if (tls->ca_file && *tls->ca_file)
		curl_easy_setopt(curl, CURLOPT_CAINFO, tls->ca_file);
	else
		set_authorities(curl, needs_bundle);
	curl_easy_setopt(curl, CURLOPT_SSLCERT, tls->cert_file);
	curl_easy_setopt(curl, CURLOPT_SSLKEY, tls->key_file);
}

static void set_request(struct transfer *t)
{
	const struct http_request *request = t->request;
	const char *method = request->method ? request->method : "GET";
	CURL *curl = t->curl;

	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
	if (strcmp(method, "HEAD") == 0)
		curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
	if (request->body.size > 0 || strcmp(method, "POST") == 0 || strcmp(method, "PUT") == 0) {
		curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
		curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->body.size);
	}
	curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_read);
	curl_easy_setopt(curl, CURLOPT_READDATA, t);
	curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, on_seek);
	curl_easy_setopt(curl, CURLOPT_SEEKDATA, t);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, t);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_write);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, t);
	curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_connected);
	curl_easy_setopt(curl, CURLOPT_PREREQDATA, t);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, t);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
}

bool attempt_is_network_fault(CURLcode code)
{
	switch (code) {
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_CONNECT:
	case CURLE_SSL_CONNECT_ERROR:
	case CURLE_OPERATION_TIMEDOUT:
	case CURLE_SEND_ERROR:
	case CURLE_RECV_ERROR:
	case CURLE_GOT_NOTHING:
	case CURLE_PARTIAL_FILE:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		return true;
	default:
		return false;
	}
}

enum attempt_result http_attempt(const struct http_request *request,
				 const struct http_headers *headers, struct http_response *response,
				 struct error *err)
{
	struct transfer t = {
		.curl = borrow_handle(), .request = request, .response = response, .err = err};
	struct curl_slist *list = attempt_header_list(headers);
	char cause[CURL_ERROR_SIZE] = "";
	CURLcode code;

	response->headers.text.len = response->body.len = 0;
	attempt_set_connection(t.curl, request);
	set_request(&t);
	curl_easy_setopt(t.curl, CURLOPT_HTTPHEADER, list);
	curl_easy_setopt(t.curl, CURLOPT_ERRORBUFFER, cause);
	do
		code = curl_easy_perform(t.curl);
	while (attempt_add_bundle(t.curl, code));
	curl_easy_getinfo(t.curl, CURLINFO_RESPONSE_CODE, &response->status);
	return_handle(t.curl);
	curl_slist_free_all(list);

	response->in_doubt |= t.times_sent > (code == CURLE_OK ? 1 : 0);
	if (code == CURLE_OK)
		return ATTEMPT_REPLIED;
	response->status = 0;
	if (t.stopped)
		return ATTEMPT_FAILED;
	error_set(err, "%s", *cause ? cause : curl_easy_strerror(code));
	if (!attempt_is_network_fault(code))
		return ATTEMPT_FAILED;
	return t.delivered ? ATTEMPT_INTERRUPTED : ATTEMPT_BROKEN;
}
