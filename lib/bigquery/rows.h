/* Records as the Protobuf rows that the Storage Write API takes. For one thread. */
#pragma once

#include "record/record.h"
#include "table/bigquery.h"
#include "table/binding.h"
#include "table/cell.h"

struct bq_row_options {
	bool cdc;
	bool drop_unknown;
	bool by_shape; /* the table has a column for all that the records' shapes give a type */
	bool keep_pipe;
	enum time_unit epoch_unit;
};

/* Whether changes carry `_seq`. All must or none, so the first one decides. */
enum bq_sequencing { SEQUENCING_OPEN, SEQUENCING_ALL, SEQUENCING_NONE };

/* What it means that a message lacks a column. The last two are the API's numbers. */
enum bq_row_gap { GAP_NONE, GAP_IS_NULL, GAP_IS_DEFAULT };

struct bq_row_encoder {
	struct bq_row_options options;
	enum bq_sequencing sequencing;
	/* The table's own `stored` columns, then those of a change that it does not have. */
	struct column table;
	size_t stored;
	/* The positions of the columns whose default fills in for an absent field. */
	LIST(size_t) defaulted;
	/* Those of `_source_ts` and `_snapshot`, which `_pipe` fills; `stored` if there is none. */
	size_t source_ts, snapshot;
	size_t unchanged; /* likewise */
	bool fits_rows;	  /* and not only changes */
	struct binding binding;
	struct buf descriptor; /* private */
};

/* `schema` is anything that bq_table_from_json takes. The encoder must not move afterwards. */
bool bq_row_encoder_init(struct bq_row_encoder *encoder, const json_t *schema,
			 struct bq_row_options options, struct error *err);
void bq_row_encoder_free(struct bq_row_encoder *encoder);

static inline bool bq_is_truncate(const struct record *rec)
{
	return value_equals(record_member(rec, SLICE("_op")), SLICE("truncate"));
}

/* Fails for a table in which a truncate would be taken for a row. */
bool bq_truncate_check(bool cdc, bool has_source_ts, struct error *err);

/* Appends one message. On failure, which names the field, a part of it may have been appended. */
bool bq_row_encode(struct bq_row_encoder *encoder, const struct record *rec, struct buf *out,
		   struct error *err);

/* Appends a byte of `enum bq_row_gap` for each `defaulted` column of the last row. */
void bq_row_gaps(const struct bq_row_encoder *encoder, struct buf *out);

/* The DescriptorProto of those messages. Under `cdc`, only after the first of them. */
struct slice bq_row_descriptor(struct bq_row_encoder *encoder);

/* A column's field has its position as its number. The pseudo-columns follow. */
static inline uint32_t bq_change_type_number(const struct bq_row_encoder *encoder)
{
	return encoder->stored + 1;
}

static inline uint32_t bq_change_sequence_number(const struct bq_row_encoder *encoder)
{
	return encoder->stored + 2;
}
