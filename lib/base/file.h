/* Whole files and file descriptors. The path "-" reads standard input. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define UTF8_BOM "\xef\xbb\xbf"

/* Without what editors add. A BOM may start any line, since files get concatenated. */
static inline struct slice text_line_clean(struct slice line)
{
	return slice_without_suffix(slice_without_prefix(line, UTF8_BOM), "\r");
}

/* Schemas, keys, lists and SQL are refused beyond this. */
#define FILE_MAX_BYTES ((size_t)64 << 20)

/* Opens for reading, like open(2). */
int file_open(const char *path);

/* For messages: the path, or "stdin". */
const char *file_display_name(const char *path);

/* Appends the file's bytes. The error names the path. */
bool file_read(const char *path, struct buf *out, struct error *err);

/* The same for text that a person saved: drops a BOM, turns CRLF into LF, refuses all but UTF-8. */
bool text_file_read(const char *path, struct buf *out, struct error *err);

/* The text of a file that the tool cannot do without. It lasts until exit. */
struct slice text_file_need(const char *path);

/* Takes the next line that is not blank or a # comment, trimmed. `*number` counts all. */
bool text_next_line(struct slice *rest, struct slice *line, int *number);

/* If `start` begins a file that is no UTF-8 text (gzip, UTF-16...), says so and gives the cure. */
const char *file_foreign_format(struct slice start);

/* Replaces the file by way of a rename, so that a reader sees the old content or the new. */
bool file_replace(const char *path, struct slice content, struct error *err);

/* Makes the directory and any missing parents. */
bool directory_make(const char *path, struct error *err);

/* After a write has failed: whether to try it again. It waits for room if that was lacking. */
bool fd_await_retry(int fd);

/* Writes everything; on false, errno says why not. */
bool fd_write_all(int fd, struct slice bytes);

/* $TMPDIR, or /tmp. */
const char *temp_directory(void);

/* An open, nameless file there, for what does not fit in memory. */
int temp_file_open(void);

/* Fills up to 256 bytes from the kernel's random source. */
void random_fill(void *bytes, size_t len);

/* `prefix` and so many random bytes in hex, up to 16. To be freed. */
char *random_name(const char *prefix, size_t bytes);
