/* Asking an OAuth2 server for an access token. */
#pragma once

#include "auth/token.h"

/* The strings are borrowed. From `scope` on, all may be left zero. */
struct oauth_client {
	const char *token_url, *id, *secret, *scope;
	bool basic; /* the id and the secret go in a header, not in the form */
	const struct http_tls *tls;
};

/* Tokens by the client-credentials grant. `client` must outlive the source. */
struct token_source *oauth_source_new(struct oauth_client *client);

/* Posts `form` as `client`, whose `id` may be NULL, and reads the reply. Frees `form`. */
bool oauth_ask(const struct oauth_client *client, struct buf *form, struct token_grant *grant,
	       struct error *err);

/* Takes `access_token` and `expires_in` from the grant's reply. */
bool oauth_read_reply(struct token_grant *grant, struct error *err);
