#include "codec/decoder.h"

#include <inttypes.h>

#include "base/units.h"
#include "codec/catalog.h"
#include "codec/part.h"
#include "record/filter.h"
#include "record/message.h"

/* The decoding of values, or of keys. */
struct lane {
	const struct part *part;
	const struct decoder_format *format;
	bool pass_others;
	void *bare;
	struct catalog catalog;
	struct buf bytes, header, text;
	struct scanner scanner;

	int64_t unknown_fields, unknown_records;
	struct buf unknown_example;
};

struct decoder {
	struct lane values, keys;
	bool decode_keys;
};

/* What a lane found to do for one record. */
struct job {
	void *prepared;			   /* NULL if there is nothing to do */
	const struct catalog_entry *entry; /* NULL if bare */
	struct decoding decoding;
};

static void *prepare(void *context, const struct schema *writer, struct error *err)
{
	const struct lane *lane = context;
	const struct decoder_format *format = lane->format;
	const struct schema *reader = lane->part->is_key ? NULL : format->reader;

	if (writer->format == format->format)
		return format->prepare(format->context, writer, reader, err);
	error_set(err, "%s is %s, not %s; use %s", writer->label,
		  schema_formats[writer->format].title, schema_formats[format->format].title,
		  schema_formats[writer->format].decoder);
	return NULL;
}

/* Finds the schema by `frame`, which is the body itself or a header. */
static bool follow_frame(struct lane *lane, struct slice *frame, struct job *job, struct error *err)
{
	bool in_header = frame != &job->decoding.body;
	struct schema_id id;

	if (!frame_take_id(frame, &id, err)) {
		if (in_header)
			return fail_in(err, "the header %s names no schema", lane->part->header);
		return lane->pass_others ||
		       fail_in(err,
			       "the %s has no schema id (for bare ones give a schema file; "
			       "--pass-others lets them by)",
			       lane->part->name);
	}
	const struct catalog_entry *entry = catalog_get(&lane->catalog, &id);

	if (!entry->prepared) {
		*err = entry->problem;
		return lane->pass_others && entry->schema &&
		       entry->schema->format != lane->format->format;
	}
	job->entry = entry;
	job->prepared = entry->prepared;
	return lane->format->format != SCHEMA_PROTOBUF ||
	       frame_take_path(frame, &job->decoding.path, err);
}

static bool find_job(struct lane *lane, const struct record *rec, struct job *job,
		     struct error *err)
{
	const struct part *part = lane->part;
	struct slice *body = &job->decoding.body, frame;
	enum bytes_state state = message_read_bytes(record_pipe(rec, part->name),
						    record_pipe(rec, part->binary_name), part->name,
						    body, &lane->bytes, err);

	if (state == BYTES_INVALID || state == BYTES_NULL)
		return state == BYTES_NULL;
	if (lane->bare) {
		job->prepared = state == BYTES_PRESENT ? lane->bare : NULL;
		return true;
	}
	const struct value *header = record_header(rec, part->header);

	if (state == BYTES_ABSENT) {
		if (part->is_key || !header || record_pipe(rec, part->id_name))
			return true;
		/* With its id in a header, the value may be a JSON object, which kconsume inlines.
		 */
		lane->bytes.len = 0;
		record_write_fields(rec, &lane->bytes);
		*body = buf_slice(&lane->bytes);
	}
	state = header ? message_get_bytes(header, "value", &frame, &lane->header, err)
		       : BYTES_ABSENT;
	return state != BYTES_INVALID &&
	       follow_frame(lane, state == BYTES_PRESENT ? &frame : body, job, err);
}

static void note_unknown_fields(struct lane *lane, const struct decoding *decoding)
{
	if (!lane->unknown_records++ && decoding->unknown_in)
		buf_printf(&lane->unknown_example, ", such as number %" PRIu32 " of %s",
			   decoding->unknown_number, decoding->unknown_in);
	lane->unknown_fields += decoding->unknown_fields;
}

/* Makes the decoded text, all that `out` holds, fit to be a record's fields. */
static bool shape_fields(struct lane *lane, const struct decoding *decoding, struct error *err)
{
	struct buf *out = decoding->out;

	if (out->data[0] != '{') {
		lane->text.len = 0;
		buf_add_slice(&lane->text, buf_slice(out));
		out->len = 0;
		buf_add_str(out, "{\"value\":");
		buf_add_slice(out, buf_slice(&lane->text));
		buf_add_char(out, '}');
	} else if (decoding->may_hold_pipe) {
		const struct value *fields = json_scan(&lane->scanner, buf_slice(out), err);

		if (!fields)
			return false;
		if (value_get(fields, "_pipe"))
			return fail(err, "the value has a field named _pipe, which is reserved");
	}
	return true;
}

