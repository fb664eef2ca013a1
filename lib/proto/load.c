#include "proto/load.h"

#include <stdlib.h>

#include "base/base64.h"
#include "base/file.h"
#include "bytes/cache.h"
#include "proto/build.h"

/* Of a FileDescriptorSet, and what a cache has after those. */
enum { SET_FILE_FIELD = 1, KEPT_SOURCE_FIELD, KEPT_UNSURE_FIELD };

void *proto_own(struct proto_schema *schema, void *memory)
{
	LIST_PUSH(&schema->owned, memory);
	return memory;
}

void *proto_allocate(struct proto_schema *schema, size_t count, size_t size)
{
	return proto_own(schema, xcalloc(count, size));
}

enum proto_notation proto_notation_of(struct slice content)
{
	struct buf bytes = {0};
	bool is_base64 = base64_decode(&bytes, slice_trim(content)) && bytes.len;

	buf_free(&bytes);
	if (is_base64)
		return PROTO_AS_BASE64;
	for (size_t i = 0; i < content.len; i++) {
		unsigned char c = content.data[i];

		if (c < ' ' && (c < '\t' || c > '\r'))
			return PROTO_AS_SET;
	}
	return PROTO_AS_TEXT;
}

/* A registry's descriptor is called "default", or whatever its producer called it. */
static bool add_descriptor(struct buf *set, const char *name, struct slice base64)
{
	struct buf file = {0};
	bool valid = base64_decode(&file, slice_trim(base64)) && wire_is_message(buf_slice(&file));

	/* Of two names the last counts. */
	wire_put_bytes(&file, PROTO_FILE_NAME_FIELD, slice_of(name));
	wire_put_bytes(set, SET_FILE_FIELD, buf_slice(&file));
	buf_free(&file);
	return valid;
}

static bool is_given(const struct proto_source *source, struct slice descriptor)
{
	for (size_t i = 0; i < source->imports.count; i++)
		if (proto_implied_file(source->imports.items[i].name).data == descriptor.data)
			return true;
	return false;
}

/* protoc refuses a set with two different files of one name. */
static void add_implied(struct buf *set, const struct proto_source *source)
{
	struct wire_reader implied = wire_open(proto_implied_set());
	struct wire_field file;

	while (wire_take_field(&implied, &file))
		if (!is_given(source, wire_content(&file)))
			wire_put_bytes(set, SET_FILE_FIELD, wire_content(&file));
}

static bool gather_descriptors(const struct proto_source *source, struct buf *set, bool *has_text,
			       struct error *err)
{
	*has_text = proto_notation_of(source->content) == PROTO_AS_TEXT;
	if (!*has_text && !add_descriptor(set, PROTO_ROOT_NAME, source->content))
		return fail(err, "neither .proto text nor a descriptor");
	for (size_t i = 0; i < source->imports.count; i++) {
		const struct proto_import *import = &source->imports.items[i];

		if (proto_notation_of(import->content) == PROTO_AS_TEXT)
			*has_text = true;
		else if (!add_descriptor(set, import->name, import->content))
			return fail(err, "%s is neither .proto text nor a descriptor",
				    import->name);
	}
	return true;
}

/* Appends each directory's file of that name. */
static void put_namesakes(struct buf *out, struct strings directories, struct slice name)
{
	struct buf content = {0};
	struct error unused;

	for (size_t i = 0; i < directories.count; i++) {
		char *path = xformat("%s/%.*s", directories.items[i], SLICE_ARG(name));

		content.len = 0;
		if (file_read(path, &content, &unused)) {
			wire_put_bytes(out, KEPT_SOURCE_FIELD, slice_of(path));
			wire_put_bytes(out, KEPT_SOURCE_FIELD, buf_slice(&content));
		}
		free(path);
	}
	buf_free(&content);
}

/* Appends what the directories now hold of the set that `kept` starts with, and returns that set.
 */
