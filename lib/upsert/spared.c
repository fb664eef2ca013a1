#include "upsert/spared.h"

#include <stdlib.h>
#include <strings.h>

#define BIT COLUMN_TYPE_BIT
#define RUN(first, last) ((BIT(last) << 1) - BIT(first))

/* A column keeps its kind when it is stored or widened. No other type has large values. */
static const struct kind {
	const char *word;
	uint32_t types;
} kinds[] = {
	{"text", BIT(COLUMN_STRING) | BIT(COLUMN_UUID) | BIT(COLUMN_BIG_DECIMAL) |
			 RUN(COLUMN_TIME, COLUMN_JSON)},
	{"bytes", BIT(COLUMN_BYTES)},
	{"decimal", BIT(COLUMN_DECIMAL)},
	{"struct", RUN(COLUMN_RANGE, COLUMN_STRUCT)},
	{"list", BIT(COLUMN_LIST)},
	{"map", BIT(COLUMN_MAP)},
};

static void add_word(struct buf *text, const char *sign, struct slice word)
{
	buf_add_str(text, text->len ? "," : "");
	buf_add_str(text, sign);
	buf_add_percent(text, word, "");
}

/* Returns the types of those columns, or all if the shape does not tell. */
static uint32_t spare_listed(struct spared *spared, struct slice names)
{
	const struct column *table = spared->layout->table;
	uint32_t types = 0;
	struct slice name;

	while (names.len && slice_split(&names, '\0', &name)) {
		const struct column *column = column_matching(table, name);
		const struct column *own =
			spared->shape ? column_matching(&spared->shape->table, name) : NULL;

		if (column)
			spared->columns[column - table->fields.items] = true;
		else
			add_word(&spared->text, "+", name);
		types |= own && own->type != COLUMN_NULL ? BIT(own->type) : UINT32_MAX;
	}
	return types;
}

/*
 * A number that has outgrown its column goes there if it fits, and else by the advised edit to a
 * column of text. That is no old name of a large value: the change has set the number.
 */
static void set_outgrown(struct spared *spared, const struct column *field)
{
	const struct column *table = spared->layout->table;
	const struct column *column = column_matching(table, slice_of(field->name));

	if (field->type != COLUMN_BIG_DECIMAL || !column || column->type == COLUMN_STRING ||
	    spared->columns[column - table->fields.items])
		return;
	char *name = xformat("%s_string", field->name);

	if (!column_find(&spared->shape->table, slice_of(name))) {
		if ((column = column_matching(table, slice_of(name))))
			spared->columns[column - table->fields.items] = false;
		else
			add_word(&spared->text, "-", slice_of(name));
	}
	free(name);
}

static void spare_old_names(struct spared *spared, uint32_t listed_types)
{
	const struct column *table = spared->layout->table, *own = &spared->shape->table;
	uint32_t types = 0;

	for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
		types |= kind->types & listed_types ? kind->types : 0;
	for (size_t i = 0; i < table->fields.count; i++)
		spared->columns[i] |=
			shape_may_have_renamed(spared->shape, &table->fields.items[i], types);
	/* A field that has been null so far has no column yet, but the change sets it. */
	for (size_t i = 0; i < own->fields.count; i++) {
		struct slice name = slice_of(own->fields.items[i].name);

		if (!map_get(&spared->layout->by_name, name) &&
		    !column_named(&change_columns, name))
			add_word(&spared->text, "-", name);
		set_outgrown(spared, &own->fields.items[i]);
	}
	for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
		if (kind->types & types)
			add_word(&spared->text, "", slice_of(kind->word));
}

void spared_find(struct spared *spared, const struct shape *shape, struct slice names)
{
	size_t count = spared->layout->table->fields.count;

	if (spared->columns && shape == spared->shape &&
	    slice_equal(names, buf_slice(&spared->names)))
		return;
	spared->columns = memset(xrealloc(spared->columns, count + 1, sizeof(bool)), 0, count);
	spared->shape = shape;
	spared->names.len = spared->text.len = 0;
	buf_add_slice(&spared->names, names);
	uint32_t types = spare_listed(spared, names);

	if (shape && types)
		spare_old_names(spared, types);
	spared->words = map_entry(&spared->all_words, slice_of(buf_str(&spared->text)))->key;
}

void spared_free(struct spared *spared)
{
	free(spared->columns);
	buf_free(&spared->names);
	buf_free(&spared->text);
	map_free(&spared->all_words, NULL);
}

static bool word_names(struct slice word, const struct column *column)
{
	struct buf name = {0};

	for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
		if (slice_is(word, kind->word))
			return kind->types & BIT(column->type);
	buf_add_unpercent(&name, slice_after(word, 1));
	bool is_named = strcasecmp(buf_str(&name), column->name) == 0;

	buf_free(&name);
	return is_named;
}

bool spared_by_words(struct slice words, const struct column *column)
{
	struct slice word;

	while (words.len && slice_split(&words, ',', &word))
		if (word.len && word_names(word, column))
			return *word.data != '-';
	return false;
}
