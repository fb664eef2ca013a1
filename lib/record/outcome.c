#include "record/outcome.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/run.h"
#include "json/document.h"
#include "json/write.h"

#define FILE_PREFIX "outcome-"

const char *const tally_names[TALLY_COUNTS] = {"read", "added",	  "stored",	"skipped",
					       "dead", "dropped", "unaccounted"};

int64_t *tally_count(struct tally *t, size_t index)
{
	return (int64_t *[]){&t->read, &t->added,   &t->stored,	    &t->skipped,
			     &t->dead, &t->dropped, &t->unaccounted}[index];
}

static struct {
	pid_t owner; /* a forked child must not write */
	bool has_tally;
	struct tally tally;
	struct map rows; /* of int64_t */
} ours;

/* If this fails, the log and the metrics lack a batch, which is no reason to fail it. */
static void leave(void)
{
	if (getpid() != ours.owner)
		return;
	char *name = xformat(FILE_PREFIX "%s", stage_self.name), *path = run_batch_path(name);
	struct buf text = {0};

	buf_printf(&text, "{\"tool\":\"%s\",", tool_name);
	for (size_t i = 0; ours.has_tally && i < TALLY_COUNTS; i++)
		buf_printf(&text, "\"%s\":%lld,", tally_names[i],
			   (long long)*tally_count(&ours.tally, i));
	buf_add_str(&text, "\"rows\":{");
	for (size_t i = 0; i < ours.rows.count; i++) {
		json_put_name(&text, ours.rows.entries[i].key);
		buf_add_int(&text, *(int64_t *)ours.rows.entries[i].value);
	}
	buf_add_str(&text, "}}");
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd >= 0) {
		fd_write_all(fd, buf_slice(&text));
		close(fd);
	}
	buf_free(&text);
	free(path);
	free(name);
}

static bool is_wanted(void)
{
	if (!stage_self.in_batch || stage_self.role != STAGE_SINK)
		return false;
	if (!ours.owner) {
		ours.owner = getpid();
		atexit(leave);
	}
	return true;
}

void outcome_set_tally(const struct tally *tally)
{
	ours.has_tally = is_wanted();
	ours.tally = *tally;
}

void outcome_count_rows(struct slice table, int64_t rows)
{
	if (!is_wanted())
		return;
	struct map_entry *entry = map_entry(&ours.rows, table);

	if (!entry->value)
		entry->value = NEW(int64_t);
	*(int64_t *)entry->value += rows;
}

/* "ymd=2025-01-01", "2025" or "2025-01". */
static bool is_time_partition(struct slice folder)
{
	const char *equals = memchr(folder.data, '=', folder.len);

	return equals ? isdigit((unsigned char)equals[1])
		      : folder.len && strspn(folder.data, "0123456789-") == folder.len;
}

/* Iceberg's files lie in LOCATION/data/, and below that every folder has a "=". */
static const char *iceberg_location_end(const char *url)
{
	const char *last = NULL;

	for (const char *at = url; (at = strstr(at, "/data/")); at++)
		last = at;
	return last;
}

static const char *timeless_folder_end(const char *url)
{
	const char *scheme = strstr(url, "://");
	const char *end = strchrnul(scheme ? scheme + 3 : url, '/');

	for (const char *next; *end && (next = strchr(end + 1, '/')); end = next)
		if (is_time_partition((struct slice){end + 1, next - end - 1}))
			break;
	return end;
}

void outcome_count_object(const char *url, int64_t rows)
{
	const char *end = strcmp(tool_name, "iceberg-put") == 0 ? iceberg_location_end(url) : NULL;

	end = end ? end : timeless_folder_end(url);
	outcome_count_rows((struct slice){url, end - url}, rows);
}

static void read_one(struct outcomes *outcomes, const char *name)
{
	char *path = run_batch_path(name);
	json_t *document = json_load_file(path, 0, NULL);
	const char *tool = document_text(document, "tool");
	struct outcome outcome = {.has_tally = json_object_get(document, tally_names[0])};

	if (tool) {
		snprintf(outcome.tool, sizeof(outcome.tool), "%s", tool);
		for (size_t i = 0; i < TALLY_COUNTS; i++)
			*tally_count(&outcome.tally, i) =
				document_integer(document, tally_names[i], 0);
		outcome.rows = json_incref(json_object_get(document, "rows"));
		LIST_PUSH(outcomes, outcome);
	}
	json_decref(document);
	free(path);
}

static int by_tool(const void *a, const void *b)
{
	return strcmp(((const struct outcome *)a)->tool, ((const struct outcome *)b)->tool);
}

struct outcomes outcomes_read(void)
{
	char *folder = run_batch_path("");
	DIR *listing = opendir(folder);
	struct outcomes outcomes = {0};

	free(folder);
	if (!listing)
		return outcomes;
	for (const struct dirent *file; (file = readdir(listing));)
		if (slice_starts(slice_of(file->d_name), FILE_PREFIX))
			read_one(&outcomes, file->d_name);
	closedir(listing);
	if (outcomes.count)
		qsort(outcomes.items, outcomes.count, sizeof(*outcomes.items), by_tool);
	return outcomes;
}

void outcomes_free(struct outcomes *outcomes)
{
	for (size_t i = 0; i < outcomes->count; i++)
		json_decref(outcomes->items[i].rows);
	free(outcomes->items);
	*outcomes = (struct outcomes){0};
}
