/* What came back from an AppendRows call for one request. */
#pragma once

#include "http/http.h"

enum append_outcome {
	APPEND_DONE,
	APPEND_ROWS_REFUSED,
	APPEND_TRY_AGAIN,
	APPEND_OTHER_TABLE, /* the API knows no such table or columns, perhaps not yet */
	APPEND_DENIED,	    /* for its token; append_send never returns this */
	APPEND_FAILED,
};

struct append_row_error {
	uint64_t index;
	struct slice message;
};

/* Whether the answer or the call's status has come. libcurl may not notice an early end. */
bool append_reply_is_over(const struct http_response *response);

/* `err` is set for the last three outcomes. */
enum append_outcome append_reply_judge(const struct http_response *response, struct error *err);

/* The message in a reply that refuses rows, for append_reply_next_row_error. */
struct slice append_reply_message(const struct http_response *response);
bool append_reply_next_row_error(struct slice *rest, struct append_row_error *error);
