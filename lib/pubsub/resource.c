#include "pubsub/resource.h"

#include <stdlib.h>

/* A pull waits at the server for up to a minute and a half. */
#define STALL_MS 150000

static char *parse_path(const char *kind, const char *name)
{
	struct slice rest = slice_of(name), parts[5];
	struct buf path = {0};
	size_t count = 0;

	while (count < COUNT(parts) && slice_split(&rest, '/', &parts[count]))
		count++;
	if (count == 4 && slice_is(parts[0], "projects") && slice_starts(parts[2], kind)) {
		parts[0] = parts[1];
		parts[1] = parts[3];
		count = 2;
	}
	if (count != 2 || parts[0].len == 0 || parts[1].len == 0)
		return NULL;
	buf_add_str(&path, "projects/");
	buf_add_percent(&path, parts[0], ":");
	buf_printf(&path, "/%ss/", kind);
	buf_add_percent(&path, parts[1], "");
	return buf_detach(&path);
}

bool pubsub_resource_open(struct pubsub_resource *resource, const char *kind, const char *name,
			  enum auth_mode auth, struct error *err)
{
	resource->path = parse_path(kind, name);
	if (!resource->path)
		return fail(err, "pubsub:%s: expected a project, a slash and a %s", name, kind);
	if (google_service_open(&resource->service, "pubsub", "PUBSUB_EMULATOR_HOST", auth, err))
		return true;
	free(resource->path);
	return false;
}

void pubsub_resource_close(struct pubsub_resource *resource)
{
	google_service_close(&resource->service);
	free(resource->path);
}

json_t *pubsub_resource_call(const struct pubsub_resource *resource, const char *method,
			     struct slice body, struct error *err)
{
	char *url = xformat("%s/v1/%s:%s", resource->service.url, resource->path, method);
	struct http_request request = {.method = "POST",
				       .url = url,
				       .body = body_of(body),
				       .content_type = "application/json",
				       .signer = google_signer(resource->service.auth),
				       .stall_ms = STALL_MS};
	struct http_response response = {0};
	json_t *reply = NULL;

	if (http_call(&request, &response, err))
		reply = document_parse(buf_slice(&response.body), err);
	if (!reply)
		error_prefix(err, "%s", resource->path);
	http_response_free(&response);
	free(url);
	return reply;
}
