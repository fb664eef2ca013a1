#include "auth/token_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/instant.h"
#include "bytes/digest.h"
#include "json/document.h"

#define PREFIX "token-"

char *token_file_path(const char *directory, struct slice identity)
{
	struct buf path = {0};
	struct error unused;

	buf_printf(&path, "%s/" PREFIX, directory);
	digest_sha256(body_of(identity), &path, &unused);
	return buf_detach(&path);
}

int token_file_lock(const char *path)
{
	int fd = path ? open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600) : -1;
	struct stat info;

	if (fd < 0)
		return -1;
	if (fstat(fd, &info) < 0 || !S_ISREG(info.st_mode) || info.st_uid != geteuid() ||
	    (info.st_mode & (S_IRWXG | S_IRWXO)) || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Closing is not enough if another thread has forked. */
void token_file_unlock(int fd)
{
	if (fd < 0)
		return;
	flock(fd, LOCK_UN);
	close(fd);
}

bool token_file_read(int fd, struct kept_token *token)
{
	json_t *content = fd < 0 ? NULL : json_loadfd(fd, 0, NULL);
	bool found = document_text(content, "token");

	if (found) {
		token->text.len = 0;
		buf_add_str(&token->text, document_text(content, "token"));
		token->refresh_ms = document_integer(content, "refresh_ms", 0);
		token->expires_ms = document_integer(content, "expires_ms", 0);
	}
	json_decref(content);
	return found;
}

/* A write that breaks off leaves no JSON, and so no token. */
void token_file_write(int fd, struct kept_token *token)
{
	json_t *content = json_pack("{ss sI sI}", "token", buf_str(&token->text), "refresh_ms",
				    (json_int_t)token->refresh_ms, "expires_ms",
				    (json_int_t)token->expires_ms);
	struct buf text = {0};

	if (content && token->expires_ms > 0 && token->expires_ms != NO_DEADLINE)
		document_put(&text, content);
	if (fd >= 0 && ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0)
		fd_write_all(fd, buf_slice(&text));
	buf_free(&text);
	json_decref(content);
}

void token_files_sweep(const char *directory)
{
	DIR *listing = opendir(directory);
	struct stat info;

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (slice_starts(slice_of(entry->d_name), PREFIX) &&
		    fstatat(dirfd(listing), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
		    info.st_mtime < clock_wall_ms() / 1000 - SECONDS_PER_DAY)
			unlinkat(dirfd(listing), entry->d_name, 0);
	closedir(listing);
}
