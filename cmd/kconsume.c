#include <stdlib.h>

#include "base/log.h"
#include "kafka/consume.h"
#include "kafka/format.h"
#include "kafka/kcat.h"
#include "kafka/listing.h"
#include "record/stats.h"

#define UNSET INT64_MAX
#define DEFAULT_EVERY_MS 60000
#define DEFAULT_RETRIES 8
#define DEFAULT_STUCK_MS 300000

static struct kafka_options kafka;
static enum auth_mode auth;
static struct stats_options stats;
static struct consume_options opt = {.count = UNSET,
				     .every_ms = UNSET,
				     .max_records = UNSET,
				     .max_bytes = UNSET,
				     .retries = UNSET,
				     .timeout_ms = UNSET,
				     .stuck_ms = UNSET};
static bool list;

/* At once, so that it holds for a mistake in a later option. */
static bool set_log(const struct option_spec *spec, const char *value, struct error *err)
{
	struct option_spec choice = *spec;

	choice.target = &(int){0};
	return option_set_choice(&choice, value, err) &&
	       (setenv(LOG_VARIABLE, value, 1) == 0 || fail(err, "%m"));
}

/* clang-format off */
static const struct option_spec options[] = {
	OPT_EACH('t', "topic", "TOPIC", &opt.reading.topics, "a topic, or a pattern that starts with ^"),
	OPT_LIST('p', "partition", "N,...", &opt.reading.partitions, "only these partitions"),
	READ_RANGE_OPTIONS(&opt.reading.range),
	OPT_COUNT('c', "count", &opt.count, "stop after N messages"),
	OPT_EACH(0, "key", "KEY", &opt.keys, "only the messages with this key"),
	OPT_FLAG(0, "raw", &opt.renderer.raw, "leave JSON values in _pipe.value, byte for byte"),
	OPT_TEXT('f', "format", "FORMAT", &opt.renderer.format, "print as kcat does: '%k %s\\n'"),
	OPT_FLAG('L', "list", &list, "list brokers, topics and partitions"),
	OPT_TEXT('G', "group", "GROUP", &opt.group, "start from this consumer group's offsets"),
	OPT_TEXT(0, "into", "COMMAND", &opt.into, "run COMMAND per batch; commit when it succeeds"),
	OPT_DURATION(0, "every", &opt.every_ms, "end a batch at this age [60s]"),
	OPT_COUNT(0, "max-records", &opt.max_records, "end a batch at N records"),
	OPT_SIZE(0, "max-bytes", &opt.max_bytes, "end a batch at this size"),
	OPT_COUNT(0, "retries", &opt.retries, "how often COMMAND may exit 75 in a row [8]"),
	OPT_DURATION(0, "batch-timeout", &opt.timeout_ms, "end a COMMAND that stalls this long, and retry"),
	OPT_TEXT(0, "listen", "HOST:PORT", &opt.listen, "serve /metrics and /healthz"),
	OPT_DURATION(0, "stuck-after", &opt.stuck_ms, "fail /healthz when a batch is this late [5m]"),
	OPT_FLAG(0, "commit", &opt.commit, "commit what has been written to stdout"),
	OPT_FLAG(0, "allow-gap", &opt.reading.allow_gap, "go on if unread messages have expired"),
	OPT_CUSTOM(0, "log", "text|json", set_log, NULL, "the form of stderr, also for COMMAND's stages"),
	OPT_FLAG('q', "quiet", &kafka.quiet, "no log, no notices and no progress line"),
	KAFKA_OPTIONS(&kafka),
	AUTH_OPTION(&auth),
	STATS_OPTIONS(&stats),
	OPT_END,
};
/* clang-format on */

static const struct command command = {
	.name = "kconsume",
	.synopsis = "[OPTION]... -t TOPIC...\n"
		    "[OPTION]... -G GROUP -t TOPIC... --into COMMAND\n"
		    "[OPTION]... -L",
	.summary = "Read Kafka topics as records, one JSON object per line.",
	.example = "kconsume -b kafka:9092 -t logs -o -10 -e | jq .type\n"
		   "kconsume -G landing -t logs --every 60s --into 'pb-decode | gcs-put gs://log'",
	.options = options,
};

