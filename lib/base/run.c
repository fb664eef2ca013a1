#include "base/run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/counters.h"
#include "base/file.h"
#include "base/omissions.h"
#include "base/options.h"
#include "base/pipe.h"
#include "base/process.h"

#define STILL_RUNNING (-1)

char run_batch_folder[32];
struct stage_self stage_self;
static int stage_fd;
static pid_t stage_pid;

const char *run_directory(void)
{
	return env_text(RUN_VARIABLE);
}

long long run_batch_number(void)
{
	return *run_batch_folder ? strtoll(run_batch_folder + strlen(RUN_BATCH_PREFIX), NULL, 10)
				 : 0;
}

char *run_batch_path(const char *name)
{
	return xformat("%s/%s/%s", run_directory(), run_batch_folder, name);
}

bool run_is_held(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0;

	if (fd >= 0)
		close(fd);
	return held;
}

/* A stage that cannot write its last line looks killed, and so fails the batch. */
static void append_counts(int status)
{
	if (!stage_self.in_batch || getpid() != stage_pid)
		return;
	char *line = xformat(
		"{\"tool\":\"%s\",\"role\":%d,\"shell\":%d,\"input\":%llu,\"output\":%llu,\"in\":%lld,\"out\":%lld,"
		"\"later_parts\":%lld,\"dropped\":%lld,\"dead_made\":%lld,\"dead_arrived\":%lld,\"has_read_all\":%d,"
		"\"bytes_in\":%lld,\"bytes_out\":%lld,\"retries\":%lld,\"clamped\":%lld,\"status\":%d}\n",
		tool_name, stage_self.role, stage_self.shell, stage_self.input_pipe,
		pipe_inode(STDOUT_FILENO), (long long)counters.records_in,
		(long long)counters.records_out, (long long)counters.later_parts,
		(long long)counters.records_dropped, (long long)counters.records_dead,
		(long long)counters.dead_arrived, stage_self.has_read_all,
		(long long)counters.bytes_in, (long long)counters.bytes_out,
		(long long)counters.retries, (long long)omissions_clamped(), status);

	if (!fd_write_all(stage_fd, slice_of(line)))
		report("cannot write in %s: %m", run_directory());
	free(line);
}

void stage_publish(void)
{
	append_counts(STILL_RUNNING);
}

static void at_exit(int status, void *unused)
{
	(void)unused;
	append_counts(status);
}

static void find_shell(void)
{
	struct process parent = process_read(getppid());
	bool is_wrapped = strcmp(parent.name, "timeout") == 0;

	stage_self.job = is_wrapped ? getppid() : getpid();
	stage_self.shell = is_wrapped ? parent.parent : getppid();
}

/* The file gets its name only when it is locked, or it would pass for that of a killed stage. */
void stage_begin(enum stage_role role)
{
	unsigned long long unique;

	stage_self.role = role;
	if (!role || !run_directory() || !env_text(RUN_BATCH_VARIABLE))
		return;
	snprintf(run_batch_folder, sizeof(run_batch_folder), "%s", env_text(RUN_BATCH_VARIABLE));
	random_fill(&unique, sizeof(unique));
	snprintf(stage_self.name, sizeof(stage_self.name), RUN_STAGE_PREFIX "%016llx", unique);

	char *path = run_batch_path(stage_self.name);
	char *draft = run_batch_path(stage_self.name + strlen(RUN_STAGE_PREFIX));

	stage_pid = getpid();
	find_shell();
	stage_fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
	/* In a container or as another user, a stage counts as a foreign one. */
	stage_self.in_batch = stage_fd >= 0 || (errno != ENOENT && errno != EACCES);
	if (stage_self.in_batch && (stage_fd < 0 || flock(stage_fd, LOCK_EX) < 0))
		die("cannot write in %s: %m", run_directory());
	stage_publish();
	if (stage_self.in_batch && rename(draft, path) < 0)
		die("cannot write in %s: %m", run_directory());
	on_exit(at_exit, NULL);
	free(draft);
	free(path);
}

void stage_withdraw(void)
{
	if (stage_self.in_batch) {
		char *path = run_batch_path(stage_self.name);

		unlink(path);
		free(path);
	}
	stage_self = (struct stage_self){0};
}
