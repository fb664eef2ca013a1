#include "kafka/client.h"

#include <openssl/crypto.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <syslog.h>

#include "base/stop.h"
#include "kafka/login.h"
#include "kafka/oauth.h"

#define CLOSE_SECONDS 2
#define PROBE_MS 1000
#define LONGEST_PROBE_MS 5000
#define SHORTEST_REQUEST_MS 500
#define COMPLAINT_INTERVAL_MS 10000
#define FIRST_WITH_SOUND_SCRAM 0x02060100

static const struct kafka_property common_defaults[] = {
	{"client.id", "millrace"},
	{"log.connection.close", "false"},
	{"socket.keepalive.enable", "true"},
	{"socket.nagle.disable", "true"},
	{"reconnect.backoff.max.ms", "2000"},
	/* Newer releases would send their own metrics to the brokers. */
	{"enable.metrics.push", "false"},
	{0},
};

static void on_log(const rd_kafka_t *rk, int level, const char *facility, const char *text)
{
	const struct kafka_client *client = rd_kafka_opaque(rk);

	/* What matters at the other levels also comes as an error. */
	if (level <= LOG_CRIT || kafka_setting(client->settings, "debug"))
		report("librdkafka: %s: %s", facility, text);
}

static bool is_about_topic(int code)
{
	return code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
	       code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
	       code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
	       code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
}

static void on_error(rd_kafka_t *rk, int code, const char *text, void *opaque)
{
	struct kafka_client *client = opaque;

	client->had_error = true;
	if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
		client->down_since = client->down_since ? client->down_since : clock_ms();
		return;
	}
	if (client->lost_topic || (client->refused && !client->connected))
		return;
	client->lost_topic = is_about_topic(code) && rd_kafka_type(rk) == RD_KAFKA_CONSUMER;
	client->refused = code == RD_KAFKA_RESP_ERR__AUTHENTICATION ||
			  (code == RD_KAFKA_RESP_ERR__SSL && strstr(text, "certificate"));
	error_set(&client->last_error, "%s", text);
	if (client->connected && !client->lost_topic && !client->settings->quiet &&
	    clock_ms() >= client->next_complaint) {
		report("%s", text);
		client->next_complaint = clock_ms() + COMPLAINT_INTERVAL_MS;
	}
}

/* One that this release of librdkafka lacks is skipped. */
static void set_ours(rd_kafka_conf_t *conf, const struct kafka_property *property)
{
	char why[512];

	for (; property && property->name; property++)
		if (rd_kafka_conf_set(conf, property->name, property->value, why, sizeof(why)) ==
		    RD_KAFKA_CONF_INVALID)
			die("%s", why);
}

static void set_users(rd_kafka_conf_t *conf, const struct kafka_settings *settings)
{
	const char *name;
	json_t *value;
	char why[512];

	json_object_foreach(settings->properties, name, value) {
		/* A handle has a group only where its role asks for one. */
		if (strcmp(name, "group.id") == 0 || kafka_oauth_owns(settings, name))
			continue;
		rd_kafka_conf_res_t result =
			rd_kafka_conf_set(conf, name, json_string_value(value), why, sizeof(why));

		/* Confluent's files have it, and librdkafka 2.0.2 does much the same without. */
		if (result == RD_KAFKA_CONF_UNKNOWN && strcmp(name, "client.dns.lookup") == 0)
			continue;
		if (result)
			die_usage("%s", why);
	}
}

static rd_kafka_conf_t *configure(struct kafka_client *client, const struct kafka_role *role)
{
	rd_kafka_conf_t *conf = rd_kafka_conf_new();

	set_ours(conf, common_defaults);
	set_ours(conf, role->defaults);
	if (token_login_wanted(client->settings)) {
		set_ours(conf, token_login_properties);
		token_login_configure(conf, client->settings);
	}
	set_users(conf, client->settings);
	set_ours(conf, role->required);
	rd_kafka_conf_set_opaque(conf, client);
	rd_kafka_conf_set_log_cb(conf, on_log);
	rd_kafka_conf_set_error_cb(conf, on_error);
	if (role->configure)
		role->configure(conf);
	return conf;
}

static bool probe(struct kafka_client *client, int timeout_ms)
{
	const struct rd_kafka_metadata *metadata;
	bool answered = !rd_kafka_metadata(client->rk, false, NULL, &metadata, timeout_ms);

	rd_kafka_poll(client->rk, 0);
	if (answered) {
		rd_kafka_metadata_destroy(metadata);
		client->down_since = 0;
	}
	return answered;
}

