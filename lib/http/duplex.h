/* An HTTP/2 request that stays open, so that its body and its reply can take turns. For one thread.
 */
#pragma once

#include "http/http.h"

/* It makes one request after another, on one connection while that lasts. */
struct http_duplex *http_duplex_new(void);
void http_duplex_free(struct http_duplex *duplex);

/*
 * Ends any earlier request and signs this one, but sends nothing yet. Its `body` is not used, and
 * `is_over` says when a turn is. The reply goes to `response`, which must outlast the request.
 */
bool http_duplex_begin(struct http_duplex *duplex, const struct http_request *request,
		       struct http_response *response, struct error *err);

/* Whether there is a request that neither side is known to have ended. */
bool http_duplex_is_open(struct http_duplex *duplex);

/*
 * Empties the reply's body, sends the pieces, and waits until the turn or the reply is over. False
 * if the request broke instead; then `response->transient` says whether another may work.
 *
 * `is_last` ends the request's body. Until then, libcurl 7.88 may lose the last words of a server
 * that ends the request, and the reply is over with nothing in it.
 */
bool http_duplex_turn(struct http_duplex *duplex, const struct slice *pieces, size_t count,
		      bool is_last, struct error *err);

/* For credentials that the server has refused: whether the next request will have others. */
bool http_duplex_renew(struct http_duplex *duplex);

/* Breaks the request off, if there is one. */
void http_duplex_cancel(struct http_duplex *duplex);
