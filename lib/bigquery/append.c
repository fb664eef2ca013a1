#include "bigquery/append.h"

#include <endian.h>
#include <stdlib.h>

#include "base/clock.h"
#include "proto/wire.h"

#define METHOD "/google.cloud.bigquery.storage.v1.BigQueryWrite/AppendRows"
#define GRPC_EMULATOR "BIGQUERY_EMULATOR_GRPC"
/* Google asks for calls that last minutes. A new one has a new token. */
#define CALL_LIFE_MS (10 * 60000LL)

/* AppendRowsRequest, ProtoData, ProtoSchema and ProtoRows */
enum { REQUEST_STREAM = 1, REQUEST_DATA = 4, REQUEST_TRACE_ID = 6, REQUEST_MISSING_VALUES };
enum { DATA_SCHEMA = 1, DATA_ROWS };
enum { SCHEMA_DESCRIPTOR = 1 };
enum { ROWS_ROW = 1 };
enum { ENTRY_KEY = 1, ENTRY_VALUE };

void append_api_open(struct append_api *api, enum auth_mode auth)
{
	const char *emulator = env_text(GRPC_EMULATOR) ? GRPC_EMULATOR : BIGQUERY_EMULATOR;
	struct error err;

	if (!google_service_open(&api->service, "bigquerystorage", emulator, auth, &err))
		die("%s", err.message);
	api->url = xformat("%s" METHOD, api->service.url);
}

/* Of a field with a tag of one byte and `len` bytes of content. */
static size_t field_size(size_t len)
{
	size_t size = 2 + len;

	while (len >>= 7)
		size++;
	return size;
}

void append_batch_add(struct append_batch *batch, struct slice message,
		      const struct bq_row_encoder *encoder)
{
	size_t len = field_size(message.len);
	char *field = arena_take(&batch->fields, len);

	LIST_PUSH(&batch->rows, (struct append_row){.field = field, .len = len});
	bq_row_gaps(encoder, &batch->gaps);
	*field = ROWS_ROW << 3 | WIRE_BYTES;
	memcpy(field + 1 + varint_write(field + 1, message.len), message.data, message.len);
}

void append_batch_address(struct append_batch *batch, const char *project,
			  const struct table_name *table, struct bq_row_encoder *encoder)
{
	if (batch->stream.len)
		return;
	buf_printf(&batch->stream, "projects/%s/datasets/%s/tables/%s/streams/_default",
		   bigquery_project(table->project, project), table->dataset, table->table);
	batch->is_cdc = encoder->options.cdc;
	wire_put_bytes(&batch->schema, SCHEMA_DESCRIPTOR, bq_row_descriptor(encoder));
	for (size_t i = 0; i < encoder->defaulted.count; i++)
		LIST_PUSH(&batch->defaulted,
			  xstrdup(encoder->table.fields.items[encoder->defaulted.items[i]].name));
}

void append_batch_free(struct append_batch *batch)
{
	for (size_t i = 0; i < batch->rows.count; i++)
		free(batch->rows.items[i].refusal);
	for (size_t i = 0; i < batch->defaulted.count; i++)
		free(batch->defaulted.items[i]);
	free(batch->rows.items);
	free(batch->defaulted.items);
	free(batch->chosen.items);
	arena_free(&batch->fields);
	buf_free(&batch->gaps);
	buf_free(&batch->stream);
	buf_free(&batch->schema);
	buf_free(&batch->chosen_gaps);
	*batch = (struct append_batch){0};
}

static bool join_gaps(char *chosen, const char *row, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (chosen[i] && row[i] && chosen[i] != row[i])
			return false;
	for (size_t i = 0; i < count; i++)
		if (row[i])
			chosen[i] = row[i];
	return true;
}

/*
 * A request has one meaning for the gaps in a column, so a row that wants the other waits for the
 * next. False if all rows are settled.
 */
static bool choose_rows(struct append_batch *batch, size_t defaulted)
{
	char *gaps = memset(buf_reserve(&batch->chosen_gaps, defaulted), GAP_NONE, defaulted);

	batch->chosen.count = 0;
	for (size_t i = 0, bytes = 0; i < batch->rows.count && bytes < APPEND_BATCH_BYTES; i++) {
		if (batch->rows.items[i].settled ||
		    !join_gaps(gaps, buf_slice(&batch->gaps).data + i * defaulted, defaulted))
			continue;
		LIST_PUSH(&batch->chosen, i);
		bytes += batch->rows.items[i].len;
	}
	return batch->chosen.count;
}

/* Gaps in a column that the request does not name are NULL. */
static void ask_for_default(struct buf *out, const char *column)
{
	size_t entry = wire_begin_bytes(out, REQUEST_MISSING_VALUES);

	wire_put_bytes(out, ENTRY_KEY, slice_of(column));
	wire_put_integer(out, ENTRY_VALUE, GAP_IS_DEFAULT);
	wire_end_bytes(out, entry);
}

static void put_head(struct buf *out, const struct append_batch *batch, size_t rows_len)
{
	uint32_t len = 0;

	out->len = 0;
	buf_add_char(out, 0);
	buf_add(out, &len, sizeof(len));
	wire_put_bytes(out, REQUEST_STREAM, buf_slice(&batch->stream));
	wire_put_bytes(out, REQUEST_TRACE_ID, SLICE("millrace:" MILLRACE_VERSION));
	for (size_t i = 0; i < batch->defaulted.count; i++)
		if (batch->chosen_gaps.data[i] == GAP_IS_DEFAULT)
			ask_for_default(out, batch->defaulted.items[i]);
	wire_put_tag(out, REQUEST_DATA, WIRE_BYTES);
	varint_put(out, field_size(batch->schema.len) + field_size(rows_len));
	wire_put_bytes(out, DATA_SCHEMA, buf_slice(&batch->schema));
	wire_put_tag(out, DATA_ROWS, WIRE_BYTES);
	varint_put(out, rows_len);
	len = htobe32(out->len - 1 - sizeof(len) + rows_len);
	memcpy(out->data + 1, &len, sizeof(len));
}

