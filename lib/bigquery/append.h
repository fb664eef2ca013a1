/*
 * Rows to a table's default stream, by gRPC. Each request names its table and has its descriptor,
 * so it can go down any open call, or be repeated on a new one. BIGQUERY_EMULATOR_GRPC names
 * another server, and BIGQUERY_EMULATOR_HOST does if that is not set.
 */
#pragma once

#include "base/arena.h"
#include "bigquery/client.h"
#include "bigquery/reply.h"
#include "bigquery/rows.h"
#include "http/duplex.h"

/* With a batch's other rows and the descriptor, it stays under the API's 20 MB. */
#define APPEND_MAX_ROW_BYTES ((size_t)16 << 20)
#define APPEND_BATCH_BYTES ((size_t)2 << 20)

/* Any thread may use it. */
struct append_api {
	struct google_service service;
	char *url;
};

/* Contacts nobody. */
void append_api_open(struct append_api *api, enum auth_mode auth);

struct append_row {
	const char *field; /* its message as a request has it, after a tag and a length */
	uint32_t len;
	bool settled;  /* acknowledged or refused */
	char *refusal; /* why BigQuery did not take it, or NULL */
};

/* Empty when zeroed. */
struct append_batch {
	struct arena fields;
	struct buf gaps;
	LIST(struct append_row) rows;
	size_t bytes_sent;
	bool is_last; /* nothing is likely to follow, so the call may end with it */

	/* Private: what append_batch_address has noted, and the current request. */
	struct buf stream, schema;
	LIST(char *) defaulted;
	bool is_cdc;
	LIST(size_t) chosen;
	struct buf chosen_gaps;
};

/* Adds a copy of the message that `encoder` has just made. */
void append_batch_add(struct append_batch *batch, struct slice message,
		      const struct bq_row_encoder *encoder);

/* Says where its rows go, and how they were encoded. It keeps nothing of the arguments. */
void append_batch_address(struct append_batch *batch, const char *project,
			  const struct table_name *table, struct bq_row_encoder *encoder);

/* Leaves it empty. */
void append_batch_free(struct append_batch *batch);

/* One thread's way to the API. Ready when the rest is zeroed. */
struct append_channel {
	const struct append_api *api;
	struct http_duplex *call;
	int64_t call_began;
	bool is_cdc;		    /* changes and plain rows must not share a call */
	struct buf head;	    /* of the request: all but its rows */
	LIST(struct slice) request; /* that, and the rows where they lie */
	size_t request_len;
	struct http_response response;
};

/*
 * APPEND_DONE once every row is either acknowledged or has a refusal. Some may have been stored
 * twice. APPEND_TRY_AGAIN means that the retries are used up.
 */
enum append_outcome append_send(struct append_channel *channel, struct append_batch *batch,
				struct error *err);

void append_channel_close(struct append_channel *channel);
