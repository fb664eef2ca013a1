#include "table/connect.h"

#include <strings.h>

#define CONNECT "org.apache.kafka.connect.data."
#define DEBEZIUM "io.debezium."
#define SOURCE "__debezium.source.column."

/* Of a decimal in PostgreSQL. Debezium gives one without a size 0 or 131089. */
#define MAX_PRECISION 1000
/* And this length to bits without one. */
#define NO_LENGTH INT32_MAX

struct named_type {
	const char *name;
	enum connect_form form;
	enum column_type column;
	enum time_unit unit;
	bool needs_typed;
};

static const struct named_type connect_types[] = {
	{"Decimal", CONNECT_DECIMAL, COLUMN_DECIMAL, TIME_AUTO, false},
	{"Date", CONNECT_COUNT, COLUMN_DATE, TIME_AUTO, false},
	{"Time", CONNECT_COUNT, COLUMN_TIME, TIME_MILLIS, false},
	{"Timestamp", CONNECT_COUNT, COLUMN_TIMESTAMP, TIME_MILLIS, false},
	{0},
};

static const struct named_type debezium_types[] = {
	{"time.ZonedTimestamp", CONNECT_TIME_TEXT, COLUMN_TIMESTAMP, TIME_AUTO, false},
	{"time.Date", CONNECT_COUNT, COLUMN_DATE, TIME_AUTO, false},
	{"time.MicroTimestamp", CONNECT_COUNT, COLUMN_DATETIME, TIME_MICROS, false},
	{"time.Timestamp", CONNECT_COUNT, COLUMN_DATETIME, TIME_MILLIS, false},
	{"time.NanoTimestamp", CONNECT_COUNT, COLUMN_DATETIME, TIME_NANOS, false},
	{"time.Time", CONNECT_COUNT, COLUMN_TIME, TIME_MILLIS, false},
	{"time.MicroTime", CONNECT_COUNT, COLUMN_TIME, TIME_MICROS, false},
	{"time.NanoTime", CONNECT_COUNT, COLUMN_TIME, TIME_NANOS, false},
	{"time.MicroDuration", CONNECT_COUNT, COLUMN_INTERVAL, TIME_MICROS, false},
	{"data.VariableScaleDecimal", CONNECT_VARIABLE_DECIMAL, COLUMN_BIG_DECIMAL, TIME_AUTO,
	 false},
	{"data.Json", CONNECT_DOCUMENT, COLUMN_JSON, TIME_AUTO, true},
	{"data.Uuid", CONNECT_UUID, COLUMN_UUID, TIME_AUTO, true},
	{"data.Bits", CONNECT_BITS, COLUMN_STRING, TIME_AUTO, true},
	{"time.NanoDuration", CONNECT_COUNT, COLUMN_INTERVAL, TIME_NANOS, true},
	{"time.Interval", CONNECT_TIME_TEXT, COLUMN_INTERVAL, TIME_AUTO, true},
	{"time.ZonedTime", CONNECT_TIME_TEXT, COLUMN_TIME, TIME_AUTO, true},
	{"time.IsoDate", CONNECT_TIME_TEXT, COLUMN_DATE, TIME_AUTO, true},
	{"time.IsoTime", CONNECT_TIME_TEXT, COLUMN_TIME, TIME_AUTO, true},
	{"time.IsoTimestamp", CONNECT_TIME_TEXT, COLUMN_DATETIME, TIME_AUTO, true},
	{"time.StructuredDate", CONNECT_TIME_PARTS, COLUMN_DATE, TIME_AUTO, true},
	{"time.StructuredTime", CONNECT_TIME_PARTS, COLUMN_TIME, TIME_AUTO, true},
	{"time.StructuredZonedTime", CONNECT_TIME_PARTS, COLUMN_TIME, TIME_AUTO, true},
	{"time.StructuredTimestamp", CONNECT_TIME_PARTS, COLUMN_DATETIME, TIME_AUTO, true},
	{"time.StructuredZonedTimestamp", CONNECT_TIME_PARTS, COLUMN_TIMESTAMP, TIME_AUTO, true},
	{"time.StructuredDuration", CONNECT_TIME_PARTS, COLUMN_INTERVAL, TIME_AUTO, true},
	{0},
};

/* A structured time may be named as in StructuredDurationDayTimePrecision9SourceColumn6174. */
static struct slice without_qualifiers(struct slice name)
{
	static const char *const qualifiers[] = {"SourceColumn", "Precision", "YearMonth",
						 "MonthDayTime", "DayTime"};

	for (size_t i = 0; i < COUNT(qualifiers); i++) {
		const char *at = memmem(name.data, name.len, qualifiers[i], strlen(qualifiers[i]));

		if (at)
			name.len = at - name.data;
	}
	return name;
}

static struct connect_type type_named(struct slice name, bool typed)
{
	const struct named_type *known = NULL;

