#include <pthread.h>
#include <stdlib.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/units.h"
#include "pubsub/resource.h"

#define MAX_LEASE_SECONDS 600 /* the longest there is */
#define IDS_PER_REQUEST 1000
/* A pull may come back empty although messages wait. */
#define EMPTY_PULLS 2

struct lease {
	json_t *ack_id; /* of the latest delivery */
	bool acknowledge;
};

struct subscriber {
	struct pubsub_resource subscription;
	struct map leases; /* by message id */
	struct buf data;
	int lease_seconds;

	/* A thread renews the leases from the first pull until they are settled. */
	pthread_t renewer;
	pthread_mutex_t lock; /* for changes to `leases` and `is_renewing` */
	pthread_cond_t settled;
	bool is_renewing;
};

static int lease_seconds(void)
{
	const char *text = env_text("MILLRACE_LEASE");
	int64_t ms = MAX_LEASE_SECONDS * 1000L;
	struct error err;

	if (text &&
	    (!duration_parse(text, &ms, &err) || ms < 1000 || ms > MAX_LEASE_SECONDS * 1000L))
		die_usage("MILLRACE_LEASE must be a duration from 1s to 10m");
	return (int)(ms / 1000);
}

struct subscriber *subscriber_open(const char *name, enum auth_mode auth, struct error *err)
{
	struct subscriber *subscriber = NEW(struct subscriber);

	*subscriber = (struct subscriber){.lease_seconds = lease_seconds(),
					  .lock = PTHREAD_MUTEX_INITIALIZER,
					  .settled = PTHREAD_COND_INITIALIZER};
	if (pubsub_resource_open(&subscriber->subscription, "subscription", name, auth, err))
		return subscriber;
	free(subscriber);
	return NULL;
}

enum { ACKNOWLEDGE = -1 };

/* Sets the deadlines of `ids` to `seconds`, or acknowledges them. Empties `ids`. */
static bool send_ids(struct subscriber *subscriber, json_t *ids, int seconds, struct error *err)
{
	struct buf request = {0};
	json_t *reply;
	bool ok;

	if (json_array_size(ids) == 0)
		return true;
	buf_add_str(&request, "{\"ackIds\":");
	document_put(&request, ids);
	if (seconds != ACKNOWLEDGE)
		buf_printf(&request, ",\"ackDeadlineSeconds\":%d", seconds);
	buf_add_char(&request, '}');
	reply = pubsub_resource_call(&subscriber->subscription,
				     seconds == ACKNOWLEDGE ? "acknowledge" : "modifyAckDeadline",
				     buf_slice(&request), err);
	ok = reply != NULL;
	json_decref(reply);
	json_array_clear(ids);
	buf_free(&request);
	return ok;
}

static bool renew_all(struct subscriber *subscriber, struct error *err)
{
	json_t *ids = json_array();
	size_t count = subscriber->leases.count;
	bool ok = true;

	for (size_t i = 0; ok && i < count; i++) {
		const struct lease *lease = subscriber->leases.entries[i].value;

		json_array_append(ids, lease->ack_id);
		if ((i + 1) % IDS_PER_REQUEST == 0 || i + 1 == count)
			ok = send_ids(subscriber, ids, subscriber->lease_seconds, err);
	}
	json_decref(ids);
	return ok;
}

static void *keep_renewing(void *context)
{
	struct subscriber *subscriber = context;
	struct error err;

	pthread_mutex_lock(&subscriber->lock);
	while (subscriber->is_renewing) {
		int64_t due = clock_ms() + subscriber->lease_seconds * 1000L / 3;

		if (pthread_cond_clockwait(&subscriber->settled, &subscriber->lock, CLOCK_MONOTONIC,
					   &(struct timespec){due / 1000, due % 1000 * 1000000}) &&
		    subscriber->is_renewing && !renew_all(subscriber, &err))
			report("%s; its messages may be delivered again", err.message);
	}
	pthread_mutex_unlock(&subscriber->lock);
	return NULL;
}

static void stop_renewing(struct subscriber *subscriber)
{
	if (!subscriber->is_renewing)
		return;
	pthread_mutex_lock(&subscriber->lock);
	subscriber->is_renewing = false;
	pthread_cond_signal(&subscriber->settled);
	pthread_mutex_unlock(&subscriber->lock);
	pthread_join(subscriber->renewer, NULL);
}

