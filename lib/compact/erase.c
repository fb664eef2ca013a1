#include "compact/erase.h"

#include <stdlib.h>

#include "compact/folder_names.h"
#include "compact/match.h"

#define UNMET_NAMED 5

struct erasure {
	struct erase_options *options;
	struct matcher matcher;
	struct sifting sifting;
	struct history history; /* once the rows are gone */
};

void erase_options_settle(struct erase_options *options)
{
	struct error err;

	if (!options->field_names.count != !options->value_files.count)
		die_usage("--erase FIELD and --values FILE go together");
	if (!options->field_names.count && options->unsure != UNSURE_FAIL)
		die_usage("--unsure goes with --erase");
	options->fields = fields_from_option("--erase", &options->field_names);
	for (size_t i = 0; i < options->value_files.count; i++)
		if (!value_list_read(&options->values, options->value_files.items[i],
				     &options->fields, &err))
			die("%s", err.message);
}

static bool judge(void *context, const struct sieve_row *row, enum sieve_verdict *verdict,
		  struct error *err)
{
	struct erasure *erasure = context;

	(void)err;
	*verdict = match_row(&erasure->matcher, row);
	if (*verdict == SIEVE_UNSURE && erasure->options->unsure == UNSURE_ERASE)
		*verdict = SIEVE_DROP;
	return true;
}

static void conceal(void *context, struct slice text, struct buf *out)
{
	folder_names_conceal(&((struct erasure *)context)->options->values, text, out);
}

/* So that a later run can tell a field whose last row is gone from one that is misspelt. */
static void describe(void *context, struct transaction *transaction)
{
	const struct matcher *matcher = &((struct erasure *)context)->matcher;

	for (size_t i = 0; matcher->seen && i < matcher->fields->count; i++)
		if (matcher->seen[i].ever)
			LIST_PUSH(&transaction->fields, xstrdup(matcher->fields->items[i].text));
}

void erase_report_unmet(const struct value_list *values)
{
	struct buf places = {0};
	size_t unmet = 0;

	for (size_t i = 0; i < values->values.count; i++) {
		const struct listed_value *value = values->values.items[i];

		if (!value->is_met && unmet++ < UNMET_NAMED)
			buf_printf(&places, " %s:%d", value->file, value->line);
	}
	if (unmet)
		report("%zu of %zu values matched nothing:%s%s", unmet, values->values.count,
		       buf_str(&places), unmet > UNMET_NAMED ? " and more" : "");
	buf_free(&places);
}

static void report_leftovers(const struct erasure *erasure)
{
	if (erasure->sifting.rows_noted)
		report("%lld rows stay that have a value outside the named fields, as %s does; to erase them, name their fields too",
		       (long long)erasure->sifting.rows_noted, erasure->sifting.first_noted);
	if (erasure->matcher.met_hash && !erasure->options->values.has_hash)
		report(HASHES_STAY);
	if (erasure->matcher.met_binary)
		report("some dead letters are binary, and were searched only for text, integers and UUIDs");
	if (erasure->matcher.met_stub)
		report("some dead letters keep only a position, and Kafka may have a value there; erase again after replaying them");
}

static bool was_erased_by(const struct history *history, const char *field)
{
	each_commit(commit, history)
		for (size_t i = 0; i < commit->transaction.fields.count; i++)
			if (strcmp(commit->transaction.fields.items[i], field) == 0)
				return true;
	return false;
}

/* What has no fields is searched whole, so only there a misspelt name does no harm. */
static bool check_fields_seen(const struct erasure *erasure, struct error *err)
{
	const struct matcher *matcher = &erasure->matcher;
	const struct destination *dest = erasure->sifting.dest;

	if (!matcher->seen && !dest->ledger.serial)
		return fail(err, "there is no row in %s", dest->store->url);
	for (size_t i = 0; matcher->met_plain_row && i < matcher->fields->count; i++) {
		const char *field = matcher->fields->items[i].text;

		if (matcher->seen[i].ever)
			continue;
		if (!was_erased_by(&erasure->history, field))
			return fail(
				err,
				"no row has the field %s; is it misspelt, or within another? If only dead letters can have it, give --under " DEAD_FOLDER,
				field);
		report("no row has the field %s any more", field);
	}
	return true;
}

/* A folder that was emptied is not misspelt. The receipts have its name without the values. */
static void note_emptied(struct erasure *erasure, const struct under *under)
{
	for (size_t i = 0; i < under->count; i++) {
		struct buf name = {0};

		conceal(erasure, slice_of(under->items[i].name), &name);
		free(under->items[i].name);
		under->items[i].name = buf_detach(&name);
	}
	each_commit(commit, &erasure->history)
		for (size_t i = 0; i < commit->transaction.objects.count; i++)
			if (new_object_is_void(&commit->transaction.objects.items[i]))
				under_note(under, commit->transaction.objects.items[i].name);
}

static bool check_all_gone(const struct erasure *erasure, const struct under *under,
			   struct error *err)
{
	const struct sifting *sifting = &erasure->sifting;

	if (sifting->objects_given_up)
		return fail(
			err,
			"not all may be gone: %lld objects were left alone; mend or delete them, or leave them out with --under",
			(long long)sifting->objects_given_up);
	if (!under_check_met(under, sifting->dest->store, err) || !check_fields_seen(erasure, err))
		return false;
	return !sifting->rows_unsure || erasure->options->unsure == UNSURE_KEEP ||
	       fail(err,
		    "not all may be gone: %lld rows or dead letters may hold a value; look at them, and run again with --unsure erase or --unsure keep",
		    (long long)sifting->rows_unsure);
}

static bool finish(struct erasure *erasure, const struct compact_options *options,
		   struct error *err)
{
	struct destination *dest = erasure->sifting.dest;
	struct erase_options *erase = erasure->options;

	erase_report_unmet(&erase->values);
	report_leftovers(erasure);
	if (dest->ledger.serial && !history_load(&erasure->history, dest, 0, err))
		return false;
	if (!options->dry_run &&
	    !folder_names_erase(dest, &erasure->history, &erase->values, &erase->fields, err))
		return false;
	note_emptied(erasure, &options->survey.under);
	return check_all_gone(erasure, &options->survey.under, err);
}

static void conceal_error(struct erasure *erasure, struct error *err)
{
	struct buf message = {0};

	conceal(erasure, slice_of(err->message), &message);
	error_set(err, "%s", buf_str(&message));
	buf_free(&message);
}

enum exit_status erase_run(struct destination *dest, const struct compact_options *options,
			   struct erase_options *erase, struct error *err)
{
	struct erasure erasure = {erase, .matcher = {&erase->fields, .values = &erase->values}};
	struct sieve sieve = {DROPS_ERASED, judge, conceal, &erasure, describe};
	struct sifting *sifting = &erasure.sifting;

	if (!erase->values.values.count)
		return EXIT_DONE;
	sifting->sieve = &sieve;

	enum exit_status status = sift_run(sifting, dest, options, err);

	report("%s %lld rows from %lld objects", options->dry_run ? "would erase" : "erased",
	       (long long)sifting->rows_dropped, (long long)sifting->objects_changed);
	if (status == EXIT_DONE && !finish(&erasure, options, err))
		status = EXIT_FAILED;
	if (status != EXIT_DONE)
		conceal_error(&erasure, err);
	free(sifting->first_noted);
	history_free(&erasure.history);
	matcher_free(&erasure.matcher);
	return status;
}
