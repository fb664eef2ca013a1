/*
 * Fails every store call of a run in turn, in every way, and lets a rival run between any two of
 * them. Whoever was not told "done" runs again. Then each record must be there exactly once,
 * and the receipts must say so.
 * THOROUGH=1 tries the larger cases at every call too, and VERBOSE=1 shows what the actors say.
 */
#include <time.h>
#include <unistd.h>

#include "audit/history.h"
#include "audit/undo.h"
#include "audit/verify.h"
#include "base/file.h"
#include "compact/compact.h"
#include "faulty_store.h"
#include "ledger/recovery.h"
#include "sink/objects.h"
#include "tap.h"

enum actor {
	NOBODY,
	WRITER,
	SAME_OFFSETS,
	OTHER_PARTITION,
	FLOOD,
	FILES,
	OLD_FILES,
	SWEEPER,
	COMPACTOR,
	MISTAKEN, /* stores other rows for the offsets of WRITER */
	UNDOER,	  /* takes back what MISTAKEN or OLD_FILES has stored */
	IDLER,	  /* writes the ledger as it is */
};

static const char *const actor_names[] = {
	"nobody",
	"a writer",
	"a writer of the same offsets",
	"another writer",
	"a flood of writes",
	"a writer of many files",
	"a writer of earlier files",
	"a sweep of all orphans",
	"a compactor",
	"a writer with a wrong filter",
	"an undo",
	"a write that changes nothing",
};

#define MISTAKES 50

/* The records that an actor stores are the numbers from `first` to `last`. */
static struct feed {
	int first, last, partition, batch;
	char *path;
} feeds[COUNT(actor_names)] = {
	[NOBODY] = {100, 105, 1, 2, NULL}, /* what the destination holds at the start */
	[WRITER] = {0, 5, 0, 3, NULL},
	[SAME_OFFSETS] = {0, 7, 0, 0, NULL},
	[OTHER_PARTITION] = {200, 202, 2, 0, NULL},
	[FLOOD] = {300, 300 + LEDGER_RECENT_WRITES, 3, 1, NULL},
	[FILES] = {400, 919, -1, 0, NULL},
	[OLD_FILES] = {1000, 1519, -1, 0, NULL},
	[MISTAKEN] = {MISTAKES, MISTAKES + 5, 0, 2, NULL},
};
#define NUMBERS 1520

static struct plan {
	enum actor subject, rival;
	enum fault fault;
	int fault_at, rival_at;
	int rival_killed_at; /* the first of its own calls that it does not make; 0 for none */
	int refused_at;	     /* a second fault; a late write then lands only after the run */
	int rival_writes;    /* of an idler */
	bool starts_empty, starts_in_format_1, undoes_files;
} plan;

static struct undo_options to_undo;

static bool expected[NUMBERS], watching, in_rival, rival_failed;
static int calls, rival_calls;

