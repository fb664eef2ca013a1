#include "base/counters.h"
#include "base/output.h"
#include "compact/owner.h"
#include "compact/purge.h"
#include "dlq/replay.h"
#include "ingest/replayed.h"

static struct replay replay;
static struct inlet inlet = {.visit = replay_letter, .context = &replay};
static struct stream_options input;
static struct kafka_options kafka;
static struct catalog_options catalog;
static struct read_range range;
static struct strings patterns, tables;
static const char *into, *stored_in;
static bool unreplayed, purge, dry_run;

static const struct option_spec option_specs[] = {
	OPT_LIST(0, "stage", "TOOL,...", &replay.stages, "only the letters of these stages"),
	OPT_EACH(0, "message", "REGEX", &patterns, "only those whose message matches"),
	OPT_FLAG(0, "summary", &replay.summarize, "count the letters by cause instead"),
	OPT_FLAG(0, "show", &replay.keep_error, "print them as they are, with their errors"),
	OPT_FLAG(0, "unreplayed", &unreplayed, "only those that the sink has not stored yet"),
	OPT_FLAG(0, "purge", &purge, "delete those that it has stored instead"),
	OPT_FLAG('n', "dry-run", &dry_run, "say what --purge would do, and change nothing"),
	OPT_TEXT(0, "stored-in", "DEST", &stored_in,
		 "where replays go, if the letters are elsewhere"),
	OPT_EACH(0, "table", "TABLE", &tables, "or the table of iceberg-put, or its template"),
	OPT_FLAG(0, "raw", &replay.refetch.raw, "fetch messages as kconsume --raw does"),
	OPT_FLAG(0, "allow-expired", &replay.refetch.allow_expired,
		 "pass over those that Kafka no longer has"),
	OPT_CUSTOM(0, "since", "TIME", read_range_set_since, &range,
		   "kafka: start at a time, or so long ago"),
	OPT_TEXT(0, "into", "COMMAND", &into, "pubsub: replay into COMMAND, then acknowledge"),
	KAFKA_OPTIONS(&kafka),
	CATALOG_OPTIONS(&catalog),
	STATS_OPTIONS(&input.stats),
	OPT_END,
};

static const struct command command = {
	.name = "dlq-retry",
	.synopsis = "[OPTION]... [kafka:TOPIC|pubsub:PROJECT/SUBSCRIPTION|URL]",
	.summary = "Turn dead letters back into records, or count them by cause.",
	.example = "dlq-retry --summary gs://log\n"
		   "dlq-retry --stage pb-decode gs://log | pb-decode | gcs-put gs://log",
	.options = option_specs,
};

/* What follows the scheme, or NULL if `place` has another. */
static const char *after_scheme(const char *place, const char *scheme)
{
	return slice_starts(slice_of(place), scheme) ? place + strlen(scheme) : NULL;
}

static void compile_patterns(void)
{
	char cause[200];

	replay.messages.items = xcalloc(patterns.count + 1, sizeof(regex_t));
	for (size_t i = 0; i < patterns.count; i++) {
		regex_t *compiled = &replay.messages.items[replay.messages.count++];
		int code = regcomp(compiled, patterns.items[i], REG_EXTENDED | REG_NOSUB);

		if (code != 0) {
			regerror(code, compiled, cause, sizeof(cause));
			die_usage("--message: %s", cause);
		}
	}
}

static void check_options(const char *place)
{
	if (!*place || strcmp(place, KAFKA_SCHEME) == 0 || after_scheme(place, KAFKA_SCHEME "/"))
		die_usage("'%s' names no topic or bucket; write one like kafka:logs.dead", place);
	if (replay.summarize && (replay.keep_error || into))
		die_usage("--summary goes with neither --show nor --into");
	if (into && !after_scheme(place, PUBSUB_SCHEME))
		die_usage(
			"--into works only on Pub/Sub; elsewhere a replay removes no letter, so use a pipe");
	if (range.start != START_BEGINNING && !after_scheme(place, KAFKA_SCHEME))
		die_usage("--since works only on a topic, such as kafka:logs.dead");
}

