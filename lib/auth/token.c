#include "auth/token.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "auth/auth.h"
#include "auth/token_file.h"
#include "base/clock.h"
#include "base/file.h"

struct token_source {
	const struct token_kind *kind;
	void *context;
	char *directory; /* or NULL */

	pthread_mutex_t lock;
	struct kept_token token;
	char *path; /* of that token's file, or NULL */
};

void token_describe(struct buf *identity, const char *text)
{
	buf_printf(identity, "%zu:%s", text ? strlen(text) : 0, text ? text : "");
}

void token_describe_file(struct buf *identity, const char *path)
{
	struct buf content = {0};
	struct error unused;
	struct stat info;

	if (stat(path, &info) < 0 || !S_ISREG(info.st_mode) ||
	    !file_read(path, &content, &unused)) {
		random_fill(buf_reserve(&content, 16), 16);
		content.len += 16;
	}
	buf_printf(identity, "%zu:", content.len);
	buf_add_slice(identity, buf_slice(&content));
	buf_free(&content);
}

struct token_source *token_source_new(const struct token_kind *kind, void *context)
{
	struct token_source *source = NEW(struct token_source);

	*source = (struct token_source){kind, context,
					run_directory() ? xstrdup(run_directory()) : NULL,
					.lock = PTHREAD_MUTEX_INITIALIZER};
	return source;
}

void token_source_free(struct token_source *source)
{
	if (!source)
		return;
	buf_free(&source->token.text);
	free(source->directory);
	free(source->path);
	free(source);
}

void token_grant_free(struct token_grant *grant)
{
	buf_free(&grant->text);
	http_response_free(&grant->reply);
}

static void find_file(struct token_source *source)
{
	struct buf identity = {0};

	source->kind->describe(source->context, &identity);
	char *path = token_file_path(source->directory, buf_slice(&identity));

	/* What is in memory must not get into another identity's file. */
	if (source->path && strcmp(source->path, path) != 0)
		source->token.refresh_ms = source->token.expires_ms = 0;
	free(source->path);
	source->path = path;
	buf_free(&identity);
}

/* If it fails, the old token serves while it lasts, and half of that passes before the next try. */
static bool fetch(struct token_source *source, bool *transient, struct error *err)
{
	struct kept_token *token = &source->token;
	struct token_grant grant = {0};
	bool ok = source->kind->fetch(source->context, &grant, err);
	int64_t now = clock_wall_ms();

	if (ok) {
		token->text.len = 0;
		buf_add_slice(&token->text, buf_slice(&grant.text));
		token->expires_ms = grant.expires_ms;
	}
	token->refresh_ms = auth_refresh_time(now, token->expires_ms);
	*transient = !ok && grant.reply.transient;
	token_grant_free(&grant);
	return ok || now < token->expires_ms;
}

static bool refresh(struct token_source *source, bool *transient, struct error *err)
{
	if (source->directory)
		find_file(source);
	int fd = token_file_lock(source->path);
	bool ok = token_file_read(fd, &source->token) && clock_wall_ms() < source->token.refresh_ms;

	if (!ok) {
		ok = fetch(source, transient, err);
		token_file_write(fd, &source->token);
		if (fd >= 0)
			token_files_sweep(source->directory);
	}
	token_file_unlock(fd);
	return ok;
}

bool token_get(struct token_source *source, struct token_grant *grant, struct error *err)
{
	pthread_mutex_lock(&source->lock);
	bool ok = clock_wall_ms() < source->token.refresh_ms ||
		  refresh(source, &grant->reply.transient, err);

	if (ok) {
		buf_add_slice(&grant->text, buf_slice(&source->token.text));
		grant->expires_ms = source->token.expires_ms;
	}
	pthread_mutex_unlock(&source->lock);
	return ok;
}

static bool drop_if(struct kept_token *token, const char *refused)
{
	bool is_it = slice_ends(buf_slice(&token->text), refused);

	if (is_it)
		token->refresh_ms = token->expires_ms = 0;
	return is_it;
}

/* Another thread or stage may have met the refusal first, and its new token must stay. */
bool token_forget(struct token_source *source, struct slice refused)
{
	struct kept_token stored = {0};
	char *text = slice_dup(refused);

	pthread_mutex_lock(&source->lock);
	bool expires = source->token.expires_ms != NO_DEADLINE;
	int fd = token_file_lock(source->path);

	if (expires)
		drop_if(&source->token, text);
	if (token_file_read(fd, &stored) && drop_if(&stored, text))
		token_file_write(fd, &stored);
	token_file_unlock(fd);
	pthread_mutex_unlock(&source->lock);
	buf_free(&stored.text);
	free(text);
	return expires;
}

static bool sign(void *context, const struct http_request *request, struct http_headers *headers,
		 bool *transient, struct error *err)
{
	struct token_grant grant = {0};
	bool ok = token_get(context, &grant, err);

	(void)request;
	if (ok)
		http_header_add(headers, "Authorization: Bearer %s", buf_str(&grant.text));
	*transient = grant.reply.transient;
	token_grant_free(&grant);
	return ok;
}

static bool renew(void *context, const struct http_headers *sent, const struct http_response *reply)
{
	struct slice header = http_header_get(sent, "Authorization");

	return http_is_denied(reply) &&
	       token_forget(context, slice_without_prefix(header, "Bearer "));
}

struct http_signer token_signer(struct token_source *source)
{
	return (struct http_signer){sign, source, renew};
}
