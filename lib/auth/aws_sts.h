/* Assuming a role. Private to lib/auth. */
#pragma once

#include "auth/aws.h"
#include "auth/aws_profile.h"

/* All but `arn` may be NULL. */
struct aws_role {
	const char *arn, *session_name, *external_id, *seconds;
	const char *token_file; /* a web identity */
};

/* Without a web identity, `signing` signs the request. `settings` say where STS is. */
bool aws_assume_role(const struct aws_role *role, const struct aws_keys *signing,
		     const struct aws_profile *settings, struct aws_keys *keys,
		     struct http_response *reply, struct error *err);
