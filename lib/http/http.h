/*
 * HTTP on libcurl, safe on any thread: each request borrows a handle, with its open connections,
 * from one pool. Redirects are not followed. Messages never hold a header, a query or a password.
 */
#pragma once

#include "base/alloc.h"
#include "bytes/body.h"

/* A reply that is kept in memory is refused beyond this. */
#define HTTP_MAX_REPLY_BYTES ((size_t)256 << 20)

/* PEM files; NULL for the system's authorities and no client certificate. */
struct http_tls {
	const char *ca_file, *cert_file, *key_file;
};

/* "Name: value" lines, empty when zeroed. */
struct http_headers {
	struct buf text;
};

/* Adds one "Name: value". A control character in it becomes a space, so it stays one header. */
void http_header_add(struct http_headers *headers, const char *format, ...) PRINTF(2);

/* The last value of that name, in any case; `data` is NULL if there is none. */
struct slice http_header_get(const struct http_headers *headers, const char *name);

/* Takes the next header from `rest`, which starts as all of `text`. */
bool http_header_next(struct slice *rest, struct slice *name, struct slice *value);

void http_headers_free(struct http_headers *headers);

/* Ready when zeroed, and may be used again and again. */
struct http_response {
	long status;		     /* 0 if no whole reply came */
	struct http_headers headers; /* and trailers */
	struct buf body;
	/* An earlier attempt, or a last one that failed, may have taken effect unseen. */
	bool in_doubt;
	/* The call failed in a way that a later one may not: no reply, or a transient one. */
	bool transient;
};

struct http_request;

/* See token_signer, google_signer and aws_signer. */
struct http_signer {
	/* Adds credentials to an attempt's headers. A failure that may pass sets `*transient`. */
	bool (*sign)(void *context, const struct http_request *request,
		     struct http_headers *headers, bool *transient, struct error *err);
	void *context;
	/* May be NULL. Whether `reply` refuses the credentials in `sent`, and others can be had. */
	bool (*renew)(void *context, const struct http_headers *sent,
		      const struct http_response *reply);
};

/* How often one request gets new credentials. */
#define HTTP_MAX_RENEWALS 2

/* All but `url` may be left zero. */
struct http_request {
	const char *method; /* GET */
	const char *url;
	struct http_headers headers;
	struct body body;
	const char *content_type;
	struct http_signer signer;
	const struct http_tls *tls;
	/* Takes the body of a 2xx reply as it arrives. After the first byte, nothing is retried. */
	struct receiver receiver;
	/* Finds more replies worth a retry, besides those of http_status_is_transient. */
	bool (*is_transient)(const struct http_response *response);
	/* For http/duplex.h. */
	bool (*is_over)(const struct http_response *response);
	int64_t retry_ms; /* for how long; 0 is http_retry_ms(), and HTTP_NO_RETRY one attempt */
	int64_t stall_ms; /* give an attempt up after so long without a byte; 0 is a minute */
	bool http2;	  /* insist on HTTP/2, also without TLS */
	bool direct;	  /* bypass any proxy */
};

#define HTTP_NO_RETRY (-1)

/* Closes the idle connections, which a forked process must not share. */
void http_disconnect(void);

/* A minute, or the duration in MILLRACE_RETRY. */
int64_t http_retry_ms(void);

/*
 * Sends the request, again after broken connections and transient replies, so it must be safe to
 * repeat. True if a reply came, whatever its status: that may be a 503, once the time is used up.
 */
bool http_send(const struct http_request *request, struct http_response *response,
	       struct error *err);

/* The same, but only a 2xx reply is true. */
bool http_call(const struct http_request *request, struct http_response *response,
	       struct error *err);

static inline bool http_ok(const struct http_response *response)
{
	return response->status / 100 == 2;
}

/* Whether the bearer's token was refused. Some Iceberg catalogs say 419 for that. */
static inline bool http_is_denied(const struct http_response *response)
{
	return response->status == 401 || response->status == 419;
}

/* Whether the same request may succeed later. */
bool http_status_is_transient(long status);

/* Sets "HTTP 403: CAUSE", with the cause that a JSON or XML reply gives, and returns false. */
bool http_explain(const struct http_response *response, struct error *err);

void http_response_free(struct http_response *response);

/* Appends `name=value` to a form, or to a URL that has its "?": encoded, after "&" if need be. */
void http_add_parameter(struct buf *out, const char *name, const char *value);

/* A copy of a server's address, to be freed, without final slashes. "http://" is implied. */
char *http_base_url(const char *address);
