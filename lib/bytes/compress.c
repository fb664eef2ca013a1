#include "bytes/compress.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/alloc.h"

#define ROOM (32 << 10)

struct compressor {
	enum compression kind;
	ZSTD_CCtx *zstd;
	struct isal_zstream gzip;
};

static void gzip_start(struct isal_zstream *gzip, uint8_t *level_buf)
{
	isal_deflate_init(gzip);
	gzip->gzip_flag = IGZIP_GZIP;
	/* Level 2 makes logs under 1% smaller, but its table does not stay in the cache. */
	gzip->level = 1;
	gzip->level_buf = level_buf;
	gzip->level_buf_size = ISAL_DEF_LVL1_SMALL;
}

struct compressor *compressor_new(enum compression kind)
{
	struct compressor *compressor = NEW(struct compressor);

	compressor->kind = kind;
	if (kind == COMPRESS_GZIP)
		gzip_start(&compressor->gzip, xmalloc(ISAL_DEF_LVL1_SMALL));
	if (kind == COMPRESS_ZSTD) {
		compressor->zstd = ZSTD_createCCtx();
		if (!compressor->zstd)
			die("out of memory");
		ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1);
	}
	return compressor;
}

static void gzip_run(struct isal_zstream *gzip, struct slice bytes, bool end, struct buf *out)
{
	gzip->next_in = (uint8_t *)bytes.data;
	gzip->avail_in = bytes.len;
	gzip->end_of_stream = end;
	do {
		gzip->next_out = (uint8_t *)buf_reserve(out, ROOM);
		gzip->avail_out = ROOM;
		if (isal_deflate(gzip) != COMP_OK)
			die("gzip compression failed");
		out->len += ROOM - gzip->avail_out;
	} while (end ? gzip->internal_state.state != ZSTATE_END : gzip->avail_in > 0);
	if (end)
		gzip_start(gzip, gzip->level_buf);
}

static void zstd_run(ZSTD_CCtx *zstd, struct slice bytes, bool end, struct buf *out)
{
	ZSTD_inBuffer in = {bytes.data, bytes.len, 0};
	size_t left;

	do {
		ZSTD_outBuffer room = {buf_reserve(out, ROOM), ROOM, 0};

		left = ZSTD_compressStream2(zstd, &room, &in, end ? ZSTD_e_end : ZSTD_e_continue);
		if (ZSTD_isError(left))
			die("zstd compression failed: %s", ZSTD_getErrorName(left));
		out->len += room.pos;
	} while (end ? left > 0 : in.pos < in.size);
}

static void run(struct compressor *compressor, struct slice bytes, bool end, struct buf *out)
{
	if (compressor->kind == COMPRESS_GZIP)
		gzip_run(&compressor->gzip, bytes, end, out);
	else if (compressor->kind == COMPRESS_ZSTD)
		zstd_run(compressor->zstd, bytes, end, out);
	else
		buf_add_slice(out, bytes);
}

void compressor_add(struct compressor *compressor, struct slice bytes, struct buf *out)
{
	while (bytes.len > 0) {
		size_t step = bytes.len < COMPRESS_MAX_STEP ? bytes.len : COMPRESS_MAX_STEP;

		run(compressor, (struct slice){bytes.data, step}, false, out);
		bytes = slice_after(bytes, step);
	}
}

void compressor_finish(struct compressor *compressor, struct buf *out)
{
	run(compressor, SLICE(""), true, out);
}

void compressor_free(struct compressor *compressor)
{
	ZSTD_freeCCtx(compressor->zstd);
	free(compressor->gzip.level_buf);
	free(compressor);
}
