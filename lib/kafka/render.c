#include "kafka/render.h"

#include "kafka/format.h"
#include "record/message.h"
#include "json/write.h"

static void put_position(struct buf *out, const struct kafka_message *message)
{
	struct kafka_partition *p = message->partition;
	int64_t ts = rd_kafka_message_timestamp(message->kafka, NULL);

	if (!p->record_start.len) {
		buf_add_str(&p->record_start, "{\"_pipe\":{\"topic\":");
		json_put_text(&p->record_start, slice_of(p->topic));
		buf_printf(&p->record_start, ",\"partition\":%d,\"offset\":", p->id);
	}
	buf_add_slice(out, buf_slice(&p->record_start));
	buf_add_int(out, message->kafka->offset);
	if (ts != NO_TIMESTAMP) {
		buf_add_slice(out, SLICE(",\"ts\":"));
		buf_add_int(out, ts);
	}
	if (p->from) {
		buf_add_slice(out, SLICE(",\"from\":"));
		buf_add_int(out, p->from);
	}
	buf_add_slice(out, SLICE(",\"log\":\""));
	buf_add_str(out, p->log.text);
	buf_add_char(out, '"');
}

static bool put_headers(struct buf *out, const rd_kafka_message_t *message, struct error *err)
{
	rd_kafka_headers_t *headers;
	rd_kafka_resp_err_t code = rd_kafka_message_headers(message, &headers);
	const char *name;
	const void *value;
	size_t len;

	if (code)
		return code == RD_KAFKA_RESP_ERR__NOENT ||
		       fail(err, "cannot read the headers: %s", rd_kafka_err2str(code));
	if (!rd_kafka_header_cnt(headers))
		return true;
	buf_add_str(out, ",\"headers\":[");
	for (size_t i = 0; !rd_kafka_header_get_all(headers, i, &name, &value, &len); i++) {
		json_put_comma(out);
		buf_add_char(out, '{');
		message_put_bytes(out, "name", slice_of(name));
		message_put_bytes(out, "value", (struct slice){value, len});
		buf_add_char(out, '}');
	}
	buf_add_char(out, ']');
	return true;
}

/* The value as an object whose members may stand beside `_pipe`, or NULL. */
static const struct value *as_fields(struct kafka_renderer *renderer, struct slice value)
{
	struct error ignored;

	if (renderer->raw || !value.len)
		return NULL;
	if (value.data[0] != '{' && !slice_starts(slice_trim(value), "{"))
		return NULL;
	const struct value *object = json_scan(&renderer->scanner, value, &ignored);

	return object && !value_member(object, SLICE("_pipe")) ? object : NULL;
}

/* Ends `_pipe` and the record. */
static void put_fields(struct buf *out, const struct value *object)
{
	buf_add_char(out, '}');
	if (object->span == 1) {
		buf_add_char(out, '}');
		return;
	}
	size_t brace = out->len;

	if (memchr(object->text, '\n', object->len) || memchr(object->text, '\r', object->len))
		json_put_compact(out, object);
	else
		buf_add_slice(out, value_json(object));
	out->data[brace] = ',';
}

static bool put_record(struct kafka_renderer *renderer, const struct kafka_message *message,
		       struct buf *out, struct error *err)
{
	const rd_kafka_message_t *kafka = message->kafka;
	struct slice value = {kafka->payload, kafka->len};
	const struct value *fields = as_fields(renderer, value);
	size_t start = out->len;

	put_position(out, message);
	if (kafka->key)
		message_put_bytes(out, "key", (struct slice){kafka->key, kafka->key_len});
	if (!put_headers(out, kafka, err))
		return false;
	if (fields) {
		put_fields(out, fields);
	} else {
		message_put_bytes(out, "value", value);
		buf_add_slice(out, SLICE("}}"));
	}
	return out->len - start <= JSON_MAX_BYTES ||
	       fail(err,
		    "the record would be longer than the limit of 64 MiB; -p %d -o %lld -c 1 -f %%s "
		    "prints the value, and kgroup reset -G GROUP -t %s -p %d --skip %lld moves a group past it",
		    kafka->partition, (long long)kafka->offset, message->partition->topic,
		    kafka->partition, (long long)kafka->offset);
}

bool kafka_render_record(struct kafka_renderer *renderer, const struct kafka_message *message,
			 struct buf *out, struct error *err)
{
	size_t start = out->len;

	if (put_record(renderer, message, out, err))
		return true;
	out->len = start;
	return fail(err, "%s[%d]@%lld: %s", message->partition->topic, message->partition->id,
		    (long long)message->kafka->offset, err->message);
}

bool kafka_render_message(struct kafka_renderer *renderer, const struct kafka_message *message,
			  struct buf *out, struct error *err)
{
	if (renderer->format) {
		kcat_format_message(out, renderer->format, message);
		return true;
	}
	if (!kafka_render_record(renderer, message, out, err))
		return false;
	buf_add_char(out, '\n');
	return true;
}
