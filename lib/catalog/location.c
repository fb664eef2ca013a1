/*
 * A table without a catalog. A commit is the exclusive creation of metadata/vN.metadata.json. The
 * hint beside it only ever rises, and an old version is deleted only once the hint is past it.
 */
#include <stdlib.h>

#include "base/utf8.h"
#include "catalog/kinds.h"
#include "store/probe.h"

#define SUFFIX ".metadata.json"
#define HINT "version-hint.text"
#define PROBE "probe-"
#define MAX_HINT_RACES 20

/* The table's metadata folder. */
struct folder {
	struct store *store;
	char *prefix;
};

static char *check_name(struct table_catalog *catalog, const char *name, struct error *err)
{
	struct slice text = slice_of(name);

	(void)catalog;
	if (!utf8_valid(text)) {
		error_set(err, "a table's location must be UTF-8");
		return NULL;
	}
	struct store *store = store_open(name, AUTH_NONE, err);
	char *url = store ? slice_dup(slice_without_suffix(slice_of(store->url), "/")) : NULL;

	store_close(store);
	return !url && slice_ends(text, SUFFIX) ? realpath(name, NULL) : url;
}

static bool open_folder(const struct catalog_table *table, struct folder *folder, struct error *err)
{
	const char *name;

	*folder = (struct folder){.store = files_locate(table->files, table->name, &name, err)};
	if (folder->store)
		folder->prefix = xformat("%s%smetadata/", name, *name ? "/" : "");
	return folder->store;
}

static char *uri_of_version(const struct catalog_table *table, int64_t version)
{
	return xformat("%s/metadata/v%lld" SUFFIX, table->name, (long long)version);
}

/* The version is 0 if there is no hint, or no sound one. */
static enum store_status read_hint(const struct folder *folder, int64_t *version,
				   struct object_info *info, struct error *err)
{
	char *name = xformat("%s" HINT, folder->prefix);
	struct buf text = {0};
	enum store_status status = store_get(folder->store, name, &text, info, err);

	if (!slice_to_int64(slice_trim(buf_slice(&text)), version) || *version < 0 ||
	    *version > INT32_MAX)
		*version = 0;
	buf_free(&text);
	free(name);
	return status;
}

struct version_search {
	int64_t newest;
	char *foreign; /* a metadata file of another name */
};

static bool note_version(void *context, const char *name, const struct object_info *info)
{
	struct version_search *search = context;
	struct slice own = slice_of(strrchr(name, '/') + 1);
	int64_t version;

	(void)info;
	if (!slice_ends(own, SUFFIX))
		return true;
	if (slice_starts(own, "v") &&
	    slice_to_int64(slice_after(slice_without_suffix(own, SUFFIX), 1), &version))
		search->newest = version > search->newest ? version : search->newest;
	else if (!search->foreign)
		search->foreign = slice_dup(own);
	return true;
}

static enum catalog_status list_versions(const struct folder *folder, int64_t *version,
					 struct error *err)
{
	struct version_search search = {0};
	bool done =
		store_list(folder->store, folder->prefix, note_version, &search, err) == STORE_OK;

	if (done && search.foreign)
		done = fail(
			err,
			"metadata/%s shows that a catalog keeps it; give --catalog and its name",
			search.foreign);
	free(search.foreign);
	*version = search.newest;
	if (!done)
		return CATALOG_REFUSED;
	return search.newest ? CATALOG_OK : CATALOG_MISSING;
}

/* From the hint upwards. If that is of no use, by a listing. */
static enum catalog_status find_newest(const struct folder *folder, int64_t *version,
				       struct error *err)
{
	struct object_info info;
	int64_t hint;
	enum store_status status = read_hint(folder, &hint, NULL, err);

	for (*version = hint - 1; hint && status == STORE_OK; *version += status == STORE_OK) {
		char *name = xformat("%sv%lld" SUFFIX, folder->prefix, (long long)*version + 1);

		status = store_stat(folder->store, name, &info, err);
		free(name);
	}
	if (status != STORE_OK && status != STORE_MISSING)
		return CATALOG_REFUSED;
	return *version >= hint ? CATALOG_OK : list_versions(folder, version, err);
}

static enum catalog_status load_file(struct catalog_table *table, const char *uri,
				     struct error *err)
{
	json_t *json;
	enum store_status status = files_get_json(table->files, uri, &json, err);

	if (status != STORE_OK)
		return status == STORE_MISSING ? CATALOG_UNKNOWN : CATALOG_REFUSED;
	enum catalog_status result = catalog_adopt(table, json, uri, err);

	json_decref(json);
	return result;
}

static enum catalog_status load(struct catalog_table *table, struct error *err)
{
	struct folder folder;
	int64_t version;

	if (slice_ends(slice_of(table->name), SUFFIX))
		return load_file(table, table->name, err) ? CATALOG_REFUSED : CATALOG_OK;
	if (!open_folder(table, &folder, err))
		return CATALOG_REFUSED;
	enum catalog_status status = find_newest(&folder, &version, err);

	if (status == CATALOG_OK && (version != table->version || table->metadata.lacks_history)) {
		char *uri = uri_of_version(table, version);

		if ((status = load_file(table, uri, err)) == CATALOG_OK)
			table->version = version;
		free(uri);
	}
	free(folder.prefix);
	return status;
}

/*
 * A writer that stalled can make a version again that has been deleted. Then the hint is past it,
 * and only the newest metadata can tell whether the commit counts.
 */
static enum catalog_status raise_hint(const struct folder *folder, int64_t version,
				      struct error *err)
{
	char *name = xformat("%s" HINT, folder->prefix),
	     *text = xformat("%lld", (long long)version);
	enum store_status status = STORE_CONFLICT;
	struct object_info info;
	int64_t hint = 0;

