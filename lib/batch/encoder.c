#include "batch/encoder.h"

#include <stdatomic.h>
#include <stdlib.h>

#define IN_MEMORY_BYTES ((size_t)256 << 10)
/* Many encoders share a file, which costs them nothing to make. */
#define SHARED_IN_MEMORY_BYTES ((size_t)32 << 10)
#define STEP_BYTES ((size_t)160 << 10)
/* Of all finished objects together. Each that finds room is spared the way through a file. */
#define MAX_KEPT_BYTES ((size_t)24 << 20)

static atomic_size_t kept_bytes;

struct object_encoder {
	struct compressor *compressor;
	struct parquet_writer *writer;
	struct buf out;
	struct scratch *scratch, own_scratch;
	struct scratch_extents spilled; /* what comes before `out` */
	size_t kept;			/* its part of `kept_bytes` */
	bool lacks_room;
};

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
	return encoder;
}

static bool spill(struct object_encoder *encoder, struct error *err)
{
	encoder->lacks_room =
		!scratch_add(encoder->scratch, &encoder->spilled, buf_slice(&encoder->out), err);
	encoder->out.len = 0;
	return !encoder->lacks_room;
}

bool object_encoder_lacks_room(const struct object_encoder *encoder)
{
	return encoder->lacks_room;
}

static bool spill_if_large(struct object_encoder *encoder, struct error *err)
{
	bool alone = encoder->scratch == &encoder->own_scratch;

	return encoder->out.len < (alone ? IN_MEMORY_BYTES : SHARED_IN_MEMORY_BYTES) ||
	       spill(encoder, err);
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
		if (!spill_if_large(encoder, err))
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
	return copy(encoder->writer, reader, &encoder->out, err) && spill_if_large(encoder, err);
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

static bool may_keep(struct object_encoder *encoder)
{
	size_t len = encoder->out.len;

	if (len < IN_MEMORY_BYTES)
		return true;
	if (atomic_fetch_add(&kept_bytes, len) + len <= MAX_KEPT_BYTES)
		encoder->kept = len;
	else
		atomic_fetch_sub(&kept_bytes, len);
	return encoder->kept;
}

bool object_encoder_finish(struct object_encoder *encoder, struct body *body, struct error *err)
{
	if (encoder->writer)
		parquet_writer_finish(encoder->writer, &encoder->out);
	else
		compressor_finish(encoder->compressor, &encoder->out);
	free_codec(encoder);
	if (!encoder->spilled.count && may_keep(encoder)) {
		*body = body_of(buf_slice(&encoder->out));
		return true;
	}
	if (!spill(encoder, err))
		return false;
	buf_free(&encoder->out);
	*body = scratch_body(encoder->scratch, &encoder->spilled);
	return true;
}

void object_encoder_free(struct object_encoder *encoder)
{
	if (!encoder)
		return;
	free_codec(encoder);
	buf_free(&encoder->out);
	scratch_extents_free(&encoder->spilled);
	scratch_close(&encoder->own_scratch);
	atomic_fetch_sub(&kept_bytes, encoder->kept);
	free(encoder);
}
