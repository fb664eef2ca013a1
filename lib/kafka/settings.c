#include "kafka/settings.h"

#include <stdlib.h>
#include <unistd.h>

#include "auth/properties.h"
#include "kafka/secrets.h"
#include "json/document.h"

#define BROKERS "bootstrap.servers"
#define INHERITED "MILLRACE_KAFKA"
#define CONNECT_MS 10000
#define OUTAGE_MS 300000

static bool is_secret(struct slice name)
{
	return slice_ends(name, "password") || slice_ends(name, "secret") ||
	       slice_ends(name, "key.pem") || slice_ends(name, ".config") ||
	       slice_ends(name, "passphrase") || slice_ends(name, "user.info") ||
	       slice_ends(name, ".token");
}

bool kafka_add_property(const struct option_spec *spec, const char *value, struct error *err)
{
	char *equals = strchr(value, '=');

	if (!equals || equals == value)
		return fail(err, "expected NAME=VALUE");
	char *name = slice_dup(slice_trim((struct slice){value, equals - value}));

	option_add_pair(spec, xformat("%s%s", property_usual_name(name), equals), err);
	free(name);
	/* `value` lies in argv, which anyone can read with ps. */
	if (is_secret((struct slice){value, equals - value}))
		memset(equals + 1, '*', strlen(equals + 1));
	return true;
}

static void put_brokers(json_t *properties, const char *brokers)
{
	json_object_set_new(properties, BROKERS, json_string(brokers));
}

static void put_file(json_t *properties, const char *path)
{
	struct error err;

	if (!properties_read(properties, path, &err))
		die_usage("%s", err.message);
}

/* What a shared file has for the registry, or for Java alone. */
static bool is_for_others(struct slice name, const char *value)
{
	static const char *const prefixes[] = {"schema.registry.", "basic.auth.", "bearer.auth.",
					       "sasl.login.", "sasl.client.callback."};

	for (size_t i = 0; i < COUNT(prefixes); i++)
		if (slice_starts(name, prefixes[i]))
			return true;
	return slice_ends(name, "serializer") ||
	       (slice_is(name, "ssl.endpoint.identification.algorithm") && !*value);
}

static void keep_ours(struct kafka_settings *settings)
{
	const char *name;
	json_t *value;
	void *next;

	if (!settings->cloud && kafka_setting(settings, JAAS_PROPERTY))
		die_usage(JAAS_PROPERTY " has no username and password; set sasl.username and "
					"sasl.password, or use --kafka-auth");
	json_object_del(settings->properties, JAAS_PROPERTY);
	json_object_foreach_safe(settings->properties, next, name, value)
		if (is_for_others(slice_of(name), json_string_value(value)))
			json_object_del(settings->properties, name);
}

/* The file that kcat would read. */
static void put_default_file(json_t *properties)
{
	const char *named = env_text("KCAT_CONFIG"), *home = env_text("HOME");
	char *usual = xformat("%s/.config/kcat.conf", home ? home : "");

	if (named)
		put_file(properties, named);
	else if (home && access(usual, F_OK) == 0)
		put_file(properties, usual);
	free(usual);
}

/* Takes a parent's settings, unless the brokers differ: credentials are for one cluster. */
static bool inherit(struct kafka_settings *settings, const char *brokers)
{
	const char *text = env_text(INHERITED), *theirs;
	json_t *parent = text && brokers ? json_loads(text, 0, NULL) : NULL, *properties;
	int cloud, auth;
	bool same = json_unpack(parent, "{s:o, s:i, s:i}", "properties", &properties, "cloud",
				&cloud, "auth", &auth) == 0 &&
		    (theirs = document_text(properties, BROKERS)) && strcmp(theirs, brokers) == 0;

	if (same) {
		json_object_update(settings->properties, properties);
		if (document_text(parent, "secrets"))
			secrets_take(document_text(parent, "secrets"), settings->properties);
		settings->cloud = settings->cloud ? settings->cloud : (enum kafka_cloud)cloud;
		settings->auth = settings->auth ? settings->auth : (enum auth_mode)auth;
	}
	json_decref(parent);
	return same;
}

const struct kafka_settings *kafka_settings_load(const struct kafka_options *options,
						 enum auth_mode auth)
{
	struct kafka_settings *settings = NEW(struct kafka_settings);
	const char *usual_brokers = env_text("KAFKA_BROKERS");
	json_t *properties = json_object();
	struct error err;

	*settings = (struct kafka_settings){
		.properties = properties,
		.cloud = options->cloud,
		.auth = auth,
		.connect_ms = options->connect_ms ? options->connect_ms : CONNECT_MS,
		.outage_ms = options->outage_ms ? options->outage_ms : OUTAGE_MS,
		.quiet = options->quiet,
	};
	if (!options->config_file &&
	    !inherit(settings, options->brokers ? options->brokers : usual_brokers))
		put_default_file(properties);
	if (usual_brokers)
		put_brokers(properties, usual_brokers);
	if (options->config_file)
		put_file(properties, options->config_file);
	for (size_t i = 0; i < options->properties.count; i++)
		if (!properties_add(properties, slice_of(options->properties.items[i]), &err))
			die_usage("-X: %s", err.message);
	if (options->brokers)
		put_brokers(properties, options->brokers);
	if (!json_string_length(json_object_get(properties, BROKERS)))
		die_usage("no brokers; give -b HOST:PORT or set KAFKA_BROKERS");
	keep_ours(settings);
	return settings;
}

const char *kafka_setting(const struct kafka_settings *settings, const char *name)
{
	return document_text(settings->properties, name);
}

void kafka_settings_export(const struct kafka_settings *settings)
{
	json_t *plain = json_object(), *secrets = json_object(), *value;
	const char *name;

	json_object_foreach(settings->properties, name, value)
		json_object_set(is_secret(slice_of(name)) ? secrets : plain, name, value);
	char *path = json_object_size(secrets) ? secrets_offer(secrets) : NULL;
	json_t *all = json_pack("{s:o, s:s*, s:i, s:i}", "properties", plain, "secrets", path,
				"cloud", (int)settings->cloud, "auth", (int)settings->auth);
	struct buf text = {0};

	document_put(&text, all);
	if (setenv(INHERITED, buf_str(&text), 1) < 0 ||
	    setenv("KAFKA_BROKERS", kafka_setting(settings, BROKERS), 1) < 0)
		die("cannot set the environment: %m");
	buf_free(&text);
	json_decref(all);
	json_decref(secrets);
	free(path);
}
