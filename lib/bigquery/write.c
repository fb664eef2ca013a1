#include "bigquery/write.h"

#include "base/counters.h"
#include "bigquery/delivery.h"
#include "bigquery/letter_table.h"

/* In the open parcels of all tables together. */
#define MAX_FILLING_BYTES ((size_t)48 << 20)
#define CHECK_REQUESTS_MS 100

struct bq_writer {
	struct bq_write_setup *setup;
	struct stream *stream;
	struct delivery delivery;
	struct letter_table letters;
	struct parcels filling;
	size_t filling_bytes;
	int64_t send_by, flush_dead_by;
	bool has_closed; /* a parcel, since the delivery last ran */
};

static _Noreturn void give_up(struct bq_writer *writer, const char *subject, const char *cause)
{
	delivery_give_up(&writer->delivery, EXIT_FAILED, subject, cause);
}

static void close_parcel(struct bq_writer *writer, size_t index)
{
	struct parcel *parcel = parcels_take(&writer->filling, index);

	parcel->table->filling = NULL;
	writer->filling_bytes -= parcel_size(parcel);
	writer->has_closed = true;
	delivery_add(&writer->delivery, parcel);
}

/* One that would only wait may as well fill meanwhile. */
static void close_parcels(struct bq_writer *writer, bool even_waiting)
{
	for (size_t i = 0; i < writer->filling.count;)
		if (even_waiting || !writer->filling.items[i]->table->lag.deadline)
			close_parcel(writer, i);
		else
			i++;
	writer->send_by = writer->filling.count ? clock_ms() + CHECK_REQUESTS_MS : NO_DEADLINE;
}

/* With many tables this makes half as many requests as closing all would. */
static void close_largest(struct bq_writer *writer)
{
	struct parcel **parcels = writer->filling.items;
	size_t largest = 0;

	for (size_t i = 1; i < writer->filling.count; i++)
		if (parcel_size(parcels[i]) > parcel_size(parcels[largest]))
			largest = i;
	close_parcel(writer, largest);
}

static bool hold(struct bq_writer *writer, struct write_table *table, const struct record *rec,
		 struct held_record held, struct error *err)
{
	if (!table->filling) {
		if (!writer->filling.count)
			writer->send_by = clock_ms() + writer->setup->linger_ms;
		table->filling = parcel_new(table);
		LIST_PUSH(&writer->filling, table->filling);
	}
	size_t before = parcel_size(table->filling), index = 0;

	if (!parcel_add(table->filling, rec, held, err))
		return false;
	writer->filling_bytes += parcel_size(table->filling) - before;
	if (parcel_is_full(table->filling)) {
		while (writer->filling.items[index] != table->filling)
			index++;
		close_parcel(writer, index);
	}
	while (writer->filling_bytes >= MAX_FILLING_BYTES)
		close_largest(writer);
	return true;
}

static void add_dead(struct bq_writer *writer, const struct record *rec)
{
	struct outlet *outlet = writer->setup->dead;
	struct letter_table *letters = &writer->letters;
	struct error err;

	if (outlet) {
		if (!outlet_add(outlet, rec, &err))
			give_up(writer, "--dead", err.message);
		if (writer->flush_dead_by == NO_DEADLINE)
			writer->flush_dead_by = clock_ms() + outlet_linger_ms(outlet);
	} else if (!writer->setup->tables.create) {
		give_up(writer, "stopping", "a dead letter has nowhere to go; use --dead DEST");
	} else if (!(rec = stub_if_asked(writer->setup->form, rec, &err)) ||
		   !(rec = letter_table_row(letters, &writer->setup->tables, rec, &err)) ||
		   !hold(writer, &letters->table, rec, (struct held_record){.need = &letters->need},
			 &err)) {
		give_up(writer, "cannot keep a dead letter; use --dead DEST", err.message);
	}
}

static void flush_dead(struct bq_writer *writer)
{
	struct error err;

	if (writer->flush_dead_by != NO_DEADLINE && !outlet_flush(writer->setup->dead, &err))
		give_up(writer, "--dead", err.message);
	writer->flush_dead_by = NO_DEADLINE;
}

static void refuse(void *context, struct write_table *table, struct record *rec,
		   const struct error *why, struct stream_mark mark)
{
	struct bq_writer *writer = context;

	if (table && table->holds_letters)
		give_up(writer, "cannot keep a dead letter; use --dead DEST", why->message);
	if (stream_failed(writer->stream))
		return;
	record_reject(rec, why);
	if (stream_count_dead_at(writer->stream, rec, mark))
		add_dead(writer, rec);
}

static void pass_dead(struct bq_writer *writer, const struct record *rec)
{
	const struct value *error = record_pipe(rec, "error");

	if (!writer->setup->dead && !writer->setup->tables.create)
		report("%s: %.*s", stream_place(writer->stream, rec), SLICE_ARG(value_json(error)));
	add_dead(writer, rec);
}

static void add_record(struct bq_writer *writer, struct record *rec)
{
	struct held_record held = {.mark = stream_mark(writer->stream)};
	struct write_table *table = NULL;
	enum routing routing = ROUTE_FAILED;
	struct error why;

	if (stub_check_split(rec, &why))
		routing = write_tables_route(&writer->setup->tables, rec, &table, &held.need, &why);
	if (routing == ROUTE_FAILED)
		give_up(writer, stream_place(writer->stream, rec), why.message);
	if (routing == ROUTE_REFUSED || !hold(writer, table, rec, held, &why))
		refuse(writer, table, rec, &why, held.mark);
}

static int64_t earlier(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

/* Does what is due, and returns when to look again. */
static int64_t catch_up(struct bq_writer *writer)
{
	int64_t now = clock_ms();

	if (now >= writer->send_by)
		close_parcels(writer, false);
	writer->has_closed = false;
	delivery_run(&writer->delivery, false);
	if (now >= writer->flush_dead_by)
		flush_dead(writer);
	return delivery_is_idle(&writer->delivery) ? NO_DEADLINE : clock_ms() + CHECK_REQUESTS_MS;
}

void bq_write_run(struct bq_write_setup *setup, struct stream *stream)
{
	/* What its tables hold lasts as long as the program. */
	static struct bq_writer writer;
	int64_t check_by = NO_DEADLINE;
	enum stream_event event;
	struct record *rec;

	writer = (struct bq_writer){
		.setup = setup,
		.stream = stream,
		.delivery = {.couriers = couriers_open(&setup->api, setup->in_flight),
			     .max_in_flight = setup->in_flight,
			     .refuse = refuse,
			     .context = &writer},
		.send_by = NO_DEADLINE,
		.flush_dead_by = NO_DEADLINE,
	};
	do {
		event = stream_next(
			stream, &rec,
			earlier(check_by, earlier(writer.send_by, writer.flush_dead_by)));
		if ((event == STREAM_RECORD || event == STREAM_DEAD) && stub_fit(rec) == FIT_OTHER)
			counters.records_dropped++;
		else if (event == STREAM_RECORD)
			add_record(&writer, rec);
		else if (event == STREAM_DEAD)
			pass_dead(&writer, rec);
		if (event == STREAM_TIMEOUT || writer.has_closed)
			check_by = catch_up(&writer);
	} while (event != STREAM_END);
	/* What is refused now may open a parcel of dead letters. */
	do {
		close_parcels(&writer, true);
		delivery_run(&writer.delivery, true);
	} while (writer.filling.count);
	delivery_close(&writer.delivery);
	flush_dead(&writer);
}
