/* The service's log on stderr: a line for each event, as text or JSON (base/log.h). */
#pragma once

#include "supervisor/batch.h"

/* What became of a batch. */
enum batch_result { BATCH_COMMITTED, BATCH_REFUSED, BATCH_RETRIED, BATCH_TIMED_OUT, BATCH_FAILED };
#define BATCH_RESULTS 5
extern const char *const batch_result_names[BATCH_RESULTS];

/* Until this, and if the settings are quiet, the others say nothing. Any exit then logs the stop.
 */
void journal_start(const struct kafka_settings *settings, const struct consume_options *options,
		   const char *listening);

/* The reader's partitions, or that it has given them up. */
void journal_assignment(const struct kafka_reader *reader);

void journal_batch(const struct command_batch *batch, enum batch_result result);
void journal_stuck(const struct command_batch *batch);
