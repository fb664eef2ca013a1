/* What the kinds of catalog share. Private to lib/catalog. */
#pragma once

#include <pthread.h>

#include "catalog/catalog.h"

struct catalog_ops {
	/* The name to keep, to be freed; or NULL. */
	char *(*name)(struct table_catalog *, const char *name, struct error *);
	__typeof__(catalog_load) *load;
	__typeof__(catalog_create) *create;
	__typeof__(catalog_commit) *commit;
	__typeof__(catalog_check_at_home) *check_at_home; /* may be NULL */
};

extern const struct catalog_ops rest_catalog, location_catalog;

struct table_catalog {
	const struct catalog_ops *ops;
	const struct catalog_options *options;
	struct table_files *files;
	pthread_mutex_t lock;

	/* Of locations. */

	/* Of a REST catalog. The last two are NULL until its configuration has been read. */
	struct login *login;
	char *base_url, *prefix_url, *separator;
};

/* Checks the metadata and makes it the table's. */
enum catalog_status catalog_adopt(struct catalog_table *table, json_t *metadata,
				  const char *location, struct error *err);

/* updates.c: what a catalog would make of the request, and of the updates that we send. */
json_t *metadata_for_request(const char *location, json_t *request);
json_t *metadata_updated(const struct catalog_table *table, const json_t *updates);
