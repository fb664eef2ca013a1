#include <stdlib.h>

#include "catalog/kinds.h"
#include "catalog/login.h"

struct table_catalog *catalog_open(const struct catalog_options *options)
{
	struct table_catalog *catalog = NEW(struct table_catalog);

	if (!options->url && (options->warehouse || options->login || options->token_url ||
			      options->scope || options->own_credentials))
		die_usage("--warehouse, --login, --token-url, --scope and --own-credentials need "
			  "--catalog");
	if (options->url && !*options->url)
		die_usage("--catalog is empty; in a command of kconsume --into, a variable must be "
			  "exported");
	*catalog =
		(struct table_catalog){options->url ? &rest_catalog : &location_catalog, options,
				       files_new(options->auth), .lock = PTHREAD_MUTEX_INITIALIZER};
	if (options->url) {
		catalog->base_url = http_base_url(options->url);
		if (slice_ends(slice_of(catalog->base_url), "/v1"))
			*strrchr(catalog->base_url, '/') = '\0';
		catalog->login = login_open(options, catalog->base_url);
	}
	return catalog;
}

void catalog_close(struct table_catalog *catalog)
{
	if (catalog->login)
		login_close(catalog->login);
	files_free(catalog->files);
	free(catalog->base_url);
	free(catalog->prefix_url);
	free(catalog->separator);
	free(catalog);
}

struct catalog_table *catalog_table_new(struct table_catalog *catalog, const char *name,
					struct error *err)
{
	char *kept = catalog->ops->name(catalog, name, err);

	if (!kept)
		return NULL;
	struct catalog_table *table = NEW(struct catalog_table);

	*table = (struct catalog_table){catalog, kept, .files = catalog->files};
	return table;
}

void catalog_table_free(struct catalog_table *table)
{
	if (table->files != table->catalog->files)
		files_free(table->files);
	iceberg_metadata_free(&table->metadata);
	free(table->metadata_location);
	free(table->token);
	free(table->name);
	free(table);
}

enum catalog_status catalog_adopt(struct catalog_table *table, json_t *metadata,
				  const char *location, struct error *err)
{
	struct iceberg_metadata parsed;

	if (!iceberg_metadata_parse(&parsed, metadata, err))
		return CATALOG_REFUSED;
	if (table->metadata.json && strcmp(table->metadata.uuid, parsed.uuid) != 0) {
		iceberg_metadata_free(&parsed);
		error_set(err, "it has been dropped and made again meanwhile");
		return CATALOG_REFUSED;
	}
	iceberg_metadata_free(&table->metadata);
	table->metadata = parsed;
	free(table->metadata_location);
	table->metadata_location = xstrdup(location ? location : "");
	return CATALOG_OK;
}

enum catalog_status catalog_load(struct catalog_table *table, struct error *err)
{
	enum catalog_status status = table->catalog->ops->load(table, err);

	if (status != CATALOG_MISSING)
		return status;
	error_set(err, table->metadata.json ? "it has been dropped meanwhile"
					    : "there is no such table");
	return table->metadata.json ? CATALOG_REFUSED : CATALOG_MISSING;
}

bool catalog_check_at_home(const struct catalog_table *table, struct error *err)
{
	const struct catalog_ops *ops = table->catalog->ops;

	return !ops->check_at_home || ops->check_at_home(table, err);
}

enum catalog_status catalog_create(struct catalog_table *table, json_t *request, struct error *err)
{
	return table->catalog->ops->create(table, request, err);
}

enum catalog_status catalog_commit(struct catalog_table *table, json_t *requirements,
				   json_t *updates, struct error *err)
{
	if (table->metadata.lacks_history) {
		error_set(err, "its snapshots have not been loaded");
		return CATALOG_CONFLICT;
	}
	return table->catalog->ops->commit(table, requirements, updates, err);
}
