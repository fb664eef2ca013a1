#include "auth/google_file.h"

#include <stdlib.h>
#include <unistd.h>

#include "auth/google_subject.h"
#include "auth/secret.h"
#include "base/options.h"

static const struct {
	const char *name, *needs[5];
} types[] = {
	[GOOGLE_SERVICE_ACCOUNT] = {"service_account", {"client_email", "private_key"}},
	[GOOGLE_USER] = {"authorized_user", {"client_id", "client_secret", "refresh_token"}},
	[GOOGLE_EXTERNAL_ACCOUNT] = {"external_account", {"audience", "subject_token_type"}},
	[GOOGLE_EXTERNAL_USER] = {"external_account_authorized_user",
				  {"client_id", "client_secret", "refresh_token", "token_url"}},
	[GOOGLE_IMPERSONATED] = {"impersonated_service_account", {GOOGLE_IMPERSONATION_URL}},
};

char *google_file_find(void)
{
	const char *named = env_text("GOOGLE_APPLICATION_CREDENTIALS");
	const char *config = env_text("CLOUDSDK_CONFIG"), *home = env_text("HOME");
	char *path;

	if (named)
		return xstrdup(named);
	if (!config && !home)
		return NULL;
	path = xformat("%s%s/application_default_credentials.json", config ? config : home,
		       config ? "" : "/.config/gcloud");
	if (access(path, F_OK) == 0)
		return path;
	free(path);
	return NULL;
}

enum google_type google_file_type(const json_t *file)
{
	enum google_type type = 0;

	while (type < GOOGLE_UNKNOWN_TYPE && !document_text_is(file, "type", types[type].name))
		type++;
	return type;
}

static bool check(const json_t *file, struct error *err)
{
	enum google_type type = google_file_type(file);

	if (type == GOOGLE_UNKNOWN_TYPE)
		return fail(err,
			    "\"type\" must be service_account, authorized_user, external_account, "
			    "external_account_authorized_user or impersonated_service_account");
	for (const char *const *name = types[type].needs; *name; name++)
		if (!document_text(file, *name))
			return fail(err, "\"%s\" is missing", *name);
	if (type == GOOGLE_IMPERSONATED)
		return check(json_object_get(file, "source_credentials"), err) ||
		       fail_in(err, "source_credentials");
	return type != GOOGLE_EXTERNAL_ACCOUNT || google_subject_check(file, err) ||
	       fail_in(err, "credential_source");
}

json_t *google_file_read(const char *path, struct error *err)
{
	char *text = secret_file_read(path, err);

	if (!text) {
		error_prefix(err, "GOOGLE_APPLICATION_CREDENTIALS");
		return NULL;
	}
	json_t *file = document_parse(slice_of(text), err);

	free(text);
	if (file && check(file, err))
		return file;
	/* The parser's own message would quote the key. */
	if (!file)
		error_set(err, "not valid JSON; download the key again");
	error_prefix(err, "%s", path);
	json_decref(file);
	return NULL;
}

const char *google_file_universe(const json_t *file)
{
	for (; file; file = json_object_get(file, "source_credentials")) {
		const char *domain = document_text(file, "universe_domain");

		if (domain && *domain)
			return domain;
	}
	return GOOGLE_UNIVERSE;
}

struct slice google_file_email(const json_t *file)
{
	const char *url = document_text(file, GOOGLE_IMPERSONATION_URL);
	const char *last = url ? strrchr(url, '/') : NULL,
		   *own = document_text(file, "client_email");

	return last ? slice_without_suffix(slice_of(last + 1), ":generateAccessToken")
		    : slice_of(own ? own : "");
}
