/*
 * Whether row numbers can rank MySQL's changes where there are no Kafka offsets. All statements of
 * a compressed transaction have one position, and each counts its rows from 0.
 *
 * No change is taken for a copy. At one position, a key's changes must come in the order of their
 * ranks, and may start over from an earlier one only if all that followed it come again too. So
 * their last arrivals are in the order of their ranks, be they repeats or sent again. Changes
 * without a key are spared that where they are plainly of different rows.
 */
#pragma once

#include "cdc/log_order.h"

/* Of a change that has its place. Stops the run if that or an earlier one may rank too low. */
void cdc_row_numbers_check(const struct cdc_ordering *o, uint64_t row);

/* The same, at the end of the input. */
void cdc_row_numbers_finish(void);
