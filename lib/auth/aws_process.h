/* A profile's credential_process. Private to lib/auth. */
#pragma once

#include "auth/aws_keys.h"
#include "base/buf.h"
#include "base/error.h"

/* Runs it without a shell and without input. `keys` is to be freed after a failure too. */
bool aws_process_keys(const char *command, struct aws_keys *keys, bool *transient,
		      struct error *err);

/* Appends all that the program may go by. */
void aws_process_describe(const char *command, struct buf *identity);
