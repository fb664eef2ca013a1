/* Keys for the login that `aws sso login` has left in ~/.aws/sso/cache. Private to lib/auth. */
#pragma once

#include "auth/aws_keys.h"
#include "auth/aws_profile.h"

/* Empty when zeroed. */
struct aws_sso {
	const char *account, *role, *region;
	char *cache_path, *advice;
	struct aws_profile session;
};

/* `profile`, which is called `name`, must outlive it. To be freed after a failure too. */
bool aws_sso_open(struct aws_sso *sso, const struct aws_profile *profile, const char *name,
		  struct error *err);
void aws_sso_free(struct aws_sso *sso);

void aws_sso_describe(const struct aws_sso *sso, struct buf *identity);

/* Renews the login too, if it is about to end and allows that. `settings` name the servers. */
bool aws_sso_keys(const struct aws_sso *sso, const struct aws_profile *settings,
		  struct aws_keys *keys, struct http_response *reply, struct error *err);