static void build_request(struct append_channel *channel, const struct append_batch *batch)
{
	size_t rows_len = 0;

	channel->request.count = 0;
	LIST_PUSH(&channel->request, SLICE(""));
	for (size_t i = 0; i < batch->chosen.count; i++) {
		const struct append_row *row = &batch->rows.items[batch->chosen.items[i]];
		struct slice *last = &channel->request.items[channel->request.count - 1];

		if (i && row->field == last->data + last->len)
			last->len += row->len;
		else
			LIST_PUSH(&channel->request, (struct slice){row->field, row->len});
		rows_len += row->len;
	}
	put_head(&channel->head, batch, rows_len);
	channel->request.items[0] = buf_slice(&channel->head);
	channel->request_len = channel->head.len + rows_len;
}

static void note_stored(struct append_batch *batch, size_t bytes)
{
	for (size_t i = 0; i < batch->chosen.count; i++)
		batch->rows.items[batch->chosen.items[i]].settled = true;
	batch->bytes_sent += bytes;
}

static bool note_refusals(struct append_batch *batch, struct slice rest, struct error *err)
{
	struct append_row_error error;

	while (append_reply_next_row_error(&rest, &error)) {
		if (error.index >= batch->chosen.count)
			return fail(err, "BigQuery refused a row that was not sent: %.*s",
				    SLICE_ARG(error.message));
		struct append_row *row = &batch->rows.items[batch->chosen.items[error.index]];

		if (!row->settled)
			row->refusal = slice_dup(error.message);
		row->settled = true;
	}
	return true;
}

static void set_headers(struct http_headers *headers, struct slice stream)
{
	struct buf coded = {0};

	buf_add_percent(&coded, stream, "/");
	http_header_add(headers, "content-type: application/grpc");
	http_header_add(headers, "te: trailers");
	http_header_add(headers, "x-goog-request-params: write_stream=%s", buf_str(&coded));
	buf_free(&coded);
}

/* The first request's table routes the call, so all must be in one location. */
static bool begin_call(struct append_channel *channel, struct slice stream, struct error *err)
{
	struct http_request request = {
		.method = "POST",
		.url = channel->api->url,
		.signer = google_signer(channel->api->service.auth),
		.http2 = true,
		.is_over = append_reply_is_over,
	};

	set_headers(&request.headers, stream);
	bool ok = http_duplex_begin(channel->call, &request, &channel->response, err);

	http_headers_free(&request.headers);
	channel->call_began = clock_ms();
	return ok;
}

static enum append_outcome broken_outcome(const struct append_channel *channel)
{
	return channel->response.transient ? APPEND_TRY_AGAIN : APPEND_FAILED;
}

/* After a fault a new call is wanted, since an old one may keep to an old schema. */
static enum append_outcome take_turn(struct append_channel *channel, bool is_last,
				     struct error *err)
{
	enum append_outcome outcome;

	if (http_duplex_turn(channel->call, channel->request.items, channel->request.count, is_last,
			     err))
		outcome = append_reply_judge(&channel->response, err);
	else
		outcome = broken_outcome(channel);
	if (outcome != APPEND_DONE && outcome != APPEND_ROWS_REFUSED)
		http_duplex_cancel(channel->call);
	return outcome;
}

static enum append_outcome send_request(struct append_channel *channel,
					const struct append_batch *batch, struct error *err)
{
	struct backoff backoff = backoff_start(http_retry_ms());
	struct slice stream = buf_slice(&batch->stream);

	if (!channel->call)
		channel->call = http_duplex_new();
	bool is_old = clock_ms() - channel->call_began < CALL_LIFE_MS &&
		      channel->is_cdc == batch->is_cdc && http_duplex_is_open(channel->call);

	channel->is_cdc = batch->is_cdc;
	if (!is_old && !begin_call(channel, stream, err))
		return broken_outcome(channel);
	enum append_outcome outcome = take_turn(channel, batch->is_last, err);
	/* A server may end an open call at any time. Only a call of its own is sure to tell why. */
	bool is_verdict =
		append_reply_message(&channel->response).len || (!is_old && batch->is_last);
	int renewals = 0;

	while ((outcome == APPEND_DENIED && http_duplex_renew(channel->call) &&
		renewals++ < HTTP_MAX_RENEWALS) ||
	       !is_verdict || (outcome == APPEND_TRY_AGAIN && backoff_wait(&backoff))) {
		outcome = begin_call(channel, stream, err) ? take_turn(channel, true, err)
							   : broken_outcome(channel);
		is_verdict = true;
	}
	return outcome == APPEND_DENIED ? APPEND_FAILED : outcome;
}

enum append_outcome append_send(struct append_channel *channel, struct append_batch *batch,
				struct error *err)
{
	/* A request with a refused row stores none of its rows. */
	while (choose_rows(batch, batch->defaulted.count)) {
		build_request(channel, batch);
		enum append_outcome outcome = send_request(channel, batch, err);

		if (outcome == APPEND_DONE)
			note_stored(batch, channel->request_len);
		else if (outcome != APPEND_ROWS_REFUSED)
			return outcome;
		else if (!note_refusals(batch, append_reply_message(&channel->response), err))
			return APPEND_FAILED;
	}
	return APPEND_DONE;
}

void append_channel_close(struct append_channel *channel)
{
	if (channel->call)
		http_duplex_free(channel->call);
	buf_free(&channel->head);
	free(channel->request.items);
	http_response_free(&channel->response);
}
