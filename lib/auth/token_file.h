/* The tokens in the run directory, a file for each identity. Private to lib/auth. */
#pragma once

#include "base/buf.h"

struct kept_token {
	struct buf text;
	int64_t refresh_ms, expires_ms;
};

/* The path in `directory`, to be freed. */
char *token_file_path(const char *directory, struct slice identity);

/*
 * Opens the file, and waits for whoever is fetching its token. -1 if `path` is NULL or is no file
 * that the user alone can read; the calls below then do nothing.
 */
int token_file_lock(const char *path);
void token_file_unlock(int fd);

/* Leaves `token` alone unless the file holds a whole one. */
bool token_file_read(int fd, struct kept_token *token);
void token_file_write(int fd, struct kept_token *token);

/* Deletes the files that have not been written for a day: a rotated secret leaves one behind. */
void token_files_sweep(const char *directory);
