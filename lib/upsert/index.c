/*
 * An index is a run of segments. Each has a header, its versions' text, a record for each row, and
 * a table: the buckets of hashes, then a slot for each row. A key that is not there touches only
 * the table, which has five bytes a row. Each part that a search reads has a checksum of its own,
 * since a key that is missed would get a second row.
 */
#include "upsert/index.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "bytes/scratch.h"
#include "lake/mirror.h"

#define MAGIC 0x3273796b6c6c696dU
/* A slot has the row's number, and above that some bits of its hash. */
#define ROW_BITS 19
#define MAX_ROWS ((size_t)1 << ROW_BITS)
#define ROWS_PER_BUCKET 8
/* A small file gets many hits for each page of its records. */
#define MAX_MAPPED_ROWS ((size_t)1 << 17)
#define MAX_TEXT_BYTES ((int64_t)1 << 30)
#define FLUSH_BYTES ((size_t)256 << 10)

struct segment {
	uint64_t magic;
	uint32_t rows, text_bytes, is_last;
	struct seq newest;
};

struct row_record {
	struct key_hash hash;
	uint32_t text_start, text_len, text_sum;
	uint32_t sum; /* of all the above */
};

struct bucket {
	uint32_t start, sum; /* of its slots */
};

struct index_writer {
	int fd;
	int64_t start; /* of the open segment */
	struct segment segment;
	LIST(struct row_record) records;
	struct buf text, last_version; /* the first is what has not been written yet */
};

struct key_hash key_hash_of(struct slice key, uint64_t seed)
{
	XXH128_hash_t hash = XXH3_128bits_withSeed(key.data, key.len, seed);

	return (struct key_hash){hash.high64, hash.low64};
}

char *index_name(struct slice identity)
{
	struct key_hash hash = key_hash_of(identity, MAGIC);

	return xformat("%016llx%016llx", (unsigned long long)hash.high,
		       (unsigned long long)hash.low);
}

static size_t bucket_count(const struct segment *segment)
{
	return segment->rows / ROWS_PER_BUCKET + 1;
}

static size_t bucket_of(struct key_hash hash, size_t buckets)
{
	return (hash.high >> 32) * buckets >> 32;
}

static uint32_t tag_of(struct key_hash hash)
{
	return (uint32_t)hash.high << ROW_BITS;
}

static uint32_t sum_of(const void *bytes, size_t len)
{
	return (uint32_t)XXH3_64bits(bytes, len);
}

static uint32_t record_sum(const struct row_record *record)
{
	return sum_of(record, offsetof(struct row_record, sum));
}

/* `header_sum` is in it too, so the header needs none of its own. */
static uint32_t bucket_sum(const struct bucket *bucket, const uint32_t *slots, uint32_t header_sum)
{
	return sum_of(slots + bucket->start, (bucket[1].start - bucket->start) * sizeof(*slots)) ^
	       header_sum;
}

/* These count from the segment's start. */
static int64_t records_at(const struct segment *segment)
{
	return (int64_t)sizeof(*segment) + (segment->text_bytes + 7LL) / 8 * 8;
}

static int64_t table_at(const struct segment *segment)
{
	return records_at(segment) + (int64_t)(segment->rows * sizeof(struct row_record));
}

static int64_t size_of(const struct segment *segment)
{
	return table_at(segment) + (int64_t)((bucket_count(segment) + 1) * sizeof(struct bucket) +
					     segment->rows * sizeof(uint32_t));
}

static bool put(const struct index_writer *writer, int64_t offset, const void *bytes, size_t len,
		struct error *err)
{
	return temp_file_write(writer->fd, writer->start + offset, (struct slice){bytes, len}, err);
}

static bool flush_text(struct index_writer *writer, struct error *err)
{
	size_t len = writer->text.len;

	writer->text.len = 0;
	return put(writer, (int64_t)(sizeof(struct segment) + writer->segment.text_bytes - len),
		   writer->text.data, len, err);
}

static struct bucket *make_table(const struct index_writer *writer)
{
	const struct segment *segment = &writer->segment;
	size_t count = bucket_count(segment), rows = segment->rows;
	struct bucket *buckets = xcalloc(size_of(segment) - table_at(segment), 1);
	uint32_t *slots = (uint32_t *)(buckets + count + 1);
	uint32_t header_sum = sum_of(segment, sizeof(*segment));

