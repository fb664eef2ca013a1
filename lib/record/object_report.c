#include "record/object_report.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/output.h"
#include "base/pipe.h"
#include "base/process.h"
#include "base/run.h"
#include "record/outcome.h"
#include "json/value.h"
#include "json/write.h"

void object_report_add(struct buf *out, const char *url, int64_t rows, int64_t bytes,
		       size_t replaces)
{
	outcome_count_object(url, rows);
	buf_add_str(out, "{\"url\":");
	json_put_text(out, slice_of(url));
	buf_printf(out, ",\"rows\":%lld,\"bytes\":%lld", (long long)rows, (long long)bytes);
	if (replaces)
		buf_printf(out, ",\"replaces\":%zu", replaces);
	buf_add_str(out, "}\n");
}

/* An object's own name starts with a transaction's id: 13 digits, a dash, 16 hex digits, a dash. */
static bool names_our_object(const struct value *url)
{
	const char *slash = value_is(url, VALUE_STRING) ? memrchr(url->text, '/', url->len) : NULL;

	return slash && strspn(slash + 1, "0123456789") == 13 && slash[14] == '-' &&
	       strspn(slash + 15, "0123456789abcdef") == 16 && slash[31] == '-';
}

bool object_report_is_one(const struct value *object)
{
	return names_our_object(value_get(object, "url")) &&
	       value_is(value_get(object, "rows"), VALUE_NUMBER) &&
	       value_is(value_get(object, "bytes"), VALUE_NUMBER);
}

int64_t object_report_time(const struct value *report)
{
	const struct value *url = value_get(report, "url");

	return strtoll((const char *)memrchr(url->text, '/', url->len) + 1, NULL, 10);
}

static bool prepared, shared_with_tee;

/* The pipe into which the next tee(1) from `lowest` on writes, or 0 if there is no other. */
static unsigned long long next_tee_pipe(DIR *processes, pid_t lowest)
{
	unsigned long long pipe = 0;

	for (pid_t pid; !pipe && (pid = process_next(processes));)
		if (pid >= lowest && strcmp(process_read(pid).name, "tee") == 0)
			pipe = process_output_pipe(pid);
	return pipe;
}

static char *note_path(unsigned long long pipe)
{
	return xformat("%s/%s/tee-%llu", run_directory(), run_batch_folder, pipe);
}

void object_report_note_tees(pid_t shell)
{
	DIR *processes = opendir("/proc");

	if (!processes)
		return;
	for (unsigned long long pipe; (pipe = next_tee_pipe(processes, shell));) {
		char *path = note_path(pipe);

		mknod(path, S_IFREG | 0600, 0);
		free(path);
	}
	closedir(processes);
}

static bool is_noted(unsigned long long pipe)
{
	char *path = note_path(pipe);
	bool noted = access(path, F_OK) == 0;

	free(path);
	return noted;
}

/* If tee has ended unseen, our lines cannot tear any of its, and the reader knows them. */
void object_report_prepare(void)
{
	if (prepared)
		return;
	unsigned long long ours = pipe_inode(STDOUT_FILENO), pipe;
	DIR *processes = ours && stage_self.input_pipe ? opendir("/proc") : NULL;

	prepared = true;
	if (!processes)
		return;
	while ((pipe = next_tee_pipe(processes, 0)) && pipe != ours)
		continue;
	closedir(processes);
	shared_with_tee = pipe || (stage_self.in_batch && is_noted(ours));
}

void object_report_print(struct buf *lines)
{
	if (lines->len)
		object_report_prepare();
	if (shared_with_tee)
		fd_write_all(STDERR_FILENO, buf_slice(lines));
	else
		buf_add_slice(&output, buf_slice(lines));
	lines->len = 0;
	output_flush();
}
