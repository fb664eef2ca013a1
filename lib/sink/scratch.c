#include "sink/scratch.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

bool temp_file_write(int fd, int64_t offset, struct slice bytes, struct error *err)
{
	while (bytes.len) {
		ssize_t wrote = pwrite(fd, bytes.data, bytes.len, offset);

		if (wrote < 0 && errno != EINTR)
			return fail(err,
				    "cannot write a temporary file: %m; TMPDIR says where they go");
		if (wrote > 0) {
			bytes = slice_after(bytes, wrote);
			offset += wrote;
		}
	}
	return true;
}

/* Returns where the bytes go. */
static int64_t take_room(struct scratch *scratch, int64_t size)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	if (!scratch->open) {
		scratch->fd = temp_file_open();
		scratch->open = true;
	}
	int64_t offset = scratch->size;

	scratch->size += size;
	pthread_mutex_unlock(&lock);
	return offset;
}

static int64_t strand_size(const struct strand *strand)
{
	return strand->count ? strand->items[strand->count - 1].end : 0;
}

bool scratch_add(struct scratch *scratch, struct strand *strand, struct slice bytes,
		 struct error *err)
{
	int64_t size = (int64_t)bytes.len, offset = take_room(scratch, size);
	struct extent extent = {offset, strand_size(strand), strand_size(strand) + size};

	LIST_PUSH(strand, extent);
	return temp_file_write(scratch->fd, offset, bytes, err);
}

struct body scratch_body(const struct scratch *scratch, const struct strand *strand)
{
	if (!strand->count)
		return (struct body){0};
	return (struct body){.fd = scratch->fd,
			     .size = strand_size(strand),
			     .extents = strand->items,
			     .extent_count = strand->count};
}

void scratch_close(struct scratch *scratch)
{
	if (scratch->open)
		close(scratch->fd);
	scratch->open = false;
}

void strand_free(struct strand *strand)
{
	free(strand->items);
	*strand = (struct strand){0};
}
