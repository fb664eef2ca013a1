/* Amazon S3, and stores that speak its protocol. Private to lib/store. */
#pragma once

#include "auth/aws.h"
#include "store/cloud.h"

/* What the environment asks for each new object. Any may be NULL. */
struct s3_options {
	const char *encryption, *kms_key, *storage_class, *acl;
};

/* Dies of a mistake. */
struct s3_options s3_options_read(void);

/* For a request that begins the object `name`. A copy inherits none of them. */
void s3_options_add(const struct s3_options *options, const char *name,
		    struct http_headers *headers);

struct s3 {
	struct store store;
	struct aws_scope scope;
	struct http_signer signer;
	char *bucket, *prefix;
	char *bucket_url; /* without a final slash */
	struct s3_options options;
};

/* One request and its reply. Add to `url` and the headers what it needs. */
struct s3_call {
	const char *region;
	struct buf url;
	struct http_request request;
	struct http_response response;
};

/* For the object `name`, or for the bucket if that is NULL. */
struct s3_call s3_call_start(struct s3 *s3, const char *method, const char *name);

/* Signs the request and its body, and sends it. True for a 2xx reply that holds no error. */
bool s3_call_send(struct s3_call *call, struct error *err);

void s3_add_if_match(const struct s3 *s3, struct s3_call *call,
		     const struct store_version *version);

void s3_call_free(struct s3_call *call);

/* Another write to the object overlapped this conditional one. A call retries that, unless its
 * request's `is_transient` is the second of these. */
bool s3_is_race(const struct http_response *response);
bool s3_is_transient_but_no_race(const struct http_response *response);

/* The <ETag> in `xml`. */
bool s3_read_etag(struct slice xml, struct store_version *version, struct error *err);

enum store_status s3_write(struct store *store, const char *name,
			   const struct store_version *expected, struct body body,
			   struct store_version *written, struct error *err);

/* False if an upload in parts can be started, but not given up. */
bool s3_can_abort(struct s3 *s3, const char *name, struct error *err);

void s3_inspect(struct store *store, const struct store_inspection *inspection);

enum store_status s3_list(struct store *store, const char *prefix, store_visit *visit,
			  void *context, struct error *err);

/* At Amazon, unless `endpoint` is given. To be freed. */
char *s3_bucket_url(const char *bucket, const char *region, const char *endpoint);
