/* The settings of a GCS bucket that endanger a ledger, or cost money. */
#include "store/gcs.h"

static const json_t *member(const json_t *bucket, const char *outer, const char *inner)
{
	return json_object_get(json_object_get(bucket, outer), inner);
}

/* With versioning, a retained object can still be deleted: it lives on as an old version. */
static void inspect_retention(const json_t *bucket, const struct store_inspection *inspection)
{
	const char *seconds =
		json_string_value(member(bucket, "retentionPolicy", "retentionPeriod"));
	bool has_versions = json_is_true(member(bucket, "versioning", "enabled"));

	if (seconds && !has_versions)
		cloud_found(
			inspection, FINDING_NO_DELETES, "retention",
			"a retention policy keeps each object for %s seconds, so no ledger can be replaced; use another bucket, or give --no-ledger",
			seconds);
	else if (seconds)
		cloud_found(inspection, FINDING_NOTE, "retention",
			    "a retention policy keeps old versions for %s seconds, erased rows too",
			    seconds);
	if (json_is_true(json_object_get(bucket, "defaultEventBasedHold")))
		cloud_found(
			inspection, FINDING_NO_DELETES, "hold",
			"each new object gets an event-based hold, so no ledger can be replaced; use another bucket, or give --no-ledger");
	if (has_versions)
		cloud_found(
			inspection, FINDING_NOTE, "versioning",
			"old ledgers, merged objects and erased rows are kept and billed until a lifecycle rule deletes old versions");
}

static void inspect_costs(const json_t *bucket, const struct store_inspection *inspection)
{
	const char *seconds =
		json_string_value(member(bucket, "softDeletePolicy", "retentionDurationSeconds"));
	const char *class = document_text(bucket, "storageClass");

	if (seconds && strcmp(seconds, "0") != 0)
		cloud_found(
			inspection, FINDING_NOTE, "soft delete",
			"old ledgers, merged objects and erased rows are kept and billed for %s seconds",
			seconds);
	if (class && (strcmp(class, "NEARLINE") == 0 || strcmp(class, "COLDLINE") == 0 ||
		      strcmp(class, "ARCHIVE") == 0))
		cloud_found(
			inspection, FINDING_NOTE, "storage class",
			"in %s, each old ledger and each merged object is billed for the least time of that class",
			class);
}

/* No kept name has a suffix, and each is a live object without a custom time. */
static bool spares_kept_objects(const json_t *condition)
{
	static const char *const signs[] = {"matchesSuffix", "daysSinceNoncurrentTime",
					    "noncurrentTimeBefore", "daysSinceCustomTime",
					    "customTimeBefore"};

	for (size_t i = 0; i < COUNT(signs); i++)
		if (json_object_get(condition, signs[i]))
			return true;
	return json_is_false(json_object_get(condition, "isLive")) ||
	       json_integer_value(json_object_get(condition, "numNewerVersions")) > 0;
}

static void inspect_rule(const struct gcs *gcs, const json_t *rule, size_t number,
			 const struct store_inspection *inspection)
{
	const char *action = json_string_value(member(rule, "action", "type"));
	const json_t *prefixes = member(rule, "condition", "matchesPrefix");

	if (!action || strcmp(action, "Delete") != 0 ||
	    spares_kept_objects(json_object_get(rule, "condition")))
		return;
	const char *kept = json_array_size(prefixes) ? NULL : *inspection->kept;

	for (size_t i = 0; !kept && i < json_array_size(prefixes); i++) {
		const char *prefix = json_string_value(json_array_get(prefixes, i));

		kept = cloud_kept_under(inspection, gcs->prefix, prefix ? prefix : "");
	}
	if (kept)
		cloud_found(
			inspection, FINDING_DANGER, "lifecycle",
			"rule %zu can delete %s%s, which loses or doubles records; limit it by matchesPrefix or matchesSuffix",
			number, gcs->prefix, kept);
}

void gcs_inspect(struct store *store, const struct store_inspection *inspection)
{
	const struct gcs *gcs = (struct gcs *)store;
	struct buf url = {0};
	json_t *bucket = NULL;
	struct error err;

	buf_printf(&url, "%s/storage/v1/b/%s", gcs->service.url, gcs->bucket);
	if (gcs_call(gcs, "GET", &url, NULL, &bucket, &err) == STORE_OK) {
		const json_t *rules = member(bucket, "lifecycle", "rule");

		inspect_retention(bucket, inspection);
		inspect_costs(bucket, inspection);
		for (size_t i = 0; i < json_array_size(rules); i++)
			inspect_rule(gcs, json_array_get(rules, i), i + 1, inspection);
	} else {
		cloud_found(
			inspection, FINDING_NOTE, "settings",
			"not read, lifecycle rules included; only this check needs storage.buckets.get: %s",
			err.message);
	}
	json_decref(bucket);
	buf_free(&url);
}
