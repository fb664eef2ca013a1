/* Where a registry server is and how to get in: its URL, credentials and TLS files. */
#pragma once

#include "auth/oauth.h"
#include "registry/registry.h"

struct registry_access {
	struct strings urls; /* of one registry; without credentials or a final slash */
	struct http_headers headers;
	struct http_tls tls;
	const char *cluster; /* which of the registries at that URL; or NULL */
	struct http_signer signer;
	struct token_source *tokens; /* behind the signer, under OAuth; else NULL */

	/* Private. */
	json_t *file;
	struct oauth_client client;
	struct http_tls issuer_tls;
};

/* `urls` are separated by commas. Dies on a mistake, and never shows a secret. */
void registry_access_read(struct registry_access *access, const char *urls,
			  const struct registry_options *options);
