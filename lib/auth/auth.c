#include "auth/auth.h"

static bool parse(const char *word, enum auth_mode *mode, struct error *err)
{
	static const char *const words[] = {
		[AUTH_METADATA] = "metadata", [AUTH_NONE] = "none", [AUTH_DEFAULT] = "default"};

	for (*mode = AUTH_METADATA; *mode < COUNT(words); ++*mode)
		if (strcmp(word, words[*mode]) == 0)
			return true;
	return fail(err, "\"%s\" is none of default|metadata|none", word);
}

bool auth_option_set(const struct option_spec *spec, const char *value, struct error *err)
{
	if (!parse(value, spec->target, err))
		return false;
	option_note("--auth", value);
	return true;
}

enum auth_mode auth_resolve(enum auth_mode mode)
{
	const char *word = env_text("MILLRACE_AUTH");
	struct error err;

	if (mode == AUTH_UNSET && !parse(word ? word : "default", &mode, &err))
		die_usage("MILLRACE_AUTH: %s", err.message);
	return mode;
}
