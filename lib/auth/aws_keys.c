#include "auth/aws_keys.h"

#include <stdlib.h>

#include "base/instant.h"
#include "base/options.h"

bool aws_keys_set(struct aws_keys *keys, const char *id, const char *secret,
		  const char *session_token)
{
	if (!id || !secret)
		return false;
	*keys = (struct aws_keys){xstrdup(id), xstrdup(secret),
				  session_token && *session_token ? xstrdup(session_token) : NULL,
				  0};
	return true;
}

bool aws_keys_of_environment(struct aws_keys *keys)
{
	return aws_keys_set(keys, env_text("AWS_ACCESS_KEY_ID"), env_text("AWS_SECRET_ACCESS_KEY"),
			    env_text("AWS_SESSION_TOKEN"));
}

bool aws_keys_set_expiry(struct aws_keys *keys, const char *time)
{
	struct instant end;

	if (!time || !instant_parse(slice_of(time), &end, NULL))
		return false;
	keys->expires_ms = end.seconds > 0 ? instant_to_ms(end) : 1;
	return true;
}

void aws_keys_free(struct aws_keys *keys)
{
	free(keys->id);
	free(keys->secret);
	free(keys->session_token);
	*keys = (struct aws_keys){0};
}
