/*
 * A credential that expires. It is fetched when first needed, renewed shortly before its end, and
 * shared through the run directory with the other stages and batches. Safe on any thread.
 */
#pragma once

#include "http/http.h"

/* What a fetch fills in. */
struct token_grant {
	struct buf text;
	int64_t expires_ms; /* on clock_wall_ms; NO_DEADLINE also keeps it off the disk */
	/* For the fetch's calls. After a failure, its `transient` says whether to try later. */
	struct http_response reply;
};

struct token_kind {
	/* Appends, by token_describe, all that decides whose token a fetch would now give. */
	void (*describe)(void *context, struct buf *identity);
	bool (*fetch)(void *context, struct token_grant *grant, struct error *err);
};

/* Only a hash of an identity is stored, so it may hold secrets. `text` may be NULL. */
void token_describe(struct buf *identity, const char *text);
/* The file's content. Whoever reads a pipe shares with nobody. */
void token_describe_file(struct buf *identity, const char *path);

/* Contacts nobody. `kind` and `context` must outlive it. Freeing NULL does nothing. */
struct token_source *token_source_new(const struct token_kind *kind, void *context);
void token_source_free(struct token_source *source);

/* Fills in an empty `grant`, which is to be freed after a failure too. */
bool token_get(struct token_source *source, struct token_grant *grant, struct error *err);
void token_grant_free(struct token_grant *grant);

/* Drops the token, here and on disk, if its text ends in `refused`. False if it is permanent. */
bool token_forget(struct token_source *source, struct slice refused);

/* Adds "Authorization: Bearer", and has a new token after a 401. */
struct http_signer token_signer(struct token_source *source);
