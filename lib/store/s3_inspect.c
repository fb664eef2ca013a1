/* The settings of an S3 bucket that endanger a ledger, or cost money. */
#include "http/xml.h"
#include "store/s3.h"

typedef void setting_judge(const struct s3 *s3, struct slice xml,
			   const struct store_inspection *inspection);

static void judge_versioning(const struct s3 *s3, struct slice xml,
			     const struct store_inspection *inspection)
{
	(void)s3;
	if (slice_is(xml_first(xml, "Status"), "Enabled"))
		cloud_found(
			inspection, FINDING_NOTE, "versioning",
			"each staged object, old ledgers, merged objects and erased rows are kept and billed until a lifecycle rule deletes old versions");
}

static void judge_lock(const struct s3 *s3, struct slice xml,
		       const struct store_inspection *inspection)
{
	(void)s3;
	if (xml_first(xml, "DefaultRetention").data)
		cloud_found(
			inspection, FINDING_NOTE, "object-lock",
			"commits work, but nothing can delete old versions during the default retention: rows are stored twice, and erased ones stay");
}

/* To a class that must be restored before it is read. */
static bool freezes(struct slice rule)
{
	struct slice transition;

	while (xml_next(&rule, "Transition", &transition))
		if (slice_is(xml_first(transition, "StorageClass"), "GLACIER") ||
		    slice_is(xml_first(transition, "StorageClass"), "DEEP_ARCHIVE"))
			return true;
	return false;
}

static void judge_rule(const struct s3 *s3, struct slice rule, const char *prefix, size_t number,
		       const struct store_inspection *inspection)
{
	struct slice expiration = xml_first(rule, "Expiration");
	bool deletes = xml_first(expiration, "Days").data || xml_first(expiration, "Date").data;
	const char *kept = cloud_kept_under(inspection, s3->prefix, prefix);

	/* Our objects have no tags. */
	if (kept && !xml_first(rule, "Tag").data && (deletes || freezes(rule)))
		cloud_found(inspection, FINDING_DANGER, "lifecycle",
			    "rule %zu can %s %s%s, which %s; limit it by a prefix", number,
			    deletes ? "delete" : "archive", s3->prefix, kept,
			    deletes ? "loses or doubles records" : "stops the writers");
}

static void judge_lifecycle(const struct s3 *s3, struct slice xml,
			    const struct store_inspection *inspection)
{
	bool aborts_uploads = false;
	struct slice rule;

	for (size_t number = 1; xml_next(&xml, "Rule", &rule); number++) {
		struct buf prefix = {0};

		if (!slice_is(xml_first(rule, "Status"), "Enabled"))
			continue;
		xml_get(rule, "Prefix", &prefix);
		judge_rule(s3, rule, buf_str(&prefix), number, inspection);
		aborts_uploads |= xml_first(rule, "AbortIncompleteMultipartUpload").data &&
				  cloud_kept_under(inspection, s3->prefix, buf_str(&prefix));
		buf_free(&prefix);
	}
	if (!aborts_uploads)
		cloud_found(
			inspection, FINDING_NOTE, "lifecycle",
			"no rule aborts incomplete multipart uploads, so the parts that a killed writer leaves are billed for good");
}

void s3_inspect(struct store *store, const struct store_inspection *inspection)
{
	static const struct {
		const char *name, *permission;
		setting_judge *judge;
	} settings[] = {
		{"versioning", "s3:GetBucketVersioning", judge_versioning},
		{"object-lock", "s3:GetBucketObjectLockConfiguration", judge_lock},
		{"lifecycle", "s3:GetLifecycleConfiguration", judge_lifecycle},
	};
	struct s3 *s3 = (struct s3 *)store;
	struct error err;

	for (size_t i = 0; i < COUNT(settings); i++) {
		struct s3_call call = s3_call_start(s3, "GET", NULL);

		buf_printf(&call.url, "?%s=", settings[i].name);
		/* One that was never set is a 404. */
		if (s3_call_send(&call, &err) || call.response.status == 404)
			settings[i].judge(s3, buf_slice(&call.response.body), inspection);
		else
			cloud_found(inspection, FINDING_NOTE, settings[i].name,
				    "not read; only this check needs %s: %s",
				    settings[i].permission, err.message);
		s3_call_free(&call);
	}
	if (!s3_can_abort(s3, inspection->scratch, &err))
		cloud_found(
			inspection, FINDING_NOTE, "abort",
			"the parts of a failed upload stay and are billed, for want of s3:AbortMultipartUpload: %s",
			err.message);
}
