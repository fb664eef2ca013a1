/* Whether the service is getting anywhere, and telling the journal and the listener about it. */
#pragma once

#include "supervisor/journal.h"

/* After the environment is set, since it may start a thread. */
void monitor_start(const struct kafka_settings *settings, const struct consume_options *options);

/* Several times a second. */
void monitor_tick(const struct command_batch *batch);

/* After every batch, an empty one too. */
void monitor_batch(const struct command_batch *batch, enum batch_result result);
