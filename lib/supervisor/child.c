#include "supervisor/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/run.h"
#include "record/object_report.h"
#include "record/tally.h"
#include "supervisor/directory.h"
#include "supervisor/strays.h"

/* The process group, while a child of ours is in it and so keeps its number from being reused. */
static pid_t running;
static int64_t started; /* by strays_now */

static void signal_running(int signal)
{
	if (running)
		kill(-running, signal);
	strays_find_group(started, signal);
}

static void end_running(void)
{
	signal_running(SIGTERM);
}

static void prepare_once(void)
{
	static bool prepared;

	if (prepared)
		return;
	prepared = true;
	/* If our parent left it ignored, no status could be had. */
	signal(SIGCHLD, SIG_DFL);
	/* bash neither waits for a >(...) nor heeds its status, so we inherit what it leaves. */
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		report("this system cannot wait for a >(...) or & in the command: %m");
	atexit(end_running);
}

/* Ours, with the batch's folder. setenv is not safe beside librdkafka's threads. */
static struct strings environment_with(const char *setting)
{
	struct strings all = {0};

	for (char **each = environ; *each; each++)
		if (!slice_starts(slice_of(*each), RUN_BATCH_VARIABLE "="))
			LIST_PUSH(&all, *each);
	LIST_PUSH(&all, setting);
	LIST_PUSH(&all, NULL);
	return all;
}

static int spawn(pid_t *pid, const char *command, int input)
{
	char *batch = xformat(RUN_BATCH_VARIABLE "=%s", run_batch_folder);
	struct strings environment = environment_with(batch);
	char *argv[] = {"bash", "-o", "pipefail", "-c", "--", (char *)command, NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t defaults;

	sigemptyset(&defaults);
	sigaddset(&defaults, SIGPIPE);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	int code =
		posix_spawnp(pid, argv[0], &actions, &attributes, argv, (char **)environment.items);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	free(environment.items);
	free(batch);
	return code;
}

/* With extglob, since the command may switch that on before it uses it. */
bool child_check_syntax(const char *command)
{
	char *argv[] = {"bash", "-n", "-O", "extglob", "-c", "--", (char *)command, NULL};
	pid_t pid;
	int how;

	signal(SIGCHLD, SIG_DFL);
	errno = posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ);
	if (errno || waitpid(pid, &how, 0) < 0)
		die("cannot run bash: %m");
	return !WIFEXITED(how) || WEXITSTATUS(how) != EXIT_USAGE;
}

void child_start(struct child *child, const char *command)
{
	int ends[2];

	run_directory_begin_batch();
	prepare_once();
	if (pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[1], F_SETFL, O_NONBLOCK) < 0)
		die("cannot make a pipe: %m");
	pipe_enlarge(ends[1]);
	started = strays_now();
	*child = (struct child){.input.fd = ends[1], .input_reader = ends[0]};
	errno = spawn(&child->pid, command, ends[0]);
	if (errno)
		die("cannot run bash: %m");
	/* Under qemu-user, posix_spawn returns before the child has made its group. */
	setpgid(child->pid, child->pid);
	running = child->pid;
}

size_t child_write(struct child *child, const struct buf *from, struct slice part, int timeout_ms)
{
	poll(&(struct pollfd){.fd = child->input.fd, .events = POLLOUT}, 1, timeout_ms);
	ssize_t written = pipe_write(&child->input, from, part);

	if (written < 0 && errno != EAGAIN && errno != EINTR)
		die("cannot write to the command: %m");
	return written < 0 ? 0 : written;
}

void child_describe_input(const struct child *child, struct batch_input *input)
{
	input->pipe = pipe_inode(child->input_reader);
	batch_input_write(input);
	object_report_note_tees(child->pid);
}

void child_close_input(struct child *child)
{
	if (child->input.fd >= 0)
		close(child->input.fd);
	pipe_writer_free(&child->input);
}

bool child_has_unread_input(const struct child *child)
{
	int bytes;

	if (ioctl(child->input_reader, FIONREAD, &bytes) < 0)
		die("cannot look into the command's pipe: %m");
	return bytes > 0;
}

static void note_end(struct child *child, pid_t pid, int how)
{
	int status = WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);

	child->shell_ended |= pid == child->pid;
	if (status && (pid == child->pid || !child->status))
		child->status = status;
}

/* The shell does not heed what runs in the background, in a >(...), or before a ";" or "||". */
static int status_of_stages(void)
{
	struct stages stages = {0};
	int status = 0;

	if (!stages_read(&stages)) {
		report("%s has been removed, and with it the word of the batch's stages",
		       run_directory());
		return EXIT_TRY_AGAIN;
	}
	const struct stage_counts *failed = stages_first_failure(&stages);

	if (failed && failed->status == STAGE_KILLED) {
		report("%s was killed, which the shell passed over", failed->tool);
		status = EXIT_FAILED;
	} else if (failed) {
		report("%s ended with status %d, which the shell passed over", failed->tool,
		       (int)failed->status);
		status = (int)failed->status;
	}
	free(stages.items);
	return status;
}

bool child_has_ended(struct child *child)
{
	pid_t pid;
	int how;

	while (running && (pid = waitpid(-running, &how, WNOHANG))) {
		if (pid > 0)
			note_end(child, pid, how);
		else if (errno == ECHILD)
			running = strays_find_group(started, 0);
		else
			die("cannot wait for the command: %m");
	}
	return child->shell_ended && (child->status || !running);
}

bool child_signal(struct child *child, int signal)
{
	signal_running(signal);
	child_has_ended(child);
	return !running;
}

int child_finish(struct child *child)
{
	end_running();
	running = 0;
	/* Daemons, and what was left of earlier commands. */
	while (waitpid(-1, NULL, WNOHANG) > 0)
		continue;
	child_close_input(child);
	close(child->input_reader);
	return child->status ? child->status : status_of_stages();
}
