#include "registry/answer.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/set.h"
#include "base/utf8.h"
#include "bytes/cache.h"

#define DEFAULT_TIMEOUT_MS 30000

static const char *location(const struct registry_options *options)
{
	return options->location ? options->location : env_text("SCHEMA_REGISTRY_URL");
}

bool registry_named(const struct registry_options *options)
{
	return location(options) != NULL;
}

enum registry_kind registry_kind(const struct registry_options *options)
{
	struct slice where = slice_trim(slice_of(registry_named(options) ? location(options) : ""));

	if (slice_starts(where, GLUE_SCHEME))
		return REGISTRY_GLUE;
	where = slice_without_suffix(where, "/");
	if (slice_ends(where, APICURIO_2_PATH))
		return REGISTRY_APICURIO_2;
	return slice_ends(where, APICURIO_3_PATH) ? REGISTRY_APICURIO_3 : REGISTRY_CONFLUENT;
}

static const struct registry_backend *backend_for(const struct registry_options *options)
{
	const char *where = location(options);

	/* What may hold a password must not be echoed as a directory's name. */
	if (!strstr(where, "://") && (!strchr(where, '@') || access(where, F_OK) == 0))
		return &registry_directory;
	if (registry_kind(options) == REGISTRY_CONFLUENT)
		return &registry_server;
	return registry_kind(options) == REGISTRY_GLUE ? &registry_glue : &registry_apicurio;
}

static struct cache *open_cache(const struct registry_options *options)
{
	const char *named = options->cache ? options->cache : env_text("SCHEMA_REGISTRY_CACHE");

	return named ? cache_open(named) : cache_of_run("schemas");
}

struct registry *registry_open(const struct registry_options *options)
{
	if (!registry_named(options))
		die_usage("no schema registry: give -r URL or -r DIR, or set SCHEMA_REGISTRY_URL");
	struct registry *registry = NEW(struct registry);

	registry->backend = backend_for(options);
	if (options->context && registry->backend != &registry_server)
		die_usage("--registry-context is for a server with Confluent's API");
	registry->link.timeout_ms = options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
	registry->cache = open_cache(options);
	registry->last_known_will_do = options->last_known_will_do;
	registry->self = registry->backend->open(registry, location(options), options);
	return registry;
}

bool registry_minds_subjects(const struct registry *registry)
{
	return registry->minds_subjects;
}

json_t *registry_lacks(const struct registry *registry, struct error *err)
{
	error_set(err, "%s", registry->backend->instead);
	return NULL;
}

struct slice registry_context_of(const char *subject)
{
	const char *end = slice_starts(slice_of(subject), ":.") ? strchr(subject + 1, ':') : NULL;

	return (struct slice){subject, end ? end + 1 - subject : 0};
}

bool registry_is_namesake(const char *held, const char *subject)
{
	return held && subject && strcmp(held + registry_context_of(held).len, subject) == 0;
}

bool registry_reply_format(const json_t *schema, enum schema_format *format, struct error *err)
{
	const char *type = document_text(schema, "schemaType");

	for (*format = 0; *format < SCHEMA_FORMATS; ++*format)
		if (strcmp(type ? type : "AVRO", schema_formats[*format].type) == 0)
			return true;
	return fail(err, "its type is %s; only AVRO, PROTOBUF and JSON are known", type);
}

static const char *copy_member(const json_t *document, const char *name)
{
	const char *text = document_text(document, name);

	return text ? xstrdup(text) : NULL;
}

static void take_identity(struct schema *schema, const json_t *document)
{
	schema->id = registry_reply_int(document, "id");
	schema->guid = copy_member(document, "guid");
	schema->subject = copy_member(document, "subject");
	schema->version = registry_reply_int(document, "version");
	schema->global_id = json_integer_value(json_object_get(document, "globalId"));
	schema->content_id = json_integer_value(json_object_get(document, "contentId"));
}

/* The schemas of one answer, while they are made. */
struct assembly {
	const struct registry *registry;
	const json_t *answer;
	struct map schemas; /* by name; NULL while one is under way */
};

static struct schema *assemble(struct assembly *assembly, const struct registry_question *question,
			       struct error *err);

