/* The requests that get a Google token. Private to lib/auth. */
#pragma once

#include "auth/token.h"
#include "json/document.h"

/* `file` is from google_file_read. */
bool google_fetch(const json_t *file, struct token_grant *grant, struct error *err);
void google_describe(const json_t *file, struct buf *identity);

/* The context is a path below /computeMetadata/v1/, of a token or of a line of text. */
extern const struct token_kind google_metadata_token, google_metadata_text;
