/*
 * A growable run of bytes, empty when zeroed. Shorten it by lowering `len`. Any append may move
 * `data`, so never append a part of a buffer to itself.
 */
#pragma once

#include "base/hints.h"
#include "base/slice.h"

struct buf {
	char *data;
	size_t len, capacity;
};

void buf_grow(struct buf *buf, size_t extra);
void buf_free(struct buf *buf);

/* Makes room for `extra` bytes and returns where they go. Write them, then raise `len`. */
static inline char *buf_reserve(struct buf *buf, size_t extra)
{
	if (unlikely(extra >= buf->capacity - buf->len))
		buf_grow(buf, extra);
	return buf->data + buf->len;
}

/*
 * For a buffer that another core has read: asks early for the memory of the next record, for which
 * each store would else wait in turn.
 */
static inline void buf_expect_record(const struct buf *buf)
{
#pragma GCC unroll 10
	for (int line = 1; line <= 10; line++)
		prefetch_to_write((uintptr_t)buf->data + buf->len + 64 * (size_t)line);
}

/* Raises `len` after writing up to `end`. */
static inline void buf_end_at(struct buf *buf, const char *end)
{
	buf->len = end - buf->data;
}

static inline void buf_add(struct buf *buf, const void *bytes, size_t len)
{
	if (len == 0)
		return;
	memcpy(buf_reserve(buf, len), bytes, len);
	buf->len += len;
}

static inline void buf_add_char(struct buf *buf, char c)
{
	*buf_reserve(buf, 1) = c;
	buf->len++;
}

static inline void buf_add_slice(struct buf *buf, struct slice s)
{
	buf_add(buf, s.data, s.len);
}

static inline void buf_add_str(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_add_int(struct buf *buf, int64_t value);
void buf_add_uint(struct buf *buf, uint64_t value);
/* Two lower-case hex digits for each byte. */
void buf_add_hex(struct buf *buf, struct slice bytes);
/* Percent-encodes all but letters, digits, "-._~" and the characters of `spare`. */
void buf_add_percent(struct buf *buf, struct slice bytes, const char *spare);
/* The inverse. A "%" without two hex digits stands for itself. */
void buf_add_unpercent(struct buf *buf, struct slice text);
/* A space and `word`, in quotes if a shell needs them. A NUL must follow it somewhere. */
void buf_add_shell_word(struct buf *buf, struct slice word);
void buf_printf(struct buf *buf, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline struct slice buf_slice(const struct buf *buf)
{
	return (struct slice){buf->data ? buf->data : "", buf->len};
}

/* The content as a C string, good until the next append. */
const char *buf_str(struct buf *buf);

/* The content as a C string for the caller to free. The buffer is left empty. */
char *buf_detach(struct buf *buf);
