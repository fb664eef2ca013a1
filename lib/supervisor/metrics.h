/* The counts of a service and of all its stages since it started, as Prometheus text. */
#pragma once

#include "supervisor/journal.h"

/* What the batch has read. Call it before the commit, which may take the partitions away. */
void metrics_count_topics(const struct kafka_reader *reader);

void metrics_count_batch(const struct command_batch *batch, enum batch_result result);
void metrics_note_success(void);

void metrics_write(struct buf *out, const struct command_batch *batch);
