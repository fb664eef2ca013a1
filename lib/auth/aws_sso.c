#include "auth/aws_sso.h"

#include <fcntl.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "auth/token.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/instant.h"
#include "base/options.h"
#include "json/document.h"

#define RENEW_EARLY_MS 300000

static char *cache_path(const char *key)
{
	unsigned char hash[SHA_DIGEST_LENGTH];
	struct buf path = {0};

	SHA1((const unsigned char *)key, strlen(key), hash);
	buf_printf(&path, "%s/.aws/sso/cache/", env_text("HOME") ? env_text("HOME") : "");
	buf_add_hex(&path, (struct slice){(const char *)hash, sizeof(hash)});
	buf_add_str(&path, ".json");
	return buf_detach(&path);
}

static bool read_session(struct aws_sso *sso, const char *name, struct error *err)
{
	char *title = xformat("sso-session %s", name);
	bool ok = aws_profile_read(&sso->session, title, err) &&
		  (sso->session.found || fail(err, "there is no [%s]", title));

	free(title);
	return ok;
}

bool aws_sso_open(struct aws_sso *sso, const struct aws_profile *profile, const char *name,
		  struct error *err)
{
	const char *session = aws_profile_get(profile, "sso_session");
	const struct aws_profile *portal = session ? &sso->session : profile;
	struct buf advice = {0};

	if (session && !read_session(sso, session, err))
		return false;
	const char *start_url = aws_profile_get(portal, "sso_start_url");

	sso->account = aws_profile_get(profile, "sso_account_id");
	sso->role = aws_profile_get(profile, "sso_role_name");
	sso->region = aws_profile_get(portal, "sso_region");
	if (!start_url || !sso->account || !sso->role || !sso->region)
		return fail(
			err,
			"SSO needs sso_start_url, sso_region, sso_account_id and sso_role_name");
	sso->cache_path = cache_path(session ? session : start_url);
	buf_add_str(&advice, "run: aws sso login --profile");
	buf_add_shell_word(&advice, slice_of(name));
	sso->advice = buf_detach(&advice);
	return true;
}

void aws_sso_free(struct aws_sso *sso)
{
	aws_profile_free(&sso->session);
	free(sso->cache_path);
	free(sso->advice);
}

void aws_sso_describe(const struct aws_sso *sso, struct buf *identity)
{
	token_describe(identity, sso->account);
	token_describe(identity, sso->role);
	token_describe(identity, sso->region);
	token_describe_file(identity, sso->cache_path);
}

/* 0 if the member is no time. Old CLIs end it in "UTC". */
static int64_t time_in(const json_t *login, const char *name)
{
	const char *text = document_text(login, name);
	struct instant time;

	return text && instant_parse(slice_trim(slice_without_suffix(slice_of(text), "UTC")), &time,
				     NULL)
		       ? instant_to_ms(time)
		       : 0;
}

/* The old refresh token may be spent, so the CLI must find the new one. */
static void save(const char *path, const json_t *login)
{
	char *draft = xformat("%s.XXXXXX", path);
	int fd = mkostemp(draft, O_CLOEXEC);

	if (fd < 0 || json_dumpfd(login, fd, 0) < 0 || fsync(fd) < 0 || rename(draft, path) < 0) {
		report("cannot keep the renewed SSO login in %s: %m", path);
		if (fd >= 0)
			unlink(draft);
	}
	if (fd >= 0)
		close(fd);
	free(draft);
}

static bool take_renewal(json_t *login, struct slice text, struct error *err)
{
	json_t *reply = document_parse(text, err);
	int64_t seconds = document_integer(reply, "expiresIn", 0);
	bool ok = document_text(reply, "accessToken") && seconds > 0 && seconds < INT32_MAX;
	struct buf end = {0};

	if (ok) {
		instant_format(&end, (struct instant){clock_wall_ms() / 1000 + seconds, 0});
		json_object_set_new(login, "expiresAt", json_string(buf_str(&end)));
		json_object_set(login, "accessToken", json_object_get(reply, "accessToken"));
		if (document_text(reply, "refreshToken"))
			json_object_set(login, "refreshToken",
					json_object_get(reply, "refreshToken"));
	}
	buf_free(&end);
	json_decref(reply);
	return ok || fail(err, "the reply holds no token");
}