static bool assemble_references(struct assembly *assembly, struct schema *schema,
				const json_t *listed, struct error *err)
{
	struct registry_question question;
	struct schema_id id;
	const json_t *each;
	size_t i;

	json_array_foreach(listed, i, each) {
		if (!registry_question_of_reference(&question, each, &id, err))
			return false;
		struct schema *other = assemble(assembly, &question, err);

		if (!other)
			return fail_in(err, "its reference %s", document_text(each, "name"));
		LIST_PUSH(&schema->references, (struct schema_reference){copy_member(each, "name"),
									 xstrdup(question.subject),
									 question.version, other});
	}
	return true;
}

static struct schema *schema_of(struct assembly *assembly, const char *name, struct error *err)
{
	const json_t *document = json_object_get(assembly->answer, name);
	enum schema_format format;

	if (!registry_reply_format(document, &format, err))
		return NULL;
	struct schema *schema =
		schema_new(format, slice_of(document_text(document, "schema")), name);

	take_identity(schema, document);
	schema->path = copy_member(document, "path");
	schema->rules = json_incref(json_object_get(document, "ruleSet"));
	schema->cache = assembly->registry->cache;
	return assemble_references(assembly, schema, json_object_get(document, "references"), err)
		       ? schema
		       : NULL;
}

static struct schema *assemble(struct assembly *assembly, const struct registry_question *question,
			       struct error *err)
{
	char *name = registry_question_name(question);
	bool is_root = assembly->schemas.count == 0;
	struct schema *schema;

	if (set_add(&assembly->schemas, slice_of(name))) {
		schema = schema_of(assembly, name, err);
		map_entry(&assembly->schemas, slice_of(name))->value = schema;
	} else if (!(schema = map_get(&assembly->schemas, slice_of(name)))) {
		error_set(err, "references go round in a circle, at %s", name);
	}
	if (!schema && is_root)
		error_prefix(err, "%s", name);
	free(name);
	return schema;
}

static struct schema *schema_of_answer(const struct registry *registry, const json_t *answer,
				       const struct registry_question *question, struct error *err)
{
	struct assembly assembly = {registry, answer, {0}};
	struct schema *schema = assemble(&assembly, question, err);

	map_free(&assembly.schemas, NULL);
	return schema;
}

struct schema *registry_by_version(struct registry *registry, const char *subject, int version,
				   struct error *err)
{
	struct registry_question question = {.subject = subject, .version = version};
	json_t *answer = registry_answer(registry, &question, err);
	struct schema *schema = answer ? schema_of_answer(registry, answer, &question, err) : NULL;

	json_decref(answer);
	return schema;
}

/* All of an answer but under which subjects its schemas were found. */
static void put_content(struct buf *out, const json_t *answer)
{
	json_t *copy = json_deep_copy(answer), *document;
	const char *name;

	json_object_foreach(copy, name, document) {
		json_object_del(document, "subject");
		json_object_del(document, "version");
		json_object_del(document, "ts");
		json_object_del(document, "path");
	}
	document_put(out, copy);
	json_decref(copy);
}

struct schema *registry_by_id(struct registry *registry, const struct schema_id *id,
			      const char *subject, struct error *err)
{
	struct registry_question question = {.id = id, .subject = subject};
	json_t *answer = registry_answer(registry, &question, err);
	struct buf content = {0};

	if (!answer)
		return NULL;
	put_content(&content, answer);
	struct map_entry *same = map_entry(&registry->schemas, buf_slice(&content));

	if (!same->value)
		same->value = schema_of_answer(registry, answer, &question, err);
	struct schema *schema = same->value;

	if (schema && id->kind == ID_NUMBER)
		schema->id = (int32_t)id->number;
	buf_free(&content);
	json_decref(answer);
	return schema;
}

char *registry_split_name(const char *name, int *version)
{
	const char *colon = strrchr(name, ':');
	int64_t number = VERSION_LATEST;
	/* In ":.context:7" the last colon ends the context, and 7 is the subject. */
	bool ends_context = colon && colon + 1 == name + registry_context_of(name).len;

	*version = VERSION_LATEST;
	if (!colon || colon == name || ends_context)
		return xstrdup(name);
	if (strcmp(colon + 1, "latest") != 0 &&
	    !(slice_to_int64(slice_of(colon + 1), &number) && number > 0 && number <= INT_MAX))
		return xstrdup(name);
	*version = (int)number;
	return slice_dup((struct slice){name, colon - name});
}

struct schema *registry_by_name(struct registry *registry, const char *name, struct error *err)
{
	int version;
	char *subject = registry_split_name(name, &version);
	struct schema *schema = registry_by_version(registry, subject, version, err);

	free(subject);
	return schema;
}