/* Backoff would only make this slow. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int nanosleep(const struct timespec *duration, struct timespec *left)
{
	(void)duration, (void)left;
	return 0;
}

static struct rows *plain_rows(void)
{
	static struct rows *rows;

	if (!rows)
		rows = rows_new(&(struct row_options){
			.format = {.suffix = ".json", .compression = COMPRESS_NONE}});
	return rows;
}

static enum exit_status put(struct destination *dest, const struct feed *feed)
{
	const char *path = feed->path;
	struct stream *stream = stream_open(&(struct stream_options){.files = {&path, 1, 1}});
	struct put_options options = {.account = "a", .max_records = feed->batch};
	enum exit_status status = objects_put(dest, stream, &options, plain_rows(), false).status;

	stream_close(stream);
	for (int n = feed->first; feed->first != MISTAKES && n <= feed->last; n++)
		expected[n] = true;
	return status;
}

static enum exit_status change_nothing(struct destination *dest, void *context, struct error *err)
{
	(void)dest, (void)context, (void)err;
	return EXIT_DONE;
}

static enum exit_status idle(struct destination *dest, struct error *err)
{
	enum exit_status status = EXIT_DONE;

	for (int left = in_rival ? plan.rival_writes : 1; left && status == EXIT_DONE; left--)
		status = destination_update(dest, change_nothing, NULL, err);
	return status;
}

static enum exit_status act(enum actor actor, struct destination *dest, struct error *err)
{
	struct compact_options options = {.survey = {.target_bytes = 1 << 20}};

	switch (actor) {
	case SWEEPER:
		return destination_recover(dest, 0, err);
	case COMPACTOR:
		return compact_run(dest, &options, err);
	case UNDOER:
		return audit_undo(dest, &to_undo, err);
	case IDLER:
		return idle(dest, err);
	default:
		return put(dest, &feeds[actor]);
	}
}

static enum exit_status run(enum actor actor)
{
	struct destination dest = {.store = &memory.store, .jobs = 1};
	struct error err;
	enum exit_status status = act(actor, &dest, &err);

	destination_free(&dest);
	return status;
}

static enum fault next_call(struct error *err)
{
	error_set(err, "a planned fault");
	if (in_rival && plan.rival_killed_at)
		return ++rival_calls >= plan.rival_killed_at ? KILLED : NO_FAULT;
	if (in_rival || !watching)
		return NO_FAULT;
	if (++calls == plan.rival_at) {
		in_rival = true;
		rival_failed = run(plan.rival) != EXIT_DONE;
		in_rival = false;
	}
	if (calls == plan.refused_at)
		return REFUSED;
	/* After the read that looks for it, and just before it is sent again. */
	if (calls == plan.fault_at + 2 && !plan.refused_at)
		land_late_write();
	if (plan.fault == LINK_DOWN && calls == plan.fault_at + 1)
		return REQUEST_LOST;
	if (plan.fault == KILLED && calls > plan.fault_at)
		return KILLED;
	return calls == plan.fault_at ? plan.fault : NO_FAULT;
}

static void write_feed(struct feed *feed)
{
	struct buf text = {0};
	int fd = temp_file_open();

	for (int n = feed->first; n <= feed->last; n++) {
		bool is_mistake = feed->first == MISTAKES;

		buf_printf(&text, "{\"n\":%d,\"_pipe\":{\"path\":\"k=%d\",", n,
			   is_mistake ? 2 : n % 2);
		if (feed->partition < 0)
			buf_printf(&text, "\"file\":\"%d#1\",\"offset\":1", n);
		else
			buf_printf(&text, "\"topic\":\"t\",\"partition\":%d,\"offset\":%d",
				   feed->partition, is_mistake ? n - MISTAKES : n);
		buf_add_str(&text, n == 4 ? ",\"error\":{}}}\n" : "}}\n");
	}
	fd_write_all(fd, buf_slice(&text));
	feed->path = xformat("/proc/self/fd/%d", fd);
	buf_free(&text);
}

/* As a reader would see it, with dead letters. Nothing may be left in the staging folder. */
static bool holds_each_once(void)
{
	int counts[NUMBERS] = {0};

	for (size_t i = 0; i < memory.objects.count; i++) {
		const struct map_entry *object = &memory.objects.entries[i];

		if (!object->value || slice_starts(object->key, LEDGER_FOLDER))
			continue;
		if (slice_starts(object->key, STAGING_FOLDER))
			return false;
		for (const char *at = buf_str(object->value); (at = strstr(at, "\"n\":")); at++)
			counts[strtol(at + 4, NULL, 10)]++;
	}
	for (int n = 0; n < NUMBERS; n++)
		if (counts[n] != expected[n])
			return false;
	return true;
}

/* Leaves an orphan, and a transaction that is committed and half published. */
static void fill_destination(void)
{
	struct plan real = plan;

	/* A run is 2 calls to begin, and 9 a batch: 2 uploads, a commit of 2, 5 to publish, or 3 by
	 * moves. */
	const int kills[] = {4, faulty_ops.move ? 2 + 7 + 7 + 6 : 2 + 9 + 9 + 6};

	for (size_t i = 0; i < COUNT(kills); i++) {
		plan = (struct plan){.fault = KILLED, .fault_at = kills[i]};
		calls = 0;
		watching = true;
		run(NOBODY);
	}
	plan = real;
}

static bool is_verified(void)
{
	struct destination dest = {.store = &memory.store, .jobs = 1};
	struct error err;
	bool verified = audit_verify(&dest, 0, &err);

	destination_free(&dest);
	return verified;
}

