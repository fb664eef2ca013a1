/* Logging in to a REST catalog. Safe on any thread. Private to lib/catalog. */
#pragma once

#include "catalog/catalog.h"

#define TOKEN_VARIABLE "MILLRACE_CATALOG_TOKEN"
#define CLIENT_VARIABLE "MILLRACE_CATALOG_CLIENT"

/* Dies for want of a secret. */
struct login *login_open(const struct catalog_options *options, const char *url);
void login_close(struct login *login);

/* Appends what tells this login from another, secrets included. */
void login_describe(const struct login *login, struct buf *identity);

/* Has the request signed. `token`, unless NULL, takes the place of a bearer's own. */
void login_prepare(struct login *login, const char *token, struct http_request *request);

/* What to add to the message of a refusal. */
const char *login_advice(const struct login *login);
