#include "lake/scan.h"

#include <stdlib.h>

static int compare_ages(const void *a, const void *b)
{
	const struct iceberg_file *first = a, *second = b;

	if (first->sequence_number != second->sequence_number)
		return first->sequence_number < second->sequence_number ? -1 : 1;
	return strverscmp(first->path, second->path);
}

bool lake_scan_read(struct lake_scan *scan, const struct lake_table *table,
		    const struct iceberg_snapshot *snapshot, struct error *err)
{
	struct iceberg_manifests manifests = {0};
	struct iceberg_files files = {0};
	bool done = lake_read_list(table, snapshot, &manifests, err) &&
		    lake_read_manifests(table, manifests.items, manifests.count, &files, err);

	if (files.count)
		qsort(files.items, files.count, sizeof(*files.items), compare_ages);
	for (size_t i = 0; i < files.count; i++)
		LIST_PUSH(scan, (struct lake_file){.entry = files.items[i]});
	free(files.items);
	iceberg_manifests_free(&manifests);
	return done;
}

void lake_scan_free(struct lake_scan *scan)
{
	for (size_t i = 0; i < scan->count; i++) {
		iceberg_file_free(&scan->items[i].entry);
		free(scan->items[i].deleted.items);
		free(scan->items[i].doomed.items);
		free(scan->items[i].own_deletes.items);
		free(scan->items[i].targets.items);
	}
	free(scan->items);
	*scan = (struct lake_scan){0};
}
