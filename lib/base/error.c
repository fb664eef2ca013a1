#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"

const char *tool_name = "millrace";

void error_set(struct error *err, const char *format, ...)
{
	/* By way of a copy, since an argument may be the old message. */
	char message[sizeof(err->message)];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	memcpy(err->message, message, strlen(message) + 1);
}

void error_prefix(struct error *err, const char *format, ...)
{
	char place[sizeof(err->message) / 2];
	va_list args;

	va_start(args, format);
	vsnprintf(place, sizeof(place), format, args);
	va_end(args);
	error_set(err, "%s: %s", place, err->message);
}

#define REPORT_ARGUMENTS(level, format)                                                            \
	do {                                                                                       \
		char text[LOG_TEXT_BYTES];                                                         \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		vsnprintf(text, sizeof(text), format, args);                                       \
		va_end(args);                                                                      \
		log_message(level, text);                                                          \
	} while (0)

void report(const char *format, ...)
{
	REPORT_ARGUMENTS("notice", format);
}

void die(const char *format, ...)
{
	REPORT_ARGUMENTS("error", format);
	exit(EXIT_FAILED);
}

void die_usage(const char *format, ...)
{
	REPORT_ARGUMENTS("error", format);
	report("see %.*s --help", (int)strcspn(tool_name, ":"), tool_name);
	exit(EXIT_USAGE);
}

void die_try_again(const char *format, ...)
{
	REPORT_ARGUMENTS("error", format);
	exit(EXIT_TRY_AGAIN);
}
