/* The keys that sign a request to AWS. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Empty when zeroed. */
struct aws_keys {
	char *id, *secret;
	char *session_token; /* or NULL */
	int64_t expires_ms;  /* on clock_wall_ms; 0 for never */
};

/* Copies the strings. False, and nothing is set, unless there are an id and a secret. */
bool aws_keys_set(struct aws_keys *keys, const char *id, const char *secret,
		  const char *session_token);

/* The same from AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_SESSION_TOKEN. */
bool aws_keys_of_environment(struct aws_keys *keys);

/* Reads an ISO time, which may be NULL. False if it is none. */
bool aws_keys_set_expiry(struct aws_keys *keys, const char *time);

void aws_keys_free(struct aws_keys *keys);
