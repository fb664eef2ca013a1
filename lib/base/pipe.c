#include "base/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"

#define LARGEST_PAGE ((size_t)64 << 10)
#define LOAN_BYTES ((size_t)512 << 10)
/* Less is cheaper to copy. */
#define LEAST_LENT_BYTES ((size_t)32 << 10)

/* A byte that no other program has a reason to lock. */
#define PROMISE(type) (&(struct flock){.l_type = (type), .l_start = 0x6d696c6c, .l_len = 1})

void pipe_enlarge(int fd)
{
	/* It fails on what is no pipe and past the user's quota; neither matters. */
	fcntl(fd, F_SETPIPE_SZ, 1 << 20);
}

unsigned long long pipe_inode(int fd)
{
	struct stat info;

	return fstat(fd, &info) == 0 && S_ISFIFO(info.st_mode) ? info.st_ino : 0;
}

void pipe_promise_to_copy(int fd)
{
	if (pipe_inode(fd))
		fcntl(fd, F_SETLK, PROMISE(F_RDLCK));
}

/* 0 if there is none, or it is in another namespace. */
static pid_t promising_reader(int fd)
{
	struct flock *lock = PROMISE(F_WRLCK);

	return pipe_inode(fd) && fcntl(fd, F_GETLK, lock) == 0 && lock->l_type == F_RDLCK &&
			       lock->l_pid > 0
		       ? lock->l_pid
		       : 0;
}

static bool is_ours(const struct pipe_writer *writer, const struct buf *buf)
{
	return buf->data == writer->current.memory && buf->capacity == LOAN_BYTES;
}

ssize_t pipe_write(struct pipe_writer *writer, const struct buf *from, struct slice part)
{
	bool lends = writer->borrower > 0 && part.len >= LEAST_LENT_BYTES && is_ours(writer, from);
	ssize_t done;

	if (lends) {
		int flags = fcntl(writer->fd, F_GETFL) & O_NONBLOCK ? SPLICE_F_NONBLOCK : 0;

		done = vmsplice(writer->fd, &(struct iovec){(char *)part.data, part.len}, 1, flags);
		/* Some sandboxes forbid it. Any real fault will be met again. */
		if (done < 0 && errno != EAGAIN && errno != EINTR) {
			writer->borrower = -1;
			return pipe_write(writer, from, part);
		}
	} else {
		done = write(writer->fd, part.data, part.len);
	}
	if (done > 0)
		writer->written += done;
	if (done > 0 && lends)
		writer->current.end = writer->written;
	return done;
}

/* Whoever still holds the pages keeps them as they are. */
static void give_up_loans(struct pipe_writer *writer)
{
	for (size_t i = 0; i < writer->loans.count; i++)
		if (madvise(writer->loans.items[i].memory, LOAN_BYTES, MADV_DONTNEED) == 0)
			free(writer->loans.items[i].memory);
	writer->loans.count = 0;
}

/* The reader is looked for last: what has left the pipe before that, it has copied. */
static char *take_back_loan(struct pipe_writer *writer)
{
	struct pipe_loan *loans = writer->loans.items;
	int unread;

	if (!writer->loans.count || ioctl(writer->fd, FIONREAD, &unread) < 0 ||
	    loans[0].end > writer->written - unread)
		return NULL;
	if (promising_reader(writer->fd) != writer->borrower) {
		writer->borrower = -1;
		give_up_loans(writer);
		return NULL;
	}
	char *memory = loans[0].memory;

	memmove(loans, loans + 1, --writer->loans.count * sizeof(*loans));
	return memory;
}

/* A buffer that a long line has enlarged is kept until the lines are short again. */
static bool is_to_be_replaced(struct pipe_writer *writer, const struct buf *buf)
{
	if (writer->current.end)
		return true;
	if (is_ours(writer, buf) || buf->len < LEAST_LENT_BYTES || buf->len >= LOAN_BYTES)
		return false;
	if (!writer->borrower)
		writer->borrower = promising_reader(writer->fd);
	return writer->borrower > 0;
}

void pipe_writer_renew(struct pipe_writer *writer, struct buf *buf, size_t keep)
{
	struct buf old = *buf;

	if (is_to_be_replaced(writer, buf)) {
		char *memory = take_back_loan(writer);

		if (!memory && !(memory = aligned_alloc(LARGEST_PAGE, LOAN_BYTES)))
			die("out of memory");
		*buf = (struct buf){memory, .capacity = LOAN_BYTES};
	}
	buf->len = keep;
	if (keep)
		memmove(buf->data, old.data + old.len - keep, keep);
	if (buf->data == old.data)
		return;
	if (writer->current.end)
		LIST_PUSH(&writer->loans, writer->current);
	else
		buf_free(&old);
	writer->current = (struct pipe_loan){buf->data, 0};
}

void pipe_writer_free(struct pipe_writer *writer)
{
	give_up_loans(writer);
	free(writer->loans.items);
	*writer = (struct pipe_writer){.fd = -1};
}
