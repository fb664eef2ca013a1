#include "codec/json.h"

#include "codec/typing.h"
#include "derive/derive.h"
#include "record/filter.h"
#include "table/connect_json.h"
#include "table/typer.h"
#include "table/value_type.h"

struct json_context {
	bool typed;
	struct scanner scanner;
	struct typer typer;
};

struct json_writer {
	struct json_context *context;
	struct shape *declared; /* or NULL */
};

/* A $ref may name the schema's references, and nothing else. */
static const struct json_document *document_of(const struct schema *schema, struct error *err)
{
	json_t *root = document_parse(schema->text, err);

	if (!root) {
		error_prefix(err, "%s", schema->label);
		return NULL;
	}
	struct json_document *document = NEW(struct json_document);
	struct map *references = NEW(struct map);

	*document = (struct json_document){.root = root, .references = references};
	for (size_t i = 0; i < schema->references.count; i++) {
		const struct schema_reference *reference = &schema->references.items[i];
		const struct json_document *target = document_of(reference->schema, err);

		if (!target)
			return NULL;
		map_entry(references, slice_of(reference->name))->value = (void *)target;
	}
	return document;
}

static void *prepare(void *pointer, const struct schema *schema, const struct schema *reader,
		     struct error *err)
{
	struct json_writer writer = {.context = pointer};

	(void)reader;
	if (writer.context->typed) {
		const struct json_document *document = document_of(schema, err);

		if (!document)
			return NULL;
		struct column declared = derive_json_schema_column(json_root(document));

		if (declared.type == COLUMN_STRUCT)
			writer.declared = derive_shape_of(declared, false);
		else
			column_free(&declared);
	}
	return memcpy(NEW(struct json_writer), &writer, sizeof(writer));
}

static bool is_within_depth(const struct value *v, int depth)
{
	if (v->span <= (uint32_t)depth)
		return true;
	for (const struct value *inner = v + 1; inner < v + v->span; inner += inner->span)
		if (depth == 0 || !is_within_depth(inner, depth - 1))
			return false;
	return v->type < VALUE_ARRAY || depth > 0;
}

static bool decode(void *prepared, struct decoding *decoding, struct error *err)
{
	const struct json_writer *writer = prepared;
	struct json_context *context = writer->context;
	uint64_t signature = 0;
	const struct value *value = context->typed
					    ? json_scan_signed(&context->scanner, decoding->body,
							       value_number_kind, &signature, err)
					    : json_scan(&context->scanner, decoding->body, err);

	if (!value)
		return false;
	if (!is_within_depth(value, RENDER_MAX_DEPTH))
		return fail(err, "it is nested more than %d deep", RENDER_MAX_DEPTH);
	if (context->scanner.has_spaces)
		json_put_compact(decoding->out, value);
	else
		buf_add_slice(decoding->out, value_json(value));
	if (!context->typed || decoding->is_key || value->type != VALUE_OBJECT) {
		decoding->may_hold_pipe = value_get(value, "_pipe") != NULL;
		return true;
	}
	decoding->shape =
		typer_signed_shape(&context->typer, writer->declared, value, signature, err);
	/* The shape has every name of the value, which saves a search. */
	decoding->may_hold_pipe = decoding->shape && decoding->shape->pipe.name;
	return decoding->shape;
}

static bool put_payload(struct record *rec, struct connect_value payload, struct error *err)
{
	struct buf *out = record_set_fields(rec);

	if (payload.value->type == VALUE_NULL) {
		buf_add_str(out, "{}");
		buf_add_str(record_set_pipe(rec, "value"), "null");
		return record_retype(rec, err);
	}
	if (value_get(payload.value, "_pipe"))
		return fail(err, "the value has a field named _pipe, which is reserved");
	if (!connect_put_value(out, payload, true, err))
		return false;
	decoder_wrap_value(out);
	struct shape *declared = connect_shape(payload.schema);

	if (declared)
		record_set_shape(rec, declared);
	return record_retype(rec, err);
}

/* Connect's converter puts no frame before its JSON, so that comes as fields. */
static bool type_fields(struct record *rec, struct error *err)
{
	struct connect_value payload = connect_unwrap(rec->root, rec->pipe);

	return payload.schema ? put_payload(rec, payload, err) : typing_mend_shape(rec, err);
}

static enum verdict type_without_registry(struct record *rec, void *context)
{
	const struct decoder_options *options = context;
	struct error err;

	if (record_need_fields(rec, &err))
		return type_fields(rec, &err) ? RECORD_KEEP : record_reject(rec, &err);
	if (value_is(record_pipe(rec, "value"), VALUE_NULL))
		return record_retype(rec, &err) ? RECORD_KEEP : record_reject(rec, &err);
	if (options->pass_others || !record_pipe(rec, "value_b64"))
		return RECORD_KEEP;
	error_set(&err, "the value is not plain JSON; for a framed one, give -r");
	return record_reject(rec, &err);
}

int json_decoder_run(const struct decoder_options *options)
{
	struct json_context context = {.typed = options->render.typed};
	struct decoder_format format = {SCHEMA_JSON, &context, prepare, decode,
					.type_fields = type_fields};

	if (context.typed && !options->key && !registry_named(&options->registry))
		return filter_run(&options->stream, type_without_registry, (void *)options);
	return decoder_run(options, &format);
}
