#include "audit/fitness.h"
#include "audit/history.h"
#include "audit/undo.h"
#include "audit/verify.h"
#include "base/output.h"
#include "base/units.h"

static struct undo_options undo;
static const char *since;
static enum auth_mode auth;
static int64_t jobs = DEFAULT_JOBS;

static const struct option_spec option_specs[] = {
	OPT_TEXT(0, "since", "TIME", &since, "only commits from this time on, or a duration ago"),
	OPT_TEXT(0, "ledger", "NAME", &undo.account, "with undo --since, only this account's"),
	OPT_FLAG(0, "allow-erased", &undo.allow_erased, "undo batches that have had rows erased"),
	OPT_FLAG('n', "dry-run", &undo.dry_run, "say what undo would do, and change nothing"),
	JOBS_OPTION(&jobs),
	AUTH_OPTION(&auth),
	OPT_END,
};

static const struct command command = {
	.name = "gcs-ledger",
	.synopsis = "[OPTION]... check DEST\n"
		    "[OPTION]... log DEST\n"
		    "[OPTION]... verify DEST\n"
		    "[OPTION]... undo DEST ID...\n"
		    "[OPTION]... undo DEST --since TIME",
	.summary = "Check a bucket; list, verify and undo the commits of gcs-put and gcs-compact.",
	.example = "gcs-ledger check gs://log\n"
		   "gcs-ledger log --since 1h gs://log | jq .tally\n"
		   "gcs-ledger verify --since 30d gs://log",
	.options = option_specs,
};

static void check_undo(struct strings ids)
{
	struct ledger_id id;

	if (!ids.count == !since)
		die_usage("undo takes either the ids of commits or --since");
	if (ids.count && undo.account)
		die_usage("--ledger goes with --since");
	for (size_t i = 0; i < ids.count; i++) {
		if (!ledger_id_read(&id, ids.items[i]))
			die_usage("'%s' is not the id of a commit, as gcs-ledger log prints it",
				  ids.items[i]);
		LIST_PUSH(&undo.ids, id);
	}
}

static enum exit_status run(struct slice action, struct destination *dest, struct error *err)
{
	struct history history = {0};

	if (slice_is(action, "check"))
		return audit_fitness(dest, err) ? EXIT_DONE : EXIT_FAILED;
	if (slice_is(action, "undo"))
		return audit_undo(dest, &undo, err);
	if (slice_is(action, "verify"))
		return audit_verify(dest, undo.since_ms, err) ? EXIT_DONE : EXIT_FAILED;
	if (!history_load(&history, dest, undo.since_ms, err))
		return EXIT_FAILED;
	history_print(&history);
	return EXIT_DONE;
}

int main(int argc, char **argv)
{
	struct strings words = options_parse(&command, argc, argv);
	struct slice action = slice_of(words.count ? words.items[0] : "");
	struct error err;

	if (words.count < 2 || !(slice_is(action, "check") || slice_is(action, "log") ||
				 slice_is(action, "verify") || slice_is(action, "undo")))
		die_usage(
			"say what to do, and where: check, log, verify or undo, and then a destination");
	if (slice_is(action, "check") &&
	    (words.count > 2 || since || undo.account || undo.dry_run || undo.allow_erased))
		die_usage("check takes a destination, and no option but --auth");
	if (since && !moment_parse(since, &undo.since_ms, &err))
		die_usage("--since: %s", err.message);
	if (slice_is(action, "undo"))
		check_undo((struct strings){.items = words.items + 2, .count = words.count - 2});
	else if (words.count > 2 || undo.account || undo.dry_run || undo.allow_erased)
		die_usage("%s takes a destination and --since; the rest is for undo", action.data);

	struct destination dest = destination_open(words.items[1], auth, jobs);
	enum exit_status status = run(action, &dest, &err);

	output_close();
	if (status != EXIT_DONE)
		report("%s", err.message);
	return status;
}
