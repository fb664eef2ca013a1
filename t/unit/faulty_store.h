/* A store in memory whose calls go wrong as the test says. */
#pragma once

#include "memory_store.h"

enum fault {
	NO_FAULT,
	REFUSED,
	REQUEST_LOST,
	REPLY_LOST,
	LINK_DOWN, /* the reply is lost, and so is the next request */
	LANDS_LATE,
	KILLED,
	FAULT_COUNT,
};

/* The test defines it. It comes before each call, and says what is to go wrong with it. */
static enum fault next_call(struct error *err);

static struct memory_store memory;

static struct {
	char *name;
	struct store_version expected;
	struct buf body;
} in_flight;

static void land_late_write(void)
{
	struct store_version written;
	struct error err;

	if (in_flight.name)
		memory_write(&memory.store, in_flight.name,
			     *in_flight.expected.text ? &in_flight.expected : NULL,
			     body_of(buf_slice(&in_flight.body)), &written, &err);
	free(in_flight.name);
	buf_free(&in_flight.body);
	in_flight.name = NULL;
}

static bool reaches_store(enum fault fault)
{
	return fault == NO_FAULT || fault == REPLY_LOST || fault == LINK_DOWN;
}

static enum store_status answer(enum fault fault, enum store_status status)
{
	return fault == NO_FAULT ? status : fault == REFUSED ? STORE_FAILED : STORE_UNKNOWN;
}

static enum store_status faulty_write(struct store *store, const char *name,
				      const struct store_version *version, struct body body,
				      struct store_version *written, struct error *err)
{
	enum fault fault = next_call(err);

	if (fault == LANDS_LATE) {
		in_flight.name = xstrdup(name);
		in_flight.expected = version ? *version : (struct store_version){{0}};
		body_send(body, receiver_of_buf(&in_flight.body), err);
	}
	return answer(fault, reaches_store(fault)
				     ? memory_write(store, name, version, body, written, err)
				     : STORE_FAILED);
}

static enum store_status faulty_copy(struct store *store, const char *from, const char *to,
				     struct error *err)
{
	enum fault fault = next_call(err);

	return answer(fault,
		      reaches_store(fault) ? memory_copy(store, from, to, err) : STORE_FAILED);
}

static enum store_status faulty_move(struct store *store, const char *from, const char *to,
				     bool *moved, struct error *err)
{
	enum fault fault = next_call(err);
	bool is_taken = map_get(objects_of(store), slice_of(to));
	enum store_status status =
		reaches_store(fault) ? memory_copy(store, from, to, err) : STORE_FAILED;

	if (status == STORE_OK && !is_taken) {
		memory_remove(store, from, NULL, err);
		*moved = fault == NO_FAULT;
	}
	return answer(fault, status);
}

static enum store_status faulty_remove(struct store *store, const char *name,
				       const struct store_version *version, struct error *err)
{
	enum fault fault = next_call(err);

	return answer(fault, reaches_store(fault) ? memory_remove(store, name, version, err)
						  : STORE_FAILED);
}

static enum store_status faulty_stat(struct store *store, const char *name,
				     struct object_info *info, struct error *err)
{
	return next_call(err) ? STORE_FAILED : memory_stat(store, name, info, err);
}

static enum store_status faulty_read(struct store *store, const char *name,
				     struct store_range range, struct receiver to,
				     struct object_info *info, struct error *err)
{
	return next_call(err) ? STORE_FAILED : memory_read(store, name, range, to, info, err);
}

static enum store_status faulty_list(struct store *store, const char *prefix, store_visit *visit,
				     void *context, struct error *err)
{
	return next_call(err) ? STORE_FAILED : memory_list(store, prefix, visit, context, err);
}

static struct store_ops faulty_ops = {.write = faulty_write,
				      .copy = faulty_copy,
				      .remove = faulty_remove,
				      .stat = faulty_stat,
				      .read = faulty_read,
				      .list = faulty_list,
				      .local = true};

static inline void allow_moves(bool allowed)
{
	faulty_ops.move = allowed ? faulty_move : NULL;
}
