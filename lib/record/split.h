/* Cuts text that arrives in pieces into lines. */
#pragma once

#include "bytes/body.h"

struct object_line {
	struct slice text; /* without BOM or line ending, and never blank */
	const char *url;   /* of its object */
	struct slice file; /* "URL#VERSION" as a JSON string */
	int64_t number;	   /* from 1, counting blank lines; in Parquet, the row */
	bool first;	   /* of its object */
	/* Why a row has no JSON, or NULL. Then `text` is its bytes, which may be any. */
	const struct error *fault;
	struct shape *shape; /* if it was asked for, and the object tells it; else NULL */
	struct slice table;  /* likewise `_pipe.table`, as text; else empty */
};

/* False, with `err` set, ends the reading. */
typedef bool line_visit(void *context, const struct object_line *line, struct error *err);

/* Zero it, then set `visit` and `context`. */
struct splitter {
	line_visit *visit;
	void *context;
	struct object_line line;
	struct buf partial;
};

void splitter_start(struct splitter *splitter, const char *url, struct slice file);

struct receiver splitter_input(struct splitter *splitter);

/* Counts one whole line and visits it, unless it is blank. */
bool splitter_take_line(struct splitter *splitter, struct slice text, struct error *err);

/* Counts and visits a row that has no JSON. */
bool splitter_take_fault(struct splitter *splitter, struct slice bytes, const struct error *fault,
			 struct error *err);

/* Takes a last line that has no newline. */
bool splitter_finish(struct splitter *splitter, struct error *err);
