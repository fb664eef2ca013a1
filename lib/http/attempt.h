/* One try at a request. Private to lib/http. */
#pragma once

#include <curl/curl.h>

#include "http/http.h"

#define ATTEMPT_STALL_MS 60000

enum attempt_result {
	ATTEMPT_REPLIED,
	ATTEMPT_BROKEN,	     /* the network failed */
	ATTEMPT_INTERRUPTED, /* likewise, after the receiver has had bytes or the signer has retried
			      */
	ATTEMPT_FAILED,	     /* another try would fail too */
};

/* `headers` stand in for the request's. Sets `response->in_doubt`, but never clears it. */
enum attempt_result http_attempt(const struct http_request *request,
				 const struct http_headers *headers, struct http_response *response,
				 struct error *err);

/* The steps that http/duplex.c takes too. */

/* Adds the request's headers and its credentials to `headers`. */
bool attempt_sign(const struct http_request *request, struct http_headers *headers, bool *transient,
		  struct error *err);
struct curl_slist *attempt_header_list(const struct http_headers *headers);
void attempt_set_connection(CURL *curl, const struct http_request *request);
/* True if the server was not trusted, but may be now. Nothing has been sent to it. */
bool attempt_add_bundle(CURL *curl, CURLcode code);
void attempt_take_header(struct http_response *response, struct slice line);
bool attempt_is_network_fault(CURLcode code);
