#include "upsert/output.h"

#include <stdlib.h>

#include "parquet/bytes.h"

void upsert_output_begin(struct upsert_output *output, const struct object_format *format,
			 const struct iceberg_spec *spec)
{
	*output = (struct upsert_output){.objects.format = *format,
					 .placing = lake_placing_of(spec, format->parquet)};
	put32(&output->row, 0);
}

bool upsert_output_end_row(struct upsert_output *output, struct error *err)
{
	struct slice row = buf_slice(&output->row), entries = slice_after(row, sizeof(uint32_t));

	memcpy(output->row.data, &(uint32_t){entries.len}, sizeof(uint32_t));
	output->row.len = sizeof(uint32_t);
	return lake_objects_add(&output->objects, &output->batch, &output->placing, row, entries,
				err);
}

bool upsert_output_upload(struct upsert_output *output, const struct lake_table *table,
			  struct iceberg_files *files, struct error *err)
{
	return batch_seal(&output->batch, err) &&
	       lake_objects_upload(&output->objects, &output->batch, table, output->placing.spec,
				   files, err);
}

void upsert_output_free(struct upsert_output *output)
{
	batch_free(&output->batch);
	lake_objects_free(&output->objects);
	free(output->placing.leaves);
	buf_free(&output->row);
}
