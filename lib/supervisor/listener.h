/* --listen: /metrics and /healthz, served by a thread that only reads what it has been handed. */
#pragma once

#include "base/buf.h"

/* Until exit. Returns HOST:PORT with the port that it got. Dies if it cannot. */
const char *listener_start(const char *address);

/* Takes the text, and leaves an empty buffer. */
void listener_set_metrics(struct buf *text);

/* /healthz fails from this time on clock_ms, even if the caller never calls again. */
void listener_set_healthy_until(int64_t deadline);
