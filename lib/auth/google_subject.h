/*
 * The proof of identity that a federated account trades for a Google token. `file` is an
 * external_account, whose `credential_source` names a file, a URL or AWS. Private to lib/auth.
 */
#pragma once

#include "auth/token.h"
#include "json/document.h"

bool google_subject_check(const json_t *file, struct error *err);

/* Appends what decides the identity besides `file` itself. */
void google_subject_describe(const json_t *file, struct buf *identity);

/* A new one each time, to be freed, or NULL. Any call uses `reply`. */
char *google_subject_get(const json_t *file, struct http_response *reply, struct error *err);
