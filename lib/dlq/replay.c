#include "dlq/replay.h"

#include "base/counters.h"
#include "base/output.h"
#include "base/stop.h"
#include "dlq/stub.h"
#include "supervisor/child.h"

#define CHILD_TICK_MS 20

static struct slice text_of(const struct value *v, struct buf *text)
{
	text->len = 0;
	if (value_is(v, VALUE_STRING))
		value_unescape(text, v);
	else if (v)
		buf_add_slice(text, value_json(v));
	return buf_slice(text);
}

static bool is_chosen(struct replay *replay)
{
	bool by_stage = !replay->stages.count, by_message = !replay->messages.count;

	for (size_t i = 0; i < replay->stages.count; i++)
		by_stage |= slice_is(buf_slice(&replay->stage_text), replay->stages.items[i]);
	for (size_t i = 0; i < replay->messages.count; i++)
		by_message |= regexec(&replay->messages.items[i], buf_str(&replay->message_text), 0,
				      NULL, 0) == 0;
	return by_stage && by_message;
}

static bool is_done(struct replay *replay, const struct record *rec)
{
	struct position position;
	struct error err;
	bool done = false;

	if (replay->done && stub_position(rec, &position, &replay->source) &&
	    !replays_have(replay->done, rec, &position, &done, &err))
		die("%s", err.message);
	replay->left_out_as_done += done;
	return done;
}

static void emit(void *context, struct record *rec)
{
	struct replay *replay = context;

	if (replay->holding) {
		stream_write(rec, &replay->held);
		counters.records_out++;
	} else {
		stream_emit(rec);
	}
}

/* The position stays, and `retry` tells the ledger to book it apart from the first reading. */
static void revive(struct record *rec)
{
	record_unset_pipe(rec, "error");
	record_unset_pipe(rec, "from");
	buf_add_str(record_set_pipe(rec, "retry"), "true");
}

bool replay_letter(void *context, struct record *rec)
{
	struct replay *replay = context;
	const struct value *error = record_pipe(rec, "error");
	struct slice stage = text_of(value_get(error, "stage"), &replay->stage_text);
	struct slice message =
		text_of(value_is(error, VALUE_OBJECT) ? value_get(error, "message") : error,
			&replay->message_text);

	if (!is_chosen(replay) || is_done(replay, rec))
		return false;
	if (replay->summarize) {
		dlq_summary_add(&replay->summary, rec, stage, message);
		return true;
	}
	if (!replay->keep_error && stub_is_one(rec)) {
		refetch_add(&replay->refetch, rec);
		return true;
	}
	if (!replay->keep_error)
		revive(rec);
	emit(replay, rec);
	return true;
}

static enum exit_status run_command(const char *command, const struct buf *letters)
{
	struct slice input = buf_slice(letters);
	struct child child;
	bool unread;
	int status;

	child_start(&child, command);
	while (input.len > 0 && !child_has_ended(&child) && !stop_requested())
		input = slice_after(input, child_write(&child, letters, input, CHILD_TICK_MS));
	if (input.len == 0)
		child_describe_input(&child,
				     &(struct batch_input){.records = counters.records_out});
	child_close_input(&child);
	while (!child_has_ended(&child)) {
		if (stop_requested()) {
			report("stopped by a signal; no letter was removed");
			return EXIT_TRY_AGAIN;
		}
		clock_sleep(CHILD_TICK_MS);
	}
	unread = input.len > 0 || child_has_unread_input(&child);
	status = child_finish(&child);
	if (status != 0)
		report("the command ended with status %d; no letter was removed", status);
	else if (unread)
		report("the command did not read all of its input; no letter was removed");
	if (status == 0 && !unread)
		return EXIT_DONE;
	return status == EXIT_TRY_AGAIN ? EXIT_TRY_AGAIN : EXIT_FAILED;
}

/* Messages are given back before any is printed, or `| head` would hide them for minutes. */
enum exit_status replay_subscription(struct replay *replay, struct inlet *inlet,
				     struct subscriber *subscriber, const char *command)
{
	enum exit_status status = EXIT_DONE;
	struct error err;

	stop_catch_signals();
	replay->holding = true;
	if (!inlet_read_pubsub(inlet, subscriber, &err) || !replay_finish(replay, &err)) {
		report("%s", err.message);
		status = EXIT_FAILED;
	} else if (command && replay->held.len > 0) {
		status = run_command(command, &replay->held);
	}
	if (!subscriber_settle(subscriber, command && status == EXIT_DONE, &err)) {
		report("%s", err.message);
		status = EXIT_FAILED;
	}
	if (!command)
		buf_add_slice(&output, buf_slice(&replay->held));
	return status;
}

bool replay_finish(struct replay *replay, struct error *err)
{
	dlq_summary_finish(&replay->summary, &output);
	return refetch_run(&replay->refetch, emit, replay, err);
}
