#include "auth/properties.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/file.h"

#define OAUTH "sasl.oauthbearer."

struct synonym {
	const char *other, *usual;
};

static const struct synonym synonyms[] = {
	{"metadata.broker.list", "bootstrap.servers"},
	{"sasl.mechanisms", "sasl.mechanism"},
	{"request.required.acks", "acks"},
	{"topic.request.required.acks", "acks"},
	{"topic.acks", "acks"},
	{"message.send.max.retries", "retries"},
	{"max.in.flight.requests.per.connection", "max.in.flight"},
	{OAUTH "client.credentials.client.id", OAUTH "client.id"},
	{OAUTH "client.credentials.client.secret", OAUTH "client.secret"},
	{0},
};

/* Of Kafka's own login modules, and then of Strimzi's. */
static const struct synonym jaas_options[] = {
	{"username", "sasl.username"},
	{"password", "sasl.password"},
	{"clientId", OAUTH "client.id"},
	{"clientSecret", OAUTH "client.secret"},
	{"scope", OAUTH "scope"},
	{"oauth.client.id", OAUTH "client.id"},
	{"oauth.client.secret", OAUTH "client.secret"},
	{"oauth.scope", OAUTH "scope"},
	{"oauth.token.endpoint.uri", OAUTH "token.endpoint.url"},
	{0},
};

static const char *look_up(const struct synonym *synonym, struct slice name)
{
	while (synonym->other && !slice_is(name, synonym->other))
		synonym++;
	return synonym->usual;
}

const char *property_usual_name(const char *name)
{
	const char *usual = look_up(synonyms, slice_of(name));

	return usual ? usual : name;
}

static bool put(json_t *properties, const char *name, struct slice value)
{
	return json_object_set_new(properties, name, json_stringn(value.data, value.len)) == 0;
}

/* Takes the next `name="value"` of a login line. The quotes may be single, or left out. */
static bool next_jaas_option(struct slice *rest, struct slice *name, struct slice *value)
{
	if (!slice_split(rest, '=', name) || !rest->data)
		return false;
	*name = slice_trim(*name);
	size_t start = name->len, len = 0;

	while (start && !isspace((unsigned char)name->data[start - 1]))
		start--;
	*name = slice_after(*name, start);
	*rest = slice_trim(*rest);
	bool is_quoted = slice_starts(*rest, "\"") || slice_starts(*rest, "'");
	const char *ends = is_quoted ? (char[]){rest->data[0], '\0'} : " \t;";

	*rest = slice_after(*rest, is_quoted);
	while (len < rest->len && !strchr(ends, rest->data[len]))
		len++;
	*value = (struct slice){rest->data, len};
	if (is_quoted && len == rest->len)
		return false;
	*rest = slice_after(*rest, len + is_quoted);
	return true;
}

/* False if it has neither a password nor a client's secret. */
static bool put_jaas(json_t *properties, struct slice jaas)
{
	json_t *found = json_object();
	struct buf extensions = {0};
	struct slice name, value;

	for (struct slice rest = jaas; next_jaas_option(&rest, &name, &value);) {
		if (look_up(jaas_options, name))
			put(found, look_up(jaas_options, name), value);
		if (slice_starts(name, "extension_"))
			buf_printf(&extensions, "%s%.*s=%.*s", extensions.len ? "," : "",
				   SLICE_ARG(slice_without_prefix(name, "extension_")),
				   SLICE_ARG(value));
	}
	if (extensions.len)
		put(found, OAUTH "extensions", buf_slice(&extensions));
	/* Since Kafka 4.1 a client's secret may be a property of its own. */
	bool understood = memmem(jaas.data, jaas.len, "OAuthBearerLoginModule",
				 strlen("OAuthBearerLoginModule")) ||
			  (json_object_get(found, "sasl.username") &&
			   json_object_get(found, "sasl.password"));

	if (understood) {
		json_object_update(properties, found);
		json_object_del(properties, JAAS_PROPERTY);
	}
	json_decref(found);
	buf_free(&extensions);
	return understood;
}

bool properties_add(json_t *properties, struct slice line, struct error *err)
{
	struct slice name;

	if (!slice_split(&line, '=', &name) || !line.data || !name.len)
		return fail(err, "expected NAME=VALUE");
	char *text = slice_dup(slice_trim(name));
	bool stored = (strcmp(text, JAAS_PROPERTY) == 0 && put_jaas(properties, line)) ||
		      put(properties, property_usual_name(text), slice_trim(line));

	free(text);
	return stored || fail(err, "this is not UTF-8");
}

/*
 * Java writes every ":" and "=" of a value with a backslash. In any other value a backslash is
 * itself, and so it is in a bare name or password, where nothing tells the two apart.
 */
static bool is_escaped(struct slice line)
{
	struct slice name;

	slice_split(&line, '=', &name);
	name = slice_trim(name);
	for (size_t i = 0; i < line.len; i++)
		if (strchr(":=", line.data[i]) && (!i || line.data[i - 1] != '\\'))
			return false;
	return !slice_ends(name, "password") && !slice_ends(name, "username");
}

static void unescape(struct buf *line)
{
	struct slice rest = buf_slice(line);

	for (line->len = 0; rest.len; rest = slice_after(rest, 1))
		if (!slice_starts(rest, "\\:") && !slice_starts(rest, "\\="))
			line->data[line->len++] = *rest.data;
}

bool properties_read(json_t *properties, const char *path, struct error *err)
{
	struct buf file = {0}, whole = {0};
	struct slice line;
	int number = 0;
	bool ok = true;

	if (!text_file_read(path, &file, err))
		die("%s", err->message);
	for (struct slice rest = buf_slice(&file); ok && text_next_line(&rest, &line, &number);) {
		/* Only a login line goes on after a backslash: a password may end in one. */
		bool is_jaas = slice_starts(line, JAAS_PROPERTY);

		whole.len = 0;
		buf_add_slice(&whole, line);
		while (is_jaas && slice_ends(line, "\\") && text_next_line(&rest, &line, &number)) {
			whole.data[whole.len - 1] = ' ';
			buf_add_slice(&whole, line);
		}
		if (is_escaped(buf_slice(&whole)))
			unescape(&whole);
		ok = properties_add(properties, buf_slice(&whole), err);
	}
	buf_free(&file);
	buf_free(&whole);
	return ok || fail_in(err, "%s:%d", path, number);
}
