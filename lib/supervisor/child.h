/* The command of one batch: a shell in its own process group, fed through a pipe. */
#pragma once

#include <sys/types.h>

#include "base/pipe.h"
#include "record/span.h"

struct child {
	pid_t pid;
	bool shell_ended;
	int status;
	struct pipe_writer input;
	int input_reader; /* our copy of its end, which shows what it left unread */
};

/* Whether bash can parse it. If not, bash has said why on stderr. */
bool child_check_syntax(const char *command);

/* Runs `command` under bash -o pipefail. Should we exit first, it is ended too. */
void child_start(struct child *child, const char *command);

/* pipe_write of as much as fits within the time. Returns how much that was. */
size_t child_write(struct child *child, const struct buf *from, struct slice part, int timeout_ms);

/* Tells the sinks what the whole input is (record/span.h). Do it just before closing that. */
void child_describe_input(const struct child *child, struct batch_input *input);

void child_close_input(struct child *child);
bool child_has_unread_input(const struct child *child);

/* Whether all that the command started has ended, or the shell has and something has failed. */
bool child_has_ended(struct child *child);

/* Signals all that the command started, and says whether none of it is left. 0 only looks. */
bool child_signal(struct child *child, int signal);

/*
 * After it has ended: the shell's status or, if that is 0, the first other one among the processes
 * it left behind, or that of a stage of ours; 128 plus the number for a signal. Whatever is still
 * running is ended.
 */
int child_finish(struct child *child);
