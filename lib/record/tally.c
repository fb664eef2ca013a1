#include "record/tally.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/counters.h"
#include "base/file.h"
#include "base/run.h"
#include "base/stop.h"

/* Before dead letters count as lost, a side branch gets time to start, and to take them. */
#define BRANCH_START_MS 500
#define BRANCH_END_MS 60000
#define BRANCH_POLL_MS 20

static void parse_counts(struct stage_counts *stage, const struct value *line)
{
	const struct value *tool = value_get(line, "tool");
	const struct {
		const char *name;
		int64_t *number;
	} members[] = {
		{"role", &stage->role},
		{"shell", &stage->shell},
		{"later_parts", &stage->later_parts},
		{"input", &stage->input},
		{"output", &stage->output},
		{"in", &stage->in},
		{"out", &stage->out},
		{"dropped", &stage->dropped},
		{"dead_made", &stage->dead_made},
		{"dead_arrived", &stage->dead_arrived},
		{"has_read_all", &stage->has_read_all},
		{"bytes_in", &stage->bytes_in},
		{"bytes_out", &stage->bytes_out},
		{"retries", &stage->retries},
		{"clamped", &stage->clamped},
		{"status", &stage->status},
	};

	if (value_is(tool, VALUE_STRING))
		snprintf(stage->tool, sizeof(stage->tool), "%.*s", (int)tool->len - 2,
			 tool->text + 1);
	for (size_t i = 0; i < COUNT(members); i++)
		value_to_int64(value_get(line, members[i].name), members[i].number);
}

/* The lock is tried first: a stage that has let go of it has written all that it will. */
static struct stage_counts read_stage(const char *name)
{
	char *path = run_batch_path(name);
	struct stage_counts stage = {.tool = "a stage",
				     .status = STAGE_KILLED,
				     .running = run_is_held(path),
				     .is_self = strcmp(name, stage_self.name) == 0};
	struct scanner scanner = {0};
	struct buf text = {0};
	struct slice line;
	struct error err;

	/* One that has withdrawn meanwhile has not failed. */
	if (!file_read(path, &text, &err))
		stage.status = 0;
	for (struct slice rest = buf_slice(&text); slice_split(&rest, '\n', &line);)
		parse_counts(&stage, json_scan(&scanner, line, &err));
	if (stage.running && stage.status == STAGE_KILLED)
		stage.status = 0;
	scanner_free(&scanner);
	buf_free(&text);
	free(path);
	return stage;
}

bool stages_read(struct stages *stages)
{
	char *folder = run_batch_path("");
	DIR *listing = opendir(folder);

	free(folder);
	if (!listing)
		return false;
	for (const struct dirent *file; (file = readdir(listing));)
		if (slice_starts(slice_of(file->d_name), RUN_STAGE_PREFIX))
			LIST_PUSH(stages, read_stage(file->d_name));
	closedir(listing);
	return true;
}

/* A stage whose reader has failed is killed by SIGPIPE, so being killed comes last. */
const struct stage_counts *stages_first_failure(const struct stages *stages)
{
	const struct stage_counts *worst = NULL;

	for (size_t i = 0; i < stages->count; i++) {
		const struct stage_counts *stage = &stages->items[i];

		if (stage->status &&
		    (!worst || worst->status == STAGE_KILLED ||
		     (worst->status == EXIT_TRY_AGAIN && stage->status != STAGE_KILLED)))
			worst = stage;
	}
	return worst;
}

bool tally_knows_dead_letters(void)
{
	struct stages stages = {0};
	bool any = !stages_read(&stages);

	for (size_t i = 0; i < stages.count; i++)
		any |= stages.items[i].dead_made && !stages.items[i].is_self;
	free(stages.items);
	return any;
}

static bool passes_records(const struct stage_counts *stage)
{
	return stage->role == STAGE_FILTER || stage->role == STAGE_DIVERTER;
}

/* Whether `pipe` leads to the pipe `end` through filters of ours alone. */
static bool leads_to(const struct stages *stages, int64_t pipe, int64_t end)
{
	for (size_t steps = 0; pipe != end && steps < stages->count; steps++) {
		int64_t next = 0;

		for (size_t i = 0; pipe && i < stages->count; i++)
			if (passes_records(&stages->items[i]) && stages->items[i].input == pipe)
				next = stages->items[i].output;
		pipe = next;
	}
	return pipe == end;
}

static bool has_ended(const struct stage_counts *stage)
{
	return stage->has_read_all || !stage->running;
}

/* bash runs the last command of a list in its own process, so that job was the others' shell. */
static bool came_before(const struct stage_counts *stage)
{
	return (stage->shell == stage_self.shell || stage->shell == stage_self.job) &&
	       !stage->is_self && has_ended(stage);
}

