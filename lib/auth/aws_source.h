/* Where AWS keys come from, chosen in the order of Amazon's own tools. Private to lib/auth. */
#pragma once

#include "auth/aws.h"
#include "auth/aws_profile.h"

/* Contacts nobody. `settings` is the profile `name`, and must outlive it. NULL if there is none. */
struct aws_source *aws_source_choose(enum auth_mode mode, const struct aws_profile *settings,
				     const char *name, struct error *err);
/* Takes NULL too. */
void aws_source_free(struct aws_source *source);

/* Whether it is just keys, which cost nothing to get. */
bool aws_source_is_fixed(const struct aws_source *source);

void aws_source_describe(const struct aws_source *source, struct buf *identity);

/* Any call uses `reply`. `keys` is to be freed after a failure too. */
bool aws_source_fetch(const struct aws_source *source, struct aws_keys *keys,
		      struct http_response *reply, struct error *err);
