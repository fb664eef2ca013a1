/* An entry is a file named by the key's hash. It holds a line with a checksum, then the value. */
#include "bytes/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/map.h"
#include "base/run.h"

struct cache {
	char *directory;
	bool is_unwritable;
};

struct cache *cache_open(const char *directory)
{
	struct cache *cache = NEW(struct cache);

	cache->directory = xformat("%s/v2", directory);
	return cache;
}

struct cache *cache_of_run(const char *name)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct map opened;

	if (!run_directory())
		return NULL;
	char *directory = xformat("%s/%s", run_directory(), name);

	pthread_mutex_lock(&lock);
	struct cache *cache = map_get(&opened, slice_of(directory));

	if (!cache)
		cache = map_entry(&opened, slice_of(directory))->value = cache_open(directory);
	pthread_mutex_unlock(&lock);
	free(directory);
	return cache;
}

static void put_hash(struct buf *out, struct slice bytes, uint64_t seed)
{
	XXH128_canonical_t hash;

	XXH128_canonicalFromHash(&hash, XXH3_128bits_withSeed(bytes.data, bytes.len, seed));
	buf_add_hex(out, (struct slice){(const char *)hash.digest, sizeof(hash.digest)});
}

static char *entry_path(const struct cache *cache, struct slice key)
{
	struct buf path = {0};

	buf_printf(&path, "%s/", cache->directory);
	put_hash(&path, key, 0);
	return buf_detach(&path);
}

static void put_checksum(struct buf *out, struct slice key, struct slice value)
{
	put_hash(out, value, XXH3_64bits(key.data, key.len));
}

bool cache_get(const struct cache *cache, struct slice key, struct buf *out)
{
	if (!cache)
		return false;
	char *path = entry_path(cache, key);
	struct buf entry = {0}, checksum = {0};
	struct error unused;
	bool found = file_read(path, &entry, &unused);
	struct slice value = buf_slice(&entry), first_line;

	slice_split(&value, '\n', &first_line);
	put_checksum(&checksum, key, value);
	found = found && slice_equal(first_line, buf_slice(&checksum));
	if (found)
		buf_add_slice(out, value);
	buf_free(&checksum);
	buf_free(&entry);
	free(path);
	return found;
}

void cache_put(struct cache *cache, struct slice key, struct slice value)
{
	if (!cache || cache->is_unwritable)
		return;
	char *path = entry_path(cache, key);
	struct buf entry = {0};
	struct error err;

	put_checksum(&entry, key, value);
	buf_add_char(&entry, '\n');
	buf_add_slice(&entry, value);
	if (!directory_make(cache->directory, &err) ||
	    !file_replace(path, buf_slice(&entry), &err)) {
		report("going on without the cache: %s", err.message);
		cache->is_unwritable = true;
	}
	buf_free(&entry);
	free(path);
}