static bool follows_sink(const struct stages *stages)
{
	for (size_t i = 0; i < stages->count; i++)
		if (stages->items[i].role == STAGE_SINK && came_before(&stages->items[i]))
			return true;
	return false;
}

/*
 * Pipes show which of our stages follow each other. One with foreign programs on both sides comes
 * before the sink if the same shell started it and it has ended; a >(...) has a shell of its own.
 */
static bool is_upstream(const struct stages *stages, const struct stage_counts *stage,
			int64_t first_pipe)
{
	if (!passes_records(stage) || !stage->input)
		return false;
	return (stage_self.input_pipe &&
		leads_to(stages, stage->output, (int64_t)stage_self.input_pipe)) ||
	       leads_to(stages, first_pipe, stage->input) || came_before(stage);
}

static void add_stage(struct tally *tally, const struct stage_counts *stage)
{
	int64_t taken_out = stage->in - stage->out;

	if (taken_out < stage->dropped)
		taken_out = stage->dropped;
	tally->added += stage->out + taken_out - stage->in;
	if (stage->role == STAGE_DIVERTER)
		tally->dead += taken_out;
	else
		tally->dropped += taken_out;
}

static bool add_up(struct upstream *upstream, const struct stages *stages)
{
	struct tally *tally = &upstream->tally;
	int64_t first_pipe = (int64_t)upstream->input.pipe, later_parts = counters.later_parts;

	upstream->piped = stage_self.input_pipe;
	upstream->direct =
		upstream->piped && leads_to(stages, first_pipe, (int64_t)stage_self.input_pipe);
	tally->read = upstream->input.records;
	for (size_t i = 0; i < stages->count; i++) {
		const struct stage_counts *stage = &stages->items[i];

		if (!is_upstream(stages, stage, first_pipe))
			continue;
		if (!stage->has_read_all)
			return false;
		add_stage(tally, stage);
		if (stage->later_parts > later_parts)
			later_parts = stage->later_parts;
	}
	/* The parts that a foreign filter made must not make up for what it lost. */
	if (tally->added < later_parts)
		tally->added = later_parts;
	int64_t missing =
		tally->read + tally->added - tally->dead - tally->dropped - counters.records_in;

	if (missing > 0)
		tally->unaccounted = missing;
	else
		tally->added -= missing;
	return true;
}

/* If records are missing, any filter may be upstream: one in a script looks like a side branch. */
static int64_t count_dead_made(const struct upstream *upstream, const struct stages *stages)
{
	int64_t made = 0;

	for (size_t i = 0; i < stages->count; i++) {
		const struct stage_counts *stage = &stages->items[i];

		if (stage->role == STAGE_FILTER &&
		    (upstream->tally.unaccounted ||
		     is_upstream(stages, stage, (int64_t)upstream->input.pipe)))
			made += stage->dead_made;
	}
	return made;
}

/* Those that all sinks and diverters have got. `*settled` once that cannot change. */
static int64_t count_dead_arrived(bool *settled)
{
	struct stages stages = {0};
	int64_t arrived = 0;

	*settled = true;
	stages_read(&stages);
	for (size_t i = 0; i < stages.count; i++) {
		const struct stage_counts *stage = &stages.items[i];

		if (stage->role != STAGE_FILTER) {
			arrived += stage->dead_arrived;
			*settled &= has_ended(stage);
		}
	}
	free(stages.items);
	return arrived;
}

static int64_t count_lost_dead_letters(int64_t made)
{
	for (int64_t waited = 0; made > counters.dead_arrived; waited += BRANCH_POLL_MS) {
		bool settled;
		int64_t astray = made - count_dead_arrived(&settled);

		if (astray <= 0)
			break;
		if (waited >= (settled || stop_requested() ? BRANCH_START_MS : BRANCH_END_MS))
			return astray;
		clock_sleep(BRANCH_POLL_MS);
	}
	return 0;
}

struct upstream tally_upstream(bool had_messages)
{
	struct upstream upstream = {0};
	struct stages stages = {0};

	if (stage_self.in_batch && stage_self.has_read_all) {
		stage_publish();
		/* A sink that follows another, for its reports or for replays, has not had the
		 * batch. */
		upstream.whole = batch_input_read(&upstream.input) && stages_read(&stages) &&
				 !stages_first_failure(&stages) &&
				 (had_messages || !follows_sink(&stages)) &&
				 add_up(&upstream, &stages);
	}
	if (upstream.whole)
		upstream.dead_lost = count_lost_dead_letters(count_dead_made(&upstream, &stages));
	free(stages.items);
	if (!upstream.whole) {
		batch_input_free(&upstream.input);
		return (struct upstream){0};
	}
	return upstream;
}
