#include "registry/schema.h"

#include <strings.h>

#include "base/file.h"
#include "base/uuid.h"
#include "bytes/cache.h"

const struct schema_format_names schema_formats[SCHEMA_FORMATS] = {
	[SCHEMA_AVRO] = {"Avro", "AVRO", ".avsc", "avro-decode", "avro-encode"},
	[SCHEMA_PROTOBUF] = {"Protobuf", "PROTOBUF", ".proto", "pb-decode", "pb-encode"},
	[SCHEMA_JSON] = {"JSON Schema", "JSON", ".json", "json-decode", NULL},
};

bool schema_format_of_path(const char *path, enum schema_format *format)
{
	const char *extension = strrchr(path, '.');

	for (enum schema_format each = 0; extension && each < SCHEMA_FORMATS; each++) {
		if (strcasecmp(extension, schema_formats[each].extension) == 0) {
			*format = each;
			return true;
		}
	}
	return false;
}

struct schema *schema_new(enum schema_format format, struct slice text, const char *label)
{
	struct schema *schema = NEW(struct schema);

	schema->format = format;
	schema->text = (struct slice){slice_dup(text), text.len};
	schema->label = xstrdup(label);
	return schema;
}

struct schema *schema_from_file(const char *path, enum schema_format format, struct error *err)
{
	enum schema_format named;
	bool binary = format == SCHEMA_PROTOBUF && !schema_format_of_path(path, &named);
	struct schema *schema = NULL;
	struct buf text = {0};

	/* protoc accepts an empty file, which is also what a failed <(git show ...) leaves. */
	if ((binary ? file_read(path, &text, err) : text_file_read(path, &text, err)) &&
	    (slice_trim(buf_slice(&text)).len || fail(err, "%s is empty, not a schema", path))) {
		schema = schema_new(format, buf_slice(&text), path);
		schema->path = schema->label;
		schema->cache = cache_of_run("schemas");
	}
	buf_free(&text);
	return schema;
}

static bool is_listed(const struct schema_references *all, const char *name)
{
	for (size_t i = 0; i < all->count; i++)
		if (strcmp(all->items[i]->name, name) == 0)
			return true;
	return false;
}

static void add_references(struct schema_references *all, const struct schema *schema)
{
	for (size_t i = 0; i < schema->references.count; i++) {
		const struct schema_reference *reference = &schema->references.items[i];

		if (is_listed(all, reference->name))
			continue;
		add_references(all, reference->schema);
		LIST_PUSH(all, reference);
	}
}

struct schema_references schema_all_references(const struct schema *schema)
{
	struct schema_references all = {0};

	add_references(&all, schema);
	return all;
}

static json_t *unless_zero(int64_t number)
{
	return number ? json_integer(number) : NULL;
}

json_t *schema_references_json(const struct schema *schema)
{
	json_t *list = json_array();

	for (size_t i = 0; i < schema->references.count; i++) {
		const struct schema_reference *each = &schema->references.items[i];

		json_array_append_new(list, json_pack("{s:s, s:s, s:o*}", "name", each->name,
						      "subject", each->subject, "version",
						      unless_zero(each->version)));
	}
	return list;
}

json_t *schema_summary(const struct schema *schema)
{
	return json_pack(
		"{s:s*, s:o*, s:o*, s:s*, s:o*, s:o*, s:s, s:o*}", "subject", schema->subject,
		"version", unless_zero(schema->version), "id", unless_zero(schema->id), "guid",
		schema->guid, "globalId", unless_zero(schema->global_id), "contentId",
		unless_zero(schema->content_id), "schemaType", schema_formats[schema->format].type,
		"references", schema->references.count ? schema_references_json(schema) : NULL);
}

bool schema_id_of(const struct schema *schema, enum schema_id_kind kind, struct schema_id *id)
{
	const int64_t numbers[] = {
		[ID_NUMBER] = schema->id,
		[ID_GLOBAL] = schema->global_id,
		[ID_CONTENT] = schema->content_id,
	};

	*id = (struct schema_id){.kind = kind};
	if (kind == ID_GUID)
		return schema->guid && uuid_parse(slice_of(schema->guid), id->guid);
	id->number = numbers[kind];
	return id->number != 0;
}

static const char *const id_prefixes[] = {
	[ID_NUMBER] = "",
	[ID_GLOBAL] = "global:",
	[ID_CONTENT] = "content:",
};

void schema_id_format(struct buf *out, const struct schema_id *id)
{
	if (id->kind == ID_GUID) {
		uuid_format(out, id->guid);
		return;
	}
	buf_add_str(out, id_prefixes[id->kind]);
	buf_add_int(out, id->number);
}

bool schema_id_parse(struct slice text, struct schema_id *id)
{
	*id = (struct schema_id){.kind = ID_NUMBER};
	if (slice_starts(text, id_prefixes[ID_GLOBAL]))
		id->kind = ID_GLOBAL;
	if (slice_starts(text, id_prefixes[ID_CONTENT]))
		id->kind = ID_CONTENT;
	if (slice_to_int64(slice_without_prefix(text, id_prefixes[id->kind]), &id->number))
		return id->number >= 0 && (id->kind != ID_NUMBER || id->number <= INT32_MAX);
	*id = (struct schema_id){.kind = ID_GUID};
	return uuid_parse(text, id->guid);
}
