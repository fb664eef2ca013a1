/*
 * Between two of our tools, the writer lends its buffers to the pipe with vmsplice(2), which spares
 * the kernel a copy and its pages. A reader that splices could hold them for ever, and see them
 * change; so only one gets them that has promised, by a lock on the pipe, to copy what it reads.
 */
#pragma once

#include <sys/types.h>

#include "base/alloc.h"
#include "base/buf.h"

/* Lets a pipe hold several writes, which spares its two ends most context switches. */
void pipe_enlarge(int fd);

/* 0 unless `fd` is a pipe. */
unsigned long long pipe_inode(int fd);

/* Holds until this process closes any descriptor of the pipe. Does nothing to other files. */
void pipe_promise_to_copy(int fd);

struct pipe_loan {
	char *memory;
	int64_t end; /* what `written` was after its last byte */
};

/* For any file. Zero it, then set `fd`. */
struct pipe_writer {
	int fd;

	/* Private. */
	pid_t borrower; /* 0 until there is one; -1 once it is gone, or the system has refused */
	int64_t written;
	struct pipe_loan current; /* `end` is 0 until some of it is lent */
	LIST(struct pipe_loan) loans;
};

/* write(2) of a part of `from`, which must then stay as it is until pipe_writer_renew. */
ssize_t pipe_write(struct pipe_writer *writer, const struct buf *from, struct slice part);

/* Leaves in `buf` only its last `keep` bytes, in memory that may be written to. */
void pipe_writer_renew(struct pipe_writer *writer, struct buf *buf, size_t keep);

/* Does not close `fd`. */
void pipe_writer_free(struct pipe_writer *writer);