	if (slice_starts(name, DEBEZIUM))
		known = debezium_types;
	else if (slice_starts(name, CONNECT))
		known = connect_types;
	name = slice_without_prefix(name, known == connect_types ? CONNECT : DEBEZIUM);
	if (slice_starts(name, "time.Structured"))
		name = without_qualifiers(name);
	for (; known && known->name; known++)
		if (slice_is(name, known->name) && (typed || !known->needs_typed))
			return (struct connect_type){
				.form = known->form, known->column, known->unit};
	return (struct connect_type){0};
}

/* `otherwise` if it is absent. */
static int number(const struct connect_schema *schema, const void *parameters, const char *name,
		  int otherwise)
{
	int64_t value;

	return slice_to_int64(schema->parameter(parameters, name), &value) && value == (int)value
		       ? (int)value
		       : otherwise;
}

/*
 * Whether the source's type starts with one of these words. MySQL's is spelt as in the statement
 * that made the column, and PostgreSQL's arrays have a _ in front.
 */
static bool is_any(struct slice source, const char *words)
{
	struct slice first = {0}, word;

	source = slice_without_prefix(source, "_");
	slice_split(&source, ' ', &first);
	for (struct slice rest = slice_of(words); first.len && slice_split(&rest, ' ', &word);)
		if (word.len == first.len && strncasecmp(word.data, first.data, word.len) == 0)
			return true;
	return false;
}

/* No parameter names the database, but only MySQL gives a time or a boolean no scale. */
static bool is_mysqls(const struct connect_schema *schema)
{
	return !schema->parameter(schema->column_parameters, SOURCE "scale").len;
}

static struct connect_type decimal_text(const struct connect_schema *schema, bool has_size)
{
	struct connect_type type = {.form = CONNECT_DECIMAL_TEXT, COLUMN_DECIMAL};

	type.precision = number(schema, schema->column_parameters, SOURCE "length", 0);
	type.scale = number(schema, schema->column_parameters, SOURCE "scale", 0);
	if (!has_size || type.precision < 1 || type.precision > MAX_PRECISION)
		return (struct connect_type){.form = CONNECT_DECIMAL_TEXT, COLUMN_BIG_DECIMAL};
	return type;
}

static struct connect_type type_of_source(const struct connect_schema *schema, struct slice source,
					  bool typed)
{
	if (slice_is(schema->base, "int64") && is_any(source, "BIGINT INT8") &&
	    memmem(source.data, source.len, "UNSIGNED", strlen("UNSIGNED")))
		return (struct connect_type){
			.form = CONNECT_UNSIGNED, COLUMN_DECIMAL, .precision = UINT64_DIGITS};
	if (typed && slice_is(schema->base, "string") &&
	    is_any(source, "NUMERIC DECIMAL DEC FIXED MONEY"))
		return decimal_text(schema, !is_any(source, "MONEY"));
	/* A snapshot calls the same column a TINYINT, and sends numbers. */
	if (typed && slice_is(schema->base, "boolean") && is_any(source, "BOOLEAN BOOL") &&
	    is_mysqls(schema))
		return (struct connect_type){.form = CONNECT_FLAG, COLUMN_INT32};
	return (struct connect_type){0};
}

struct connect_type connect_type_of(const struct connect_schema *schema, bool typed)
{
	struct connect_type type = type_named(schema->name, typed);
	struct slice source = schema->parameter(schema->column_parameters, SOURCE "type");

	if (!schema->name.len && source.len) {
		type = type_of_source(schema, source, typed);
	} else if (type.form == CONNECT_DECIMAL) {
		type.precision = number(schema, schema->parameters, "connect.decimal.precision", 0);
		type.scale = number(schema, schema->parameters, "scale", INT32_MAX);
	} else if (type.form == CONNECT_BITS && !is_any(source, "VARBIT")) {
		type.precision = number(schema, schema->parameters, "length", 0) % NO_LENGTH;
	} else if (typed && type.column == COLUMN_TIME && is_any(source, "TIME") &&
		   is_mysqls(schema)) {
		type.column = COLUMN_INTERVAL; /* it runs from -838 hours to 838 */
		type.is_time_of_day = true;
	} else if (typed && type.form == CONNECT_COUNT && type.column == COLUMN_TIMESTAMP &&
		   is_any(source, "TIMESTAMP DATETIME")) {
		type.column = COLUMN_DATETIME;
	}
	type.typed = typed;
	return type;
}

struct column connect_column(const struct connect_type *type)
{
	if (type->column != COLUMN_DECIMAL)
		return column_of(type->column);
	/* One that is unknown gets the most that engines take. */
	int64_t precision = type->precision ? type->precision : DECIMAL_MAX_DIGITS;
	int scale = connect_true_scale(type);

	if (scale < 0 && type->precision && precision - scale <= INT32_MAX)
		return column_decimal_of((int)(precision - scale), 0);
	return column_decimal_of(type->precision && scale > precision ? scale : (int)precision,
				 scale);
}
