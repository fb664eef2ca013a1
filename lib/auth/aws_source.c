#include "auth/aws_source.h"

#include <stdlib.h>

#include "auth/aws_metadata.h"
#include "auth/aws_process.h"
#include "auth/aws_sso.h"
#include "auth/aws_sts.h"
#include "auth/token.h"

#define MAX_CHAINED_ROLES 10

enum aws_origin { FROM_KEYS, FROM_ROLE, FROM_SSO, FROM_PROCESS, FROM_CONTAINER, FROM_INSTANCE };

struct aws_source {
	enum aws_origin origin;
	const struct aws_profile *settings;
	struct aws_profile profile; /* if it is a source_profile */

	struct aws_keys keys;
	struct aws_role role;
	struct aws_source *base; /* whose keys assume the role, unless a web identity does */
	struct aws_sso sso;
	const char *command;
};

static struct aws_source *source_new(const struct aws_profile *settings)
{
	struct aws_source *source = NEW(struct aws_source);

	source->settings = settings;
	return source;
}

void aws_source_free(struct aws_source *source)
{
	if (!source)
		return;
	aws_source_free(source->base);
	aws_keys_free(&source->keys);
	aws_sso_free(&source->sso);
	aws_profile_free(&source->profile);
	free(source);
}

static bool use_keys(struct aws_source *source, const struct aws_profile *profile)
{
	return aws_keys_set(&source->keys, aws_profile_get(profile, "aws_access_key_id"),
			    aws_profile_get(profile, "aws_secret_access_key"),
			    aws_profile_get(profile, "aws_session_token"));
}

static bool use_named(struct aws_source *source, const char *name, struct error *err)
{
	if (strcasecmp(name, "Environment") == 0)
		return aws_keys_of_environment(&source->keys) ||
		       fail(err, "its credential_source needs AWS_ACCESS_KEY_ID");
	source->origin = strcasecmp(name, "EcsContainer") == 0 ? FROM_CONTAINER : FROM_INSTANCE;
	return source->origin == FROM_CONTAINER || strcasecmp(name, "Ec2InstanceMetadata") == 0 ||
	       fail(err,
		    "credential_source must be Environment, EcsContainer or Ec2InstanceMetadata");
}

static bool use_profile(struct aws_source *source, const struct aws_profile *profile,
			const char *name, int depth, struct error *err);

/* In a source profile, keys go before a role, so a profile may be its own source. */
static bool use_source_profile(struct aws_source *source, const char *name, int depth,
			       struct error *err)
{
	if (depth > MAX_CHAINED_ROLES)
		return fail(err, "source_profile leads in a circle, or through more than %d roles",
			    MAX_CHAINED_ROLES);
	if (!aws_profile_read(&source->profile, name, err))
		return false;
	if (!source->profile.found)
		return fail(err, "there is no source_profile %s", name);
	return use_keys(source, &source->profile) ||
	       use_profile(source, &source->profile, name, depth, err);
}

static bool use_role(struct aws_source *source, const struct aws_profile *profile, int depth,
		     struct error *err)
{
	const char *other = aws_profile_get(profile, "source_profile");
	const char *named = aws_profile_get(profile, "credential_source");

	source->origin = FROM_ROLE;
	source->role = (struct aws_role){aws_profile_get(profile, "role_arn"),
					 aws_profile_get(profile, "role_session_name"),
					 aws_profile_get(profile, "external_id"),
					 aws_profile_get(profile, "duration_seconds"),
					 aws_profile_get(profile, "web_identity_token_file")};
	if (source->role.token_file)
		return true;
	if (!other && !named)
		return fail(err, "a role_arn needs a source_profile, a credential_source or a "
				 "web_identity_token_file");
	source->base = source_new(source->settings);
	return other ? use_source_profile(source->base, other, depth + 1, err)
		     : use_named(source->base, named, err);
}

static bool is_sso(const struct aws_profile *profile)
{
	return aws_profile_get(profile, "sso_account_id") ||
	       aws_profile_get(profile, "sso_role_name");
}

static bool use_profile(struct aws_source *source, const struct aws_profile *profile,
			const char *name, int depth, struct error *err)
{
	if (aws_profile_get(profile, "role_arn"))
		return use_role(source, profile, depth, err);
	if (use_keys(source, profile))
		return true;
	source->origin = is_sso(profile) ? FROM_SSO : FROM_PROCESS;
	if (source->origin == FROM_SSO)
		return aws_sso_open(&source->sso, profile, name, err);
	source->command = aws_profile_get(profile, "credential_process");
	return source->command ||
	       fail(err,
		    "no AWS credentials%s%s: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
		    "or AWS_PROFILE, or on AWS give --auth metadata",
		    depth ? " in the source_profile " : "", depth ? name : "");
}

