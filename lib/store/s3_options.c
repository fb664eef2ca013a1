#include "base/options.h"
#include "store/s3.h"

#define ENCRYPTION "MILLRACE_S3_SSE"
#define KMS_KEY "MILLRACE_S3_KMS_KEY"
#define STORAGE_CLASS "MILLRACE_S3_STORAGE_CLASS"

static const char *read_word(const char *variable)
{
	const char *text = env_text(variable);

	for (const char *at = text; at && *at; at++)
		if ((unsigned char)*at <= ' ' || (unsigned char)*at > '~')
			die_usage("%s must be one word of ASCII", variable);
	return text;
}

static bool is(const char *text, const char *word)
{
	return text && strcmp(text, word) == 0;
}

struct s3_options s3_options_read(void)
{
	struct s3_options options = {read_word(ENCRYPTION), read_word(KMS_KEY),
				     read_word(STORAGE_CLASS), read_word("MILLRACE_S3_ACL")};

	if (options.kms_key && !options.encryption)
		options.encryption = "aws:kms";

	bool by_kms = is(options.encryption, "aws:kms") || is(options.encryption, "aws:kms:dsse");

	if (options.encryption && !by_kms && !is(options.encryption, "AES256"))
		die_usage(ENCRYPTION ": '%s' is not AES256, aws:kms or aws:kms:dsse",
			  options.encryption);
	if (options.kms_key && !by_kms)
		die_usage(KMS_KEY " does not go with " ENCRYPTION "=%s", options.encryption);
	if (is(options.storage_class, "GLACIER") || is(options.storage_class, "DEEP_ARCHIVE"))
		die_usage(STORAGE_CLASS
			  ": objects in %s cannot be read until they are restored; use GLACIER_IR",
			  options.storage_class);
	return options;
}

/* The others are small or short-lived, and a cold class bills a least size and a least time. */
static bool holds_rows(const char *name)
{
	return strcmp(cloud_content_type(name), CLOUD_PLAIN_TYPE) != 0 &&
	       !strstr(name, ".metadata.json");
}

static void add_if_set(struct http_headers *headers, const char *name, const char *value)
{
	if (value)
		http_header_add(headers, "%s: %s", name, value);
}

void s3_options_add(const struct s3_options *options, const char *name,
		    struct http_headers *headers)
{
	add_if_set(headers, "x-amz-server-side-encryption", options->encryption);
	add_if_set(headers, "x-amz-server-side-encryption-aws-kms-key-id", options->kms_key);
	add_if_set(headers, "x-amz-acl", options->acl);
	if (holds_rows(name))
		add_if_set(headers, "x-amz-storage-class", options->storage_class);
}
