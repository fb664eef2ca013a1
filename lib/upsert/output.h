/* The rows that an application of changes writes, put together entry by entry. */
#pragma once

#include "lake/objects.h"

struct upsert_output {
	/* Append the entries of the table's schema here, then call upsert_output_end_row. */
	struct buf row;

	/* Private. */
	struct batch batch;
	struct lake_objects objects;
	struct lake_placing placing;
};

/* It must stay in place. Both must outlast it. */
void upsert_output_begin(struct upsert_output *output, const struct object_format *format,
			 const struct iceberg_spec *spec);
bool upsert_output_end_row(struct upsert_output *output, struct error *err);

/* Appends their entries, even when it fails. */
bool upsert_output_upload(struct upsert_output *output, const struct lake_table *table,
			  struct iceberg_files *files, struct error *err);
void upsert_output_free(struct upsert_output *output);