static bool use_web_identity(struct aws_source *source, struct error *err)
{
	source->origin = FROM_ROLE;
	source->role =
		(struct aws_role){env_text("AWS_ROLE_ARN"), env_text("AWS_ROLE_SESSION_NAME"),
				  .token_file = env_text("AWS_WEB_IDENTITY_TOKEN_FILE")};
	return source->role.arn || fail(err, "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
}

/*
 * Whether AWS_PROFILE asks for a role that is assumed with what `setting` names. A default profile
 * that happens to be there must not displace the identity of a pod or a machine.
 */
static bool asks_for_role_by(const struct aws_profile *profile, const char *setting)
{
	return env_text("AWS_PROFILE") && aws_profile_get(profile, "role_arn") &&
	       aws_profile_get(profile, setting);
}

static bool choose(struct aws_source *source, enum auth_mode mode, const char *name,
		   struct error *err)
{
	const struct aws_profile *profile = source->settings;
	bool is_sourced = asks_for_role_by(profile, "credential_source");

	if (mode == AUTH_METADATA && !is_sourced) {
		source->origin = aws_is_container() ? FROM_CONTAINER : FROM_INSTANCE;
		return true;
	}
	if (mode == AUTH_DEFAULT) {
		if (!env_text("AWS_ACCESS_KEY_ID") != !env_text("AWS_SECRET_ACCESS_KEY"))
			return fail(
				err,
				"set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
		if (aws_keys_of_environment(&source->keys))
			return true;
		if (env_text("AWS_WEB_IDENTITY_TOKEN_FILE") && !is_sourced &&
		    !asks_for_role_by(profile, "source_profile"))
			return use_web_identity(source, err);
	}
	if (!profile->found && env_text("AWS_PROFILE"))
		return fail(err, "AWS_PROFILE: there is no profile %s", name);
	return use_profile(source, profile, name, 0, err) ||
	       (profile->found && fail_in(err, "the AWS profile %s", name));
}

struct aws_source *aws_source_choose(enum auth_mode mode, const struct aws_profile *settings,
				     const char *name, struct error *err)
{
	struct aws_source *source = source_new(settings);

	if (choose(source, mode, name, err))
		return source;
	aws_source_free(source);
	return NULL;
}

bool aws_source_is_fixed(const struct aws_source *source)
{
	return source->origin == FROM_KEYS;
}

void aws_source_describe(const struct aws_source *source, struct buf *identity)
{
	const char *parts[] = {source->keys.id,
			       source->keys.secret,
			       source->role.arn,
			       source->role.session_name,
			       source->role.external_id,
			       source->role.seconds,
			       aws_profile_region(source->settings),
			       aws_profile_endpoint(source->settings, "AWS_ENDPOINT_URL_STS"),
			       aws_profile_endpoint(source->settings, "AWS_ENDPOINT_URL_SSO")};

	buf_printf(identity, "aws %d ", source->origin);
	for (size_t i = 0; i < COUNT(parts); i++)
		token_describe(identity, parts[i]);
	if (source->role.token_file)
		token_describe_file(identity, source->role.token_file);
	if (source->base)
		aws_source_describe(source->base, identity);
	if (source->origin == FROM_SSO)
		aws_sso_describe(&source->sso, identity);
	if (source->origin == FROM_PROCESS)
		aws_process_describe(source->command, identity);
	if (source->origin == FROM_CONTAINER || source->origin == FROM_INSTANCE)
		aws_metadata_describe(identity);
}

static bool fetch_role(const struct aws_source *source, struct aws_keys *keys,
		       struct http_response *reply, struct error *err)
{
	struct aws_keys signing = {0};
	bool ok = (!source->base || aws_source_fetch(source->base, &signing, reply, err)) &&
		  aws_assume_role(&source->role, &signing, source->settings, keys, reply, err);

	aws_keys_free(&signing);
	return ok;
}

bool aws_source_fetch(const struct aws_source *source, struct aws_keys *keys,
		      struct http_response *reply, struct error *err)
{
	switch (source->origin) {
	case FROM_ROLE:
		return fetch_role(source, keys, reply, err);
	case FROM_SSO:
		return aws_sso_keys(&source->sso, source->settings, keys, reply, err);
	case FROM_PROCESS:
		return aws_process_keys(source->command, keys, &reply->transient, err);
	case FROM_CONTAINER:
		return aws_container_keys(keys, reply, err);
	case FROM_INSTANCE:
		return aws_own_instance_keys(keys, reply, err);
	default:
		return aws_keys_set(keys, source->keys.id, source->keys.secret,
				    source->keys.session_token);
	}
}
