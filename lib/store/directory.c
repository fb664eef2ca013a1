#include "store/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct directory_entry {
	char *name; /* a folder's ends in a slash, which gives it its place in a bucket's order */
	struct object_info info;
};

struct entries {
	struct directory_entry *items;
	size_t count, capacity;
};

struct directory_walk {
	struct store *store;
	const char *prefix;
	store_visit *visit;
	void *context;
	bool stopped;
};

bool directory_path(const struct store *store, const char *name, char path[PATH_MAX],
		    struct error *err)
{
	return snprintf(path, PATH_MAX, "%s%s", store->url, name) < PATH_MAX ||
	       fail(err, "the path is too long");
}

struct object_info directory_info(const struct stat *file)
{
	struct object_info info = {
		.size = file->st_size,
		.modified_ms = file->st_mtim.tv_sec * 1000LL + file->st_mtim.tv_nsec / 1000000,
	};

	snprintf(info.version.text, sizeof(info.version.text), "%lld%09ld-%lld",
		 (long long)file->st_mtim.tv_sec, file->st_mtim.tv_nsec, (long long)file->st_size);
	return info;
}

enum store_status directory_errno(struct error *err)
{
	enum store_status status = errno == ENOENT ? STORE_MISSING : STORE_FAILED;

	return store_fail(status, err, "%m");
}

static enum store_status describe(const struct stat *file, struct object_info *info,
				  struct error *err)
{
	if (S_ISDIR(file->st_mode))
		return store_fail(STORE_MISSING, err, "it is a directory");
	if (!S_ISREG(file->st_mode))
		return store_fail(STORE_FAILED, err, "it is not a regular file");
	*info = directory_info(file);
	return STORE_OK;
}

static enum store_status stat_file(struct store *store, const char *name, struct object_info *info,
				   struct error *err)
{
	char path[PATH_MAX];
	struct stat file;

	if (!directory_path(store, name, path, err))
		return STORE_FAILED;
	return stat(path, &file) == 0 ? describe(&file, info, err) : directory_errno(err);
}

static enum store_status send_range(int fd, struct store_range range, struct receiver to,
				    const struct object_info *info, struct error *err)
{
	struct body whole = body_of_file(fd, 0, info->size);

	if (range.version && strcmp(range.version->text, info->version.text) != 0)
		return store_fail(
			STORE_CONFLICT, err,
			"it has changed meanwhile; run this again when its writer is done");
	if (!body_send(body_part(whole, range.offset, range.size ? range.size : info->size), to,
		       err))
		return STORE_FAILED;
	return STORE_OK;
}

static enum store_status read_file(struct store *store, const char *name, struct store_range range,
				   struct receiver to, struct object_info *info, struct error *err)
{
	enum store_status status;
	char path[PATH_MAX];
	struct stat file;
	int fd;

	if (!directory_path(store, name, path, err))
		return STORE_FAILED;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return directory_errno(err);
	status = fstat(fd, &file) == 0 ? describe(&file, info, err) : directory_errno(err);
	if (status == STORE_OK)
		status = send_range(fd, range, to, info, err);
	close(fd);
	return status;
}

static bool add_entry(const struct directory_walk *walk, DIR *dir, const char *folder,
		      const char *leaf, struct entries *entries, struct error *err)
{
	struct stat file;
	char *name;

	if (strcmp(leaf, ".") == 0 || strcmp(leaf, "..") == 0 ||
	    slice_starts(slice_of(leaf), UNFINISHED_PREFIX))
		return true;
	if (fstatat(dirfd(dir), leaf, &file, 0) != 0)
		return errno == ENOENT || fail(err, "%s%s: %m", folder, leaf);
	name = xformat("%s%s%s", folder, leaf, S_ISDIR(file.st_mode) ? "/" : "");
	if ((S_ISDIR(file.st_mode) || S_ISREG(file.st_mode)) &&
	    slice_starts(slice_of(name), walk->prefix))
		LIST_PUSH(entries, (struct directory_entry){name, directory_info(&file)});
	else
		free(name);
	return true;
}

