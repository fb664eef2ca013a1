/*
 * What every kind of store must do. With no argument it tests a new directory; the shell tests give
 * it the URL of an empty prefix, or "URL put NAME" to store stdin, a file, as one object, or
 * "URL clear" to delete all that is there.
 */
#include "store/store.h"

#include <ftw.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "store/probe.h"
#include "tap.h"

#define WRITERS 4
#define INCREMENTS 10
#define ODD_NAME "odd/k=a%2Fb +&<소>?#.json"

static struct store *store;
static struct error err;

static enum store_status create(const char *name, const char *text, struct store_version *written)
{
	return store_create(store, name, body_of(slice_of(text)), written, &err);
}

static bool holds_bytes(const char *name, struct store_range range, struct slice expected)
{
	struct buf got = {0};
	bool same = store_read(store, name, range, receiver_of_buf(&got), NULL, &err) == STORE_OK &&
		    slice_equal(buf_slice(&got), expected);

	buf_free(&got);
	return same;
}

static bool holds(const char *name, const char *text)
{
	return holds_bytes(name, (struct store_range){0}, slice_of(text));
}

static void test_writes(void)
{
	struct body two = body_of(SLICE("two"));
	struct store_version first, second;
	struct object_info info;

	ok(create("w/a", "one", &first) == STORE_OK && holds("w/a", "one"),
	   "what is created is read");
	ok(create("w/a", "new", NULL) == STORE_CONFLICT && holds("w/a", "one"),
	   "creating never overwrites");
	ok(store_stat(store, "w/a", &info, &err) == STORE_OK && info.size == 3 &&
		   strcmp(info.version.text, first.text) == 0 &&
		   llabs(info.modified_ms - clock_wall_ms()) < 600000,
	   "stat gives the size, the time and the version that was written");
	ok(store_swap(store, "w/a", &first, two, &second, &err) == STORE_OK &&
		   holds("w/a", "two") && strcmp(first.text, second.text) != 0,
	   "a swap gives a new version, at the same size too");
	ok(store_swap(store, "w/a", &first, body_of(SLICE("3")), NULL, &err) == STORE_CONFLICT &&
		   holds("w/a", "two"),
	   "a swap from an old version is a conflict");
	ok(store_read(store, "w/a", (struct store_range){.version = &first}, (struct receiver){0},
		      NULL, &err) == STORE_CONFLICT,
	   "so is a read of an old version, which passes on no bytes");
	for (int i = 0; i < 2; i++)
		ok(store_delete(store, "w/a", &err) == STORE_OK &&
			   store_stat(store, "w/a", &info, &err) == STORE_MISSING,
		   "deleting can be repeated");
	ok(store_swap(store, "w/a", &second, two, NULL, &err) == STORE_CONFLICT,
	   "a swap of what is gone is a conflict");
	ok(create("w/empty", "", NULL) == STORE_OK && holds("w/empty", ""),
	   "an object may be empty");
	ok(create("w/../x", "", NULL) == STORE_FAILED && create("w//x", "", NULL) == STORE_FAILED,
	   "a name cannot leave the root");
	ok(store_probe(store, "w/probe-", "", &err), "preconditions are found to work");
}

static void test_copies(void)
{
	struct object_info before, after;

	create(ODD_NAME, "odd", NULL);
	ok(store_copy(store, ODD_NAME, "copy/" ODD_NAME, &err) == STORE_OK &&
		   holds("copy/" ODD_NAME, "odd"),
	   "a copy has the bytes, whatever is in the names");
	ok(store_copy(store, ODD_NAME, "copy/" ODD_NAME, &err) == STORE_OK,
	   "copying can be repeated");
	store_stat(store, "copy/" ODD_NAME, &before, &err);
	store_delete(store, ODD_NAME, &err);
	ok(store_copy(store, ODD_NAME, "copy/other", &err) == STORE_MISSING,
	   "a copy of what is gone says so");
	ok(store_stat(store, "copy/" ODD_NAME, &after, &err) == STORE_OK &&
		   strcmp(before.version.text, after.version.text) == 0,
	   "a copy outlives its source");
}

static void test_large(void)
{
	const char *part_size = env_text("MILLRACE_PART_SIZE");
	int64_t size = 256 * KIB;
	struct buf bytes = {0};
	int fd = temp_file_open();

	if (part_size)
		size_parse(part_size, &size, &err);
	size = size * 2 + 1000;
	while ((int64_t)bytes.len < size)
		buf_add_char(&bytes, (char)seeded_random());
	ok(fd_write_all(fd, SLICE("skip")) && fd_write_all(fd, buf_slice(&bytes)) &&
		   store_create(store, "large", body_of_file(fd, 4, size), NULL, &err) ==
			   STORE_OK &&
		   holds_bytes("large", (struct store_range){0}, buf_slice(&bytes)),
	   "an object of three parts is stored from a file");
	ok(store_create(store, "large", body_of_file(fd, 0, size), NULL, &err) == STORE_CONFLICT,
	   "nor does a large object overwrite");
	ok(holds_bytes("large", (struct store_range){70000, 9, NULL},
		       (struct slice){bytes.data + 70000, 9}) &&
		   holds_bytes("large", (struct store_range){size - 8, 0, NULL},
			       slice_after(buf_slice(&bytes), size - 8)),
	   "ranges are read");
	buf_free(&bytes);
	close(fd);
}

