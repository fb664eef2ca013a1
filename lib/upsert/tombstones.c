#include "upsert/tombstones.h"

#include <stdlib.h>

#include "base/units.h"
#include "record/split.h"

#define FULL_BYTES (8 * MIB)
#define HALF_DIGITS 16

void tombstones_add(struct new_tombstones *added, struct key_hash hash, const struct seq *seq)
{
	uint64_t halves[] = {__builtin_bswap64(hash.high), __builtin_bswap64(hash.low)};

	buf_add_hex(&added->lines, (struct slice){(const char *)halves, sizeof(halves)});
	buf_add_char(&added->lines, ' ');
	buf_add_str(&added->lines, seq->text);
	buf_add_char(&added->lines, '\n');
	if (strcmp(seq->text, added->newest.text) > 0)
		added->newest = *seq;
}

static bool take_half(const char *digits, uint64_t *half)
{
	char text[HALF_DIGITS + 1] = {0}, *end;

	*half = strtoull(memcpy(text, digits, HALF_DIGITS), &end, 16);
	return end == text + HALF_DIGITS;
}

static bool take_line(void *writer, const struct object_line *line, struct error *err)
{
	struct key_hash hash;

	if (line->text.len <= 2 * HALF_DIGITS || !take_half(line->text.data, &hash.high) ||
	    !take_half(line->text.data + HALF_DIGITS, &hash.low))
		return fail(err, "damaged: line %lld is no delete", (long long)line->number);
	return index_add(writer, hash, slice_after(line->text, 2 * HALF_DIGITS + 1), err);
}

static bool ignore(void *context, struct slice bytes, struct error *err)
{
	(void)context, (void)bytes, (void)err;
	return true;
}

/* So that a damaged file is joined to no sound one. */
static bool check_bytes(const struct tombstone_file *file, struct slice bytes, struct error *err)
{
	struct decompressor *decompressor = decompressor_new((struct receiver){.take = ignore});
	bool is_sound = ((int64_t)bytes.len == file->size ||
			 fail(err, "its size is not as the table says")) &&
			body_send(body_of(bytes), decompressor_input(decompressor), err) &&
			decompressor_finish(decompressor, err);

	decompressor_free(decompressor);
	return is_sound;
}

static bool fetch(struct tombstone_reading *reading, struct buf *out, struct error *err)
{
	const struct tombstone_file *file = reading->file;
	size_t start = out->len;
	enum store_status status = files_get(reading->table->stored->files, file->path, out, err);
	struct error why = {0};

	if (status == STORE_OK && check_bytes(file, slice_after(buf_slice(out), start), &why))
		return true;
	out->len = start;
	if (status != STORE_OK && status != STORE_MISSING)
		return false;
	error_set(err,
		  "%s is %s%s, so a change that is older than one of its deletes can bring a row "
		  "back%s",
		  file->path, status == STORE_OK ? "damaged: " : "gone", why.message,
		  reading->forgets ? "" : "; to go on all the same, give --forget-deletes");
	if ((reading->is_gone = reading->forgets))
		report("%s", err->message);
	return false;
}

bool tombstones_fill(void *context, struct index_writer *writer, struct error *err)
{
	struct tombstone_reading *reading = context;
	struct splitter splitter = {take_line, .context = writer};
	struct decompressor *decompressor = decompressor_new(splitter_input(&splitter));
	struct buf bytes = {0};

	splitter_start(&splitter, reading->file->path, SLICE(""));
	bool done =
		fetch(reading, &bytes, err) &&
		((body_send(body_of(buf_slice(&bytes)), decompressor_input(decompressor), err) &&
		  decompressor_finish(decompressor, err) && splitter_finish(&splitter, err)) ||
		 fail_in(err, "%s", reading->file->path));

	decompressor_free(decompressor);
	buf_free(&splitter.partial);
	buf_free(&bytes);
	return done;
}

/* A file that lookup has found gone has no size. */
static void drop_needless(struct lake_mirror *mirror)
{
	size_t kept = 0;

	for (size_t i = 0; i < mirror->tombstones.count; i++) {
		struct tombstone_file file = mirror->tombstones.items[i];

		if (file.size && strcmp(file.newest.text, mirror->floor.text) >= 0)
			mirror->tombstones.items[kept++] = file;
		else
			free(file.path);
	}
	mirror->tombstones.count = kept;
}

/* Each file is then over twice the size of the next, so there are few. */
static bool absorb(struct buf *bytes, struct seq *newest, const struct lake_table *table,
		   struct lake_mirror *mirror, bool forgets, struct error *err)
{
	for (; mirror->tombstones.count; mirror->tombstones.count--) {
		struct tombstone_file *last =
			&mirror->tombstones.items[mirror->tombstones.count - 1];
		struct tombstone_reading reading = {table, last, .forgets = forgets};

		if (last->size > 2 * (int64_t)bytes->len || last->size >= FULL_BYTES)
			break;
		if (!fetch(&reading, bytes, err) && !reading.is_gone)
			return false;
		if (strcmp(last->newest.text, newest->text) > 0)
			*newest = last->newest;
		free(last->path);
	}
	return true;
}

bool tombstones_store(const struct new_tombstones *added, const struct lake_table *table,
		      struct lake_mirror *mirror, bool forgets, struct error *err)
{
	drop_needless(mirror);
	if (!added->lines.len)
		return true;
	struct compressor *compressor = compressor_new(COMPRESS_ZSTD);
	struct tombstone_file file = {xformat("%.*s/" TOMBSTONE_FOLDER "/%s-0.zst",
					      SLICE_ARG(table->metadata->location),
					      lake_new_id(table).text),
				      .newest = added->newest};
	struct buf bytes = {0};

	compressor_add(compressor, buf_slice(&added->lines), &bytes);
	compressor_finish(compressor, &bytes);
	compressor_free(compressor);
	bool done =
		(added->stay_apart || absorb(&bytes, &file.newest, table, mirror, forgets, err)) &&
		files_create(table->stored->files, file.path, body_of(buf_slice(&bytes)), err) ==
			STORE_OK;

	file.size = (int64_t)bytes.len;
	LIST_PUSH(&mirror->tombstones, file);
	buf_free(&bytes);
	return done;
}