	for (size_t row = 0; row < rows; row++)
		buckets[bucket_of(writer->records.items[row].hash, count)].start++;
	for (size_t i = 0; i < count; i++)
		buckets[i + 1].start += buckets[i].start;
	while (rows--) {
		struct key_hash hash = writer->records.items[rows].hash;

		slots[--buckets[bucket_of(hash, count)].start] = tag_of(hash) | rows;
	}
	for (size_t i = 0; i < count; i++)
		buckets[i].sum = bucket_sum(&buckets[i], slots, header_sum);
	return buckets;
}

static bool close_segment(struct index_writer *writer, bool is_last, struct error *err)
{
	struct segment *segment = &writer->segment;

	segment->magic = MAGIC;
	segment->rows = writer->records.count;
	segment->is_last = is_last;
	struct bucket *table = make_table(writer);
	bool done =
		flush_text(writer, err) && put(writer, 0, segment, sizeof(*segment), err) &&
		put(writer, records_at(segment), writer->records.items,
		    table_at(segment) - records_at(segment), err) &&
		put(writer, table_at(segment), table, size_of(segment) - table_at(segment), err);

	free(table);
	writer->start += size_of(segment);
	writer->records.count = writer->last_version.len = 0;
	memset(segment, 0, sizeof(*segment));
	return done;
}

/* The rows of a source's snapshot share one version. */
static void add_version(struct index_writer *writer, struct slice version)
{
	struct seq *newest = &writer->segment.newest;
	struct slice rest = version, seq;

	if (slice_equal(version, buf_slice(&writer->last_version)))
		return;
	writer->last_version.len = 0;
	buf_add_slice(&writer->last_version, version);
	buf_add_slice(&writer->text, version);
	writer->segment.text_bytes += version.len;
	if (slice_split(&rest, ' ', &seq) && slice_compare(seq, slice_of(newest->text)) > 0)
		snprintf(newest->text, sizeof(newest->text), "%.*s", SLICE_ARG(seq));
}

bool index_add(struct index_writer *writer, struct key_hash hash, struct slice version,
	       struct error *err)
{
	if ((writer->records.count == MAX_ROWS || writer->segment.text_bytes >= MAX_TEXT_BYTES) &&
	    !close_segment(writer, false, err))
		return false;
	add_version(writer, version);
	struct row_record record = {hash, writer->segment.text_bytes - version.len, version.len,
				    .text_sum = sum_of(version.data, version.len)};

	record.sum = record_sum(&record);
	LIST_PUSH(&writer->records, record);
	return writer->text.len < FLUSH_BYTES || flush_text(writer, err);
}

/* It serves this search even if it cannot be kept. */
static int make(const struct index_search *search, const char *path, struct error *err)
{
	char *draft = xformat("%s.XXXXXX", path);
	struct index_writer writer = {.fd = -1};
	bool done = directory_make(search->index->folder, err) &&
		    ((writer.fd = mkostemp(draft, O_CLOEXEC)) >= 0 ||
		     fail(err, "cannot keep an index in %s: %m", search->index->folder)) &&
		    search->fill(search->context, &writer, err) &&
		    close_segment(&writer, true, err);

	if (writer.fd >= 0 && (!done || (search->index->outlasts_machine && fdatasync(writer.fd)) ||
			       rename(draft, path)))
		unlink(draft);
	if (writer.fd >= 0 && !done)
		close(writer.fd);
	free(writer.records.items);
	buf_free(&writer.text);
	buf_free(&writer.last_version);
	free(draft);
	return done ? writer.fd : -1;
}

static bool read_at(int fd, int64_t offset, void *into, size_t len)
{
	return pread(fd, into, len, offset) == (ssize_t)len;
}

static bool is_whole(int fd)
{
	struct segment segment = {0};
	int64_t start = 0;
	struct stat info;

	for (; !segment.is_last; start += size_of(&segment))
		if (!read_at(fd, start, &segment, sizeof(segment)) || segment.magic != MAGIC ||
		    segment.rows > MAX_ROWS)
			return false;
	return fstat(fd, &info) == 0 && info.st_size == start;
}

struct probing {
	int fd;
	int64_t start, rows_before;
	struct segment segment;
	const char *records; /* if they are mapped */
	struct index_hits *hits;
};

