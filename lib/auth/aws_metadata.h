/*
 * The keys of a container or an instance. Calls use `reply`, and `keys` is to be freed after a
 * failure too. Private to lib/auth.
 */
#pragma once

#include "auth/aws_keys.h"
#include "http/http.h"

/* Whether the environment names a container's endpoint. */
bool aws_is_container(void);

bool aws_container_keys(struct aws_keys *keys, struct http_response *reply, struct error *err);

/* From the instance's server where the environment says that it is. */
bool aws_own_instance_keys(struct aws_keys *keys, struct http_response *reply, struct error *err);

/* Appends the settings that those two go by. */
void aws_metadata_describe(struct buf *identity);

/* From these URLs. `session_url` is that of IMDSv2, or NULL. */
bool aws_instance_keys(const char *session_url, const char *roles_url, struct aws_keys *keys,
		       struct http_response *reply, struct error *err);

/* To be freed, or NULL. */
char *aws_instance_region(const char *session_url, const char *zone_url,
			  struct http_response *reply, struct error *err);
