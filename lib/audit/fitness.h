/* Whether a destination is fit for use, found out under scratch names. */
#pragma once

#include "ledger/destination.h"

/* Prints a line for each operation and each notable setting. False if any is a problem. */
bool audit_fitness(struct destination *dest, struct error *err);
