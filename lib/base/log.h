/* The form of what a tool says on stderr: text, or one JSON object a line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* "json" selects that form. Being in the environment, it holds for a tool's children too. */
#define LOG_VARIABLE "MILLRACE_LOG"

bool log_is_json(void);

/* Now, in RFC 3339 with milliseconds. */
struct log_time {
	char text[32];
};

struct log_time log_time(void);

/* Writes how every JSON line starts, up to the colon after "message", and returns the length. */
#define LOG_OPENING_BYTES 256
size_t log_open_json(char out[LOG_OPENING_BYTES], const char *level);

/* One line, in one write. It allocates nothing, so that it can say "out of memory". */
#define LOG_TEXT_BYTES 2048
void log_message(const char *level, const char text[LOG_TEXT_BYTES]);
