/* kconsume's work: messages to standard output, or in batches into a command. */
#pragma once

#include "kafka/group.h"
#include "kafka/render.h"

struct consume_options {
	struct kafka_reader_options reading;
	struct kafka_renderer renderer;
	int64_t count;	     /* stop after this many messages */
	struct strings keys; /* if there are any, only messages with one of them */
	const char *group;
	bool commit;

	const char *into;
	int64_t every_ms, max_records, max_bytes, retries;
	int64_t timeout_ms; /* for one wait for the command; 0 for no limit */
	int64_t stuck_ms;
	const char *listen;
};

/* Both return the exit status. */
int consume_to_stdout(const struct kafka_settings *settings, struct consume_options *options);
int consume_in_batches(const struct kafka_settings *settings, struct consume_options *options);

/* The status after a signal: a run that has an end and did not reach it must not pass for done. */
int consume_stopped(const struct consume_options *options);

/* Messages between two looks at the clock. */
#define CONSUME_STRIDE 256
