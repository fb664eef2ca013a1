#include "record/lines.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/file.h"
#include "base/output.h"
#include "base/pipe.h"
#include "base/progress.h"
#include "base/stop.h"
#include "record/stats.h"
#include "json/scan.h"

#define READ_BYTES ((size_t)128 << 10)
/* How often an idle tool wakes to refresh its metrics. */
#define LONGEST_WAIT_MS 5000

/* -1 for what is no regular file. */
static int64_t check_file(const char *path)
{
	struct stat info;
	bool is_stdin = strcmp(path, "-") == 0;

	if (is_stdin ? fstat(STDIN_FILENO, &info) < 0 : stat(path, &info) < 0)
		die("%s: %m", file_display_name(path));
	if (S_ISDIR(info.st_mode))
		die("%s is a directory; read it with gcs-cat", file_display_name(path));
	return S_ISREG(info.st_mode) ? info.st_size : -1;
}

void lines_open(struct lines *lines, struct strings files)
{
	static const char *standard_input[] = {"-"};

	*lines = (struct lines){.files = files, .fd = -1};
	if (!files.count)
		lines->files = (struct strings){standard_input, 1, 1};
	for (size_t i = 0; i < lines->files.count; i++) {
		int64_t size = check_file(lines->files.items[i]);

		lines->total_bytes =
			size < 0 || lines->total_bytes < 0 ? -1 : lines->total_bytes + size;
	}
}

static bool open_next_file(struct lines *lines, struct error *err)
{
	const char *path = lines->files.items[lines->next_file++];

	lines->name = file_display_name(path);
	lines->number = 0;
	lines->fd = file_open(path);
	if (lines->fd < 0)
		return fail(err, "%s: %m", lines->name);
	pipe_promise_to_copy(lines->fd);
	return true;
}

/* LINES_LINE once a read would not block. */
static enum lines_event wait_for_input(const struct lines *lines, int64_t deadline)
{
	struct pollfd watched[] = {{lines->fd, POLLIN, 0}, {stop_fd(), POLLIN, 0}};

	for (;;) {
		int64_t left = deadline - clock_ms();

		stats_tick();
		if (stop_requested())
			return LINES_END;
		if (left <= 0)
			return LINES_TIMEOUT;
		if (poll(watched, 2, left < LONGEST_WAIT_MS ? (int)left : LONGEST_WAIT_MS) > 0 &&
		    watched[0].revents)
			return LINES_LINE;
	}
}

/* Closes the file at its end. */
static bool read_more(struct lines *lines, struct error *err)
{
	struct buf *buffer = &lines->buffer;

	if (lines->start) {
		buffer->len -= lines->start;
		lines->searched -= lines->start;
		memmove(buffer->data, buffer->data + lines->start, buffer->len);
		lines->start = 0;
	}
	ssize_t got = read(lines->fd, buf_reserve(buffer, READ_BYTES), READ_BYTES);

	if (got < 0)
		return errno == EINTR || errno == EAGAIN || fail(err, "%s: %m", lines->name);
	if (got == 0) {
		close(lines->fd);
		lines->fd = -1;
	}
	buffer->len += got;
	counters.bytes_in += got;
	/* In a pipeline, only the stage that knows the end draws. */
	if (lines->total_bytes > 0)
		progress_show(counters.bytes_in, lines->total_bytes, "bytes");
	return true;
}

/* Looks for the end of the next line in what has been read. */
static bool find_line(struct lines *lines, struct slice *line)
{
	struct slice all = buf_slice(&lines->buffer);
	const char *newline = memchr(all.data + lines->searched, '\n', all.len - lines->searched);
	size_t end = newline ? (size_t)(newline - all.data) : all.len;

	*line = (struct slice){all.data + lines->start, end - lines->start};
	lines->terminated = newline;
	lines->searched = end + lines->terminated;
	return newline || (lines->fd < 0 && line->len) || line->len > JSON_MAX_BYTES;
}

bool lines_are_stdin(const struct lines *lines)
{
	return lines->files.count == 1 && strcmp(lines->files.items[0], "-") == 0;
}

bool lines_used_up(const struct lines *lines)
{
	return lines->fd < 0 && lines->next_file == lines->files.count &&
	       lines->start == lines->buffer.len;
}

enum lines_event lines_next(struct lines *lines, struct slice *line, int64_t deadline,
			    struct error *err)
{
	while (!find_line(lines, line)) {
		output_flush();
		if (lines_used_up(lines))
			return LINES_END;
		if (lines->fd < 0 && !open_next_file(lines, err))
			return LINES_FAILED;
		enum lines_event event = wait_for_input(lines, deadline);

		if (event != LINES_LINE)
			return event;
		if (!read_more(lines, err))
			return LINES_FAILED;
	}
	lines->start = lines->searched;
	lines->number++;
	return LINES_LINE;
}

void lines_close(struct lines *lines)
{
	if (lines->fd >= 0)
		close(lines->fd);
	buf_free(&lines->buffer);
}
