/* The rows' DescriptorProto. The API wants it whole: no package, and every type inside the root. */
#include <ctype.h>
#include <stdlib.h>

#include "bigquery/rows.h"
#include "proto/wire.h"
#include "sql/names.h"

/* From descriptor.proto, and the API's annotations.proto. */
enum { MESSAGE_NAME = 1, MESSAGE_FIELD, MESSAGE_NESTED };
enum {
	FIELD_NAME = 1,
	FIELD_NUMBER = 3,
	FIELD_LABEL,
	FIELD_TYPE,
	FIELD_TYPE_NAME,
	FIELD_OPTIONS = 8
};
enum { LABEL_OPTIONAL = 1, LABEL_REPEATED = 3 };
enum { DOUBLE = 1, INT64 = 3, INT32 = 5, BOOL = 8, STRING = 9, MESSAGE = 11, BYTES = 12 };
enum { OPTION_COLUMN_NAME = 454943157 };

struct nested_types {
	struct buf messages;
	int count;
};

static int proto_type(enum column_type type)
{
	switch (type) {
	case COLUMN_INT64:
	case COLUMN_TIMESTAMP:
		return INT64;
	case COLUMN_DATE:
		return INT32;
	case COLUMN_FLOAT64:
		return DOUBLE;
	case COLUMN_BOOL:
		return BOOL;
	case COLUMN_BYTES:
		return BYTES;
	case COLUMN_STRUCT:
		return MESSAGE;
	default:
		return STRING;
	}
}

/* A name that Protobuf does not allow goes in an option. */
static void put_name(struct buf *field, const char *name, uint32_t number)
{
	struct buf text = {0};

	if (name_made_of(name, "_") && !isdigit((unsigned char)*name)) {
		wire_put_bytes(field, FIELD_NAME, slice_of(name));
		return;
	}
	buf_printf(&text, "flexible_column_%u_", number);
	wire_put_bytes(field, FIELD_NAME, buf_slice(&text));
	text.len = 0;
	wire_put_bytes(&text, OPTION_COLUMN_NAME, slice_of(name));
	wire_put_bytes(field, FIELD_OPTIONS, buf_slice(&text));
	buf_free(&text);
}

static void put_field(struct buf *message, const struct column *column, uint32_t number,
		      struct nested_types *types);

/* Returns its name, to be freed. */
static char *add_type(struct nested_types *types, const struct column *record)
{
	char *name = xformat("NestedStruct%d_", ++types->count);
	struct buf message = {0};

	wire_put_bytes(&message, MESSAGE_NAME, slice_of(name));
	for (size_t i = 0; i < record->fields.count; i++)
		put_field(&message, &record->fields.items[i], i + 1, types);
	wire_put_bytes(&types->messages, MESSAGE_NESTED, buf_slice(&message));
	buf_free(&message);
	return name;
}

static void put_field(struct buf *message, const struct column *column, uint32_t number,
		      struct nested_types *types)
{
	const struct column *element = column_element(column);
	struct buf field = {0};

	put_name(&field, column->name, number);
	wire_put_integer(&field, FIELD_NUMBER, number);
	wire_put_integer(&field, FIELD_LABEL,
			 column->type == COLUMN_LIST ? LABEL_REPEATED : LABEL_OPTIONAL);
	wire_put_integer(&field, FIELD_TYPE, proto_type(element->type));
	if (element->type == COLUMN_STRUCT) {
		char *name = add_type(types, element);

		wire_put_bytes(&field, FIELD_TYPE_NAME, slice_of(name));
		free(name);
	}
	wire_put_bytes(message, MESSAGE_FIELD, buf_slice(&field));
	buf_free(&field);
}

static void put_descriptor(const struct bq_row_encoder *encoder, struct buf *out)
{
	static const struct column change_type = {.name = "_CHANGE_TYPE"};
	static const struct column change_sequence = {.name = "_CHANGE_SEQUENCE_NUMBER"};
	struct nested_types types = {0};

	wire_put_bytes(out, MESSAGE_NAME, SLICE("Row"));
	for (size_t i = 0; i < encoder->stored; i++)
		put_field(out, &encoder->table.fields.items[i], i + 1, &types);
	if (encoder->options.cdc)
		put_field(out, &change_type, bq_change_type_number(encoder), &types);
	if (encoder->sequencing == SEQUENCING_ALL)
		put_field(out, &change_sequence, bq_change_sequence_number(encoder), &types);
	buf_add_slice(out, buf_slice(&types.messages));
	buf_free(&types.messages);
}

struct slice bq_row_descriptor(struct bq_row_encoder *encoder)
{
	if (!encoder->descriptor.len)
		put_descriptor(encoder, &encoder->descriptor);
	return buf_slice(&encoder->descriptor);
}
