#include "bigquery/delivery.h"

#include <stdlib.h>

#include "base/counters.h"
#include "record/outcome.h"

/* Past this, tables that wait do stop the input. */
#define MAX_WAITING_BYTES ((size_t)64 << 20)
/* The Write API takes minutes to notice a change, where an outage gets one. */
#define LAG_IN_RETRIES 10
#define TICK_MS 100

_Noreturn void delivery_give_up(struct delivery *delivery, enum exit_status status,
				const char *subject, const char *cause)
{
	report("%s%s%s", subject ? subject : "", subject ? ": " : "", cause);
	couriers_close(delivery->couriers);
	exit(status);
}

void delivery_add(struct delivery *delivery, struct parcel *parcel)
{
	LIST_PUSH(&delivery->waiting, parcel);
}

static bool is_settled(const struct parcel *parcel, size_t index)
{
	return index < parcel->batch.rows.count && parcel->batch.rows.items[index].settled;
}

/* Accounts for the rows that BigQuery has answered for, and frees the parcel. */
static void conclude(struct delivery *delivery, struct parcel *parcel)
{
	int64_t stored = 0;
	struct error why;

	for (size_t i = 0; i < parcel->batch.rows.count; i++) {
		const struct append_row *row = &parcel->batch.rows.items[i];

		if (row->refusal) {
			parcel_read(parcel, i, &delivery->scratch);
			error_set(&why, "BigQuery refused the row: %s", row->refusal);
			delivery->refuse(delivery->context, parcel->table, &delivery->scratch, &why,
					 parcel->records.items[i].mark);
		} else if (row->settled) {
			stored++;
		}
	}
	if (stored)
		outcome_count_rows(slice_of(parcel->table->known.name.path), stored);
	if (!parcel->table->holds_letters)
		counters.records_out += stored;
	counters.bytes_out += (int64_t)parcel->batch.bytes_sent;
	parcel_free(parcel);
	stats_tick();
}

static void fetch(struct delivery *delivery, struct write_table *table, const char *trouble)
{
	struct error err;
	enum tables_status status = known_table_fetch(&table->known, &err);

	if (status != TABLES_DONE && (status != TABLES_ABSENT || !table->create))
		delivery_give_up(delivery, exit_status_for(status), trouble, err.message);
}

static void settle_needs(struct delivery *delivery, const struct parcel *parcel)
{
	struct table_needs needs = {0};
	struct error err;

	for (size_t i = 0; i < parcel->records.count; i++) {
		struct table_need *need = parcel->records.items[i].need;

		if (!need->is_listed)
			LIST_PUSH(&needs, need);
		need->is_listed = true;
	}
	enum tables_status status =
		needs_settle(needs, &parcel->table->known, parcel->table->create, &err);

	if (status != TABLES_DONE)
		delivery_give_up(delivery, exit_status_for(status), NULL, err.message);
	for (size_t i = 0; i < needs.count; i++)
		needs.items[i]->is_listed = false;
	free(needs.items);
}

/* The parcel, or one in its place, whose rows are for the table as it is. */
static struct parcel *bring_up_to_date(struct delivery *delivery, struct parcel *parcel)
{
	struct write_table *table = parcel->table;
	struct error why;

	if (known_table_is_old(&table->known))
		fetch(delivery, table, NULL);
	if (!parcel->is_raw && parcel->version == table->known.version)
		return parcel;
	if (table->known.is_remembered)
		fetch(delivery, table, NULL);
	if (table->create)
		settle_needs(delivery, parcel);
	struct parcel *anew = parcel_new(table);

	for (size_t i = 0; i < parcel->records.count; i++) {
		if (is_settled(parcel, i))
			continue;
		parcel_read(parcel, i, &delivery->scratch);
		if (!parcel_add(anew, &delivery->scratch, parcel->records.items[i], &why))
			delivery->refuse(delivery->context, table, &delivery->scratch, &why,
					 parcel->records.items[i].mark);
	}
	conclude(delivery, parcel);
	return anew;
}

