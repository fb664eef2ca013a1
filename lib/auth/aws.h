/*
 * AWS credentials, safe on any thread. In order: the environment's keys, a web identity, a profile;
 * under AUTH_METADATA, the container's endpoint if the environment names one, else the instance's.
 */
#pragma once

#include "auth/auth.h"
#include "http/http.h"

struct aws_keys {
	char *id, *secret;
	char *session_token; /* or NULL */
	int64_t expires_ms;  /* on clock_wall_ms; 0 for never */
};

/* Contacts nobody. NULL, with the way out, if there are no credentials. */
struct aws_auth *aws_auth_open(enum auth_mode mode, struct error *err);
void aws_auth_free(struct aws_auth *auth);

/* A copy of keys, which are fetched anew shortly before they expire. */
bool aws_keys_get(struct aws_auth *auth, struct aws_keys *keys, struct error *err);
void aws_keys_free(struct aws_keys *keys);

/* AWS_REGION, AWS_DEFAULT_REGION or the profile's; else NULL. */
const char *aws_region(const struct aws_auth *auth);

/* From `variable` (AWS_ENDPOINT_URL_S3), AWS_ENDPOINT_URL or the profile's; else NULL. */
const char *aws_endpoint(const struct aws_auth *auth, const char *variable);

/* "SERVICE.REGION.amazonaws.com", or what it is in China. To be freed. */
char *aws_host(const char *service, const char *region);

/* Whether a reply says that the keys have expired or are unknown. */
bool aws_refuses_keys(const struct http_response *reply);

struct aws_scope {
	struct aws_auth *auth;
	const char *region, *service;
};

/* Signs with sigv4_sign; adds nothing under AUTH_NONE. `scope` must outlive the signer. */
struct http_signer aws_signer(struct aws_scope *scope);
