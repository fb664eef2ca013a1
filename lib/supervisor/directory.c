#include "supervisor/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/run.h"

#define NAME_START "millrace-run."
/* One that was made a moment ago may not be locked yet. */
#define ABANDONED_SECONDS 60

static char *path;
static int lock = -1;
static unsigned long long batches;

static int remove_one(const char *name, const struct stat *info, int type, struct FTW *place)
{
	(void)info, (void)type, (void)place;
	remove(name);
	return 0;
}

static void remove_tree(const char *top)
{
	nftw(top, remove_one, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void remove_ours(void)
{
	remove_tree(path);
}

static bool is_our_directory(const char *name, struct stat *info)
{
	return lstat(name, info) == 0 && S_ISDIR(info->st_mode) && info->st_uid == geteuid();
}

/* Those of supervisors that were killed. */
static void remove_abandoned(const char *parent)
{
	char *pattern = xformat("%s/" NAME_START "??????", parent);
	struct stat info;
	glob_t found;

	if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			if (is_our_directory(found.gl_pathv[i], &info) &&
			    time(NULL) - info.st_mtime > ABANDONED_SECONDS &&
			    !run_is_held(found.gl_pathv[i]))
				remove_tree(found.gl_pathv[i]);
		globfree(&found);
	}
	free(pattern);
}

static _Noreturn void die_without_room(void)
{
	die("cannot make a directory in %s: %m; set TMPDIR to another place", temp_directory());
}

static void hold(void)
{
	if (lock >= 0)
		close(lock);
	lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0 || flock(lock, LOCK_EX) < 0)
		die_without_room();
}

const char *private_directory(void)
{
	if (path)
		return path;
	/* The command may change its own directory. */
	char *parent = realpath(temp_directory(), NULL);

	if (!parent)
		die_without_room();
	remove_abandoned(parent);
	path = xformat("%s/" NAME_START "XXXXXX", parent);
	free(parent);
	if (!mkdtemp(path))
		die_without_room();
	atexit(remove_ours);
	hold();
	return path;
}

void run_directory_make(void)
{
	if (!path && setenv(RUN_VARIABLE, private_directory(), 1) < 0)
		die("cannot set the environment: %m");
}

void run_directory_begin_batch(void)
{
	struct stat info;

	run_directory_make();
	/* A cleaner of old files may have taken it. */
	if (!is_our_directory(path, &info)) {
		if (mkdir(path, 0700) < 0)
			die_without_room();
		hold();
	}
	char *folder = run_batch_path("");

	if (batches)
		remove_tree(folder);
	free(folder);
	snprintf(run_batch_folder, sizeof(run_batch_folder), RUN_BATCH_PREFIX "%llu", ++batches);
	folder = run_batch_path("");
	if (mkdir(folder, 0700) < 0)
		die_without_room();
	free(folder);
}
