/*
 * Google's access tokens, from a file of credentials (GOOGLE_APPLICATION_CREDENTIALS, else
 * gcloud's), or from the metadata server (GCE_METADATA_HOST names another). Safe on any thread.
 */
#pragma once

#include "auth/auth.h"
#include "http/http.h"

/* Reads the credentials but contacts nobody. NULL, with the way out, if there are none. */
struct google_auth *google_auth_open(enum auth_mode mode, struct error *err);
void google_auth_free(struct google_auth *auth);

/* Appends what tells its account from another, by token_describe. */
void google_auth_describe(const struct google_auth *auth, struct buf *identity);

/*
 * Appends a token of the cloud-platform scope, fetching a new one shortly before the last expires.
 * `*expires_ms` is on clock_wall_ms.
 */
bool google_token(struct google_auth *auth, struct buf *token, int64_t *expires_ms,
		  struct error *err);

/* Appends the account's e-mail address. A user's login has none, and fails. */
bool google_email(struct google_auth *auth, struct buf *email, struct error *err);

/*
 * GOOGLE_CLOUD_PROJECT, else the project of the credentials or the machine, else NULL. For one
 * thread. Exits with EXIT_TRY_AGAIN if the metadata server is down.
 */
const char *google_project(struct google_auth *auth);

/* GOOGLE_CLOUD_QUOTA_PROJECT, else the credentials' `quota_project_id`, else NULL. */
const char *google_billed_project(const struct google_auth *auth);

/* Adds Authorization and x-goog-user-project; nothing under AUTH_NONE. */
struct http_signer google_signer(struct google_auth *auth);

/* One of Google's APIs, or its emulator. */
struct google_service {
	char *url; /* scheme and host, without a final slash */
	struct google_auth *auth;
};

/*
 * The service called `name`, as "storage", at its usual host or at MILLRACE_GOOGLE_ENDPOINT. The
 * variable `emulator_variable` goes before both ("http://" is implied), and its server gets
 * credentials only if GOOGLE_APPLICATION_CREDENTIALS or AUTH_METADATA asks.
 */
bool google_service_open(struct google_service *service, const char *name,
			 const char *emulator_variable, enum auth_mode mode, struct error *err);
void google_service_close(struct google_service *service);
