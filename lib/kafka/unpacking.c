#include "kafka/unpacking.h"

#include <dlfcn.h>
#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

/* A megabyte of ordinary logs stays below this, so it is not fetched twice. */
#define MAX_UNPACKED_BYTES ((size_t)24 << 20)
/* gzip unpacks each batch twice, and a reply must yield at least one. */
#define ALWAYS_ALLOWED 2
#define GENERIC_ERROR ((size_t)-1)

#define ORIGINAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* Of the reply that this thread is taking apart. */
static _Thread_local struct {
	bool limited;
	size_t bytes, unpackings;
} reply;

static _Atomic long refusals;

static bool must_refuse(void)
{
	if (!reply.limited || reply.unpackings < ALWAYS_ALLOWED ||
	    reply.bytes <= MAX_UNPACKED_BYTES)
		return false;
	refusals++;
	return true;
}

static void count(size_t bytes)
{
	reply.bytes += bytes;
	reply.unpackings++;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

size_t ZSTD_decompress(void *to, size_t room, const void *from, size_t size)
{
	size_t result =
		must_refuse() ? GENERIC_ERROR : ORIGINAL(ZSTD_decompress)(to, room, from, size);

	if (result <= room)
		count(result);
	return result;
}

int inflateInit2_(z_streamp stream, int window, const char *version, int size)
{
	return must_refuse() ? Z_MEM_ERROR : ORIGINAL(inflateInit2_)(stream, window, version, size);
}

int inflateEnd(z_streamp stream)
{
	count(stream->total_out / 2);
	return ORIGINAL(inflateEnd)(stream);
}

LZ4F_errorCode_t LZ4F_createDecompressionContext(LZ4F_dctx **context, unsigned version)
{
	return must_refuse() ? GENERIC_ERROR
			     : ORIGINAL(LZ4F_createDecompressionContext)(context, version);
}

size_t LZ4F_decompress(LZ4F_dctx *context, void *to, size_t *written, const void *from,
		       size_t *taken, const LZ4F_decompressOptions_t *options)
{
	size_t result = ORIGINAL(LZ4F_decompress)(context, to, written, from, taken, options);

	count(*written);
	return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static rd_kafka_resp_err_t on_reply(rd_kafka_t *rk, int socket, const char *broker,
				    int32_t broker_id, int16_t api, int16_t version,
				    int32_t request, size_t size, int64_t time,
				    rd_kafka_resp_err_t code, void *opaque)
{
	(void)rk, (void)socket, (void)broker, (void)broker_id, (void)api, (void)version;
	(void)request, (void)size, (void)time, (void)code, (void)opaque;
	reply.limited = true;
	reply.bytes = reply.unpackings = 0;
	return RD_KAFKA_RESP_ERR_NO_ERROR;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is librdkafka's.
static rd_kafka_resp_err_t on_new(rd_kafka_t *rk, const rd_kafka_conf_t *conf, void *opaque,
				  char *why, size_t why_size)
{
	(void)conf, (void)opaque, (void)why, (void)why_size;
	return rd_kafka_interceptor_add_on_response_received(rk, "unpacking", on_reply, NULL);
}

void unpacking_limit(rd_kafka_conf_t *conf)
{
	rd_kafka_conf_interceptor_add_on_new(conf, "unpacking", on_new, NULL);
}

bool unpacking_was_limited(rd_kafka_resp_err_t code)
{
	if (!refusals || (code != RD_KAFKA_RESP_ERR__BAD_COMPRESSION &&
			  code != RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE))
		return false;
	refusals--;
	return true;
}
