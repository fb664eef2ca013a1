/* The letters that kcat has and a tool lacks. They stay out of its option table and its --help. */
#pragma once

#include "base/options.h"

struct kcat_habit {
	char letter;
	const char *advice; /* NULL if the tool does that anyway */
};

/*
 * Like options_parse, but drops those letters or dies with advice. `habits` ends with {0}. Every
 * tool takes -v, `-p -1` and `-X list`.
 */
struct strings kcat_options_parse(const struct command *command, const struct kcat_habit *habits,
				  int argc, char **argv);