/* Makes the commits of `actor`, and notes their ids. */
static void make_mistake(enum actor actor)
{
	struct destination dest = {.store = &memory.store, .jobs = 1};
	struct history history = {0};
	struct error err;

	watching = false;
	destination_load(&dest, &err);

	int64_t before = dest.ledger.commits;

	run(actor);
	history_load(&history, &dest, 0, &err);
	to_undo.ids.count = 0;
	each_commit(commit, &history)
		if (commit->transaction.number > before)
			LIST_PUSH(&to_undo.ids, commit->transaction.id);
	history_free(&history);
	destination_free(&dest);
}

static void delete_members(json_t *object, const char *const *names)
{
	for (; *names; names++)
		json_object_del(object, *names);
}

/* Takes out all that format 1 lacks. t/released has the same with a ledger that the release wrote.
 */
static void go_back_to_format_1(void)
{
	struct buf *text = map_get(&memory.objects, SLICE(LEDGER_NAME));
	struct error err;
	json_t *ledger = document_parse(buf_slice(text), &err), *item, *object;
	const char *name;
	size_t i, j;

	json_object_set_new(ledger, "format", json_integer(1));
	delete_members(ledger, (const char *[]){"commits", "shards", NULL});
	json_object_foreach(json_object_get(json_object_get(ledger, "accounts"), "a"), name, item)
		delete_members(item, (const char *[]){"first_offset", "last_offset", NULL});
	json_array_foreach(json_object_get(ledger, "pending"), i, item) {
		delete_members(item,
			       (const char *[]){"number", "account", "tally", "offsets", NULL});
		json_array_foreach(json_object_get(item, "objects"), j, object)
			json_object_del(object, "sha256");
	}
	text->len = 0;
	document_put(text, ledger);
	json_decref(ledger);
	for (i = 0; i < memory.objects.count; i++)
		if (slice_starts(memory.objects.entries[i].key, LEDGER_FOLDER "/receipts-"))
			memory_remove(&memory.store, memory.objects.entries[i].key.data, NULL,
				      &err);
}

static void prepare_destination(void)
{
	if (plan.subject == FILES || plan.starts_in_format_1)
		run(OLD_FILES);
	if (plan.subject != FILES && !plan.starts_empty)
		fill_destination();
	if (plan.subject == UNDOER || plan.rival == UNDOER)
		make_mistake(plan.undoes_files ? OLD_FILES : MISTAKEN);
	if (plan.starts_in_format_1)
		go_back_to_format_1();
}

/* What was undone is read again, and nothing that format 1 had may be stored again. */
static bool finish_plan(void)
{
	if (plan.rival == UNDOER && run(UNDOER) != EXIT_DONE)
		return false;
	if (plan.starts_in_format_1 || plan.undoes_files)
		return run(OLD_FILES) == EXIT_DONE &&
		       (plan.starts_empty || run(NOBODY) == EXIT_DONE);
	return (plan.subject != UNDOER && plan.rival != UNDOER) || run(WRITER) == EXIT_DONE;
}

/* `calls` is left at the number that the subject made. */
static bool survives_plan(void)
{
	memset(expected, 0, sizeof(expected));
	rival_failed = watching = false;
	prepare_destination();
	calls = rival_calls = 0;
	watching = true;

	enum exit_status status = run(plan.subject);

	watching = false;
	land_late_write();

	bool sound = (!rival_failed || (plan.rival_killed_at && run(plan.rival) == EXIT_DONE)) &&
		     (status == EXIT_DONE || run(plan.subject) == EXIT_DONE) &&
		     (plan.fault || plan.rival || status == EXIT_DONE) && finish_plan() &&
		     run(SWEEPER) == EXIT_DONE && holds_each_once() && is_verified();

	map_free(&memory.objects, free_content);
	if (!sound)
		printf("# fault %d at call %d, rival at call %d\n", plan.fault, plan.fault_at,
		       plan.rival_at);
	return sound;
}

