#include "kafka/settings.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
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
	       slice_ends(name, "passphrase");
}

/* Of librdkafka's two names for a property, the one that we look for. */
static const char *usual_name(const char *name)
{
	if (strcmp(name, "metadata.broker.list") == 0)
		return BROKERS;
	return strcmp(name, "sasl.mechanisms") == 0 ? "sasl.mechanism" : name;
}

bool kafka_add_property(const struct option_spec *spec, const char *value, struct error *err)
{
	char *equals = strchr(value, '=');

	if (!equals || equals == value)
		return fail(err, "expected NAME=VALUE");
	char *name = slice_dup(slice_trim((struct slice){value, equals - value}));

	option_add_pair(spec, xformat("%s%s", usual_name(name), equals), err);
	free(name);
	/* `value` lies in argv, which anyone can read with ps. */
	if (is_secret((struct slice){value, equals - value}))
		memset(equals + 1, '*', strlen(equals + 1));
	return true;
}

static bool put(json_t *properties, const char *name, struct slice value)
{
	json_t *text = json_stringn(value.data, value.len);

	return json_object_set_new(properties, usual_name(name), text) == 0;
}

/* Copies `field="..."` from the login line of a Java client's file. */
static bool put_from_jaas(json_t *properties, struct slice jaas, const char *field)
{
	const char *end = jaas.data + jaas.len;
	const char *at = memmem(jaas.data, jaas.len, field, strlen(field)), *close = NULL;
	char name[32];

	at = at ? at + strlen(field) : end;
	if (at < end && (*at == '"' || *at == '\''))
		close = memchr(at + 1, *at, end - at - 1);
	snprintf(name, sizeof(name), "sasl.%.*s", (int)strlen(field) - 1, field);
	return close && put(properties, name, (struct slice){at + 1, close - at - 1});
}

/* No message repeats the value, which may be a secret. */
static bool put_line(json_t *properties, struct slice line, struct error *err)
{
	const char *equals = memchr(line.data, '=', line.len);

	if (!equals || equals == line.data)
		return fail(err, "expected NAME=VALUE");
	struct slice name = slice_trim((struct slice){line.data, equals - line.data});
	struct slice value = slice_trim(slice_after(line, equals + 1 - line.data));

	if (slice_is(name, "sasl.jaas.config"))
		return (put_from_jaas(properties, value, "username=") &&
			put_from_jaas(properties, value, "password=")) ||
		       fail(err, "sasl.jaas.config has no quoted username and password; "
				 "set sasl.username and sasl.password, or use --kafka-auth");
	char *text = slice_dup(name);
	bool stored = put(properties, text, value);

	free(text);
	return stored || fail(err, "this is not UTF-8");
}

static void put_file(json_t *properties, const char *path)
{
	struct slice line;
	struct error err;
	int number = 0;

	for (struct slice rest = text_file_need(path); text_next_line(&rest, &line, &number);)
		if (!put_line(properties, line, &err))
			die_usage("%s:%d: %s", path, number, err.message);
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
		put(properties, BROKERS, slice_of(usual_brokers));
	if (options->config_file)
		put_file(properties, options->config_file);
	for (size_t i = 0; i < options->properties.count; i++)
		if (!put_line(properties, slice_of(options->properties.items[i]), &err))
			die_usage("-X: %s", err.message);
	if (options->brokers)
		put(properties, BROKERS, slice_of(options->brokers));
	if (!json_string_length(json_object_get(properties, BROKERS)))
		die_usage("no brokers; give -b HOST:PORT or set KAFKA_BROKERS");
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
