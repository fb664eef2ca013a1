/* The settings have the names that Confluent's clients give them, so their files serve here. */
#include "registry/access.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>

#include "auth/properties.h"
#include "base/base64.h"

#define INHERIT "SASL_OAUTHBEARER_INHERIT"
#define POOL_EXTENSION "identityPoolId="

enum setting {
	USER_INFO,
	TOKEN,
	SOURCE,
	ISSUER,
	CLIENT,
	SECRET,
	SCOPE,
	ISSUER_CA,
	CLUSTER,
	POOL,
	CA,
	CERTIFICATE,
	KEY,
	SETTINGS,
};

static const struct {
	const char *own;
	const char *kafkas; /* what SASL_OAUTHBEARER_INHERIT takes in its absence */
} names[SETTINGS] = {
	[USER_INFO] = {.own = "basic.auth.user.info"},
	[TOKEN] = {.own = "bearer.auth.token"},
	[SOURCE] = {.own = "bearer.auth.credentials.source"},
	[ISSUER] = {"bearer.auth.issuer.endpoint.url", "sasl.oauthbearer.token.endpoint.url"},
	[CLIENT] = {"bearer.auth.client.id", "sasl.oauthbearer.client.id"},
	[SECRET] = {"bearer.auth.client.secret", "sasl.oauthbearer.client.secret"},
	[SCOPE] = {"bearer.auth.scope", "sasl.oauthbearer.scope"},
	[ISSUER_CA] = {.own = "https.ca.location"},
	[CLUSTER] = {.own = "bearer.auth.logical.cluster"},
	[POOL] = {.own = "bearer.auth.identity.pool.id"},
	[CA] = {.own = "ssl.ca.location"},
	[CERTIFICATE] = {.own = "ssl.certificate.location"},
	[KEY] = {.own = "ssl.key.location"},
};

static const char *from_environment(const char *property)
{
	char *name = xformat("SCHEMA_REGISTRY_%s", property);

	for (char *at = name; *at; at++)
		*at = (char)(*at == '.' ? '_' : toupper((unsigned char)*at));
	const char *value = env_text(name);

	free(name);
	return value;
}

static char *pool_of(const char *extensions)
{
	struct slice pair;

	for (struct slice rest = slice_of(extensions ? extensions : "");
	     slice_split(&rest, ',', &pair);)
		if (slice_starts(slice_trim(pair), POOL_EXTENSION))
			return slice_dup(slice_without_prefix(slice_trim(pair), POOL_EXTENSION));
	return NULL;
}

static void inherit_from_kafka(const json_t *file, const char *values[SETTINGS])
{
	for (enum setting each = 0; each < SETTINGS; each++)
		if (!values[each] && names[each].kafkas)
			values[each] = document_text(file, names[each].kafkas);
	if (!values[POOL])
		values[POOL] = pool_of(document_text(file, "sasl.oauthbearer.extensions"));
}

/* It may be a Kafka client's file too: other properties are skipped, and a prefixed name wins. */
static json_t *read_file(const char *path, const char *values[SETTINGS])
{
	json_t *file = json_object();
	struct error err;
	bool found = false;

	if (!properties_read(file, path, &err))
		die("%s", err.message);
	for (enum setting each = 0; each < SETTINGS; each++) {
		char *prefixed = xformat("schema.registry.%s", names[each].own);
		const char *value = document_text(
			file, json_object_get(file, prefixed) ? prefixed : names[each].own);

		values[each] = value ? value : values[each];
		found |= value != NULL;
		free(prefixed);
	}
	if (!found)
		die("%s sets nothing for a registry, such as basic.auth.user.info; see schema-registry(1)",
		    path);
	if (values[SOURCE] && strcmp(values[SOURCE], INHERIT) == 0)
		inherit_from_kafka(file, values);
	return file;
}

