#include "bytes/scratch.h"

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

int64_t scratch_extents_size(const struct scratch_extents *extents)
{
	return extents->count ? extents->items[extents->count - 1].end : 0;
}

bool scratch_add(struct scratch *scratch, struct scratch_extents *extents, struct slice bytes,
		 struct error *err)
{
	int64_t size = (int64_t)bytes.len, offset = take_room(scratch, size);
	struct extent extent = {offset, scratch_extents_size(extents),
				scratch_extents_size(extents) + size};

	LIST_PUSH(extents, extent);
	return temp_file_write(scratch->fd, offset, bytes, err);
}

struct body scratch_body(const struct scratch *scratch, const struct scratch_extents *extents)
{
	if (!extents->count)
		return (struct body){0};
	return (struct body){.fd = scratch->fd,
			     .size = scratch_extents_size(extents),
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
