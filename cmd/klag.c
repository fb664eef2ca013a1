#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/output.h"
#include "base/stop.h"
#include "base/units.h"
#include "lag/passed.h"
#include "lag/report.h"

#define OUTAGE_MS 10000
#define CLEAR_SCREEN "\033[H\033[2J"

enum report_format { FORMAT_AUTO, FORMAT_TABLE, FORMAT_JSON, FORMAT_PROMETHEUS, FORMAT_NONE };

static struct kafka_options kafka = {.outage_ms = OUTAGE_MS};
static enum auth_mode auth;
static struct strings groups, topics;
static enum report_format format;
static const char *metrics_file;
static int64_t watch_ms, rounds = INT64_MAX;
static struct lag_limits warning = {LAG_NO_LIMIT, LAG_NO_LIMIT};
static struct lag_limits critical = {LAG_NO_LIMIT, LAG_NO_LIMIT};
static const char *passed;
static struct lag_goal goal;
static bool is_plugin, has_verdict;

/* clang-format off */
static const struct option_spec options[] = {
	OPT_EACH('G', "group", "GROUP", &groups, "this consumer group [all]"),
	OPT_EACH('t', "topic", "TOPIC", &topics, "a topic, or a pattern that starts with ^"),
	OPT_CHOICE(0, "format", "auto|table|json|prometheus", &format, "what to print"),
	OPT_TEXT(0, "metrics", "FILE", &metrics_file, "keep the lag in FILE for Prometheus"),
	OPT_DURATION('w', "watch", &watch_ms, "repeat, with rates and the time to catch up"),
	OPT_COUNT('c', "count", &rounds, "stop watching after N rounds"),
	OPT_COUNT(0, "warn-lag", &warning.messages, "exit 1 if a group is more than N behind"),
	OPT_COUNT(0, "crit-lag", &critical.messages, "exit 2 if a group is more than N behind"),
	OPT_DURATION(0, "warn-age", &warning.age_ms, "exit 1 if an unread message is older"),
	OPT_DURATION(0, "crit-age", &critical.age_ms, "exit 2 if an unread message is older"),
	OPT_TEXT(0, "passed", "TIME", &passed, "exit 0 if all messages before TIME are committed, else 75"),
	OPT_DURATION(0, "late", &goal.late_ms, "with --passed: messages may arrive this late [0]"),
	OPT_DURATION(0, "wait", &goal.wait_ms, "with --passed: wait up to this long for it [0]"),
	KAFKA_OPTIONS(&kafka),
	AUTH_OPTION(&auth),
	OPT_END,
};
/* clang-format on */

static const struct command command = {
	.name = "klag",
	.synopsis = "[OPTION]... [GROUP]...",
	.summary = "Show how far consumer groups are behind, in messages and in seconds.",
	.example = "klag -b kafka:9092 -G landing --watch 10s\n"
		   "klag -G landing --warn-age 5m --crit-age 30m\n"
		   "klag -G landing --passed 2026-03-01T12:00Z --wait 1h",
	.options = options,
};

/* To Nagios, our usual 1 and 2 would mean that the lag is known, and too great. */
static void exit_unknown(int status, void *unused)
{
	(void)unused;
	if (!status || has_verdict)
		return;
	fd_write_all(STDOUT_FILENO, SLICE("KLAG UNKNOWN - the lag could not be measured\n"));
	_exit(NAGIOS_UNKNOWN);
}

static void check_goal(void)
{
	struct error err;

	if (!passed && (goal.late_ms || goal.wait_ms))
		die_usage("--late and --wait need --passed");
	if (!passed)
		return;
	if (!moment_parse(passed, &goal.time_ms, &err))
		die_usage("--passed: %s", err.message);
	if (!groups.count)
		die_usage("--passed needs a group; give -G GROUP");
	if (is_plugin || watch_ms || metrics_file || format)
		die_usage("--passed answers by its exit status; leave out --watch, --format, "
			  "--metrics and the thresholds");
}

static void parse_options(int argc, char **argv)
{
	/* Before the parser, whose own refusals count too. */
	for (int i = 1; i < argc; i++)
		is_plugin |= slice_starts(slice_of(argv[i]), "--warn") ||
			     slice_starts(slice_of(argv[i]), "--crit");
	if (is_plugin)
		on_exit(exit_unknown, NULL);
	struct strings operands = options_parse(&command, argc, argv);

	for (size_t i = 0; i < operands.count; i++)
		LIST_PUSH(&groups, operands.items[i]);
	for (size_t i = 0; i < groups.count; i++)
		for (size_t j = 0; j < i; j++)
			if (strcmp(groups.items[i], groups.items[j]) == 0)
				die_usage("group %s is named twice", groups.items[i]);
	check_goal();
	if (!rounds || (rounds != INT64_MAX && !watch_ms))
		die_usage("-c needs --watch, and at least one round");
	if (is_plugin && watch_ms)
		die_usage("a threshold gives one verdict; leave --watch out");
	if (format == FORMAT_AUTO && (is_plugin || metrics_file))
		format = FORMAT_NONE;
	if (format == FORMAT_AUTO)
		format = isatty(STDOUT_FILENO) ? FORMAT_TABLE : FORMAT_JSON;
}

static void write_metrics(const struct lag_survey *survey)
{
	struct buf text = {0};
	struct error err;

	lag_put_prometheus(&text, survey);
	if (!file_replace(metrics_file, buf_slice(&text), &err))
		die("--metrics: %s", err.message);
	buf_free(&text);
}

static void show(const struct lag_survey *survey)
{
	if (metrics_file)
		write_metrics(survey);
	if (format == FORMAT_TABLE && watch_ms && isatty(STDOUT_FILENO))
		buf_add_str(&output, CLEAR_SCREEN);
	if (format == FORMAT_TABLE)
		lag_put_table(&output, survey, watch_ms);
	if (format == FORMAT_JSON)
		lag_put_json(&output, survey, watch_ms);
	if (format == FORMAT_PROMETHEUS)
		lag_put_prometheus(&output, survey);
	output_flush();
}

static int give_verdict(const struct lag_survey *survey)
{
	struct buf line = {0};
	enum nagios_status status = lag_put_verdict(&line, survey, warning, critical);

	if (format == FORMAT_NONE)
		buf_printf(&output, "%s\n", buf_str(&line));
	else
		report("%s", buf_str(&line));
	output_close();
	buf_free(&line);
	has_verdict = true;
	return (int)status;
}

/* False if a signal came first. */
static bool wait_until(int64_t deadline)
{
	for (int64_t left; !stop_requested() && (left = deadline - clock_ms()) > 0;)
		poll(&(struct pollfd){.fd = stop_fd(), .events = POLLIN}, 1,
		     left < INT32_MAX ? (int)left : INT32_MAX);
	return !stop_requested();
}

int main(int argc, char **argv)
{
	parse_options(argc, argv);
	struct kafka_reader *reader = lag_survey_open(kafka_settings_load(&kafka, auth));

	if (passed)
		return lag_await(reader, groups, topics, &goal) ? EXIT_DONE : EXIT_TRY_AGAIN;
	struct lag_survey survey = lag_survey_take(reader, groups, topics);

	if (watch_ms)
		stop_catch_signals();
	show(&survey);
	if (is_plugin)
		return give_verdict(&survey);
	while (watch_ms && --rounds && wait_until(survey.taken_ms + watch_ms)) {
		struct lag_survey earlier = survey;

		survey = lag_survey_take(reader, groups, topics);
		lag_survey_set_rates(&survey, &earlier);
		lag_survey_free(&earlier);
		show(&survey);
	}
	output_close();
	return EXIT_DONE;
}
