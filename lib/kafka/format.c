#include "kafka/format.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

/* `at` follows the backslash. Returns the escape's length, or 0 if it is none. */
static size_t read_escape(const char *at, char *byte)
{
	static const char meaning[128] = {['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
	bool is_hex = at[0] == 'x' && isxdigit((unsigned char)at[1]);
	char digits[4] = {0}, *end;

	if (is_hex || isdigit((unsigned char)*at)) {
		memccpy(digits, at + is_hex, '\0', is_hex ? 2 : 3);
		*byte = (char)strtol(digits, &end, is_hex ? 16 : *at == '0' ? 8 : 10);
		return is_hex + (end - digits);
	}
	*byte = (char)(isalpha((unsigned char)*at) ? meaning[(unsigned char)*at] : *at);
	return *byte != '\0';
}

bool kcat_format_check(const char *format, struct error *err)
{
	char byte;

	for (const char *at = format; (at = strpbrk(at, "%\\")); at += 2)
		if (!at[1] || !(*at == '%' ? strchr("sSRkKtpoTh%", at[1]) != NULL
					   : read_escape(at + 1, &byte)))
			return fail(err, "'%.2s' means nothing; kconsume(1) lists what does", at);
	return true;
}

static void put_headers(struct buf *out, const rd_kafka_message_t *message)
{
	rd_kafka_headers_t *headers;
	const char *name;
	const void *value;
	size_t len;

	if (rd_kafka_message_headers(message, &headers))
		return;
	for (size_t i = 0; !rd_kafka_header_get_all(headers, i, &name, &value, &len); i++) {
		buf_printf(out, "%s%s=", i ? "," : "", name);
		buf_add_slice(out, value ? (struct slice){value, len} : SLICE("NULL"));
	}
}

static void put_token(struct buf *out, char token, const struct kafka_message *message)
{
	const rd_kafka_message_t *kafka = message->kafka;
	int64_t size = kafka->payload ? (int64_t)kafka->len : -1;

	switch (token) {
	case 's':
		buf_add(out, kafka->payload, kafka->len);
		break;
	case 'S':
		buf_add_int(out, size);
		break;
	case 'R':
		buf_add(out, &(uint32_t){htonl((uint32_t)size)}, sizeof(uint32_t));
		break;
	case 'k':
		buf_add(out, kafka->key, kafka->key_len);
		break;
	case 'K':
		buf_add_int(out, kafka->key ? (int64_t)kafka->key_len : -1);
		break;
	case 't':
		buf_add_str(out, message->partition->topic);
		break;
	case 'p':
		buf_add_int(out, kafka->partition);
		break;
	case 'o':
		buf_add_int(out, kafka->offset);
		break;
	case 'T':
		buf_add_int(out, rd_kafka_message_timestamp(kafka, NULL));
		break;
	case 'h':
		put_headers(out, kafka);
		break;
	default:
		buf_add_char(out, token);
	}
}

void kcat_format_message(struct buf *out, const char *format, const struct kafka_message *message)
{
	for (const char *at = format; *at; at++) {
		char byte = *at;

		if (byte == '%') {
			put_token(out, *++at, message);
			continue;
		}
		if (byte == '\\')
			at += read_escape(at + 1, &byte);
		buf_add_char(out, byte);
	}
}