static void send_parcel(struct delivery *delivery, struct parcel *parcel, bool to_end)
{
	struct known_table *table = &parcel->table->known;

	parcel = bring_up_to_date(delivery, parcel);
	if (!parcel->records.count) {
		parcel_free(parcel);
		return;
	}
	append_batch_address(&parcel->batch, table->access->bq->project, &table->name,
			     &table->encoder);
	parcel->batch.is_last = to_end && !delivery->waiting.count;
	parcel->table->in_flight++;
	couriers_give(delivery->couriers, parcel);
}

/* Either the table is not as we knew it, or the Write API is behind. */
static void retry(struct delivery *delivery, struct parcel *parcel)
{
	struct write_table *table = parcel->table;
	const char *path = table->known.name.path;
	bool may_be_lag = parcel->outcome == APPEND_OTHER_TABLE, is_new = !table->lag.deadline;

	if (table->known.is_remembered || (may_be_lag && is_new))
		fetch(delivery, table, parcel->err.message);
	parcels_insert(&delivery->waiting, 0, parcel);
	if (parcel->version != table->known.version)
		return;
	if (!may_be_lag)
		delivery_give_up(delivery, EXIT_FAILED, path, parcel->err.message);
	if (is_new) {
		table->lag = backoff_start(LAG_IN_RETRIES * http_retry_ms());
		report("%s: waiting for the Write API to notice the table as it is: %s", path,
		       parcel->err.message);
	}
	int64_t wait = backoff_next(&table->lag);

	if (wait < 0)
		delivery_give_up(delivery, EXIT_TRY_AGAIN, path, parcel->err.message);
	table->resume_at = clock_ms() + wait;
}

static void receive(struct delivery *delivery, struct parcel *parcel)
{
	struct write_table *table = parcel->table;

	table->in_flight--;
	if (parcel->outcome == APPEND_TRY_AGAIN)
		delivery_give_up(delivery, EXIT_TRY_AGAIN, table->known.name.path,
				 parcel->err.message);
	if (parcel->outcome != APPEND_DONE) {
		retry(delivery, parcel);
		return;
	}
	table->lag = (struct backoff){0};
	conclude(delivery, parcel);
}

/* Without sequence numbers, changes apply in the order of their arrival. */
static bool may_send(const struct write_table *table, int64_t now)
{
	bool one_at_a_time =
		table->lag.deadline || table->known.encoder.sequencing == SEQUENCING_NONE;

	return now >= table->resume_at && !(one_at_a_time && table->in_flight);
}

static bool has_room(const struct delivery *delivery)
{
	size_t bytes = 0;

	for (size_t i = 0; i < delivery->waiting.count; i++) {
		if (!delivery->waiting.items[i]->table->lag.deadline)
			return false;
		bytes += parcel_size(delivery->waiting.items[i]);
	}
	return bytes < MAX_WAITING_BYTES;
}

void delivery_run(struct delivery *delivery, bool to_end)
{
	struct parcels *waiting = &delivery->waiting;

	for (int64_t deadline = 0;; deadline = clock_ms() + TICK_MS) {
		for (struct parcel *back; (back = couriers_take(delivery->couriers, deadline));
		     deadline = 0)
			receive(delivery, back);
		int64_t now = clock_ms();

		for (size_t i = 0; i < waiting->count &&
				   couriers_load(delivery->couriers) < delivery->max_in_flight;)
			if (may_send(waiting->items[i]->table, now))
				send_parcel(delivery, parcels_take(waiting, i), to_end);
			else
				i++;
		if (to_end ? delivery_is_idle(delivery) : has_room(delivery))
			return;
	}
}

void delivery_close(struct delivery *delivery)
{
	couriers_close(delivery->couriers);
	record_free(&delivery->scratch);
	free(delivery->waiting.items);
}