/* The rival comes at each call from the fault's on, at most `reach` calls later. */
static bool survives_fault(int reach, int *runs)
{
	for (int gap = 0; gap <= (plan.rival && plan.fault ? reach : 0); gap++) {
		plan.rival_at = plan.rival ? plan.fault_at + gap : 0;
		++*runs;
		if (!survives_plan())
			return false;
	}
	return true;
}

/* Moves each fault on until the run is over before it strikes. */
static bool survives_all(int stride, int reach, int *runs)
{
	for (plan.fault = NO_FAULT; plan.fault < FAULT_COUNT; plan.fault++) {
		for (plan.fault_at = 1;; plan.fault_at += stride) {
			if (!survives_fault(reach, runs))
				return false;
			if (calls < plan.fault_at)
				break;
		}
	}
	return true;
}

static void check_plan(struct plan outline, const char *place, int stride, int reach)
{
	int runs = 0;

	plan = outline;

	bool sound = survives_all(stride, reach, &runs);
	char *sentence = xformat("%s beside %s, in %s: %d runs", actor_names[plan.subject],
				 actor_names[plan.rival], place, runs);

	ok(sound, sentence);
	free(sentence);
}

static void check(enum actor subject, enum actor rival, bool starts_empty, int stride, int reach)
{
	check_plan((struct plan){.subject = subject, .rival = rival, .starts_empty = starts_empty},
		   starts_empty ? "a new destination" : "a used destination", stride, reach);
}

/* The rival comes before each of the subject's calls, and is killed at each of its own. */
static void check_dying_rival(enum actor subject, enum actor rival)
{
	bool sound = true;
	int runs = 0;

	plan = (struct plan){.subject = subject, .rival = rival};
	do {
		plan.rival_at++;
		plan.rival_killed_at = 0;
		do {
			plan.rival_killed_at++;
			runs++;
			sound = survives_plan();
		} while (sound && rival_calls >= plan.rival_killed_at);
	} while (sound && rival_calls);

	char *sentence = xformat("%s beside %s that is killed: %d runs", actor_names[subject],
				 actor_names[rival], runs);

	ok(sound, sentence);
	free(sentence);
}

/* The first commit is call 6 of a new destination, and the rival's lands just after it is refused.
 */
static bool outlasts_throttling(void)
{
	plan = (struct plan){
		.rival = OTHER_PARTITION, .fault = REFUSED, .fault_at = 6, .rival_at = 7};
	calls = 0;
	watching = true;

	bool done = run(WRITER) == EXIT_DONE;

	watching = false;
	map_free(&memory.objects, free_content);
	return done;
}

/* A swap of the ledger, call 2, gets no answer. `others` follow it before the next read. */
static bool doubt_ends(enum fault fault, int others, enum exit_status status, int writes_in_all)
{
	struct destination dest = {.store = &memory.store};
	struct error err;

	run(IDLER);
	plan = (struct plan){.fault = fault, .fault_at = 2, .rival = IDLER, .rival_at = 3};
	plan.rival_writes = others;
	calls = 0;
	watching = true;

	bool sound = run(IDLER) == status && destination_load(&dest, &err) &&
		     dest.ledger.serial == 1 + writes_in_all;

	watching = false;
	destination_free(&dest);
	map_free(&memory.objects, free_content);
	return sound;
}

static void check_window_of_doubt(int window)
{
	ok(doubt_ends(REPLY_LOST, window - 1, EXIT_DONE, window),
	   "a write that landed is recognized while it is among the recent ones");
	ok(doubt_ends(REPLY_LOST, window, EXIT_TRY_AGAIN, window + 1),
	   "one write later it is forgotten, and is not made twice");
	ok(doubt_ends(REQUEST_LOST, window, EXIT_DONE, window + 1),
	   "a lost write is made again while the one that took its place is among the recent ones");
	ok(doubt_ends(REQUEST_LOST, window + 1, EXIT_TRY_AGAIN, window + 1),
	   "one write later it is left to the next run");
}

/* The first write of a ledger is call 6. Others bury it before its reply is missed. */
static bool outlasts_lost_first_reply(void)
{
	plan = (struct plan){.subject = WRITER,
			     .rival = IDLER,
			     .rival_writes = LEDGER_RECENT_WRITES,
			     .fault = REPLY_LOST,
			     .fault_at = 6,
			     .rival_at = 7,
			     .starts_empty = true};
	return survives_plan();
}

