#include "base/progress.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/units.h"

#define QUIET_MS 1000
#define REDRAW_MS 200
#define BAR_WIDTH 20
#define ERASE_LINE "\r\033[K"

static atomic_bool visible;

static void add_amount(struct buf *line, int64_t amount, const char *unit)
{
	if (strcmp(unit, "bytes") == 0)
		size_format(line, amount);
	else
		buf_printf(line, "%lld %s", (long long)amount, unit);
}

static void draw(int64_t done, int64_t total, const char *unit, int64_t elapsed)
{
	double share = done < total ? (double)done / (double)total : 1;
	struct winsize terminal = {0};
	struct buf line = {0};

	buf_printf(&line, ERASE_LINE "%s: ", tool_name);
	if (total) {
		buf_add_char(&line, '[');
		for (int i = 0; i < BAR_WIDTH; i++)
			buf_add_char(&line, i < (int)(share * BAR_WIDTH) ? '#' : '-');
		buf_printf(&line, "] %d%%, ", (int)(share * 100));
	}
	add_amount(&line, done, unit);
	buf_add_str(&line, " in ");
	duration_format(&line, elapsed);
	if (total && done) {
		buf_add_str(&line, ", ETA ");
		duration_format(&line, (int64_t)((double)elapsed * (1 - share) / share) + 1000);
	}
	/* A line that wrapped could not be erased. */
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) == 0 && terminal.ws_col &&
	    line.len >= terminal.ws_col + strlen(ERASE_LINE))
		line.len = terminal.ws_col + strlen(ERASE_LINE) - 1;
	fd_write_all(STDERR_FILENO, buf_slice(&line));
	visible = true;
	buf_free(&line);
}

void progress_show(int64_t done, int64_t total, const char *unit)
{
	static int64_t started, due;
	int64_t now = clock_ms();

	if (!started) {
		started = now;
		due = isatty(STDERR_FILENO) && !isatty(STDOUT_FILENO) && !log_is_json()
			      ? now + QUIET_MS
			      : NO_DEADLINE;
		atexit(progress_clear);
	}
	if (now < due)
		return;
	due = now + REDRAW_MS;
	draw(done, total, unit, now - started);
}

void progress_clear(void)
{
	if (atomic_exchange(&visible, false))
		fd_write_all(STDERR_FILENO, SLICE(ERASE_LINE));
}
