#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static bool read_to_end(int fd, struct buf *out, struct error *err)
{
	for (size_t start = out->len; out->len - start <= FILE_MAX_BYTES;) {
		ssize_t got = read(fd, buf_reserve(out, 65536), 65536);

		if (got == 0)
			return true;
		if (got < 0 && errno != EINTR)
			return fail(err, "%m");
		if (got > 0)
			out->len += got;
	}
	return fail(err, "the file is larger than the limit of %zu MiB", FILE_MAX_BYTES >> 20);
}

const char *file_display_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "stdin" : path;
}

int file_open(const char *path)
{
	return strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
				      : open(path, O_RDONLY | O_CLOEXEC);
}

bool file_read(const char *path, struct buf *out, struct error *err)
{
	int fd = file_open(path);

	if (fd < 0)
		return fail(err, "%s: %m", file_display_name(path));
	bool done = read_to_end(fd, out, err);

	close(fd);
	return done || fail_in(err, "%s", file_display_name(path));
}

bool file_replace(const char *path, struct slice content, struct error *err)
{
	uint64_t unique;

	random_fill(&unique, sizeof(unique));
	char *temp = xformat("%s.%016llx.tmp", path, (unsigned long long)unique);
	int fd = open(temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	bool done = fd >= 0 && fd_write_all(fd, content) && fsync(fd) == 0;

	if (fd >= 0 && close(fd) < 0)
		done = false;
	if (!done || rename(temp, path) < 0) {
		done = fail(err, "cannot write %s: %m", path);
		unlink(temp);
	}
	free(temp);
	return done;
}

bool directory_make(const char *path, struct error *err)
{
	if (mkdir(path, 0777) == 0 || errno == EEXIST)
		return true;
	const char *slash = strrchr(path, '/');

	if (errno == ENOENT && slash && slash > path) {
		char *parent = slice_dup((struct slice){path, slash - path});
		bool made = directory_make(parent, err);

		free(parent);
		if (!made || mkdir(path, 0777) == 0 || errno == EEXIST)
			return made;
	}
	return fail(err, "cannot make the directory %s: %m", path);
}

bool fd_await_retry(int fd)
{
	if (errno != EAGAIN)
		return errno == EINTR;
	poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
	return true;
}

bool fd_write_all(int fd, struct slice bytes)
{
	while (bytes.len) {
		ssize_t written = write(fd, bytes.data, bytes.len);

		if (written >= 0)
			bytes = slice_after(bytes, written);
		else if (!fd_await_retry(fd))
			return false;
	}
	return true;
}

const char *temp_directory(void)
{
	const char *directory = getenv("TMPDIR");

	return directory && *directory ? directory : "/tmp";
}

int temp_file_open(void)
{
	const char *directory = temp_directory();
	char *path = xformat("%s/millrace.XXXXXX", directory);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0 || unlink(path) < 0)
		die("cannot make a temporary file in %s: %m; set TMPDIR to another place",
		    directory);
	free(path);
	return fd;
}

void random_fill(void *bytes, size_t len)
{
	if (getentropy(bytes, len) < 0)
		die("cannot get random bytes: %m");
}

char *random_name(const char *prefix, size_t bytes)
{
	struct buf name = {0};
	char random[16];

	random_fill(random, sizeof(random));
	buf_add_str(&name, prefix);
	buf_add_hex(&name, (struct slice){random, bytes});
	return buf_detach(&name);
}
