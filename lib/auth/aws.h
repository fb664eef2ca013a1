/* AWS credentials, from where millrace-cloud(7) says. Safe on any thread. */
#pragma once

#include "auth/auth.h"
#include "auth/aws_host.h"
#include "auth/aws_keys.h"
#include "http/http.h"

/* Contacts nobody. NULL, with the way out, if there are no credentials. */
struct aws_auth *aws_auth_open(enum auth_mode mode, struct error *err);
void aws_auth_free(struct aws_auth *auth);

/* Appends what tells its keys from those of another, by token_describe. */
void aws_auth_describe(const struct aws_auth *auth, struct buf *identity);

/* A copy of keys, which are fetched anew shortly before they expire. */
bool aws_keys_get(struct aws_auth *auth, struct aws_keys *keys, struct error *err);

/* AWS_REGION, AWS_DEFAULT_REGION or the profile's; else NULL. */
const char *aws_region(const struct aws_auth *auth);

/* From `variable` (AWS_ENDPOINT_URL_S3), AWS_ENDPOINT_URL or the profile's; else NULL. */
const char *aws_endpoint(const struct aws_auth *auth, const char *variable);

/* For requests to AWS: trusts AWS_CA_BUNDLE or the profile's ca_bundle, if there is one. */
const struct http_tls *aws_tls(const struct aws_auth *auth);

/* Whether a reply says that the keys have expired or are unknown. */
bool aws_refuses_keys(const struct http_response *reply);

struct aws_scope {
	struct aws_auth *auth;
	const char *region, *service;
};

/* Signs with sigv4_sign; adds nothing under AUTH_NONE. `scope` must outlive the signer. */
struct http_signer aws_signer(struct aws_scope *scope);