/* Returns the URL without its user and password, which go to `user_info`. */
static char *split_url(const char *text, const char **user_info)
{
	char *user = NULL, *password = NULL, *plain = NULL;
	CURLU *url = curl_url();

	if (!(slice_starts(slice_of(text), "http://") ||
	      slice_starts(slice_of(text), "https://")) ||
	    strpbrk(text, "?#") || curl_url_set(url, CURLUPART_URL, text, 0))
		die_usage("the registry's URL is malformed; expected http[s]://HOST[:PORT][/PATH]");
	if (curl_url_get(url, CURLUPART_USER, &user, CURLU_URLDECODE) == CURLUE_OK) {
		curl_url_get(url, CURLUPART_PASSWORD, &password, CURLU_URLDECODE);
		*user_info = xformat("%s:%s", user, password ? password : "");
	}
	curl_url_set(url, CURLUPART_USER, NULL, 0);
	curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
	if (curl_url_get(url, CURLUPART_URL, &plain, 0) || strchr(plain, '@'))
		die_usage("the registry's URL is malformed; percent-encode / and @ in a password");
	for (size_t len = strlen(plain); plain[len - 1] == '/'; len--)
		plain[len - 1] = '\0';
	curl_free(user);
	curl_free(password);
	curl_url_cleanup(url);
	return plain;
}

static void add_credentials(struct http_headers *headers, const char *values[SETTINGS])
{
	if (values[USER_INFO] && values[TOKEN])
		die_usage("the registry has both a password and a bearer token; give one");
	if (values[USER_INFO]) {
		struct buf encoded = {0};

		base64_encode(&encoded, slice_of(values[USER_INFO]));
		http_header_add(headers, "Authorization: Basic %s", buf_str(&encoded));
		buf_free(&encoded);
	}
	if (values[TOKEN])
		http_header_add(headers, "Authorization: Bearer %s", values[TOKEN]);
	if (values[CLUSTER])
		http_header_add(headers, "target-sr-cluster: %s", values[CLUSTER]);
	if (values[POOL])
		http_header_add(headers, "Confluent-Identity-Pool-Id: %s", values[POOL]);
}

/* A password or a fixed token counts first. */
static bool wants_oauth(const char *values[SETTINGS])
{
	bool is_asked_for = values[SOURCE] && strstr(values[SOURCE], "OAUTHBEARER");

	return !values[USER_INFO] && !values[TOKEN] &&
	       (is_asked_for || values[ISSUER] || values[CLIENT] || values[SECRET]);
}

static void open_oauth(struct registry_access *access, const char *values[SETTINGS])
{
	for (enum setting each = ISSUER; each <= SECRET; each++)
		if (!values[each])
			die_usage("the registry's OAuth login lacks %s", names[each].own);
	if (values[ISSUER_CA] && strcmp(values[ISSUER_CA], "probe") != 0)
		access->issuer_tls.ca_file = values[ISSUER_CA];
	access->client =
		(struct oauth_client){values[ISSUER], values[CLIENT], values[SECRET],
				      values[SCOPE],  .basic = true,  .tls = &access->issuer_tls};
	access->tokens = oauth_source_new(&access->client);
	access->signer = token_signer(access->tokens);
}

void registry_access_read(struct registry_access *access, const char *urls,
			  const struct registry_options *options)
{
	const char *file = options->config_file, *values[SETTINGS];
	struct slice rest = slice_of(urls), url;

	for (enum setting each = 0; each < SETTINGS; each++)
		values[each] = from_environment(names[each].own);
	if (file || (file = env_text("SCHEMA_REGISTRY_CONFIG")))
		access->file = read_file(file, values);
	while (slice_split(&rest, ',', &url)) {
		char *text = slice_dup(slice_trim(url));

		LIST_PUSH(&access->urls, split_url(text, &values[USER_INFO]));
		free(text);
	}
	if (wants_oauth(values))
		open_oauth(access, values);
	add_credentials(&access->headers, values);
	access->cluster = values[CLUSTER];
	access->tls = (struct http_tls){values[CA], values[CERTIFICATE], values[KEY]};
}
