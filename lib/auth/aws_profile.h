/* A profile of ~/.aws/config and ~/.aws/credentials. Private to lib/auth. */
#pragma once

#include "base/map.h"
#include "http/http.h"

/* Empty when zeroed. */
struct aws_profile {
	struct map settings;
	bool found;
};

/* Files that do not exist are no fault. */
bool aws_profile_read(struct aws_profile *profile, const char *name, struct error *err);

/* Adds the settings of the profile `name` from one file's text. On false, `*line` is at fault. */
bool aws_profile_parse(struct aws_profile *profile, const char *name, struct slice text, int *line);

/* NULL if absent or empty. */
const char *aws_profile_get(const struct aws_profile *profile, const char *setting);

/* These go by the environment first. See aws_region, aws_endpoint and aws_tls. */
const char *aws_profile_region(const struct aws_profile *profile);
const char *aws_profile_endpoint(const struct aws_profile *profile, const char *variable);
struct http_tls aws_profile_tls(const struct aws_profile *profile);

/* That endpoint, or else the service's own URL. To be freed. */
char *aws_profile_url(const struct aws_profile *profile, const char *variable, const char *service,
		      const char *region);

void aws_profile_free(struct aws_profile *profile);
