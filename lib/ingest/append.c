#include "ingest/append.h"

#include <stdlib.h>

#include "iceberg/follow.h"
#include "iceberg/metrics.h"
#include "lake/accounts.h"

static bool check_spelling(const char *owner, struct slice spelling, struct error *err)
{
	return !owner || slice_is(spelling, owner) ||
	       fail(err, "the table is for the value '%s', and '%.*s' would share its name", owner,
		    SLICE_ARG(spelling));
}

static const char *first_spelling(const struct lake_target *target)
{
	return document_text(target->table.metadata->properties, SPELLING_PROPERTY);
}

bool lake_target_take_spelling(struct lake_target *target, struct slice spelling, struct error *err)
{
	if (!target->spelling)
		target->spelling = first_spelling(target) ? xstrdup(first_spelling(target))
							  : slice_dup(spelling);
	return check_spelling(target->spelling, spelling, err);
}

static json_t *new_properties(const struct lake_target *target)
{
	const struct strings *given = &target->creation->properties;
	json_t *properties = json_pack("{ss ss*}", "write.metadata.delete-after-commit.enabled",
				       "true", SPELLING_PROPERTY, target->spelling);

	/* The first 16 characters would tell little. */
	if (changes_any(&target->changes))
		json_object_set_new(properties, METRICS_PROPERTY "column." SEQ_COLUMN,
				    json_string("full"));
	if (changes_any(&target->changes) && target->changes.store->options->copy_on_write)
		json_object_set_new(properties, COPY_PROPERTY, json_string(COPY_ON_WRITE));
	for (size_t i = 0; i < given->count; i++) {
		const char *value = strchr(given->items[i], '=') + 1;

		json_object_setn_new(properties, given->items[i], value - 1 - given->items[i],
				     json_string(value));
	}
	return properties;
}

static enum catalog_status create(struct lake_target *target, struct error *err)
{
	struct iceberg_schema schema = {.table = column_copy(&target->rows.planned)};
	struct catalog_table *stored = target->table.stored;
	const char *folder = target->creation->location;
	enum catalog_status status = CATALOG_REFUSED;
	struct iceberg_spec spec;
	int last_id = 0;

	lake_rows_add_own(&target->rows, &schema.table);
	iceberg_settle(&schema.table, &last_id);
	if (iceberg_spec_parse(&spec, target->rows.options->partition_by, &schema.table, err)) {
		json_t *request = json_pack("{so s{si so} so}", "schema",
					    iceberg_schema_to_json(&schema), "partition-spec",
					    "spec-id", 0, "fields", iceberg_spec_to_json(&spec),
					    "properties", new_properties(target));

		if (folder)
			json_object_set_new(
				request, "location",
				json_sprintf("%.*s/%s",
					     SLICE_ARG(slice_without_suffix(slice_of(folder), "/")),
					     strrchr(stored->name, '.') + 1));
		status = catalog_create(stored, request, err);
		json_decref(request);
	}
	iceberg_spec_free(&spec);
	column_free(&schema.table);
	return status;
}

static enum catalog_status send_schema(struct lake_table *table, struct iceberg_schema *schema,
				       int last_id, struct error *err)
{
	const struct iceberg_metadata *metadata = table->metadata;
	json_t *requirements = lake_requirements(table);

	json_array_append_new(requirements, json_pack("{ss si}", "type", "assert-current-schema-id",
						      "current-schema-id", metadata->schema->id));
	json_array_append_new(requirements,
			      json_pack("{ss si}", "type", "assert-last-assigned-field-id",
					"last-assigned-field-id", metadata->last_column_id));
	for (size_t i = 0; i < metadata->schemas.count; i++)
		if (schema->id <= metadata->schemas.items[i].id)
			schema->id = metadata->schemas.items[i].id + 1;
	json_t *updates = json_pack("[{ss so si} {ss si}]", "action", "add-schema", "schema",
				    iceberg_schema_to_json(schema), "last-column-id", last_id,
				    "action", "set-current-schema", "schema-id", -1);
	enum catalog_status status = catalog_commit(table->stored, requirements, updates, err);

	json_decref(requirements);
	json_decref(updates);
	return status;
}

static enum catalog_status try_to_fit(struct lake_table *table, void *context,
				      enum exit_status *refusal, struct error *err)
{
	const struct iceberg_metadata *metadata = table->metadata;
	struct lake_target *target = context;
	enum catalog_status status = metadata->json ? CATALOG_OK : create(target, err);

	if (status != CATALOG_OK)
		return status;
	if (!lake_check_writable(table, err) ||
	    (target->spelling &&
	     !check_spelling(first_spelling(target), slice_of(target->spelling), err)))
		return CATALOG_REFUSED;
	struct iceberg_schema wider = {metadata->schema->id, column_copy(&metadata->schema->table)};
	int last_id = metadata->last_column_id;

	if (lake_rows_widen(&target->rows, metadata, &wider.table, err)) {
		iceberg_settle(&wider.table, &last_id);
		if (!iceberg_schema_equal(&wider, metadata->schema))
			status = send_schema(table, &wider, last_id, err);
	} else {
		*refusal = EXIT_TRY_AGAIN;
		status = CATALOG_REFUSED;
	}
	column_free(&wider.table);
	return status;
}

enum exit_status lake_target_upload(struct lake_target *target, struct batch *batch,
				    struct error *err)
{
	struct lake_rows *rows = &target->rows;

	if (!lake_target_has_rows(target))
		return EXIT_DONE;
	enum exit_status status = lake_retry(&target->table, try_to_fit, target, err);

	if (status != EXIT_DONE || changes_any(&target->changes))
		return status;
	if (!lake_rows_settle(rows, target->table.metadata, err))
		return EXIT_TRY_AGAIN;
	return lake_objects_upload(&rows->objects, batch, &target->table, &rows->spec,
				   &target->files, err)
		       ? EXIT_DONE
		       : EXIT_FAILED;
}

struct booking {
	struct lake_target *target;
	struct transaction transaction;
};

static enum exit_status book(struct destination *dest, void *context, struct error *err)
{
	struct booking *booking = context;

	(void)dest;
	return accounts_enter(&booking->target->table, &booking->target->claims,
			      &booking->transaction, err);
}

enum exit_status lake_target_commit(struct lake_target *target, const char *account,
				    const struct ledger_id *id, struct error *err)
{
	struct booking booking = {target, .transaction.account = account ? xstrdup(account) : NULL};
	struct lake_change change = {"append",
				     *id,
				     target->files,
				     .plan = changes_any(&target->changes) ? upsert_plan : NULL,
				     .planner = &target->upsert,
				     .book = account ? book : NULL,
				     .context = &booking,
				     .transaction = &booking.transaction};

	target->upsert = (struct upsert){&target->table, .changes = &target->changes};
	enum exit_status status = lake_commit(&target->table, &change, err);

	if (status == EXIT_DONE)
		claims_note_committed(&target->claims);
	transaction_free(&booking.transaction);
	return status;
}

void lake_target_end_batch(struct lake_target *target)
{
	upsert_free(&target->upsert);
	changes_free(&target->changes);
	lake_rows_free(&target->rows);
	iceberg_files_free(&target->files);
	target->has_dead = false;
}

enum exit_status lake_update_ledger(struct destination *dest, ledger_change *change, void *context,
				    struct error *err)
{
	struct lake_table *table = (struct lake_table *)dest;

	return lake_commit(table,
			   &(struct lake_change){"append", lake_new_id(table), .book = change,
						 .context = context},
			   err);
}
