#include "cdc/partition.h"
#include "cdc/placeholder.h"
#include "cdc/row_numbers.h"
#include "cdc/unwrap.h"
#include "record/filter.h"

static struct stream_options stream;
static struct cdc_unwrap_options options = {.placeholder = PLACEHOLDER_DEFAULT};

static const struct option_spec option_specs[] = {
	OPT_LIST(0, "key", "COLUMN,...", &options.key, "the key (the members of the Kafka key)"),
	OPT_LIST(0, "seq", "FIELD,...", &options.seq, "order by these, not by the log or offset"),
	OPT_COUNT(0, "epoch", &options.epoch, "rank above all changes of a lower epoch (0)"),
	OPT_TEXT(0, "epoch-since", "TIME", &options.epoch_since,
		 "older messages are of the epoch before"),
	OPT_FLAG(0, "dump", &options.dump, "the input is plain rows, older than every change"),
	OPT_FLAG(0, "meta", &options.meta, "add Kafka's topic, partition, offset and time"),
	OPT_FLAG(0, "ignore-tombstones", &options.ignore_tombstones, "never delete by tombstone"),
	OPT_TEXT(0, "unavailable", "TEXT", &options.placeholder, "stands for an unchanged value"),
	TYPED_OPTIONS(&options.typed),
	STREAM_OPTIONS(&stream),
	OPT_END,
};

static const struct command command = {
	.name = "cdc-unwrap",
	.synopsis = "[OPTION]... [FILE]...",
	.summary = "Turn change events and upsert topics into rows with _op and _seq.",
	.example = "kconsume -t shop.orders -e | cdc-unwrap | dedup-latest --key id",
	.options = option_specs,
	.role = STAGE_FILTER,
};

int main(int argc, char **argv)
{
	stream.files = options_parse(&command, argc, argv);
	options.strict = stream.strict;
	int status = filter_run(&stream, cdc_unwrap, cdc_unwrapper_new(&options));

	cdc_row_numbers_finish();
	cdc_partitions_leave_notes();
	return status;
}