static struct slice put_sources(struct buf *out, struct strings directories, struct slice kept)
{
	struct wire_reader files = wire_open(kept);
	struct slice set = {kept.data, 0};
	struct wire_field file, name;

	while (wire_take_field(&files, &file) && file.number == SET_FILE_FIELD) {
		struct wire_reader fields = wire_open(wire_content(&file));

		/* protoc writes the name first. */
		if (wire_take_field(&fields, &name))
			put_namesakes(out, directories, wire_content(&name));
		set.len = (const char *)files.at - kept.data;
	}
	return set;
}

static void put_inputs(struct buf *out, const struct proto_source *source, struct slice known)
{
	wire_put_bytes(out, 1, known);
	wire_put_bytes(out, 1, source->content);
	for (size_t i = 0; i < source->imports.count; i++) {
		wire_put_bytes(out, 1, slice_of(source->imports.items[i].name));
		wire_put_bytes(out, 1, source->imports.items[i].content);
	}
	for (size_t i = 0; i < source->directories.count; i++)
		wire_put_bytes(out, 2, slice_of(source->directories.items[i]));
}

/*
 * Files in directories may change, so a result is kept with their text. They may even change while
 * protoc reads them: unless they were the same before, the result only serves to name them.
 */
static bool compile(const struct proto_source *source, struct slice known, struct buf *set,
		    struct error *err)
{
	struct buf inputs = {0}, kept = {0}, before = {0}, after = {0};

	put_inputs(&inputs, source, known);
	bool made = cache_get(source->cache, buf_slice(&inputs), &kept);
	struct slice last = put_sources(&before, source->directories, buf_slice(&kept));

	made = made && slice_equal(slice_after(buf_slice(&kept), last.len), buf_slice(&before));
	if (made) {
		buf_add_slice(set, last);
	} else if ((made = proto_run_protoc(source, known, set, err)) && source->cache) {
		kept.len = 0;
		buf_add_slice(&kept, put_sources(&after, source->directories, buf_slice(set)));
		if (slice_equal(buf_slice(&before), buf_slice(&after)))
			buf_add_slice(&kept, buf_slice(&after));
		else
			wire_put_integer(&kept, KEPT_UNSURE_FIELD, true);
		cache_put(source->cache, buf_slice(&inputs), buf_slice(&kept));
	}
	buf_free(&inputs);
	buf_free(&kept);
	buf_free(&before);
	buf_free(&after);
	return made;
}

static bool make_set(const struct proto_source *source, struct buf *set, struct error *err)
{
	struct buf known = {0};
	bool has_text, made;

	if (proto_notation_of(source->content) == PROTO_AS_SET) {
		const char *foreign = file_foreign_format(source->content);

		buf_add_slice(set, source->content);
		return wire_is_message(source->content) ||
		       fail(err, "%s",
			    foreign ? foreign : "neither .proto text nor a descriptor set");
	}
	if (slice_starts(slice_trim(source->content), "{"))
		return fail(err, "this is JSON, not .proto text or a binary descriptor set");
	made = gather_descriptors(source, &known, &has_text, err);
	if (made && has_text) {
		add_implied(&known, source);
		made = compile(source, buf_slice(&known), set, err);
	} else {
		buf_add_slice(set, buf_slice(&known));
	}
	buf_free(&known);
	return made;
}

struct proto_schema *proto_load(const struct proto_source *source, struct error *err)
{
	struct proto_schema *schema = NEW(struct proto_schema);
	struct buf set = {0};
	bool loaded = make_set(source, &set, err) && proto_link(schema, buf_slice(&set), err) &&
		      proto_make_tables(schema, err);

	proto_own(schema, set.data);
	schema->label = proto_own(schema, xstrdup(source->label));
	if (loaded)
		return schema;
	/* protoc's messages have the label in them already. */
	if (!slice_starts(slice_of(err->message), source->label))
		error_prefix(err, "%s", source->label);
	proto_schema_free(schema);
	return NULL;
}
