/* Where cloud credentials may come from. */
#pragma once

#include "base/options.h"

enum auth_mode {
	AUTH_UNSET,    /* whatever MILLRACE_AUTH says, else AUTH_DEFAULT */
	AUTH_METADATA, /* the metadata server */
	AUTH_NONE,     /* anonymous requests */
	AUTH_DEFAULT,  /* the environment, and the files that gcloud and the AWS CLI keep */
};

#define AUTH_OPTION(mode)                                                                          \
	OPT_CUSTOM(0, "auth", "default|metadata|none", auth_option_set,                            \
		   OPT_TARGET(enum auth_mode, mode), "where cloud credentials come from")

bool auth_option_set(const struct option_spec *spec, const char *value, struct error *err);

/* Never AUTH_UNSET. Exits with EXIT_USAGE if the variable is wrong. */
enum auth_mode auth_resolve(enum auth_mode mode);

/* When to fetch new credentials: five minutes early, or half-way for those that last under ten. */
static inline int64_t auth_refresh_time(int64_t now_ms, int64_t expires_ms)
{
	int64_t half = (expires_ms - now_ms) / 2;

	return expires_ms - (half < 300000 ? half : 300000);
}
