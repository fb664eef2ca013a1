#include "supervisor/listener.h"

#include <microhttpd.h>
#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"

#define MAX_CLIENTS 32
#define IDLE_SECONDS 10
#define REQUEST_BYTES 16384
#define PLAIN "text/plain; charset=utf-8"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct buf metrics;
static _Atomic int64_t healthy_until = NO_DEADLINE;

/* Oldest first. Only the server's thread uses them. */
static int clients[MAX_CLIENTS];
static size_t client_count;

void listener_set_metrics(struct buf *text)
{
	pthread_mutex_lock(&lock);
	buf_free(&metrics);
	metrics = *text;
	pthread_mutex_unlock(&lock);
	*text = (struct buf){0};
}

void listener_set_healthy_until(int64_t deadline)
{
	healthy_until = deadline;
}

static void forget_client(int fd)
{
	size_t kept = 0;

	for (size_t i = 0; i < client_count; i++)
		if (clients[i] != fd)
			clients[kept++] = clients[i];
	client_count = kept;
}

/* The oldest gives way, or clients that send a byte now and then could keep the probes out. */
static void on_connection(void *unused, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode event)
{
	int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

	(void)unused, (void)context;
	if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
		forget_client(fd);
		return;
	}
	if (client_count == MAX_CLIENTS) {
		shutdown(clients[0], SHUT_RDWR);
		forget_client(clients[0]);
	}
	clients[client_count++] = fd;
}

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *type,
			     struct slice body)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(body.len, (void *)body.data, MHD_RESPMEM_MUST_COPY);

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "Content-Type", type);
	MHD_add_response_header(response, "Allow", "GET, HEAD");
	enum MHD_Result result = MHD_queue_response(connection, status, response);

	MHD_destroy_response(response);
	return result;
}

/* It answers at the headers, so no body is ever read and the connection closes. */
static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *body,
				  size_t *body_len, // NOLINT(readability-non-const-parameter)
				  void **context)
{
	(void)unused, (void)version, (void)body, (void)body_len, (void)context;
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return reply(connection, 405, PLAIN, SLICE("only GET and HEAD\n"));
	if (strcmp(path, "/healthz") == 0)
		return clock_ms() < healthy_until ? reply(connection, 200, PLAIN, SLICE("ok\n"))
						  : reply(connection, 503, PLAIN, SLICE("stuck\n"));
	if (strcmp(path, "/metrics") != 0)
		return reply(connection, 404, PLAIN, SLICE("there are /metrics and /healthz\n"));
	pthread_mutex_lock(&lock);
	enum MHD_Result result = reply(connection, 200, "text/plain; version=0.0.4; charset=utf-8",
				       buf_slice(&metrics));

	pthread_mutex_unlock(&lock);
	return result;
}

static struct addrinfo *resolve(const char *address)
{
	const char *colon = strrchr(address, ':');
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
	int64_t port;

	if (!colon || colon == address || !slice_to_int64(slice_of(colon + 1), &port) || port < 0 ||
	    port > UINT16_MAX)
		die_usage("--listen: expected HOST:PORT, such as 127.0.0.1:9464 or 0.0.0.0:9464");
	struct slice written = {address, colon - address};
	char *host = slice_dup(slice_without_suffix(slice_without_prefix(written, "["), "]"));
	int code = getaddrinfo(host, colon + 1, &hints, &found);

	if (code)
		die("--listen: %s: %s", host, gai_strerror(code));
	free(host);
	return found;
}

static int open_socket(const char *address)
{
	struct addrinfo *found = resolve(address);
	int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
	    bind(fd, found->ai_addr, found->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		die("cannot listen on %s: %m", address);
	freeaddrinfo(found);
	return fd;
}

const char *listener_start(const char *address)
{
	int fd = open_socket(address);
	struct sockaddr_storage bound;
	socklen_t len = sizeof(bound);
	char port[NI_MAXSERV];

	if (getsockname(fd, (struct sockaddr *)&bound, &len) < 0 ||
	    getnameinfo((struct sockaddr *)&bound, len, NULL, 0, port, sizeof(port),
			NI_NUMERICSERV) ||
	    !MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, on_request, NULL,
			      MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
			      2U * MAX_CLIENTS, MHD_OPTION_CONNECTION_TIMEOUT,
			      (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
			      (size_t)REQUEST_BYTES, MHD_OPTION_NOTIFY_CONNECTION, on_connection,
			      NULL, MHD_OPTION_END))
		die("cannot serve on %s: %m", address);
	return xformat("%.*s:%s", (int)(strrchr(address, ':') - address), address, port);
}
