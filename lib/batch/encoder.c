#include "batch/encoder.h"

#include <stdatomic.h>
#include <stdlib.h>

#define IN_MEMORY_BYTES ((size_t)256 << 10)
/* Many encoders share a file, which costs them nothing to make. */
#define SHARED_IN_MEMORY_BYTES ((size_t)32 << 10)
#define STEP_BYTES ((size_t)160 << 10)
/* Of all Parquet objects together. Each that finds room is spared the way through a file. */
#define MAX_KEPT_BYTES ((size_t)16 << 20)
#define MAX_KEPT_BYTES_EACH (MAX_KEPT_BYTES / 4)

static atomic_size_t kept_bytes;

struct object_encoder {
	struct compressor *compressor;
	struct parquet_writer *writer;
	struct buf out;
	struct scratch *scratch, own_scratch;
	struct scratch_extents spilled; /* what comes before `out` */
	size_t kept;			/* its part of `kept_bytes` */
	bool lacks_room;
	struct error err; /* then, why */
};

static void stop_keeping(struct object_encoder *encoder)
{
	atomic_fetch_sub(&kept_bytes, encoder->kept);
	encoder->kept = 0;
}

static void spill(struct object_encoder *encoder)
{
	encoder->lacks_room =
		encoder->lacks_room || !scratch_add(encoder->scratch, &encoder->spilled,
						    buf_slice(&encoder->out), &encoder->err);
	encoder->out.len = 0;
	if (encoder->kept)
		buf_free(&encoder->out);
	stop_keeping(encoder);
}

static bool may_keep(struct object_encoder *encoder)
{
	size_t more = encoder->out.len - encoder->kept;

	if (!encoder->writer || encoder->spilled.count || encoder->out.len > MAX_KEPT_BYTES_EACH)
		return false;
	encoder->kept += more;
	return atomic_fetch_add(&kept_bytes, more) + more <= MAX_KEPT_BYTES;
}

static void spill_if_large(void *context)
{
	struct object_encoder *encoder = context;
	bool alone = encoder->scratch == &encoder->own_scratch;

	if (encoder->out.len >= (alone ? IN_MEMORY_BYTES : SHARED_IN_MEMORY_BYTES) &&
	    !may_keep(encoder))
		spill(encoder);
}

static bool has_room(const struct object_encoder *encoder, struct error *err)
{
	if (encoder->lacks_room)
		*err = encoder->err;
	return !encoder->lacks_room;
}

bool object_encoder_lacks_room(const struct object_encoder *encoder)
{
	return encoder->lacks_room;
}

struct object_encoder *object_encoder_new(const struct object_format *format,
					  struct scratch *shared)
{
	struct object_encoder *encoder = NEW(struct object_encoder);

	encoder->scratch = shared ? shared : &encoder->own_scratch;
	if (format->blend)
		encoder->writer = parquet_blend_writer(format->blend, format->parquet_compression);
	else if (format->parquet)
		encoder->writer = parquet_writer_new(format->parquet, format->parquet_compression);
	else
		encoder->compressor = compressor_new(format->compression);
	if (encoder->writer)
		parquet_writer_relieve_by(encoder->writer, spill_if_large, encoder);
	if (encoder->writer && format->group_bytes)
		parquet_writer_limit_groups(encoder->writer, format->group_bytes);
	return encoder;
}

static bool take_rows(void *context, struct slice bytes, struct error *err)
{
	struct object_encoder *encoder = context;

	/* In steps, so that one long row does not leave each encoder with a large buffer. */
	do {
		struct slice step = {bytes.data, bytes.len < STEP_BYTES ? bytes.len : STEP_BYTES};

		if (encoder->writer)
			parquet_writer_add(encoder->writer, step, &encoder->out);
		else
			compressor_add(encoder->compressor, step, &encoder->out);
		spill_if_large(encoder);
		if (!has_room(encoder, err))
			return false;
		bytes = slice_after(bytes, step.len);
	} while (bytes.len);
	return true;
}

struct receiver object_encoder_input(struct object_encoder *encoder)
{
	return (struct receiver){take_rows, encoder};
}

bool object_encoder_copy(struct object_encoder *encoder, __typeof__(parquet_writer_copy) *copy,
			 struct parquet_reader *reader, struct error *err)
{
	return copy(encoder->writer, reader, &encoder->out, err) && has_room(encoder, err);
}

static void free_codec(struct object_encoder *encoder)
{
	if (encoder->writer)
		parquet_writer_free(encoder->writer);
	if (encoder->compressor)
		compressor_free(encoder->compressor);
	encoder->writer = NULL;
	encoder->compressor = NULL;
}

bool object_encoder_finish(struct object_encoder *encoder, struct body *body, struct error *err)
{
	if (encoder->writer)
		parquet_writer_finish(encoder->writer, &encoder->out);
	else
		compressor_finish(encoder->compressor, &encoder->out);
	if (!encoder->spilled.count && (encoder->out.len < IN_MEMORY_BYTES || may_keep(encoder))) {
		*body = body_of(buf_slice(&encoder->out));
	} else {
		spill(encoder);
		buf_free(&encoder->out);
		*body = scratch_body(encoder->scratch, &encoder->spilled);
	}
	free_codec(encoder);
	return has_room(encoder, err);
}

void object_encoder_free(struct object_encoder *encoder)
{
	if (!encoder)
		return;
	free_codec(encoder);
	buf_free(&encoder->out);
	scratch_extents_free(&encoder->spilled);
	scratch_close(&encoder->own_scratch);
	stop_keeping(encoder);
	free(encoder);
}
