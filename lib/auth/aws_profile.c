#include "auth/aws_profile.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "auth/aws_host.h"
#include "base/file.h"
#include "base/options.h"

/* "[NAME]" in the credentials file, "[profile NAME]" in the other. */
static bool opens_profile(struct slice line, const char *name)
{
	struct slice rest = slice_after(line, 1), title;

	return slice_split(&rest, ']', &title) && rest.data &&
	       slice_is(slice_trim(slice_without_prefix(slice_trim(title), "profile ")), name);
}

static bool add_setting(struct aws_profile *profile, struct slice line)
{
	struct slice key;

	if (!slice_split(&line, '=', &key) || !line.data)
		return false;
	char *name = slice_dup(slice_trim(key));

	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	struct map_entry *entry = map_entry(&profile->settings, slice_of(name));

	free(entry->value);
	entry->value = slice_dup(slice_trim(line));
	free(name);
	return true;
}

bool aws_profile_parse(struct aws_profile *profile, const char *name, struct slice text, int *line)
{
	struct slice content;
	bool wanted = false;

	while (text_next_line(&text, &content, line)) {
		if (slice_starts(content, "[")) {
			wanted = opens_profile(content, name);
			profile->found |= wanted;
		} else if (wanted && !slice_starts(content, ";") &&
			   !add_setting(profile, content)) {
			return false;
		}
	}
	return true;
}

static bool read_file(struct aws_profile *profile, const char *name, const char *variable,
		      const char *usual_file, struct error *err)
{
	const char *named = env_text(variable), *home = env_text("HOME");
	char *path = named ? xstrdup(named) : xformat("%s/.aws/%s", home ? home : "", usual_file);
	struct buf text = {0};
	int line = 0;
	bool ok = access(path, F_OK) != 0 || text_file_read(path, &text, err);

	if (ok && !aws_profile_parse(profile, name, buf_slice(&text), &line))
		ok = fail(err, "%s:%d: expected NAME = VALUE", path, line);
	buf_free(&text);
	free(path);
	return ok;
}

bool aws_profile_read(struct aws_profile *profile, const char *name, struct error *err)
{
	return read_file(profile, name, "AWS_CONFIG_FILE", "config", err) &&
	       read_file(profile, name, "AWS_SHARED_CREDENTIALS_FILE", "credentials", err);
}

const char *aws_profile_get(const struct aws_profile *profile, const char *setting)
{
	const char *value = map_get(&profile->settings, slice_of(setting));

	return value && *value ? value : NULL;
}

static const char *setting(const struct aws_profile *profile, const char *variable,
			   const char *name)
{
	return env_text(variable) ? env_text(variable) : aws_profile_get(profile, name);
}

const char *aws_profile_region(const struct aws_profile *profile)
{
	return env_text("AWS_REGION") ? env_text("AWS_REGION")
				      : setting(profile, "AWS_DEFAULT_REGION", "region");
}

const char *aws_profile_endpoint(const struct aws_profile *profile, const char *variable)
{
	return env_text(variable) ? env_text(variable)
				  : setting(profile, "AWS_ENDPOINT_URL", "endpoint_url");
}

struct http_tls aws_profile_tls(const struct aws_profile *profile)
{
	return (struct http_tls){.ca_file = setting(profile, "AWS_CA_BUNDLE", "ca_bundle")};
}

char *aws_profile_url(const struct aws_profile *profile, const char *variable, const char *service,
		      const char *region)
{
	const char *named = aws_profile_endpoint(profile, variable);
	char *host = aws_host(service, region);
	char *url = named ? http_base_url(named) : xformat("https://%s", host);

	free(host);
	return url;
}

void aws_profile_free(struct aws_profile *profile)
{
	map_free(&profile->settings, free);
}