static const char *message_id(const json_t *delivery)
{
	return document_text(json_object_get(delivery, "message"), "messageId");
}

/* Notes every delivery, to give it back later, and moves each message's first to `fresh`. */
static bool lease_all(struct subscriber *subscriber, const json_t *deliveries, json_t *fresh,
		      struct error *err)
{
	json_t *ids = json_array();
	bool ok = true;

	pthread_mutex_lock(&subscriber->lock);
	for (size_t i = 0; i < json_array_size(deliveries); i++) {
		json_t *delivery = json_array_get(deliveries, i);
		struct map_entry *entry;
		struct lease *lease;

		if (!message_id(delivery) || !document_text(delivery, "ackId")) {
			ok = fail(err, "%s: a message has no id", subscriber->subscription.path);
			break;
		}
		entry = map_entry(&subscriber->leases, slice_of(message_id(delivery)));
		if (!entry->value) {
			entry->value = NEW(struct lease);
			json_array_append(fresh, delivery);
		}
		lease = entry->value;
		json_decref(lease->ack_id);
		lease->ack_id = json_incref(json_object_get(delivery, "ackId"));
		json_array_append(ids, lease->ack_id);
	}
	pthread_mutex_unlock(&subscriber->lock);
	ok = ok && send_ids(subscriber, ids, subscriber->lease_seconds, err);
	json_decref(ids);
	return ok;
}

static bool visit_delivery(struct subscriber *subscriber, const json_t *delivery,
			   pubsub_visit *visit, void *context, struct error *err)
{
	const json_t *message = json_object_get(delivery, "message");
	const char *data = document_text(message, "data");
	struct pubsub_message pulled = {.id = message_id(delivery),
					.attributes = json_object_get(message, "attributes")};
	struct lease *lease = map_get(&subscriber->leases, slice_of(pulled.id));

	subscriber->data.len = 0;
	if (data && !base64_decode(&subscriber->data, slice_of(data)))
		return fail(err, "%s: message %s is not base64", subscriber->subscription.path,
			    pulled.id);
	pulled.data = buf_slice(&subscriber->data);
	if (!visit(context, &pulled, err))
		return false;
	lease->acknowledge = pulled.acknowledge;
	return true;
}

bool subscriber_drain(struct subscriber *subscriber, pubsub_visit *visit, void *context,
		      struct error *err)
{
	bool ok = true;

	subscriber->is_renewing = true;
	if (pthread_create(&subscriber->renewer, NULL, keep_renewing, subscriber))
		die("cannot start a thread");
	for (int empty = 0; ok && empty < EMPTY_PULLS;) {
		json_t *reply = pubsub_resource_call(&subscriber->subscription, "pull",
						     SLICE("{\"maxMessages\":1000}"), err);
		json_t *fresh = json_array();

		ok = reply &&
		     lease_all(subscriber, json_object_get(reply, "receivedMessages"), fresh, err);
		for (size_t i = 0; ok && i < json_array_size(fresh); i++)
			ok = visit_delivery(subscriber, json_array_get(fresh, i), visit, context,
					    err);
		empty = json_array_size(fresh) > 0 ? 0 : empty + 1;
		json_decref(fresh);
		json_decref(reply);
	}
	return ok;
}

bool subscriber_settle(struct subscriber *subscriber, bool acknowledge, struct error *err)
{
	json_t *done = json_array(), *returned = json_array();
	size_t count = subscriber->leases.count;
	bool ok = true;

	stop_renewing(subscriber);
	for (size_t i = 0; ok && i < count; i++) {
		const struct lease *lease = subscriber->leases.entries[i].value;

		json_array_append(acknowledge && lease->acknowledge ? done : returned,
				  lease->ack_id);
		if ((i + 1) % IDS_PER_REQUEST == 0 || i + 1 == count)
			ok = send_ids(subscriber, done, ACKNOWLEDGE, err) &&
			     send_ids(subscriber, returned, 0, err);
	}
	json_decref(done);
	json_decref(returned);
	return ok;
}