static bool run_job(struct lane *lane, struct record *rec, struct job *job, size_t *room,
		    struct error *err)
{
	const struct part *part = lane->part;
	struct decoding *decoding = &job->decoding;

	if (part->is_key)
		record_unset_pipe(rec, part->binary_name);
	decoding->out = part->is_key ? record_set_pipe(rec, part->name) : record_set_fields(rec);
	if (!lane->format->decode(job->prepared, decoding, err))
		return job->entry ? fail_in(err, "%s", job->entry->schema->label) : false;
	if (decoding->out->len > *room)
		return fail(err, "decoded, the record would be longer than %d MiB",
			    (int)(JSON_MAX_BYTES / MIB));
	*room -= decoding->out->len;
	if (!part->is_key && !shape_fields(lane, decoding, err))
		return false;
	if (job->entry)
		buf_add_slice(record_set_pipe(rec, part->id_name), buf_slice(&job->entry->id_json));
	if (decoding->unknown_fields)
		note_unknown_fields(lane, decoding);
	return true;
}

static bool decode_part(struct lane *lane, struct record *rec, size_t *room, struct error *err)
{
	struct job job;

	/* Clearing the whole of it, with the path's indexes, would show in a profile. */
	job.prepared = NULL;
	job.entry = NULL;
	job.decoding.is_key = lane->part->is_key;
	job.decoding.path.depth = 0;
	job.decoding.may_hold_pipe = false;
	job.decoding.unknown_fields = 0;
	job.decoding.unknown_in = NULL;
	return find_job(lane, rec, &job, err) &&
	       (!job.prepared || run_job(lane, rec, &job, room, err));
}

/* A key that an earlier decoder has done has its id beside it, or is no longer a string. */
static bool key_is_decoded(const struct record *rec)
{
	const struct value *key = record_pipe(rec, "key");

	return (key && key->type != VALUE_STRING) || record_pipe(rec, key_part.id_name);
}

/* How long the decoded text may be, if the next stage is to read the line. */
static size_t room_in_line(const struct record *rec)
{
	const size_t ids_and_names = 256;
	size_t taken = rec->pipe->len + ids_and_names;

	if (taken > MIB) {
		const struct value *value = record_pipe(rec, value_part.binary_name);

		value = value ? value : record_pipe(rec, value_part.name);
		taken -= value ? value->len : 0;
	}
	return taken < JSON_MAX_BYTES ? JSON_MAX_BYTES - taken : 0;
}

static enum verdict decode_record(struct record *rec, void *context)
{
	struct decoder *decoder = context;
	struct error err;

	if (!rec->pipe)
		return RECORD_KEEP;
	size_t room = room_in_line(rec);

	if (!decode_part(&decoder->values, rec, &room, &err))
		return record_reject(rec, &err);
	if (decoder->decode_keys && !key_is_decoded(rec) &&
	    !decode_part(&decoder->keys, rec, &room, &err)) {
		error_prefix(&err, "key");
		return record_reject(rec, &err);
	}
	return RECORD_KEEP;
}

static void report_unknown_fields(struct lane *lane)
{
	if (lane->unknown_fields)
		report("left out %" PRId64 " field%s that the schema lacks, in %" PRId64 " %s%s%s",
		       lane->unknown_fields, lane->unknown_fields == 1 ? "" : "s",
		       lane->unknown_records, lane->part->name,
		       lane->unknown_records == 1 ? "" : "s", buf_str(&lane->unknown_example));
}

struct schema *decoder_reader_schema(const struct decoder_options *options,
				     enum schema_format format)
{
	if (!options->reader_schema)
		return NULL;
	return registry_file_or_subject(&options->registry, options->reader_schema, format);
}

static void lane_open(struct lane *lane, const struct part *part, void *bare,
		      const struct decoder_options *options, const struct decoder_format *format)
{
	*lane = (struct lane){
		.part = part,
		.format = format,
		.pass_others = options->pass_others,
		.bare = bare,
		.catalog = {.prepare = prepare, .context = lane},
	};
	if (!bare)
		lane->catalog.registry = registry_open(&options->registry);
}

int decoder_run(const struct decoder_options *options, const struct decoder_format *format)
{
	struct decoder decoder = {.decode_keys = options->key || format->bare_key};

	lane_open(&decoder.values, &value_part, format->bare_value, options, format);
	if (decoder.decode_keys)
		lane_open(&decoder.keys, &key_part, format->bare_key, options, format);
	int status = filter_run(&options->stream, decode_record, &decoder);

	report_unknown_fields(&decoder.values);
	report_unknown_fields(&decoder.keys);
	return status;
}
