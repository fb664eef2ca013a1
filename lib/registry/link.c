#include "registry/link.h"

#include <stdlib.h>

#include "base/clock.h"

#define SHORT_STALL_MS 2000

const char *registry_link_url(const struct registry_link *link)
{
	return link->access.urls.items[link->current];
}

static bool try_each_url(struct registry_link *link, struct http_request request, const char *path,
			 struct error *err)
{
	for (size_t tried = 0; tried < link->access.urls.count; tried++) {
		char *url = xformat("%s%s", registry_link_url(link), path);

		request.url = url;
		bool replied = http_send(&request, &link->response, err);

		free(url);
		if (replied && !link->response.transient)
			return true;
		link->current = (link->current + 1) % link->access.urls.count;
	}
	return false;
}

static bool try_until_timeout(struct registry_link *link, struct http_request request,
			      const char *path, struct error *err)
{
	struct backoff backoff = backoff_start(link->timeout_ms);

	request.stall_ms = link->timeout_ms;
	/* One URL is left to the client, which knows what failures are worth a retry. */
	if (link->access.urls.count == 1) {
		request.retry_ms = link->timeout_ms;
		return try_each_url(link, request, path, err);
	}
	while (!try_each_url(link, request, path, err))
		if (!backoff_wait(&backoff))
			return false;
	return true;
}

/* Asked for apart, so that a refused secret does not pass for an outage of the registry. */
static bool has_token(const struct registry_link *link, struct error *err)
{
	struct token_grant grant = {0};
	bool got = !link->access.tokens || token_get(link->access.tokens, &grant, err);

	if (!got && !grant.reply.transient)
		die("cannot log in to the registry: %s", err->message);
	if (!got && !link->can_do_without)
		die_try_again("cannot log in to the registry: %s", err->message);
	token_grant_free(&grant);
	return got;
}

bool registry_link_send(struct registry_link *link, const char *method, const char *path,
			const json_t *body, struct error *err)
{
	struct buf text = {0};

	link->is_down = link->is_down || !has_token(link, err);
	if (link->is_down)
		return false;
	if (body)
		document_put(&text, body);
	struct http_request request = {
		.method = method,
		.headers = link->access.headers,
		.body = body_of(buf_slice(&text)),
		.signer = link->access.signer,
		.tls = &link->access.tls,
		.is_transient = link->is_transient,
		.retry_ms = HTTP_NO_RETRY,
		.stall_ms = SHORT_STALL_MS,
	};

	if (link->can_do_without)
		link->is_down = !try_each_url(link, request, path, err);
	else if (!try_until_timeout(link, request, path, err))
		die_try_again("cannot reach the registry at %s: %s", registry_link_url(link),
			      err->message);
	buf_free(&text);
	return !link->is_down;
}

void registry_link_check_access(const struct registry_link *link)
{
	long status = link->response.status;

	if (status == 401 || status == 403 || status == 407)
		die("the registry at %s denies access (HTTP %ld); see CREDENTIALS in schema-registry(1)",
		    registry_link_url(link), status);
}

void registry_link_die_foreign(const struct registry_link *link, const char *path)
{
	die("%s does not answer %s as a schema registry does (HTTP %ld); check the URL",
	    registry_link_url(link), path, link->response.status);
}

void registry_path_add(struct buf *path, struct slice name)
{
	buf_add_char(path, '/');
	/* These two would be taken for steps of the path. */
	if (slice_is(name, "."))
		buf_add_str(path, "%2E");
	else if (slice_is(name, ".."))
		buf_add_str(path, "%2E%2E");
	else
		buf_add_percent(path, name, "");
}