static void check_ledger_options(const char *place)
{
	bool is_store = !after_scheme(place, KAFKA_SCHEME) && !after_scheme(place, PUBSUB_SCHEME) &&
			strcmp(place, "-") != 0;

	if (purge && !is_store)
		die_usage("--purge works only on a bucket or directory; a topic has its retention");
	if (purge && (replay.stages.count || patterns.count || replay.summarize ||
		      replay.keep_error || unreplayed))
		die_usage("--purge takes all letters that have been replayed, and prints none");
	if (dry_run && !purge)
		die_usage("--dry-run goes with --purge");
	if ((stored_in || tables.count) && !purge && !unreplayed)
		die_usage("%s goes with --unreplayed or --purge",
			  stored_in ? "--stored-in" : "--table");
	if (tables.count ? stored_in : catalog.url)
		die_usage("--catalog goes with --table, and --table not with --stored-in");
	if (unreplayed && !is_store && !stored_in && !tables.count)
		die_usage(
			"--unreplayed needs --stored-in DEST, the destination of the replays, or --table");
}

static struct replays *open_replays(const char *url)
{
	static struct destination dest;
	static struct replays replays = {.dest = &dest};
	struct error err;

	if (tables.count)
		return lake_replays_open(&catalog, tables);
	dest = destination_open(url, catalog.auth, DEFAULT_JOBS);
	if (!destination_load(&dest, &err))
		die("%s", err.message);
	if (!dest.ledger.serial)
		die("%s has no ledger to tell what has been replayed; --stored-in names the destination of the replays, and --table that of iceberg-put",
		    dest.store->url);
	return &replays;
}

static enum exit_status run_purge(const char *place, struct replays *replays)
{
	struct destination dest = destination_open(place, catalog.auth, DEFAULT_JOBS);
	struct error err;

	stats_start(&input.stats);
	if (!destination_load(&dest, &err) ||
	    !compact_check_owners(dest.store, dest.ledger.serial, &(struct under){0}, catalog.auth,
				  &err))
		die("%s", err.message);
	enum exit_status status = purge_run(&dest, replays, dry_run, &err);

	if (status == EXIT_DONE)
		stats_success();
	else
		report("%s", err.message);
	output_close();
	return status;
}

static enum exit_status read_letters(const char *place, struct stream *stream)
{
	const char *topic = after_scheme(place, KAFKA_SCHEME);
	const char *subscription = after_scheme(place, PUBSUB_SCHEME);
	struct error err;
	bool ok;

	if (subscription) {
		struct subscriber *subscriber = subscriber_open(subscription, catalog.auth, &err);

		if (!subscriber)
			die("%s", err.message);
		return replay_subscription(&replay, &inlet, subscriber, into);
	}
	if (topic)
		ok = inlet_read_kafka(&inlet, topic, &kafka, catalog.auth, range, &err);
	else if (strcmp(place, "-") == 0)
		ok = inlet_read_stream(&inlet, stream, &err);
	else
		ok = inlet_read_store(&inlet, place, catalog.auth, &err);
	ok = ok && replay_finish(&replay, &err);
	if (!ok)
		report("%s", err.message);
	return ok ? EXIT_DONE : EXIT_FAILED;
}

int main(int argc, char **argv)
{
	struct strings operands = options_parse(&command, argc, argv);
	const char *place = operands.count ? operands.items[0] : "-";

	if (operands.count > 1)
		die_usage("give one place to read dead letters from");
	compile_patterns();
	check_options(place);
	check_ledger_options(place);
	if (purge || unreplayed)
		replay.done = open_replays(stored_in ? stored_in : place);
	if (purge)
		return run_purge(place, replay.done);
	replay.refetch.kafka = &kafka;
	replay.refetch.auth = catalog.auth;

	struct stream *stream = stream_open(&input);
	enum exit_status status = read_letters(place, stream);

	if (status != EXIT_DONE) {
		output_flush();
		return status;
	}
	if (inlet.others > 0)
		report("left out %lld that are not dead letters", (long long)inlet.others);
	if (inlet.letters == 0 && operands.count)
		report("no dead letters in %s", place);
	if (replay.left_out_as_done > 0)
		report("left out %lld that have been replayed", (long long)replay.left_out_as_done);
	else if (inlet.letters > 0 && counters.records_dropped == inlet.letters + inlet.others)
		report("no dead letter matches; --summary alone lists their stages and causes");
	return stream_close(stream);
}
