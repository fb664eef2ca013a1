/* Standard output, buffered and checked. Tools write through this and never through stdio. */
#pragma once

#include "base/buf.h"

/* Append to it, then call output_wrote at the end of a record. */
extern struct buf output;

#define OUTPUT_FLUSH_BYTES ((size_t)256 << 10)

/* Dies if the write fails; SIGPIPE ends the program quietly, even where it is ignored. */
void output_flush(void);

static inline void output_wrote(void)
{
	if (output.len >= OUTPUT_FLUSH_BYTES)
		output_flush();
	buf_expect_record(&output);
}

/* While it holds, what is written waits in a temporary file, and is lost if the program ends. */
void output_hold(bool holds);

/* Flushes, and checks the close. */
void output_close(void);
