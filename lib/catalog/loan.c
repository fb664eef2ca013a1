#include "catalog/loan.h"

#include <pthread.h>
#include <stdlib.h>

#include "auth/sigv4.h"
#include "base/clock.h"
#include "iceberg/metadata.h"

/* For credentials that do not say. AWS lends none for less. */
#define ASSUMED_LIFE_MS (15L * 60 * 1000)

struct loan {
	pthread_mutex_t lock;
	json_t *config, *credentials;
	int64_t received_ms;
	bool is_refused;
	loan_renewal *renew;
	void *context;
	LIST(struct loan_part *) parts;
};

static void take_reply(struct loan *loan, json_t *reply)
{
	json_decref(loan->config);
	json_decref(loan->credentials);
	loan->config = json_deep_copy(json_object_get(reply, "config"));
	loan->credentials = json_deep_copy(json_object_get(reply, "storage-credentials"));
	loan->received_ms = clock_wall_ms();
	loan->is_refused = false;
}

struct loan *loan_new(json_t *reply, loan_renewal *renew, void *context)
{
	struct loan *loan = NEW(struct loan);

	*loan = (struct loan){PTHREAD_MUTEX_INITIALIZER, .renew = renew, .context = context};
	take_reply(loan, reply);
	return loan;
}

void loan_replace(struct loan *loan, json_t *reply)
{
	pthread_mutex_lock(&loan->lock);
	take_reply(loan, reply);
	pthread_mutex_unlock(&loan->lock);
}

void loan_free(struct loan *loan)
{
	for (size_t i = 0; i < loan->parts.count; i++) {
		struct loan_part *part = loan->parts.items[i];

		free((char *)part->terms.endpoint);
		free((char *)part->terms.region);
		free(part->prefix);
		free(part);
	}
	free(loan->parts.items);
	json_decref(loan->config);
	json_decref(loan->credentials);
	free(loan);
}

static bool has_secret(const json_t *settings, bool is_google)
{
	return is_google ? document_text(settings, "gcs.oauth2.token") != NULL
			 : document_text(settings, "s3.access-key-id") &&
				   document_text(settings, "s3.secret-access-key");
}

/* The longest prefix wins, and any goes before the table's `config`. */
static const json_t *settings_for(const struct loan *loan, const char *uri, bool is_google,
				  const char **prefix)
{
	const json_t *best = has_secret(loan->config, is_google) ? loan->config : NULL;

	*prefix = "";
	for (size_t i = 0; i < json_array_size(loan->credentials); i++) {
		const json_t *item = json_array_get(loan->credentials, i);
		const char *start = document_text(item, "prefix");

		if (start && slice_starts(slice_of(uri), start) &&
		    strlen(start) >= strlen(*prefix) &&
		    has_secret(json_object_get(item, "config"), is_google)) {
			best = json_object_get(item, "config");
			*prefix = start;
		}
	}
	return best;
}

/* If a renewal fails, the old ones serve while they last. */
static const json_t *fresh_settings(const struct loan_part *part, struct error *err)
{
	struct loan *loan = part->loan;
	const char *prefix;
	const json_t *settings = settings_for(loan, part->prefix, part->is_google, &prefix);
	int64_t expires_ms = iceberg_number(settings,
					    part->is_google ? "gcs.oauth2.token-expires-at"
							    : "s3.session-token-expires-at-ms",
					    loan->received_ms + ASSUMED_LIFE_MS);

	if (settings && !loan->is_refused &&
	    clock_wall_ms() < auth_refresh_time(loan->received_ms, expires_ms))
		return settings;
	json_t *reply = loan->renew(loan->context, err);

	if (!reply)
		return clock_wall_ms() < expires_ms ? settings : NULL;
	take_reply(loan, reply);
	json_decref(reply);
	error_set(err, "the catalog no longer lends credentials for the table's files");
	return settings_for(loan, part->prefix, part->is_google, &prefix);
}

static bool sign(void *context, const struct http_request *request, struct http_headers *headers,
		 bool *transient, struct error *err)
{
	const struct loan_part *part = context;

	*transient = false;
	pthread_mutex_lock(&part->loan->lock);
	const json_t *settings = fresh_settings(part, err);
	struct aws_keys keys = {(char *)document_text(settings, "s3.access-key-id"),
				(char *)document_text(settings, "s3.secret-access-key"),
				.session_token =
					(char *)document_text(settings, "s3.session-token")};

	if (settings && part->is_google)
		http_header_add(headers, "Authorization: Bearer %s",
				document_text(settings, "gcs.oauth2.token"));
	else if (settings)
		sigv4_sign(&(struct sigv4){&keys, part->terms.region, "s3", clock_wall_ms() / 1000},
			   request->method ? request->method : "GET", request->url, headers);
	pthread_mutex_unlock(&part->loan->lock);
	return settings;
}

static bool renew_refused(void *context, const struct http_headers *sent,
			  const struct http_response *reply)
{
	const struct loan_part *part = context;

	(void)sent;
	if (!(part->is_google ? http_is_denied(reply) : aws_refuses_keys(reply)))
		return false;
	pthread_mutex_lock(&part->loan->lock);
	part->loan->is_refused = true;
	pthread_mutex_unlock(&part->loan->lock);
	return true;
}

static const char *setting(const struct loan *loan, const json_t *settings, const char *name)
{
	return document_text(settings, name) ? document_text(settings, name)
					     : document_text(loan->config, name);
}

static struct loan_part *add_part(struct loan *loan, const json_t *settings, const char *prefix,
				  bool is_google)
{
	const char *endpoint =
		setting(loan, settings, is_google ? "gcs.service.host" : "s3.endpoint");
	const char *regions[] = {setting(loan, settings, "s3.region"),
				 setting(loan, settings, "client.region"), env_text("AWS_REGION"),
				 env_text("AWS_DEFAULT_REGION"), "us-east-1"};
	const char **region = regions;
	struct loan_part *part = NEW(struct loan_part);

	while (!*region)
		region++;
	*part = (struct loan_part){loan,
				   xstrdup(prefix),
				   is_google,
				   {{sign, part, renew_refused},
				    endpoint ? xstrdup(endpoint) : NULL,
				    xstrdup(*region)}};
	LIST_PUSH(&loan->parts, part);
	return part;
}

const struct loan_part *loan_find(struct loan *loan, const char *uri, const char *root)
{
	bool is_google = slice_starts(slice_of(root), "gs:");
	struct loan_part *found = NULL;
	const char *prefix;

	if (*root == '/')
		return NULL;
	pthread_mutex_lock(&loan->lock);
	const json_t *settings = settings_for(loan, uri, is_google, &prefix);

	for (size_t i = 0; settings && i < loan->parts.count; i++)
		if (loan->parts.items[i]->is_google == is_google &&
		    strcmp(loan->parts.items[i]->prefix, prefix) == 0)
			found = loan->parts.items[i];
	if (settings && !found)
		found = add_part(loan, settings, prefix, is_google);
	pthread_mutex_unlock(&loan->lock);
	return found;
}
