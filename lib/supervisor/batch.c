#include "supervisor/batch.h"

#include <signal.h>
#include <stdlib.h>

#include "base/counters.h"
#include "base/output.h"
#include "base/stop.h"
#include "record/notes.h"
#include "record/stats.h"

/* A sink may ask about another member's partition, or records that the command got elsewhere. */
static enum log_match judge(void *reader, const struct span *question)
{
	struct log_check check = {question->topic, (int32_t)question->partition, question->print,
				  LOG_UNSURE, NULL};
	size_t count;
	const struct kafka_partition *partitions = kafka_reader_positions(reader, &count);
	bool exists =
		partition_list_find(kafka_reader_partitions(reader), check.topic, check.partition);
	bool is_ours = false;

	for (const struct kafka_partition *p = partitions; p < partitions + count; p++) {
		if (strcmp(p->topic, check.topic) != 0)
			continue;
		exists |= p->id >= check.partition;
		is_ours = log_compare(slice_of(p->log.text), slice_of(question->log)) != LOG_OTHER;
	}
	if (exists && is_ours)
		kafka_logs_check(kafka_reader_logs(reader), &check, 1);
	return check.match;
}

static void do_chores(struct command_batch *batch)
{
	if (clock_ms() < batch->next_chores)
		return;
	batch->next_chores = clock_ms() + READER_TICK_MS / 2;
	batch->rebalancing = kafka_group_poll(batch->group);
	if (!kafka_reader_client(batch->reader)->settings->quiet)
		kafka_reader_show_progress(batch->reader);
	if (batch->records)
		span_answer_questions(judge, batch->reader);
	stats_tick();
	batch->tick(batch);
}

/* Waits a little longer each time, since a command that is not done at once may take minutes. */
static void pause_for_command(struct command_batch *batch, int64_t *pause_ms)
{
	clock_sleep(*pause_ms);
	if (*pause_ms < READER_TICK_MS)
		++*pause_ms;
	do_chores(batch);
}

void command_batch_describe_wait(const struct command_batch *batch, struct buf *out)
{
	struct stages stages = {0};
	const char *separator = ", in which these still run:";

	if (!batch->is_running) {
		buf_add_str(out, kafka_reader_client(batch->reader)->down_since
					 ? "the brokers do not answer"
				 : kafka_reader_is_started(batch->reader)
					 ? "the last batch is to be read again"
					 : "waiting for the group to hand out partitions");
		return;
	}
	buf_add_str(out, "waiting for the command");
	stages_read(&stages);
	for (size_t i = 0; i < stages.count; i++) {
		if (stages.items[i].running) {
			buf_printf(out, "%s %s", separator, stages.items[i].tool);
			separator = "";
		}
	}
	free(stages.items);
}

/* Whether all of the command has gone in time. SIGKILL is repeated, for the strays that turn up. */
static bool end_by_signal(struct command_batch *batch, int signal, int64_t grace_ms)
{
	int64_t deadline = clock_ms() + grace_ms, pause_ms = 1;
	bool gone = child_signal(&batch->child, signal);

	while (!gone && clock_ms() < deadline) {
		pause_for_command(batch, &pause_ms);
		gone = child_signal(&batch->child, signal == SIGKILL ? SIGKILL : 0);
	}
	return gone;
}

/* Its input stays open until it has gone, so that no stage takes half a batch for a whole. */
static bool times_out(struct command_batch *batch, int64_t waiting_since)
{
	int64_t limit = batch->options->timeout_ms;
	struct buf wait = {0};

	if (batch->timed_out || !limit || clock_ms() - waiting_since < limit)
		return batch->timed_out;
	command_batch_describe_wait(batch, &wait);
	report("--batch-timeout has passed while %s; ending it", buf_str(&wait));
	buf_free(&wait);
	batch->timed_out = batch->left_unread = true;
	if (!end_by_signal(batch, SIGTERM, limit < STOP_GRACE_MS ? limit : STOP_GRACE_MS) &&
	    !end_by_signal(batch, SIGKILL, STOP_GRACE_MS))
		die_try_again("the command cannot be ended; its batch is not committed");
	return true;
}

/* Writes what is pending but for the last `keep` bytes, unless the command ends first. */
static void feed(struct command_batch *batch, size_t keep)
{
	struct slice rest = buf_slice(&batch->pending);
	int64_t since = clock_ms();

	while (rest.len > keep && !batch->left_unread) {
		size_t written =
			child_write(&batch->child, &batch->pending,
				    (struct slice){rest.data, rest.len - keep}, READER_TICK_MS);

		rest = slice_after(rest, written);
		since = written ? clock_ms() : since;
		batch->left_unread =
			!written && (child_has_ended(&batch->child) || times_out(batch, since));
		do_chores(batch);
	}
	pipe_writer_renew(&batch->child.input, &batch->pending, rest.len);
}

static void describe_input(const struct command_batch *batch)
{
	struct batch_input input = {.records = batch->records};
	size_t count;
	struct kafka_partition *partitions = kafka_reader_positions(batch->reader, &count);

	for (struct kafka_partition *p = partitions; p < partitions + count; p++) {
		bool has_past = p->resumed || p->untold > p->first;

		if (p->next > p->untold)
			LIST_PUSH(&input.spans,
				  (struct span){p->topic, p->log.text, p->id, p->untold,
						p->next - 1, has_past ? p->from : p->untold,
						p->anchor, p->max_ts});
	}
	child_describe_input(&batch->child, &input);
	free(input.spans.items);
}

