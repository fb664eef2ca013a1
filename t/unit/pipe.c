/* Lent buffers, as read by one who copies and by one who splices and so keeps the pages. */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/pipe.h"
#include "tap.h"

#define PIECE_BYTES 40000
#define PIECES 60

static int lendings;
static bool is_forbidden;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t vmsplice(int fd, const struct iovec *pieces, size_t count, unsigned flags)
{
	lendings++;
	errno = EPERM;
	return is_forbidden ? -1 : syscall(SYS_vmsplice, fd, pieces, count, flags);
}

struct trial {
	int ends[2];
	pid_t promiser;
	struct pipe_writer writer;
	struct buf buf;
	int written, taken;
	int kept[PIECES]; /* for each piece that was spliced, the pipe that holds it */
	int wrong;
};

/* A lock shows only to other processes. Fork early: a fork, too, keeps lent pages as they are. */
static pid_t start_reader(int fd)
{
	pid_t pid = fork();

	if (!pid) {
		raise(SIGSTOP);
		pipe_promise_to_copy(fd);
		raise(SIGSTOP);
		_exit(0);
	}
	waitpid(pid, NULL, WUNTRACED);
	return pid;
}

static void promise(struct trial *trial, pid_t reader)
{
	trial->promiser = reader;
	if (reader > 0 && kill(reader, SIGCONT) == 0)
		waitpid(reader, NULL, WUNTRACED);
}

static void withdraw(struct trial *trial)
{
	if (trial->promiser > 0 && kill(trial->promiser, SIGKILL) == 0)
		waitpid(trial->promiser, NULL, 0);
	trial->promiser = 0;
}

static void begin(struct trial *trial, bool promises)
{
	*trial = (struct trial){0};
	if (pipe(trial->ends) < 0)
		abort();
	pipe_enlarge(trial->ends[1]);
	trial->writer.fd = trial->ends[1];
	if (promises)
		promise(trial, start_reader(trial->ends[0]));
	lendings = 0;
}

/* Each byte of a piece is its number. Its last byte goes with the next, as kconsume does it. */
static void put(struct trial *trial)
{
	struct buf *buf = &trial->buf;
	size_t own = PIECE_BYTES - buf->len;

	memset(buf_reserve(buf, own + 1), trial->written++, own);
	buf->len += own;
	buf_add_char(buf, (char)trial->written);
	if (pipe_write(&trial->writer, buf, (struct slice){buf->data, PIECE_BYTES}) != PIECE_BYTES)
		abort();
	pipe_writer_renew(&trial->writer, buf, 1);
}

static void check(struct trial *trial, int fd, int number)
{
	static char piece[PIECE_BYTES];
	bool right = read(fd, piece, PIECE_BYTES) == PIECE_BYTES;

	for (size_t i = 0; i < PIECE_BYTES; i++)
		right &= piece[i] == number;
	trial->wrong += !right;
}

static void copy(struct trial *trial)
{
	check(trial, trial->ends[0], trial->taken++);
}

static void keep(struct trial *trial)
{
	int holder[2];

	if (pipe(holder) < 0 ||
	    splice(trial->ends[0], NULL, holder[1], NULL, PIECE_BYTES, 0) != PIECE_BYTES)
		abort();
	close(holder[1]);
	trial->kept[trial->taken++] = holder[0];
}

/* The reader falls behind by up to eight pieces, and catches up. */
static void pass(struct trial *trial, int count, void (*take)(struct trial *))
{
	while (count--) {
		put(trial);
		while (trial->written - trial->taken > (int)(seeded_random() % 9))
			take(trial);
	}
}

/* What was given back to malloc is used again before the kept pieces are looked at. */
static bool ends_well(struct trial *trial)
{
	struct buf others[12] = {0};

	while (trial->taken < trial->written)
		keep(trial);
	pipe_writer_free(&trial->writer);
	buf_free(&trial->buf);
	for (size_t i = 0; i < COUNT(others); i++)
		memset(buf_reserve(&others[i], 500000), -1, 500000);
	for (int i = 0; i < trial->taken; i++) {
		if (trial->kept[i]) {
			check(trial, trial->kept[i], i);
			close(trial->kept[i]);
		}
	}
	for (size_t i = 0; i < COUNT(others); i++)
		buf_free(&others[i]);
	withdraw(trial);
	close(trial->ends[0]);
	close(trial->ends[1]);
	return !trial->wrong;
}

int main(void)
{
	struct trial trial;

	/* As in kconsume, what is freed stays with the process. */
	mallopt(M_MMAP_THRESHOLD, 8 << 20);
	mallopt(M_TRIM_THRESHOLD, 32 << 20);
	begin(&trial, true);
	pass(&trial, PIECES, copy);
	ok(trial.writer.loans.count <= 9, "buffers that have been read are used again");
	ok(ends_well(&trial) && lendings == PIECES - 1,
	   "a reader that has promised is lent all but the first write, and gets the right bytes");

	begin(&trial, false);
	pass(&trial, PIECES, keep);
	ok(ends_well(&trial) && !lendings, "any other reader is lent nothing");

	begin(&trial, true);
	pass(&trial, PIECES / 3, copy);
	withdraw(&trial);
	pass(&trial, PIECES / 3, keep);
	ok(ends_well(&trial), "one that takes over the pipe and splices sees nothing change");

	begin(&trial, true);
	pid_t second = start_reader(trial.ends[0]);

	pass(&trial, PIECES / 3, copy);
	put(&trial);
	withdraw(&trial);
	while (trial.taken < trial.written)
		keep(&trial);
	promise(&trial, second);
	pass(&trial, PIECES / 3, copy);
	ok(ends_well(&trial), "nor does one that reads between two that have promised");

	is_forbidden = true;
	begin(&trial, true);
	pass(&trial, PIECES, copy);
	ok(ends_well(&trial) && lendings == 1,
	   "where vmsplice is forbidden, the bytes are written");
	return tap_done();
}
