#include "base/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/progress.h"
#include "base/run.h"
#include "base/utf8.h"

/* The most that one byte becomes: \\xNN. */
#define ESCAPE_BYTES 5

bool log_is_json(void)
{
	const char *form = getenv(LOG_VARIABLE);

	return form && strcmp(form, "json") == 0;
}

struct log_time log_time(void)
{
	struct log_time time;
	struct timespec now;
	struct tm parts;

	clock_gettime(CLOCK_REALTIME, &now);
	size_t len = strftime(time.text, sizeof(time.text), "%FT%T", gmtime_r(&now.tv_sec, &parts));

	snprintf(time.text + len, sizeof(time.text) - len, ".%03dZ", (int)(now.tv_nsec / 1000000));
	return time;
}

/* Control characters and stray bytes read the same in both forms. */
static size_t put_visible(char *out, struct slice text, bool is_json)
{
	char *end = out;

	while (text.len) {
		unsigned char c = text.data[0];
		size_t size = c < ' ' || c == 0x7f ? 0 : utf8_char_length(text);

		if (is_json && (!size || c == '"' || c == '\\'))
			*end++ = '\\';
		memcpy(end, text.data, size);
		end += size ? size : (size_t)snprintf(end, ESCAPE_BYTES, "\\x%02x", c);
		text = slice_after(text, size ? size : 1);
	}
	return end - out;
}

size_t log_open_json(char out[LOG_OPENING_BYTES], const char *level)
{
	char batch[32] = "";

	if (run_batch_number())
		snprintf(batch, sizeof(batch), "\"batch\":%lld,", run_batch_number());
	return snprintf(out, LOG_OPENING_BYTES,
			"{\"time\":\"%s\",\"level\":\"%s\",\"tool\":\"%.*s\",%s\"message\":",
			log_time().text, level, (int)strcspn(tool_name, ":"), tool_name, batch);
}

void log_message(const char *level, const char text[LOG_TEXT_BYTES])
{
	char line[LOG_OPENING_BYTES + ESCAPE_BYTES * (LOG_TEXT_BYTES + 64)];
	bool is_json = log_is_json();
	/* What follows a colon in the tool's name is a place. */
	struct slice place = slice_of(strchrnul(tool_name, ':'));
	size_t len = is_json ? log_open_json(line, level) : 0;

	if (!is_json) {
		len = snprintf(line, 60, "%.50s: ", tool_name);
	} else {
		line[len++] = '"';
		place.len = place.len < 50 ? place.len : 50;
		if (place.len) {
			len += put_visible(line + len, slice_trim(slice_after(place, 1)), true);
			len += snprintf(line + len, 3, ": ");
		}
	}
	len += put_visible(line + len, slice_of(text), is_json);
	len += snprintf(line + len, 4, "%s\n", is_json ? "\"}" : "");
	progress_clear();
	fd_write_all(STDERR_FILENO, (struct slice){line, len});
}
