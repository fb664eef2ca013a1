/* Which folders a directory store syncs, and when. This program's own fsync keeps the record. */
#include <errno.h>
#include <ftw.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "store/store.h"
#include "tap.h"

#define OBJECTS 20

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct store *store;
static struct error err;
static bool disk_fails;
static int files_synced;
static LIST(struct stat) folders_synced; /* as each was at the time */

int fsync(int fd)
{
	struct stat info;

	if (fstat(fd, &info) != 0)
		return -1;
	pthread_mutex_lock(&lock);
	if (S_ISDIR(info.st_mode))
		LIST_PUSH(&folders_synced, info);
	else
		files_synced++;
	pthread_mutex_unlock(&lock);
	errno = EIO;
	return disk_fails && S_ISDIR(info.st_mode) ? -1 : 0;
}

/* Whether the folder has been synced just once, and not changed since. */
static bool synced_once(const char *name)
{
	char *path = xformat("%s%s", store->url, name);
	struct stat now;
	int count = 0;
	bool fresh = stat(path, &now) == 0;

	for (size_t i = 0; fresh && i < folders_synced.count; i++) {
		const struct stat *then = &folders_synced.items[i];

		if (then->st_ino == now.st_ino) {
			count++;
			fresh = memcmp(&then->st_mtim, &now.st_mtim, sizeof(now.st_mtim)) == 0;
		}
	}
	free(path);
	return fresh && count == 1;
}

enum action { CREATE, COPY, DELETE };

static bool act(void *action, size_t index, struct error *why)
{
	char *staged = xformat("staged/%zu", index),
	     *final = xformat("a/%zu/%zu", index % 2, index);
	enum store_status status;

	if (*(enum action *)action == CREATE)
		status = store_create(store, staged, body_of(SLICE("row")), NULL, why);
	else if (*(enum action *)action == COPY)
		status = store_copy(store, staged, final, why);
	else
		status = store_delete(store, staged, why);
	free(staged);
	free(final);
	return status == STORE_OK;
}

static bool act_on_all(enum action action)
{
	folders_synced.count = 0;
	return store_for_each(store, OBJECTS, 4, act, &action, &err);
}

static bool copies_are_synced(void)
{
	return synced_once("a/0") && synced_once("a/1") && synced_once("a") && synced_once("");
}

static int remove_file(const char *path, const struct stat *info, int kind, struct FTW *place)
{
	(void)info, (void)kind, (void)place;
	return remove(path);
}

int main(void)
{
	char root[] = "/tmp/millrace-sync.XXXXXX";

	if (!mkdtemp(root) || !(store = store_open(root, AUTH_NONE, &err)))
		die("cannot make a directory");
	ok(act_on_all(CREATE) && files_synced == OBJECTS && synced_once("staged") &&
		   synced_once(""),
	   "each new file is synced, and their folder once");
	ok(act_on_all(COPY) && copies_are_synced(), "copies sync each folder up to the root once");
	ok(act_on_all(COPY) && copies_are_synced(),
	   "so do copies that another writer has made already, which may have died before it synced");
	disk_fails = true;
	ok(!act_on_all(COPY) && strstr(err.message, "cannot sync"), "a failed sync fails them all");
	disk_fails = false;
	ok(act_on_all(DELETE) && synced_once("staged"), "deletions sync their folder once");
	folders_synced.count = 0;
	ok(act(&(enum action){CREATE}, 0, &err) && synced_once("staged"),
	   "a single write is synced before it returns");
	store_close(store);
	nftw(root, remove_file, 8, FTW_DEPTH);
	return tap_done();
}
