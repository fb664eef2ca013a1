/* Google Cloud Storage, by its JSON API. Private to lib/store. */
#pragma once

#include "auth/google.h"
#include "store/cloud.h"
#include "json/document.h"

struct gcs {
	struct store store;
	struct google_service service;
	struct http_signer signer;
	char *bucket, *prefix;
	_Atomic bool refuses_moves;
};

/* Sends the JSON `body`, if any. `reply`, if not NULL, gets the JSON that a success must bring. */
enum store_status gcs_call(const struct gcs *gcs, const char *method, struct buf *url,
			   const char *body, json_t **reply, struct error *err);

enum store_status gcs_write(struct store *store, const char *name,
			    const struct store_version *expected, struct body body,
			    struct store_version *written, struct error *err);
enum store_status gcs_stage(struct store *store, const char *name, const char *final,
			    struct body body, struct error *err);

void gcs_inspect(struct store *store, const struct store_inspection *inspection);