static bool renew(const struct aws_sso *sso, const struct aws_profile *settings, json_t *login,
		  struct http_response *reply, struct error *err)
{
	json_t *body = json_pack("{ss ss ss ss}", "grantType", "refresh_token", "clientId",
				 document_text(login, "clientId"), "clientSecret",
				 document_text(login, "clientSecret"), "refreshToken",
				 document_text(login, "refreshToken"));

	if (!body || time_in(login, "registrationExpiresAt") <= clock_wall_ms()) {
		json_decref(body);
		return fail(err, "the login has expired");
	}
	char *base = aws_profile_url(settings, "AWS_ENDPOINT_URL_SSO_OIDC", "oidc", sso->region);
	char *url = xformat("%s/token", base);
	struct http_tls tls = aws_profile_tls(settings);
	struct buf text = {0};

	document_put(&text, body);
	struct http_request request = {"POST", url, .body = body_of(buf_slice(&text)),
				       .content_type = "application/json", .tls = &tls};
	bool ok = http_call(&request, reply, err) &&
		  take_renewal(login, buf_slice(&reply->body), err);

	if (ok)
		save(sso->cache_path, login);
	buf_free(&text);
	json_decref(body);
	free(url);
	free(base);
	return ok || fail_in(err, "renewing the login");
}

/* The folder is locked, since stages with different roles may share one login. */
static json_t *current_login(const struct aws_sso *sso, const struct aws_profile *settings,
			     struct http_response *reply, struct error *err)
{
	char *folder = xformat("%.*s", (int)(strrchr(sso->cache_path, '/') - sso->cache_path),
			       sso->cache_path);
	int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	flock(lock, LOCK_EX);
	json_t *login = document_read(sso->cache_path, err);
	int64_t left_ms = time_in(login, "expiresAt") - clock_wall_ms();
	bool ok = document_text(login, "accessToken") || fail(err, "there is no login");

	ok = ok &&
	     (left_ms > RENEW_EARLY_MS || renew(sso, settings, login, reply, err) || left_ms > 0);
	if (lock >= 0) {
		flock(lock, LOCK_UN);
		close(lock);
	}
	free(folder);
	if (!ok)
		json_decref(login);
	return ok ? login : NULL;
}

static bool read_keys(struct slice text, struct aws_keys *keys, struct error *err)
{
	json_t *reply = document_parse(text, err),
	       *found = json_object_get(reply, "roleCredentials");
	bool ok = aws_keys_set(keys, document_text(found, "accessKeyId"),
			       document_text(found, "secretAccessKey"),
			       document_text(found, "sessionToken")) &&
		  (keys->expires_ms = document_integer(found, "expiration", 0)) > 0;

	json_decref(reply);
	return ok || fail(err, "the reply holds no keys");
}

static bool ask_portal(const struct aws_sso *sso, const struct aws_profile *settings,
		       const char *token, struct http_response *reply, struct error *err)
{
	char *base = aws_profile_url(settings, "AWS_ENDPOINT_URL_SSO", "portal.sso", sso->region);
	struct http_tls tls = aws_profile_tls(settings);
	struct buf url = {0};

	buf_printf(&url, "%s/federation/credentials?", base);
	http_add_parameter(&url, "role_name", sso->role);
	http_add_parameter(&url, "account_id", sso->account);
	struct http_request request = {.url = buf_str(&url), .tls = &tls};

	http_header_add(&request.headers, "x-amz-sso_bearer_token: %s", token);
	bool ok = http_call(&request, reply, err);

	http_headers_free(&request.headers);
	buf_free(&url);
	free(base);
	return ok;
}

bool aws_sso_keys(const struct aws_sso *sso, const struct aws_profile *settings,
		  struct aws_keys *keys, struct http_response *reply, struct error *err)
{
	json_t *login = current_login(sso, settings, reply, err);
	bool ok = login &&
		  ask_portal(sso, settings, document_text(login, "accessToken"), reply, err) &&
		  read_keys(buf_slice(&reply->body), keys, err);

	if (!ok && !reply->transient && (!login || reply->status == 401))
		error_set(err, "%s; %s", err->message, sso->advice);
	json_decref(login);
	return ok || fail_in(err, "SSO");
}
