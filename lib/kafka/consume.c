#include "kafka/consume.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/counters.h"
#include "base/output.h"
#include "base/stop.h"
#include "record/stats.h"

#define COMMIT_INTERVAL_MS 5000

struct printing {
	struct consume_options *options;
	struct kafka_reader *reader;
	struct kafka_group *group; /* NULL unless we commit */
	int64_t next_chores, next_commit;
};

int consume_stopped(const struct consume_options *options)
{
	if (!options->reading.range.bounded)
		return EXIT_DONE;
	report("stopped by a signal before the end");
	return EXIT_TRY_AGAIN;
}

/* On a quiet topic, no write would tell us that `head` has left. */
static void notice_closed_pipe(void)
{
	struct pollfd out = {.fd = STDOUT_FILENO};

	if (poll(&out, 1, 0) > 0 && (out.revents & POLLERR)) {
		signal(SIGPIPE, SIG_DFL);
		raise(SIGPIPE);
	}
}

static bool commit_printed(struct printing *run)
{
	output_flush();
	run->next_commit = clock_ms() + COMMIT_INTERVAL_MS;
	if (!kafka_group_commit(run->group))
		return false;
	stats_success();
	return true;
}

static void do_chores(struct printing *run)
{
	if (clock_ms() < run->next_chores)
		return;
	run->next_chores = clock_ms() + READER_TICK_MS / 2;
	if (run->group && (kafka_group_poll(run->group) || clock_ms() >= run->next_commit)) {
		commit_printed(run);
		kafka_group_rebalance(run->group);
	}
	if (!kafka_reader_client(run->reader)->settings->quiet)
		kafka_reader_show_progress(run->reader);
	stats_tick();
}

static bool is_wanted(struct strings keys, const rd_kafka_message_t *message)
{
	for (size_t i = 0; message->key && i < keys.count; i++)
		if (slice_is((struct slice){message->key, message->key_len}, keys.items[i]))
			return true;
	return !keys.count;
}

static void print(struct printing *run, const struct kafka_message *message)
{
	struct error err;

	counters.records_in++;
	counters.bytes_in += (int64_t)message->kafka->len;
	if (!is_wanted(run->options->keys, message->kafka)) {
		counters.records_dropped++;
		return;
	}
	if (!kafka_render_message(&run->options->renderer, message, &output, &err)) {
		output_flush();
		die("%s", err.message);
	}
	counters.records_out++;
	output_wrote();
	/* The next may be long in coming, with never an idle moment. */
	if (run->options->keys.count)
		output_flush();
}

static int print_all(struct printing *run)
{
	struct kafka_message message;

	while (counters.records_out < run->options->count) {
		if (stop_requested())
			return consume_stopped(run->options);
		enum kafka_reader_event event = kafka_reader_next(run->reader, &message, 0);

		if (event == READER_IDLE) {
			output_flush();
			notice_closed_pipe();
			do_chores(run);
			event = kafka_reader_next(run->reader, &message, READER_TICK_MS);
		}
		if (event >= READER_END)
			return event == READER_END ? EXIT_DONE : EXIT_FAILED;
		if (event == READER_IDLE)
			continue;
		print(run, &message);
		if (counters.records_in % CONSUME_STRIDE == 0)
			do_chores(run);
	}
	return EXIT_DONE;
}

static void start_without_joining(struct printing *run, const struct kafka_settings *settings)
{
	const partition_list *partitions = kafka_reader_partitions(run->reader);

	if (!run->options->group) {
		kafka_reader_start(run->reader, partitions);
		return;
	}
	partition_list *commits = cluster_commits_of(settings, run->options->group, partitions);

	if (!settings->quiet)
		report("reading from the offsets of group %s, and committing nothing; "
		       "see --into and --commit",
		       run->options->group);
	kafka_reader_note_commits(run->reader, commits);
	kafka_reader_start(run->reader, commits);
	partition_list_free(commits);
}

int consume_to_stdout(const struct kafka_settings *settings, struct consume_options *options)
{
	struct printing run = {options, kafka_reader_open(settings, &options->reading), NULL, 0, 0};

	if (options->commit)
		run.group =
			kafka_group_join(settings, options->group, run.reader, &options->reading);
	else
		start_without_joining(&run, settings);
	stop_catch_signals();
	int status = print_all(&run);

	output_close();
	if (run.group) {
		if (!commit_printed(&run) && status == EXIT_DONE)
			status = kafka_reader_failed(run.reader) ? EXIT_FAILED : EXIT_TRY_AGAIN;
		kafka_group_leave(run.group);
	}
	if (status == EXIT_DONE)
		stats_success();
	return status;
}