static bool read_folder(const struct directory_walk *walk, const char *folder,
			struct entries *entries, struct error *err)
{
	char path[PATH_MAX];
	bool ok = true;
	DIR *dir;

	if (!directory_path(walk->store, folder, path, err))
		return false;
	dir = opendir(path);
	if (!dir)
		return errno == ENOENT || fail(err, "cannot open %s: %m", path);
	while (ok) {
		const struct dirent *found;

		errno = 0;
		found = readdir(dir);
		if (!found && errno == 0)
			break;
		ok = found ? add_entry(walk, dir, folder, found->d_name, entries, err)
			   : fail(err, "cannot read %s: %m", path);
	}
	closedir(dir);
	return ok;
}

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct directory_entry *)a)->name,
		      ((const struct directory_entry *)b)->name);
}

static bool walk_folder(struct directory_walk *walk, const char *folder, struct error *err)
{
	struct entries entries = {0};
	bool ok = read_folder(walk, folder, &entries, err);

	if (entries.count > 0)
		qsort(entries.items, entries.count, sizeof(struct directory_entry),
		      compare_entries);
	for (size_t i = 0; i < entries.count; i++) {
		const struct directory_entry *entry = &entries.items[i];

		if (ok && !walk->stopped && slice_ends(slice_of(entry->name), "/"))
			ok = walk_folder(walk, entry->name, err);
		else if (ok && !walk->stopped)
			walk->stopped = !walk->visit(walk->context, entry->name, &entry->info);
		free(entry->name);
	}
	free(entries.items);
	return ok;
}

static enum store_status list_files(struct store *store, const char *prefix, store_visit *visit,
				    void *context, struct error *err)
{
	const char *slash = strrchr(prefix, '/');
	char *folder = slice_dup((struct slice){prefix, slash ? slash + 1 - prefix : 0});
	bool ok = walk_folder(&(struct directory_walk){store, prefix, visit, context, false},
			      folder, err);

	free(folder);
	return ok ? STORE_OK : STORE_FAILED;
}

static void close_directory(struct store *store)
{
	free(store->url);
	free(store);
}

/* Like realpath, but the last levels need not exist yet. Ends in a slash. */
static char *canonical_path(const char *path)
{
	char *real = realpath(*path ? path : ".", NULL), *parent, *result = NULL;
	struct slice whole = slice_of(path);
	size_t leaf;

	if (real) {
		result = xformat("%s%s", real, real[1] ? "/" : "");
		free(real);
		return result;
	}
	if (errno != ENOENT || whole.len == 0)
		return NULL;
	while (slice_ends(whole, "/"))
		whole.len--;
	for (leaf = whole.len; leaf > 0 && path[leaf - 1] != '/';)
		leaf--;
	parent = slice_dup((struct slice){path, leaf});
	real = canonical_path(parent);
	if (real)
		result = xformat("%s%.*s/", real, SLICE_ARG(slice_after(whole, leaf)));
	free(real);
	free(parent);
	return result;
}

struct store *directory_open(const char *path, struct error *err)
{
	static const struct store_ops ops = {
		.write = directory_write,
		.copy = directory_copy,
		.remove = directory_remove,
		.stat = stat_file,
		.read = read_file,
		.list = list_files,
		.for_each = directory_for_each,
		.close = close_directory,
		.local = true,
	};
	char *root = canonical_path(path);
	struct directory *directory;

	if (!root || (access(root, F_OK) != 0 && errno != ENOENT)) {
		error_set(err, "%s: %m", path);
		free(root);
		return NULL;
	}
	directory = NEW(struct directory);
	*directory = (struct directory){.store = {.ops = &ops, .url = root},
					.lock = PTHREAD_MUTEX_INITIALIZER};
	return &directory->store;
}