static bool note_name(void *names, const char *name, const struct object_info *info)
{
	struct object_info alone;

	if (store_stat(store, name, &alone, &err) == STORE_OK &&
	    strcmp(alone.version.text, info->version.text) == 0 && alone.size == info->size)
		buf_printf(names, "%s,", name);
	return strcmp(name, "stop/1") != 0;
}

static bool lists(const char *prefix, const char *expected)
{
	struct buf names = {0};
	bool same = store_list(store, prefix, note_name, &names, &err) == STORE_OK &&
		    slice_is(buf_slice(&names), expected);

	if (!same)
		printf("# %s\n", buf_str(&names));
	buf_free(&names);
	return same;
}

static void test_listings(void)
{
	static const char *const names[] = {"l/b", "l/a0",   "l/a/z/z", "l/a/1",
					    "l2",  "stop/1", "stop/2"};

	for (size_t i = 0; i < COUNT(names); i++)
		create(names[i], names[i], NULL);
	ok(lists("l/", "l/a/1,l/a/z/z,l/a0,l/b,"),
	   "a listing is deep, ordered, and agrees with stat");
	ok(lists("l/a", "l/a/1,l/a/z/z,l/a0,"), "a prefix may end inside a level");
	ok(lists("copy/", "copy/" ODD_NAME ","), "names come back as they were written");
	ok(lists("nothing/", ""), "a listing may be empty");
	ok(lists("stop/", "stop/1,"), "a visitor can end a listing");
}

static void *increment(void *unused)
{
	struct buf text = {0};
	struct object_info info;
	struct error own;

	for (int done = 0; done < INCREMENTS;) {
		enum store_status status;
		int64_t count;

		text.len = 0;
		if (store_get(store, "counter", &text, &info, &own) != STORE_OK ||
		    !slice_to_int64(buf_slice(&text), &count))
			die("%s", own.message);
		text.len = 0;
		buf_add_int(&text, count + 1);
		status = store_swap(store, "counter", &info.version, body_of(buf_slice(&text)),
				    NULL, &own);
		if (status != STORE_OK && status != STORE_CONFLICT)
			die("%s", own.message);
		done += status == STORE_OK;
	}
	buf_free(&text);
	return unused;
}

static void test_races(void)
{
	pthread_t writers[WRITERS];

	create("counter", "100", NULL);
	for (int i = 0; i < WRITERS; i++)
		pthread_create(&writers[i], NULL, increment, NULL);
	for (int i = 0; i < WRITERS; i++)
		pthread_join(writers[i], NULL);
	ok(holds("counter", "140"), "four writers that each swap ten times lose no update");
}

static int remove_path(const char *path, const struct stat *file, int type, struct FTW *place)
{
	(void)file, (void)type, (void)place;
	return remove(path);
}

/* Swaps if the object exists, and prints the status. */
static int put_stdin(const char *name)
{
	static const char *const statuses[] = {"ok", "missing", "conflict", "unknown", "failed"};
	struct body body = body_of_file(STDIN_FILENO, 0, lseek(STDIN_FILENO, 0, SEEK_END));
	struct object_info info;
	enum store_status status =
		store_stat(store, name, &info, &err) == STORE_OK
			? store_swap(store, name, &info.version, body, NULL, &err)
			: store_create(store, name, body, NULL, &err);

	if (status != STORE_OK)
		report("%s", err.message);
	return puts(statuses[status]) < 0;
}

static bool delete_listed(void *is_cleared, const char *name, const struct object_info *info)
{
	(void)info;
	return *(bool *)is_cleared = store_delete(store, name, &err) == STORE_OK;
}

static int clear(void)
{
	bool is_cleared = true;

	if (store_list(store, "", delete_listed, &is_cleared, &err) != STORE_OK || !is_cleared)
		die("%s", err.message);
	return 0;
}

int main(int argc, char **argv)
{
	char *directory = xformat("%s/millrace-store.XXXXXX", env_text("TMPDIR") ?: "/tmp");

	store = store_open(argc > 1 ? argv[1] : mkdtemp(directory), AUTH_DEFAULT, &err);
	free(directory);
	if (!store)
		die("%s", err.message);
	if (argc == 3 && strcmp(argv[2], "clear") == 0)
		return clear();
	if (argc == 4)
		return put_stdin(argv[3]);
	test_writes();
	test_copies();
	test_large();
	test_listings();
	test_races();
	if (argc == 1)
		nftw(store->url, remove_path, 16, FTW_DEPTH | FTW_PHYS);
	store_close(store);
	return tap_done();
}
