/* What kgroup prints: flat JSON objects with the same members, as lines or as a table. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Writes the array's objects to standard output, and frees it. */
void rows_print(json_t *rows, bool as_table);

/* A name from the cluster. Bytes that are no UTF-8 are percent-encoded. NULL gives null. */
json_t *rows_name(const char *name);
