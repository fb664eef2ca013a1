/* Google Cloud Pub/Sub over REST. PUBSUB_EMULATOR_HOST names another server. */
#pragma once

#include "auth/auth.h"
#include "json/document.h"

/* The service's limits. */
#define PUBSUB_MAX_ATTRIBUTE_BYTES 1024
/* The limit of 10 MiB on a request applies after base64. */
#define PUBSUB_MAX_DATA_BYTES 7000000

/* Publishing. */

/* `name` is PROJECT/TOPIC or projects/PROJECT/topics/TOPIC. Contacts nobody. */
struct publisher *publisher_open(const char *name, enum auth_mode auth, struct error *err);

/* Queues a message, after sending a full queue. `attributes` is an object of strings. */
bool publisher_add(struct publisher *publisher, struct slice data, const json_t *attributes,
		   struct error *err);

/* True only when the service has taken every message so far. A retry can publish one twice. */
bool publisher_flush(struct publisher *publisher, struct error *err);

/* Drops what has not been flushed. */
void publisher_close(struct publisher *publisher);

/* Pulling. */

struct pubsub_message {
	const char *id;
	struct slice data;
	const json_t *attributes; /* may be NULL */
	bool acknowledge;	  /* for the visitor to set */
};

/* False, with `err` set, ends the pulling. */
typedef bool pubsub_visit(void *context, struct pubsub_message *message, struct error *err);

/* `name` is PROJECT/SUBSCRIPTION or projects/PROJECT/subscriptions/SUBSCRIPTION. */
struct subscriber *subscriber_open(const char *name, enum auth_mode auth, struct error *err);

/* Visits each waiting message, and keeps it from other readers until it is settled. Call it once.
 */
bool subscriber_drain(struct subscriber *subscriber, pubsub_visit *visit, void *context,
		      struct error *err);

/* Gives the messages back. With `acknowledge`, those that the visitor marked go for good. */
bool subscriber_settle(struct subscriber *subscriber, bool acknowledge, struct error *err);
