/*
 * The line that a sink prints for each object, and how it is kept from becoming a record. In
 * `tee >(gcs-put a) | gcs-put b`, the first sink's standard output is the second's input.
 */
#pragma once

#include <sys/types.h>

#include "json/scan.h"

/* Appends the line, and counts the rows (record/outcome.h). `replaces` is left out if it is 0. */
void object_report_add(struct buf *out, const char *url, int64_t rows, int64_t bytes,
		       size_t replaces);

/* Whether a record is such a line, perhaps with fields that a filter has added. */
bool object_report_is_one(const struct value *object);

/* When the commit of such a line was begun, in milliseconds. */
int64_t object_report_time(const struct value *report);

/* For the supervisor, before it ends the input: a short batch's tee is gone when its sinks look. */
void object_report_note_tees(pid_t shell);

/* Looks, once, whether tee(1) writes to our standard output too. Call it when input has come. */
void object_report_prepare(void);

/* Prints the lines and empties the buffer: on stderr if tee does. */
void object_report_print(struct buf *lines);
