#include "base/output.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/counters.h"
#include "base/file.h"
#include "base/pipe.h"

struct buf output;
static struct pipe_writer writer = {.fd = STDOUT_FILENO};
static int held_in = -1;

static _Noreturn void write_failed(void)
{
	if (errno == EPIPE) {
		signal(SIGPIPE, SIG_DFL);
		raise(SIGPIPE);
	}
	die("cannot write to stdout: %m");
}

static void write_out(const struct buf *pending)
{
	for (struct slice rest = buf_slice(pending); rest.len;) {
		ssize_t written = pipe_write(&writer, pending, rest);

		if (written >= 0)
			rest = slice_after(rest, written);
		else if (!fd_await_retry(STDOUT_FILENO))
			write_failed();
	}
}

void output_flush(void)
{
	if (!output.len)
		return;
	if (!counters.bytes_out)
		pipe_enlarge(STDOUT_FILENO);
	struct buf pending = output;

	output.len = 0;
	if (held_in >= 0) {
		if (!fd_write_all(held_in, buf_slice(&pending)))
			die("cannot write in %s: %m", temp_directory());
		return;
	}
	write_out(&pending);
	counters.bytes_out += (int64_t)pending.len;
	pipe_writer_renew(&writer, &pending, 0);
	output = pending;
}

static void release(int file)
{
	for (off_t at = 0;; output_flush()) {
		ssize_t got = pread(file, buf_reserve(&output, OUTPUT_FLUSH_BYTES),
				    OUTPUT_FLUSH_BYTES, at);

		if (got < 0)
			die("cannot read in %s: %m", temp_directory());
		if (got == 0)
			break;
		output.len = got;
		at += got;
	}
	close(file);
}

void output_hold(bool holds)
{
	int file = held_in;

	if (holds == (file >= 0))
		return;
	output_flush();
	held_in = holds ? temp_file_open() : -1;
	if (!holds)
		release(file);
}

void output_close(void)
{
	output_flush();
	/* A duplicate reports the errors of a close, and leaves descriptor 1 taken. */
	int duplicate = dup(STDOUT_FILENO);

	if (duplicate >= 0 && close(duplicate) < 0)
		write_failed();
}
