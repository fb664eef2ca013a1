#include <unistd.h>

#include "base/output.h"
#include "groups/describe.h"
#include "groups/reset.h"
#include "groups/rows.h"

#define OUTAGE_MS 10000

static struct kafka_options kafka = {.outage_ms = OUTAGE_MS};
static enum auth_mode auth;
static struct reset_options opt = {.skip = RESET_NO_SKIP};
static enum { FORMAT_AUTO, FORMAT_TABLE, FORMAT_JSON } format;

/* clang-format off */
static const struct option_spec options[] = {
	OPT_TEXT('G', "group", "GROUP", &opt.group, "the consumer group"),
	OPT_EACH('t', "topic", "TOPIC", &opt.reading.topics, "a topic, or a pattern that starts with ^"),
	OPT_LIST('p', "partition", "N,...", &opt.reading.partitions, "reset only these partitions"),
	OPT_CUSTOM('o', "offset", "WHERE", read_range_set_offset, &opt.reading.range, "to beginning, end, N, -N or s@MS"),
	OPT_CUSTOM(0, "since", "TIME", read_range_set_since, &opt.reading.range, "to a time, or a duration ago"),
	OPT_COUNT(0, "skip", &opt.skip, "past the message at offset N, which must be the next"),
	OPT_FLAG(0, "execute", &opt.execute, "carry the reset out, and not only show it"),
	OPT_CHOICE(0, "format", "auto|table|json", &format, "what to print"),
	KAFKA_OPTIONS(&kafka),
	AUTH_OPTION(&auth),
	OPT_END,
};
/* clang-format on */

static const struct command command = {
	.name = "kgroup",
	.synopsis = "[OPTION]... list [-t TOPIC]...\n"
		    "[OPTION]... members -G GROUP\n"
		    "[OPTION]... reset -G GROUP -t TOPIC... -o WHERE|--since TIME|--skip N",
	.summary = "List consumer groups and their members, and move a group's offsets.",
	.example = "kgroup reset -G landing -t logs --since 2h\n"
		   "kgroup reset -G landing -t logs -p 3 --skip 17 --execute",
	.options = options,
};

static void check_reset(void)
{
	const struct read_range *range = &opt.reading.range;

	if (!opt.reading.topics.count)
		die_usage("no topic; give -t TOPIC");
	if (range->stored || range->has_until)
		die_usage("-o takes beginning, end, N, -N or s@MS");
	if (range->has_start == (opt.skip != RESET_NO_SKIP))
		die_usage("say where to, with one of -o, --since and --skip");
}

static void check_options(struct slice action)
{
	const struct read_range *range = &opt.reading.range;

	if (slice_is(action, "list") && opt.group)
		die_usage("list takes no group; see members, or klag");
	if (!slice_is(action, "list") && !(opt.group && *opt.group))
		die_usage("no group; give -G GROUP");
	if (slice_is(action, "members") && opt.reading.topics.count)
		die_usage("members takes no topic");
	if (slice_is(action, "reset"))
		check_reset();
	else if (opt.reading.partitions.count || range->has_start || range->stored ||
		 range->has_until || opt.skip != RESET_NO_SKIP || opt.execute)
		die_usage("-p, -o, --since, --skip and --execute are for reset");
}

static json_t *describe(const struct kafka_settings *settings)
{
	struct kafka_client *client =
		kafka_client_open(settings, &(struct kafka_role){.type = RD_KAFKA_CONSUMER});
	json_t *rows = opt.group ? group_members(client, opt.group)
				 : groups_list(client, opt.reading.topics);

	kafka_client_close(client);
	return rows;
}

int main(int argc, char **argv)
{
	struct strings words = options_parse(&command, argc, argv);
	struct slice action = slice_of(words.count == 1 ? words.items[0] : "");

	if (!(slice_is(action, "list") || slice_is(action, "members") || slice_is(action, "reset")))
		die_usage("say what to do: list, members or reset; a group goes after -G");
	check_options(action);
	opt.as_table = format == FORMAT_AUTO ? isatty(STDOUT_FILENO) : format == FORMAT_TABLE;
	const struct kafka_settings *settings = kafka_settings_load(&kafka, auth);

	if (slice_is(action, "reset"))
		group_reset(settings, &opt);
	else
		rows_print(describe(settings), opt.as_table);
	output_close();
	return EXIT_DONE;
}
