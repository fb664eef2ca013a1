/*
 * Passwords for the stages that log in to Kafka. They lie in a file in the supervisor's memory, so
 * they are in no stage's environment and on no disk, and go when it does.
 */
#pragma once

#include <jansson.h>

/* Keeps them until exit, in a descriptor that children inherit. Returns its path, to be freed. */
char *secrets_offer(const json_t *secrets);

/* Adds those at `path` to `properties`, or dies. */
void secrets_take(const char *path, json_t *properties);