static _Noreturn void die_unconnected(const struct kafka_client *client)
{
	const char *mechanism = kafka_setting(client->settings, "sasl.mechanism");
	const char *cause = client->last_error.message;

	if (!client->refused)
		die("no answer from %s: %s", kafka_setting(client->settings, "bootstrap.servers"),
		    *cause ? cause : "timed out; check the address and security.protocol");
	if (mechanism && strncasecmp(mechanism, "SCRAM", strlen("SCRAM")) == 0 &&
	    rd_kafka_version() < FIRST_WITH_SOUND_SCRAM)
		die("cannot log in: %s; Kafka 4 refuses SCRAM from this librdkafka (%s) even with "
		    "the right password: use librdkafka 2.6.1 or later, or PLAIN over TLS",
		    cause, rd_kafka_version_str());
	die("cannot log in: %s", cause);
}

static void reach_cluster(struct kafka_client *client, bool patient)
{
	struct backoff time =
		backoff_start(patient ? client->settings->outage_ms : client->settings->connect_ms);

	/* Short waits at first, so that a refusal is seen at once. */
	for (int64_t wait = 250; !probe(client, (int)wait); wait += wait / 2) {
		int64_t left = backoff_left(&time);

		if (client->refused || left <= 0 || (stop_requested() && !patient))
			die_unconnected(client);
		clock_sleep(left < 50 ? left : 50);
		wait = wait < left ? wait : left;
		if (wait > LONGEST_PROBE_MS)
			wait = LONGEST_PROBE_MS;
	}
	char *cluster = rd_kafka_clusterid(client->rk, 0);

	client->cluster_id = xstrdup(cluster ? cluster : "");
	client->is_mock = slice_starts(slice_of(client->cluster_id), "mockCluster");
	client->connected = true;
	rd_kafka_mem_free(client->rk, cluster);
}

struct kafka_client *kafka_client_open(const struct kafka_settings *settings,
				       const struct kafka_role *role)
{
	struct kafka_client *client = NEW(struct kafka_client);
	char why[512];

	/* librdkafka's threads may still be using OpenSSL when we exit. */
	OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
	client->settings = settings;
	client->owner = role->owner;
	client->rk = rd_kafka_new(role->type, configure(client, role), why, sizeof(why));
	if (!client->rk)
		die("%s", why);
	if (token_login_wanted(settings))
		token_login_start(client->rk);
	reach_cluster(client, role->patient);
	return client;
}

static void *destroy(void *opaque)
{
	struct kafka_client *client = opaque;

	rd_kafka_destroy(client->rk);
	free(client->cluster_id);
	free(client);
	return NULL;
}

/* rd_kafka_destroy waits for ever if a reference has leaked, as when a topic was just deleted. */
void kafka_client_close(struct kafka_client *client)
{
	struct timespec deadline;
	pthread_t thread;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += CLOSE_SECONDS;
	if (pthread_create(&thread, NULL, destroy, client) == 0 &&
	    pthread_timedjoin_np(thread, NULL, &deadline) != 0)
		pthread_detach(thread);
}

bool kafka_client_check_outage(struct kafka_client *client, struct error *err)
{
	rd_kafka_poll(client->rk, 0);
	if (!client->down_since || clock_ms() < client->next_probe || probe(client, PROBE_MS))
		return true;
	client->next_probe = clock_ms() + PROBE_MS;
	return clock_ms() - client->down_since < client->settings->outage_ms ||
	       fail(err, "the brokers have been down for longer than --max-outage: %s",
		    client->last_error.message);
}

bool kafka_client_retry(struct kafka_client *client, rd_kafka_resp_err_t code,
			struct backoff *backoff)
{
	rd_kafka_poll(client->rk, 0);
	return kafka_error_passes(code) && backoff_wait(backoff);
}

int kafka_client_request_ms(const struct kafka_client *client, struct backoff *backoff)
{
	int64_t left = backoff_left(backoff), most = client->settings->connect_ms;

	if (left < SHORTEST_REQUEST_MS)
		left = SHORTEST_REQUEST_MS;
	if (most > left)
		most = left;
	return most < INT32_MAX ? (int)most : INT32_MAX;
}

bool kafka_error_passes(rd_kafka_resp_err_t code)
{
	switch (code) {
	case RD_KAFKA_RESP_ERR__TRANSPORT:
	case RD_KAFKA_RESP_ERR__RESOLVE:
	case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
	case RD_KAFKA_RESP_ERR__TIMED_OUT:
	case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
	case RD_KAFKA_RESP_ERR__WAIT_COORD:
	case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
	case RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION:
	case RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE:
	case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
	case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
	case RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE:
	case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
	case RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR:
	case RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH:
	case RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH:
	case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
	case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
	case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
	case RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT:
		return true;
	default:
		return false;
	}
}
