#include "base/counters.h"
#include "base/output.h"
#include "base/progress.h"
#include "bytes/compress.h"
#include "parquet/changes.h"
#include "parquet/file_reader.h"
#include "record/message.h"
#include "record/split.h"
#include "record/stats.h"
#include "source/content.h"
#include "source/fetch.h"
#include "json/write.h"

struct source_reading {
	int64_t total_bytes;
	struct splitter splitter;
	struct content content;
	struct decompressor *decompressor;
	struct buf url, file, row;

	/* Of the object in hand. */
	struct fetch *fetch;
	bool begun, is_parquet;
	struct error fetch_err; /* which names the object already */
};

static void count_bytes(const struct source_reading *reading, size_t len)
{
	counters.bytes_in += (int64_t)len;
	progress_show(counters.bytes_in, reading->total_bytes, "bytes");
	stats_tick();
}

static bool read_part(void *context, int64_t offset, size_t len, struct buf *out, struct error *err)
{
	struct source_reading *reading = context;

	if (len > 0 &&
	    !fetch_read(reading->fetch, offset, (int64_t)len, receiver_of_buf(out), err)) {
		reading->fetch_err = *err;
		return false;
	}
	count_bytes(reading, len);
	return true;
}

static bool parquet_failed(const struct source_reading *reading, struct error *err)
{
	if (*reading->fetch_err.message)
		return fail(err, "%s", reading->fetch_err.message);
	return fetch_blame(reading->fetch, err);
}

static struct parquet_reader *open_parquet(struct source_reading *reading, struct error *err)
{
	return parquet_open((struct parquet_input){.size = reading->fetch->object->size,
						   .read = read_part,
						   .context = reading},
			    err);
}

/* A stored `_pipe` is the record's own again, and no column of it. */
static struct shape *shape_of_file(const struct parquet_reader *reader)
{
	struct column table = parquet_shape_table(reader);

	shape_drop_named(&table, "_pipe");
	return derive_shape_of(table, false);
}

static bool read_parquet(struct source_reading *reading, struct error *err)
{
	struct parquet_reader *reader = open_parquet(reading, err);
	enum parquet_event event;

	if (!reader)
		return parquet_failed(reading, err);
	if (reading->content.typed) {
		reading->splitter.line.shape = shape_of_file(reader);
		reading->splitter.line.table = parquet_noted_source(&reader->schema);
	}
	do {
		reading->row.len = 0;
		event = parquet_next(reader, &reading->row, err);
	} while (event == PARQUET_ROW &&
		 splitter_take_line(&reading->splitter, buf_slice(&reading->row), err));
	parquet_close(reader);
	return event == PARQUET_END || parquet_failed(reading, err);
}

static bool take_stored(void *context, struct slice bytes, struct error *err)
{
	struct source_reading *reading = context;

	reading->is_parquet = !reading->begun && slice_starts(bytes, PARQUET_MAGIC);
	if (reading->is_parquet)
		return fail(err, "this is Parquet");
	reading->begun = true;
	count_bytes(reading, bytes.len);
	return body_send(body_of(bytes), decompressor_input(reading->decompressor), err);
}

static bool read_text(struct source_reading *reading, struct error *err)
{
	struct slice name = slice_of(reading->fetch->object->name);
	bool compressed = slice_ends(name, ".gz") || slice_ends(name, ".zst");

	/* Too short for the magic number by which the decompressor would know. */
	if (compressed && reading->fetch->object->size < 4) {
		error_set(err, "the compressed data is cut short");
		return fetch_blame(reading->fetch, err);
	}
	if (fetch_read(reading->fetch, 0, 0, (struct receiver){take_stored, reading}, err) &&
	    (decompressor_finish(reading->decompressor, err) || fetch_blame(reading->fetch, err)))
		return content_finish(&reading->content, err) || fetch_blame(reading->fetch, err);
	if (reading->is_parquet)
		return read_parquet(reading, err);
	content_flush(&reading->content, &(struct error){0});
	return false;
}

static bool read_object(struct source_reading *reading, struct fetch *fetch, struct error *err)
{
	const struct source_object *object = fetch->object;

	reading->url.len = reading->file.len = 0;
	buf_printf(&reading->url, "%s%s#%s", object->store->url, object->name, object->version);
	json_put_text(&reading->file, buf_slice(&reading->url));
	reading->url.len -= strlen("#") + strlen(object->version);
	splitter_start(&reading->splitter, buf_str(&reading->url), buf_slice(&reading->file));
	reading->fetch = fetch;
	reading->begun = reading->is_parquet = false;
	output_flush();
	if (slice_ends(slice_of(object->name), ".parquet"))
		return read_parquet(reading, err);
	return read_text(reading, err);
}

bool source_each_line(const struct source *source, line_visit *visit, void *context,
		      struct error *err)
{
	struct source_reading reading = {.total_bytes = source->total_bytes,
					 .splitter = {.visit = visit, .context = context}};
	struct fetch fetches[FETCH_AHEAD] = {0};
	size_t count = source->objects.count, started = 0;
	bool ok = true;

	reading.content.splitter = &reading.splitter;
	reading.content.typed = source->typed;
	reading.decompressor = decompressor_new(content_input(&reading.content));
	for (size_t i = 0; ok && i < count; i++) {
		for (; started < count && started < i + FETCH_AHEAD; started++)
			fetch_start(&fetches[started % FETCH_AHEAD],
				    &source->objects.items[started]);
		ok = read_object(&reading, &fetches[i % FETCH_AHEAD], err);
	}
	for (size_t i = 0; i < FETCH_AHEAD; i++)
		fetch_free(&fetches[i]);
	decompressor_free(reading.decompressor);
	content_free(&reading.content);
	buf_free(&reading.splitter.partial);
	buf_free(&reading.url);
	buf_free(&reading.file);
	buf_free(&reading.row);
	return ok;
}

void source_set_position(struct record *rec, const struct object_line *line)
{
	static const char *const former[] = {"topic", "partition", "from", "retry"};

	for (size_t i = 0; rec->pipe && i < COUNT(former); i++)
		record_unset_pipe(rec, former[i]);
	buf_add_slice(record_set_pipe(rec, "file"), line->file);
	buf_add_int(record_set_pipe(rec, "offset"), line->number);
}

bool source_place_letter(struct record *rec, const struct object_line *line, struct error *err)
{
	struct buf scratch = {0};
	bool placed = record_position(rec, &(struct position){0}, &scratch);

	buf_free(&scratch);
	if (placed || !record_is_dead(rec))
		return true;
	source_set_position(rec, line);
	return record_apply_edits(rec, err);
}

bool source_set_shape(struct record *rec, const struct object_line *line, struct error *err)
{
	struct error ignored;

	if (record_is_dead(rec) || !record_need_fields(rec, &ignored))
		return true;
	if (line->table.len && !record_pipe(rec, "table"))
		json_put_text(record_set_pipe(rec, "table"), line->table);
	if (!line->shape)
		return record_has_shape(rec) || record_retype(rec, err);
	record_set_shape(rec, line->shape);
	return true;
}

bool source_table(const struct source_object *object, struct column *table, struct error *err)
{
	struct fetch fetch = {.object = object};
	struct source_reading reading = {.fetch = &fetch};
	struct parquet_reader *reader = open_parquet(&reading, err);

	if (!reader)
		return parquet_failed(&reading, err);
	parquet_table(reader, table);
	parquet_close(reader);
	return true;
}