static const struct kcat_habit habits[] = {
	{'C', NULL},
	{'u', NULL},
	{'J', "leave it out: each line is JSON, with the payload's fields or _pipe.value"},
	{'Z', "a record tells null from empty, and with -f, %K and %S are -1 for null"},
	{'K', "use -f '%k:%s\\n'"},
	{'D', "use -f, with the delimiter after %s"},
	{'O', "use -f '%o %s\\n'"},
	{'s', "pipe into avro-decode, pb-decode or json-decode"},
	{'r', "give it to avro-decode, pb-decode or json-decode, next in the pipe"},
	{'P', "use kproduce"},
	{'Q', "use --since TIME -p N -c 1 -f '%o\\n'"},
	{'E', "--max-outage says how long to wait for the brokers"},
	{'m', "use --connect-timeout"},
	{'d', "use -X debug=CONTEXTS"},
	{0},
};

static void check_batch_options(void)
{
	if (!opt.into && (opt.every_ms != UNSET || opt.max_records != UNSET ||
			  opt.max_bytes != UNSET || opt.retries != UNSET))
		die_usage("--every, --max-records, --max-bytes and --retries need --into");
	if (!opt.into && (opt.timeout_ms != UNSET || opt.stuck_ms != UNSET || opt.listen))
		die_usage("--batch-timeout, --listen and --stuck-after need --into");
	if (!opt.stuck_ms)
		die_usage("--stuck-after cannot be 0");
	if (opt.into && opt.commit)
		die_usage("--into commits by itself; leave --commit out");
	if (opt.into && !slice_trim(slice_of(opt.into)).len)
		die_usage("--into: the command is empty");
	if (opt.into && !(opt.every_ms && opt.max_records && opt.max_bytes && opt.count))
		die_usage("a batch cannot be limited to 0");
	opt.every_ms = opt.every_ms == UNSET ? DEFAULT_EVERY_MS : opt.every_ms;
	opt.retries = opt.retries == UNSET ? DEFAULT_RETRIES : opt.retries;
	opt.timeout_ms = opt.timeout_ms == UNSET ? 0 : opt.timeout_ms;
	opt.stuck_ms = opt.stuck_ms == UNSET ? DEFAULT_STUCK_MS : opt.stuck_ms;
}

static void check_options(const struct kafka_settings *settings)
{
	const char *reset = kafka_setting(settings, "auto.offset.reset");
	bool joins = opt.into || opt.commit;
	struct error err;

	if (!opt.reading.topics.count)
		die_usage("no topic; give -t TOPIC, or -L to list them");
	if (opt.renderer.format && !kcat_format_check(opt.renderer.format, &err))
		die_usage("-f: %s", err.message);
	if (!opt.group && opt.reading.range.stored)
		opt.group = kafka_setting(settings, "group.id");
	if ((joins || opt.reading.range.stored || opt.group) && !(opt.group && *opt.group))
		die_usage("--into, --commit and -o stored need a group; give -G GROUP");
	if (joins && opt.reading.partitions.count)
		die_usage("the group hands out the partitions; leave -p out");
	if (joins && opt.keys.count)
		die_usage(
			"with --key, a commit would pass over the other messages; leave --into and --commit out");
	if (reset && strstr("latest largest end", reset) && !settings->quiet)
		report("auto.offset.reset is ignored; -o end starts at the end");
	check_batch_options();
}

int main(int argc, char **argv)
{
	struct strings operands = kcat_options_parse(&command, habits, argc, argv);
	const struct kafka_settings *settings = kafka_settings_load(&kafka, auth);

	for (size_t i = 0; i < operands.count; i++)
		LIST_PUSH(&opt.reading.topics, operands.items[i]);
	if (list) {
		listing_print(settings, opt.reading.topics);
		return EXIT_DONE;
	}
	check_options(settings);
	stats_start(&stats);
	return opt.into ? consume_in_batches(settings, &opt) : consume_to_stdout(settings, &opt);
}