/*
 * The last byte goes only when all the others have been read. A command like `head`, which takes a
 * buffer's worth and leaves, thus never passes for one that has read to the end.
 */
static void end_input(struct command_batch *batch)
{
	feed(batch, 1);

	int64_t pause_ms = 1, since = clock_ms();

	while (child_has_unread_input(&batch->child) && !child_has_ended(&batch->child) &&
	       !times_out(batch, since))
		pause_for_command(batch, &pause_ms);
	batch->left_unread |= child_has_ended(&batch->child);
	feed(batch, 0);
	if (!batch->left_unread)
		describe_input(batch);
	child_close_input(&batch->child);
}

static void give_notes(const struct command_batch *batch)
{
	struct map notes = {0};
	size_t count;
	struct kafka_partition *partitions = kafka_reader_positions(batch->reader, &count);

	for (struct kafka_partition *p = partitions; p < partitions + count; p++) {
		char *name = note_name(slice_of(p->topic), p->id);

		if (p->note.len)
			map_entry(&notes, slice_of(name))->value = slice_dup(buf_slice(&p->note));
		free(name);
	}
	notes_write(NOTES_GIVEN, &notes);
	map_free(&notes, free);
}

void command_batch_take_notes(const struct command_batch *batch)
{
	struct map notes = {0};
	size_t count;
	struct kafka_partition *partitions = kafka_reader_positions(batch->reader, &count);

	notes_read(NOTES_LEFT, &notes);
	for (struct kafka_partition *p = partitions; notes.count && p < partitions + count; p++) {
		char *name = note_name(slice_of(p->topic), p->id);
		const char *note = map_get(&notes, slice_of(name));

		if (note) {
			p->note.len = 0;
			buf_add_str(&p->note, note);
		}
		free(name);
	}
	map_free(&notes, free);
}

static void finish(struct command_batch *batch)
{
	end_input(batch);

	int64_t pause_ms = 1, since = clock_ms();

	while (!child_has_ended(&batch->child) && !times_out(batch, since))
		pause_for_command(batch, &pause_ms);
	batch->left_unread |= child_has_unread_input(&batch->child);
	batch->status = child_finish(&batch->child);
	if (batch->timed_out)
		batch->status = EXIT_TRY_AGAIN;
	batch->is_running = false;
	batch->duration_ms = clock_ms() - batch->started;
	stages_read(&batch->stages);
	batch->sinks = outcomes_read();
}

static void add(struct command_batch *batch, const struct kafka_message *message)
{
	size_t before = batch->pending.len;
	struct error err;

	if (!kafka_render_message(&batch->options->renderer, message, &batch->pending, &err)) {
		/* What came before it can still be stored and committed. */
		report("%s", err.message);
		kafka_reader_give_back(message);
		batch->last_event = READER_FAILED;
		return;
	}
	if (!batch->records++) {
		child_start(&batch->child, batch->options->into);
		span_invite_questions();
		give_notes(batch);
		batch->is_running = true;
		batch->started = clock_ms();
		batch->deadline = batch->started + batch->options->every_ms;
	}
	message->partition->uncounted++;
	batch->bytes += (int64_t)(batch->pending.len - before);
	counters.records_in++;
	counters.bytes_in += (int64_t)message->kafka->len;
	if (batch->pending.len >= OUTPUT_FLUSH_BYTES)
		feed(batch, 1);
	buf_expect_record(&batch->pending);
}

/* Reads a few messages, or waits a moment for one. False when the batch is to end. */
static bool read_some(struct command_batch *batch, int64_t max_records)
{
	struct kafka_message message;

	for (int i = 0; i < CONSUME_STRIDE; i++) {
		batch->last_event =
			kafka_reader_next(batch->reader, &message, i ? 0 : READER_TICK_MS);
		if (batch->last_event == READER_IDLE && batch->records) {
			feed(batch, 1);
			batch->left_unread |= child_has_ended(&batch->child);
		}
		if (batch->last_event != READER_MESSAGE)
			break;
		add(batch, &message);
		if (batch->last_event == READER_FAILED || batch->records >= max_records ||
		    batch->bytes >= batch->options->max_bytes)
			return false;
	}
	do_chores(batch);
	return batch->last_event < READER_END && !batch->left_unread && !batch->rebalancing &&
	       !stop_requested() && clock_ms() < batch->deadline;
}

void command_batch_run(struct command_batch *batch, int64_t max_records)
{
	batch->records = batch->bytes = batch->status = 0;
	batch->left_unread = batch->timed_out = batch->rebalancing = false;
	batch->pending.len = batch->stages.count = 0;
	outcomes_free(&batch->sinks);
	/* An empty batch ends too, so that an idle service commits its markers and shows life. */
	batch->deadline = clock_ms() + batch->options->every_ms;
	while (read_some(batch, max_records))
		continue;
	if (batch->records)
		finish(batch);
}
