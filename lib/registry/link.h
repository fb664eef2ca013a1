/* Requests to a registry's server, whatever its API: retries, other URLs, outages and denials. */
#pragma once

#include "registry/access.h"

struct registry_link {
	struct registry_access access;
	bool (*is_transient)(const struct http_response *response);
	int64_t timeout_ms;
	size_t current; /* the URL that answered last */
	struct http_response response;

	/* Set while the caller has an older answer: one short attempt, and an outage is no end. */
	bool can_do_without;
	bool is_down; /* and then this tells of the outage, and stops further requests */
};

const char *registry_link_url(const struct registry_link *link);

/*
 * Leaves the reply, of any status, in `response`. `body` may be NULL. An outage ends the program
 * with EXIT_TRY_AGAIN, or under `can_do_without` gives false.
 */
bool registry_link_send(struct registry_link *link, const char *method, const char *path,
			const json_t *body, struct error *err);

/* Ends the program if the last reply refuses the credentials. */
void registry_link_check_access(const struct registry_link *link);

/* Ends the program because the last reply is not a registry's. */
_Noreturn void registry_link_die_foreign(const struct registry_link *link, const char *path);

/* Appends "/" and a user's name as one step of a path. */
void registry_path_add(struct buf *path, struct slice name);