	for (int races = 0; status == STORE_CONFLICT && races < MAX_HINT_RACES; races++) {
		status = read_hint(folder, &hint, &info, err);
		if (status == STORE_MISSING)
			status = store_create(folder->store, name, body_of(slice_of(text)), NULL,
					      err);
		else if (status == STORE_OK && hint < version)
			status = store_swap(folder->store, name, &info.version,
					    body_of(slice_of(text)), NULL, err);
	}
	free(name);
	free(text);
	if (hint > version)
		error_set(err, "other writers have committed since");
	return status == STORE_OK && hint <= version ? CATALOG_OK : CATALOG_UNKNOWN;
}

static bool check_store(struct table_catalog *catalog, const struct folder *folder,
			struct error *err)
{
	char *prefix = xformat("%s" PROBE, folder->prefix);

	pthread_mutex_lock(&catalog->lock);
	bool works = store_probe(folder->store, prefix, "--catalog", err);

	pthread_mutex_unlock(&catalog->lock);
	free(prefix);
	return works;
}

/* Takes `metadata`. */
static enum catalog_status write_next(struct catalog_table *table, json_t *metadata,
				      struct error *err)
{
	static const enum catalog_status by_store[] = {[STORE_MISSING] = CATALOG_REFUSED,
						       [STORE_CONFLICT] = CATALOG_CONFLICT,
						       [STORE_UNKNOWN] = CATALOG_UNKNOWN,
						       [STORE_FAILED] = CATALOG_REFUSED};
	char *uri = uri_of_version(table, table->version + 1);
	enum catalog_status status = CATALOG_REFUSED;
	struct buf text = {0};
	struct folder folder;

	document_put(&text, metadata);
	if (open_folder(table, &folder, err) && check_store(table->catalog, &folder, err))
		status = by_store[files_create(table->files, uri, body_of(buf_slice(&text)), err)];
	if (status == CATALOG_OK)
		status = raise_hint(&folder, table->version + 1, err);
	if (status == CATALOG_OK &&
	    (status = catalog_adopt(table, metadata, uri, err)) == CATALOG_OK)
		table->version++;
	json_decref(metadata);
	buf_free(&text);
	free(folder.prefix);
	free(uri);
	return status;
}

static bool note_stranger(void *context, const char *name, const struct object_info *info)
{
	struct slice own = slice_of(strrchr(name, '/') + 1);
	char **stranger = context;

	(void)info;
	if (own.len && !slice_starts(own, PROBE) && !strchr("._", *own.data))
		*stranger = slice_dup(own);
	return !*stranger;
}

/* Files that are in its folders already would pass for the table's orphans, and be deleted. */
static enum catalog_status check_vacant(struct catalog_table *table, const char *name,
					struct error *err)
{
	char *uri = xformat("%s/%s/", table->name, name), *stranger = NULL;
	const char *prefix;
	struct store *store = files_locate(table->files, uri, &prefix, err);
	enum catalog_status status =
		store && store_list(store, prefix, note_stranger, &stranger, err) == STORE_OK
			? CATALOG_OK
			: CATALOG_REFUSED;

	if (stranger && (status = load(table, err)) == CATALOG_OK) {
		error_set(err, "another writer has made it meanwhile");
		status = CATALOG_CONFLICT;
	} else if (status == CATALOG_MISSING) {
		error_set(err,
			  "its folder %s has files already, such as %s, which iceberg-compact "
			  "would delete; give the table a location of its own",
			  name, stranger);
		status = CATALOG_REFUSED;
	}
	free(stranger);
	free(uri);
	return status;
}

static enum catalog_status create(struct catalog_table *table, json_t *request, struct error *err)
{
	enum catalog_status status = check_vacant(table, "data", err);

	if (status == CATALOG_OK && (status = check_vacant(table, "metadata", err)) == CATALOG_OK)
		status = write_next(table, metadata_for_request(table->name, request), err);
	return status;
}

/* A copy's files are still the original's, whose maintenance would delete what the copy adds. */
static bool check_at_home(const struct catalog_table *table, struct error *err)
{
	char *stated = slice_dup(table->metadata.location), *home = NULL;
	const char *name;
	struct store *store = files_locate(table->files, stated, &name, err);
	char *url = store ? xformat("%s%s", store->url, name) : NULL;
	bool is_home = url && (home = check_name(table->catalog, url, err)) &&
		       strcmp(home, table->name) == 0;

	if (!is_home)
		error_set(err,
			  "only the table at %s can be changed, and this is a copy of its metadata",
			  stated);
	free(home);
	free(url);
	free(stated);
	return is_home;
}

static size_t log_length(const struct catalog_table *table)
{
	return json_array_size(json_object_get(table->metadata.json, "metadata-log"));
}

static enum catalog_status commit(struct catalog_table *table, json_t *requirements,
				  json_t *updates, struct error *err)
{
	int64_t oldest = table->version - (int64_t)log_length(table);
	struct error ignored;

	(void)requirements;
	enum catalog_status status = write_next(table, metadata_updated(table, updates), err);

	if (status != CATALOG_OK ||
	    !iceberg_property_is(&table->metadata, "write.metadata.delete-after-commit.enabled",
				 true))
		return status;
	for (; oldest < table->version - (int64_t)log_length(table); oldest++) {
		char *uri = uri_of_version(table, oldest);

		files_delete(table->files, uri, &ignored);
		free(uri);
	}
	return status;
}

const struct catalog_ops location_catalog = {check_name, load, create, commit, check_at_home};
