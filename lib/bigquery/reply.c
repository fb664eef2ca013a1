#include "bigquery/reply.h"

#include <curl/curl.h>
#include <endian.h>

#include "proto/wire.h"

/* A flag for compression, and the length. */
#define FRAME_BYTES 5

/* AppendRowsResponse, google.rpc.Status and RowError */
enum { RESPONSE_RESULT = 1, RESPONSE_ERROR, RESPONSE_ROW_ERRORS = 4 };
enum { STATUS_CODE = 1, STATUS_MESSAGE };
enum { ROW_INDEX = 1, ROW_MESSAGE = 3 };
enum { CODE_INVALID_ARGUMENT = 3, CODE_NOT_FOUND = 5, CODE_UNAUTHENTICATED = 16 };

static const struct {
	const char *name;
	bool transient;
} codes[] = {
	{"OK", false},
	{"CANCELLED", true},
	{"UNKNOWN", true},
	{"INVALID_ARGUMENT", false},
	{"DEADLINE_EXCEEDED", true},
	{"NOT_FOUND", false},
	{"ALREADY_EXISTS", false},
	{"PERMISSION_DENIED", false},
	{"RESOURCE_EXHAUSTED", true},
	{"FAILED_PRECONDITION", false},
	{"ABORTED", true},
	{"OUT_OF_RANGE", false},
	{"UNIMPLEMENTED", false},
	{"INTERNAL", true},
	{"UNAVAILABLE", true},
	{"DATA_LOSS", false},
	{"UNAUTHENTICATED", false},
};

/* Takes fields from `rest` up to the next one of this number and type. */
static bool take_field(struct slice *rest, uint32_t number, enum wire_type type,
		       struct wire_field *field)
{
	struct wire_reader in = wire_open(*rest);

	while (wire_more(&in) && wire_take_field(&in, field)) {
		if (field->number == number && field->type == type) {
			*rest = (struct slice){(const char *)in.at, in.end - in.at};
			return true;
		}
	}
	return false;
}

static uint64_t number_in(struct slice message, uint32_t number)
{
	struct wire_field field;

	return take_field(&message, number, WIRE_VARINT, &field) ? field.value : 0;
}

static struct slice bytes_in(struct slice message, uint32_t number)
{
	struct wire_field field;

	return take_field(&message, number, WIRE_BYTES, &field) ? wire_content(&field) : SLICE("");
}

static bool has_field(struct slice message, uint32_t number)
{
	struct wire_field field;

	return take_field(&message, number, WIRE_BYTES, &field);
}

struct slice append_reply_message(const struct http_response *response)
{
	struct slice body = buf_slice(&response->body);
	uint32_t len;

	if (body.len < FRAME_BYTES || body.data[0])
		return SLICE("");
	memcpy(&len, body.data + 1, sizeof(len));
	body = slice_after(body, FRAME_BYTES);
	return be32toh(len) == body.len && wire_is_message(body) ? body : SLICE("");
}

bool append_reply_next_row_error(struct slice *rest, struct append_row_error *error)
{
	struct wire_field field;

	if (!take_field(rest, RESPONSE_ROW_ERRORS, WIRE_BYTES, &field))
		return false;
	error->index = number_in(wire_content(&field), ROW_INDEX);
	error->message = bytes_in(wire_content(&field), ROW_MESSAGE);
	return true;
}

/* False if there is none. */
static bool call_status(const struct http_response *response, uint64_t *code)
{
	struct slice text = http_header_get(&response->headers, "grpc-status");

	return text.data && slice_to_uint64(text, code);
}

bool append_reply_is_over(const struct http_response *response)
{
	uint64_t code;

	return append_reply_message(response).len || call_status(response, &code) ||
	       (response->status && !http_ok(response));
}

static bool tells_of_other_columns(const char *message)
{
	return strstr(message, "extra field") || strstr(message, "extra proto field") ||
	       strstr(message, "field mismatched");
}

static enum append_outcome judge_status(uint64_t code, struct slice message, struct error *err)
{
	bool known = code < COUNT(codes);

	error_set(err, "%s: %.*s", known ? codes[code].name : "an unknown status",
		  SLICE_ARG(message));
	if (code == CODE_UNAUTHENTICATED)
		return APPEND_DENIED;
	if (code == CODE_NOT_FOUND ||
	    (code == CODE_INVALID_ARGUMENT && tells_of_other_columns(err->message)))
		return APPEND_OTHER_TABLE;
	return known && codes[code].transient ? APPEND_TRY_AGAIN : APPEND_FAILED;
}

static enum append_outcome judge_call(const struct http_response *response, uint64_t code,
				      struct error *err)
{
	struct slice coded = http_header_get(&response->headers, "grpc-message");
	char *text = coded.len ? curl_easy_unescape(NULL, coded.data, (int)coded.len, NULL) : NULL;
	enum append_outcome outcome =
		judge_status(code, slice_of(text ? text : "no cause given"), err);

	curl_free(text);
	return outcome;
}

enum append_outcome append_reply_judge(const struct http_response *response, struct error *err)
{
	struct slice message = append_reply_message(response),
		     error = bytes_in(message, RESPONSE_ERROR);
	uint64_t code;
	bool ended = call_status(response, &code);

	if (!ended && !http_ok(response)) {
		http_explain(response, err);
		if (http_is_denied(response))
			return APPEND_DENIED;
		return http_status_is_transient(response->status) ? APPEND_TRY_AGAIN
								  : APPEND_FAILED;
	}
	if (has_field(message, RESPONSE_ROW_ERRORS))
		return APPEND_ROWS_REFUSED;
	if (number_in(error, STATUS_CODE))
		return judge_status(number_in(error, STATUS_CODE), bytes_in(error, STATUS_MESSAGE),
				    err);
	if (has_field(message, RESPONSE_RESULT))
		return APPEND_DONE;
	if (ended && code)
		return judge_call(response, code, err);
	error_set(err, "the call ended without an acknowledgement");
	return APPEND_TRY_AGAIN;
}
