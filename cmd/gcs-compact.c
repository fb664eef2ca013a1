#include "base/output.h"
#include "base/units.h"
#include "compact/erase.h"
#include "compact/owner.h"
#include "record/object_report.h"
#include "record/stats.h"

#define UNSET (-1)
#define DEFAULT_AGE_MS (60L * 60 * 1000)

static struct compact_options options = {
	.survey = {.target_bytes = 128 * MIB, .older_than_ms = UNSET, .explain_idle = true},
};
static struct stats_options stats;
static struct erase_options erase;
static struct strings under;
static enum auth_mode auth;
static int64_t jobs = DEFAULT_JOBS;

static const struct option_spec option_specs[] = {
	OPT_SIZE(0, "target-size", &options.survey.target_bytes, "of a merged object (128M)"),
	OPT_DURATION(0, "older-than", &options.survey.older_than_ms, "leave younger objects (1h)"),
	OPT_EACH(0, "under", "FOLDER", &under, "only this folder of DEST, or those of a pattern"),
	ERASE_OPTIONS(&erase),
	OPT_CHOICE(0, "compress", PARQUET_COMPRESSION_CHOICES, &options.parquet_compression,
		   "of merged Parquet objects (zstd)"),
	OPT_FLAG('n', "dry-run", &options.dry_run, "say what would be done, and change nothing"),
	JOBS_OPTION(&jobs),
	AUTH_OPTION(&auth),
	STATS_OPTIONS(&stats),
	OPT_END,
};

static const struct command command = {
	.name = "gcs-compact",
	.synopsis = "[OPTION]... DEST",
	.summary =
		"Merge the small NDJSON or Parquet objects of each folder into large ones, or erase rows.",
	.example = "gcs-compact --under type=CREATE_SOCAR --target-size 256M gs://log\n"
		   "gcs-compact --erase user.email --values emails.txt gs://log",
	.options = option_specs,
};

static void check_options(void)
{
	struct error err;

	if (options.survey.target_bytes < 2 || options.survey.target_bytes > 2 * GIB)
		die_usage("--target-size must be from 2 to 2G");
	for (size_t i = 0; i < under.count; i++)
		if (!under_add(&options.survey.under, under.items[i], &err))
			die_usage("--under: %s", err.message);
	if (erase.field_names.count && options.survey.older_than_ms != UNSET)
		die_usage("--erase takes objects of any age, and so no --older-than");
	if (options.survey.older_than_ms == UNSET)
		options.survey.older_than_ms = DEFAULT_AGE_MS;
	erase_options_settle(&erase);
}

int main(int argc, char **argv)
{
	struct strings operands = options_parse(&command, argc, argv);
	struct error err;

	if (operands.count != 1)
		die_usage(
			"one destination is needed: gs://BUCKET/PREFIX, s3://BUCKET/PREFIX or a directory");
	check_options();
	stats_start(&stats);

	struct destination dest = destination_open(operands.items[0], auth, jobs);

	if (!destination_load(&dest, &err) ||
	    !compact_check_owners(dest.store, dest.ledger.serial, &options.survey.under, auth,
				  &err))
		die("%s", err.message);
	enum exit_status status = erase.fields.count ? erase_run(&dest, &options, &erase, &err)
						     : compact_run(&dest, &options, &err);

	object_report_print(&dest.report);
	if (status == EXIT_DONE)
		stats_success();
	else
		report("%s", err.message);
	output_close();
	return status;
}
