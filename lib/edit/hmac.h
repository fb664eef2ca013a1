/* HMAC-SHA-256 of many short texts under one secret. */
#pragma once

#include "base/buf.h"

/* For the caller to free. */
struct hmac *hmac_new(struct slice secret);

void hmac_put_hex(struct buf *out, const struct hmac *hmac, struct slice text);