/* Call 9 sends that write again. The first is still on its way, so its objects must stay. */
static bool outlasts_write_in_flight(void)
{
	plan = (struct plan){.subject = WRITER,
			     .fault = LANDS_LATE,
			     .fault_at = 6,
			     .refused_at = 9,
			     .starts_empty = true};
	return survives_plan();
}

/* As on GCS, where a batch is published by moves. */
static void check_moves(int reach)
{
	static const enum actor pairs[][2] = {{WRITER, NOBODY},	  {WRITER, SAME_OFFSETS},
					      {WRITER, SWEEPER},  {WRITER, COMPACTOR},
					      {SWEEPER, SWEEPER}, {UNDOER, OTHER_PARTITION}};

	allow_moves(true);
	for (size_t i = 0; i < COUNT(pairs); i++)
		check_plan((struct plan){.subject = pairs[i][0], .rival = pairs[i][1]},
			   "a store that moves", 1, reach);
	check_dying_rival(WRITER, SAME_OFFSETS);
	check_dying_rival(COMPACTOR, OTHER_PARTITION);
	allow_moves(false);
}

/* The actors' reports would drown the results, which stdio writes to a copy of the descriptor. */
static void silence_actors(void)
{
	FILE *nowhere = fopen("/dev/null", "w");

	stdout = fdopen(dup(STDOUT_FILENO), "w");
	dup2(fileno(nowhere), STDOUT_FILENO);
	dup2(fileno(nowhere), STDERR_FILENO);
	fclose(nowhere);
}

int main(void)
{
	static const enum actor rivals[] = {NOBODY, SAME_OFFSETS, OTHER_PARTITION, SWEEPER,
					    COMPACTOR};
	static char url[] = "memory://";
	bool thorough = getenv("THOROUGH");
	int reach = thorough ? 30 : 1;

	memory.store = (struct store){.ops = &faulty_ops, .url = url};
	if (!getenv("VERBOSE"))
		silence_actors();
	for (size_t i = 0; i < COUNT(feeds); i++)
		write_feed(&feeds[i]);
	for (size_t i = 0; i < COUNT(rivals); i++) {
		check(WRITER, rivals[i], true, 1, reach);
		check(WRITER, rivals[i], false, 1, reach);
		check(COMPACTOR, rivals[i], false, 1, reach);
		check(SWEEPER, rivals[i], false, 1, reach);
	}
	check(UNDOER, NOBODY, false, 1, 0);
	check(UNDOER, OTHER_PARTITION, false, 1, reach);
	check(UNDOER, COMPACTOR, false, 1, reach);
	check(UNDOER, UNDOER, false, 1, reach);
	check(COMPACTOR, UNDOER, false, thorough ? 1 : 3, reach);
	check_plan((struct plan){.subject = UNDOER, .starts_empty = true, .undoes_files = true},
		   "an archive", thorough ? 1 : 47, 0);
	check_plan((struct plan){.subject = IDLER, .starts_in_format_1 = true}, "format 1", 1, 0);
	check_plan((struct plan){.subject = WRITER,
				 .rival = OTHER_PARTITION,
				 .starts_in_format_1 = true},
		   "format 1", thorough ? 1 : 11, 0);
	check(WRITER, FLOOD, true, 1, 1);
	check(FILES, NOBODY, false, thorough ? 1 : 337, 0);
	check(FILES, FILES, false, thorough ? 1 : 199, 0);
	check_dying_rival(WRITER, SAME_OFFSETS);
	check_dying_rival(SWEEPER, OTHER_PARTITION);
	check_dying_rival(COMPACTOR, OTHER_PARTITION);
	check_dying_rival(COMPACTOR, COMPACTOR);
	check_dying_rival(UNDOER, COMPACTOR);
	ok(outlasts_lost_first_reply(),
	   "a first write that has landed is not taken for a lost race");
	ok(outlasts_write_in_flight(), "a commit that lands after its run has failed is whole");
	ok(outlasts_throttling(),
	   "a commit that is refused while others get through waits its turn");
	check_window_of_doubt(LEDGER_RECENT_WRITES);
	check_moves(reach);
	return tap_done();
}