static bool is_file(const struct registry_options *options, const char *name)
{
	struct stat status;

	return !registry_named(options) || (stat(name, &status) == 0 && !S_ISDIR(status.st_mode));
}

struct schema *registry_find(const struct registry_options *options, const char *name,
			     enum schema_format file_format)
{
	struct schema *schema;
	struct error err;

	if (is_file(options, name))
		schema = schema_from_file(name, file_format, &err);
	else if (!(schema = registry_by_name(registry_open(options), name, &err)))
		error_prefix(&err, "%s is no file, and no subject", name);
	if (!schema)
		die("%s", err.message);
	return schema;
}

struct schema *registry_file_or_subject(const struct registry_options *options, const char *name,
					enum schema_format format)
{
	enum schema_format named = format;

	/* Avro schemas are often saved as *.json. */
	if (schema_format_of_path(name, &named) && named == SCHEMA_JSON && format == SCHEMA_AVRO)
		named = format;
	struct schema *schema = registry_find(options, name, named);

	if (schema->format != format)
		die("%s is %s, not %s", name, schema_formats[schema->format].title,
		    schema_formats[format].title);
	return schema;
}

/* The body of a request about `schema`, whose references are enrolled on the way. */
static json_t *request_body(struct registry *registry, struct schema *schema, bool add,
			    struct error *err)
{
	for (size_t i = 0; i < schema->references.count; i++) {
		struct schema_reference *each = &schema->references.items[i];
		const char *enrolled_as = each->schema->subject;

		if (each->version)
			continue;
		if ((!enrolled_as || strcmp(enrolled_as, each->subject) != 0) &&
		    !registry_enrol(registry, each->subject, each->schema, add, err))
			return NULL;
		each->version = each->schema->version;
	}
	json_t *body = json_pack("{s:s%, s:s, s:o}", "schema", schema->text.data, schema->text.len,
				 "schemaType", schema_formats[schema->format].type, "references",
				 schema_references_json(schema));

	if (!body)
		error_set(err, "%s is not text, which a registry needs", schema->label);
	return body;
}

bool registry_enrol(struct registry *registry, const char *subject, struct schema *schema, bool add,
		    struct error *err)
{
	if (!*subject || !utf8_valid(slice_of(subject)))
		return fail(err, "a subject's name must be UTF-8, and not empty");
	if (!registry->backend->enrol)
		return registry_lacks(registry, err);
	if (schema->references.count && registry->backend == &registry_glue)
		return fail(err, "%s uses %s, but Glue takes only schemas that stand alone",
			    schema->label, schema->references.items[0].name);
	struct registry_question question = {
		.subject = subject, .posted = request_body(registry, schema, add, err), .add = add};
	json_t *answer = question.posted ? registry_answer(registry, &question, err) : NULL;

	json_decref(question.posted);
	if (!answer)
		return false;
	take_identity(schema, json_object_iter_value(json_object_iter(answer)));
	json_decref(answer);
	return true;
}

json_t *registry_subjects(struct registry *registry, struct error *err)
{
	return registry_versions(registry, NULL, err);
}

json_t *registry_versions(struct registry *registry, const char *subject, struct error *err)
{
	if (!registry->backend->list)
		return registry_lacks(registry, err);
	return registry->backend->list(registry->self, subject, false, err);
}

json_t *registry_test(struct registry *registry, const char *subject, int version,
		      struct schema *schema, struct error *err)
{
	if (!registry->backend->test)
		return registry_lacks(registry, err);
	json_t *body = request_body(registry, schema, false, err);
	json_t *reply =
		body ? registry->backend->test(registry->self, subject, version, body, err) : NULL;

	json_decref(body);
	return reply;
}

static json_t *ask_level(struct registry *registry, const char *subject, const char *level,
			 struct error *err)
{
	if (!registry->backend->level)
		return registry_lacks(registry, err);
	return registry->backend->level(registry->self, subject, level, err);
}

char *registry_level(struct registry *registry, const char *subject, struct error *err)
{
	json_t *reply = ask_level(registry, subject, NULL, err);
	char *level = reply ? xstrdup(json_string_value(reply)) : NULL;

	json_decref(reply);
	return level;
}

bool registry_set_level(struct registry *registry, const char *subject, const char *level,
			struct error *err)
{
	json_t *reply = ask_level(registry, subject, level, err);
	bool done = reply != NULL;

	json_decref(reply);
	return done;
}
