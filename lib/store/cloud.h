/* What GCS and S3 have in common. Private to lib/store. */
#pragma once

#include "http/http.h"
#include "store/kinds.h"

#define CLOUD_PLAIN_TYPE "application/octet-stream"
const char *cloud_content_type(const char *name);

/* The outcome of a call that failed, for a read and for a conditional write. */
enum store_status cloud_read_failure(const struct http_response *response);
enum store_status cloud_write_failure(const struct http_response *response);

/* Drops an ETag's quotes. False unless what remains can be a version. */
bool cloud_set_version(struct store_version *version, struct slice text, struct error *err);

/* For an inspection: passes one finding on. */
void cloud_found(const struct store_inspection *inspection, enum store_finding finding,
		 const char *setting, const char *format, ...) PRINTF(4);

/* The first of the kept names that a rule for `rule_prefix` can reach below `root`, or NULL. */
const char *cloud_kept_under(const struct store_inspection *inspection, const char *root,
			     const char *rule_prefix);

/* How a store's replies describe an object. */
struct cloud_dialect {
	const char *version_header;
	/* The whole object's CRC32C in base64, or nothing if the reply does not say. */
	struct slice (*checksum)(const struct http_headers *headers);
};

bool cloud_describe(const struct cloud_dialect *dialect, const struct http_response *response,
		    struct object_info *info, struct error *err);

/* store_read by the GET in `request`, to which it adds a range and a receiver. */
enum store_status cloud_read(const struct cloud_dialect *dialect, struct http_request request,
			     struct store_range range, struct receiver to, struct object_info *info,
			     struct http_response *response, struct error *err);