static bool take_slot(const struct probing *probing, const struct index_query *query, size_t number,
		      uint32_t row)
{
	const struct segment *segment = &probing->segment;
	struct index_hit hit = {number, probing->rows_before + row + 1, NULL};
	struct row_record record;

	if (row >= segment->rows)
		return false;
	if (probing->records)
		memcpy(&record, probing->records + row * sizeof(record), sizeof(record));
	else if (!read_at(probing->fd,
			  probing->start + records_at(segment) + row * (int64_t)sizeof(record),
			  &record, sizeof(record)))
		return false;
	if (record.sum != record_sum(&record))
		return false;
	if (record.hash.high != query->hash.high || record.hash.low != query->hash.low)
		return true;
	if (!query->decisive || strcmp(query->decisive, segment->newest.text) < 0)
		hit.version = xcalloc(record.text_len + 1UL, 1);
	LIST_PUSH(probing->hits, hit);
	return !hit.version ||
	       (read_at(probing->fd, probing->start + (int64_t)sizeof(*segment) + record.text_start,
			hit.version, record.text_len) &&
		record.text_sum == sum_of(hit.version, record.text_len));
}

static bool probe(const struct probing *probing, const struct index_search *search,
		  const struct bucket *buckets)
{
	const struct segment *segment = &probing->segment;
	size_t count = bucket_count(segment);
	const uint32_t *slots = (const uint32_t *)(buckets + count + 1);
	uint32_t header_sum = sum_of(segment, sizeof(*segment));

	for (size_t i = 0; i < search->count; i++) {
		const struct index_query *query = &search->queries[i];
		const struct bucket *bucket = buckets + bucket_of(query->hash, count);
		uint32_t tag = tag_of(query->hash), end = bucket[1].start;

		if (end > segment->rows || bucket->start > end ||
		    bucket->sum != bucket_sum(bucket, slots, header_sum))
			return false;
		for (uint32_t at = bucket->start; at < end; at++)
			if ((slots[at] ^ tag) < MAX_ROWS &&
			    !take_slot(probing, query, i, slots[at] ^ tag))
				return false;
	}
	return true;
}

/* One table is mapped at a time, so memory does not grow with the file. */
static bool probe_segment(struct probing *probing, const struct index_search *search)
{
	if (!read_at(probing->fd, probing->start, &probing->segment, sizeof(probing->segment)))
		return false;
	int64_t table = probing->start + table_at(&probing->segment);
	int64_t from = probing->segment.rows <= MAX_MAPPED_ROWS
			       ? probing->start + records_at(&probing->segment)
			       : table;
	int64_t first = from - from % sysconf(_SC_PAGESIZE);
	size_t len = probing->start + size_of(&probing->segment) - first;
	char *mapped = mmap(NULL, len, PROT_READ, MAP_SHARED, probing->fd, first);

	if (mapped == MAP_FAILED)
		return false;
	probing->records = from < table ? mapped + (from - first) : NULL;
	bool done = probe(probing, search, (const struct bucket *)(mapped + (table - first)));

	munmap(mapped, len);
	probing->start += size_of(&probing->segment);
	probing->rows_before += probing->segment.rows;
	return done;
}

/* Closes it. If it is damaged, no hit is left. */
static bool probe_file(int fd, const struct index_search *search, struct index_hits *hits)
{
	struct probing probing = {fd, .hits = hits};
	bool done = is_whole(fd);

	while (done && !probing.segment.is_last)
		done = probe_segment(&probing, search);
	while (!done && hits->count)
		free(hits->items[--hits->count].version);
	close(fd);
	return done;
}

bool index_search(const struct index_search *search, struct index_hits *hits, struct error *err)
{
	char *path = xformat("%s/%s", search->index->folder, search->name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool done = fd >= 0 && probe_file(fd, search, hits);

	if (!done && (fd = make(search, path, err)) >= 0)
		done = probe_file(fd, search, hits) ||
		       fail(err, "the index %s cannot be read", path);
	free(path);
	return done;
}

void index_keep_only(const struct key_index *index, const struct map *names)
{
	DIR *folder = opendir(index->folder);

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (*entry->d_name != '.' && !map_get(names, slice_of(entry->d_name)))
			unlinkat(dirfd(folder), entry->d_name, 0);
	if (folder)
		closedir(folder);
}
