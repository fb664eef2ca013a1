#include "bytes/scratch.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"

bool temp_file_write(int fd, int64_t offset, struct slice bytes, struct error *err)
{
	while (bytes.len) {
		ssize_t wrote = pwrite(fd, bytes.data, bytes.len, offset);

		if (wrote < 0 && errno != EINTR)
			return fail(err,
				    "cannot write a temporary file: %m; point TMPDIR at more room");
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

static int64_t extents_size(const struct scratch_extents *extents)
{
	return extents->count ? extents->items[extents->count - 1].end : 0;
}

bool scratch_add_all(struct scratch *scratch, const struct scratch_piece *pieces, size_t count,
		     struct error *err)
{
	struct iovec parts[IOV_MAX];
	size_t size = 0, joined = count < IOV_MAX ? count : IOV_MAX;

	for (size_t i = 0; i < count; i++)
		size += pieces[i].bytes.len;
	for (size_t i = 0; i < joined; i++)
		parts[i] = (struct iovec){(void *)pieces[i].bytes.data, pieces[i].bytes.len};
	int64_t offset = take_room(scratch, (int64_t)size);
	int64_t end = offset + pwritev(scratch->fd, parts, (int)joined, offset);

	/* What that has left is written piece by piece, which also finds the cause of a failure. */
	for (const struct scratch_piece *piece = pieces; piece < pieces + count; piece++) {
		int64_t len = (int64_t)piece->bytes.len, start = extents_size(piece->extents);

		LIST_PUSH(piece->extents, (struct extent){offset, start, start + len});
		if (offset + len > end && !temp_file_write(scratch->fd, offset, piece->bytes, err))
			return false;
		offset += len;
	}
	return true;
}

bool scratch_add(struct scratch *scratch, struct scratch_extents *extents, struct slice bytes,
		 struct error *err)
{
	return scratch_add_all(scratch, &(struct scratch_piece){extents, bytes}, 1, err);
}

struct body scratch_body(const struct scratch *scratch, const struct scratch_extents *extents)
{
	if (!extents->count)
		return (struct body){0};
	return (struct body){.fd = scratch->fd,
			     .size = extents_size(extents),
			     .extents = extents->items,
			     .extent_count = extents->count};
}

void scratch_close(struct scratch *scratch)
{
	if (scratch->open)
		close(scratch->fd);
	scratch->open = false;
}

void scratch_extents_free(struct scratch_extents *extents)
{
	free(extents->items);
	*extents = (struct scratch_extents){0};
}
