#include "kafka/kcat.h"

#include <librdkafka/rdkafka.h>
#include <stdlib.h>

static bool letter_takes_value(const struct option_spec *spec, char letter)
{
	while (spec->name && spec->letter != letter)
		spec++;
	return spec->argument;
}

static bool name_takes_value(const struct option_spec *spec, const char *name)
{
	while (spec->name && strcmp(spec->name, name) != 0)
		spec++;
	return spec->argument;
}

/* Takes the habits out of a word like "-Cet". True if the next word is an option's value. */
static bool sift(const struct option_spec *specs, const struct kcat_habit *habits, char *word)
{
	for (char *at = word + 1; *at;) {
		const struct kcat_habit *habit = habits;

		if (letter_takes_value(specs, *at))
			return !at[1];
		while (habit->letter && habit->letter != *at)
			habit++;
		if (habit->advice)
			die_usage("there is no -%c; %s", *at, habit->advice);
		if (habit->letter || *at == 'v')
			memmove(at, at + 1, strlen(at));
		else
			at++;
	}
	return false;
}

static bool is_pair(char **words, const char *option, const char *value)
{
	return strcmp(words[0], option) == 0 && words[1] && strcmp(words[1], value) == 0;
}

static _Noreturn void list_properties(void)
{
	rd_kafka_conf_properties_show(stdout);
	if (fflush(stdout))
		die("cannot write: %m");
	exit(EXIT_DONE);
}

struct strings kcat_options_parse(const struct command *command, const struct kcat_habit *habits,
				  int argc, char **argv)
{
	bool is_value = false, past_options = false;
	int kept = 1;

	tool_name = command->name;
	for (int i = 1; i < argc; i++) {
		char *word = argv[kept++] = argv[i];

		if (is_value || past_options || word[0] != '-' || !word[1]) {
			is_value = false;
		} else if (is_pair(argv + i, "-X", "list") || is_pair(argv + i, "-X", "help")) {
			list_properties();
		} else if (is_pair(argv + i, "-p", "-1")) {
			kept--; /* any partition, as without it */
			i++;
		} else if (word[1] == '-') {
			past_options = !word[2];
			is_value = name_takes_value(command->options, word + 2);
		} else {
			is_value = sift(command->options, habits, word);
			if (!word[1])
				kept--;
		}
	}
	argv[kept] = NULL;
	return options_parse(command, kept, argv);
}
