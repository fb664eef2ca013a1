#include "mirror/settings.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/file.h"

static struct table_settings defaults(void)
{
	return (struct table_settings){MIRROR_DEFAULTS, .look_back_ms = MERGE_LOOK_BACK_MS};
}

static void apply_line(struct table_settings *to, const struct settings_line *line)
{
	const struct option_spec specs[] = {
		MIRROR_TARGET_OPTIONS(&to->mirror),
		OPT_LIST(0, "cluster-by", "COLUMN,...", &to->mirror.cluster_by, ""),
		OPT_TEXT(0, "valid-from", "COLUMN", &to->valid_from, ""),
		OPT_DURATION(0, "look-back", &to->look_back_ms, ""),
		OPT_END,
	};
	struct error err;

	if (!options_apply(specs, line->words, &err))
		die_usage("%s: %s", line->place, err.message);
}

static struct table_settings line_alone(const struct settings_line *line)
{
	struct table_settings alone = defaults();

	apply_line(&alone, line);
	return alone;
}

char *settings_table_name(struct slice given)
{
	char *name = slice_dup(given);

	for (char *dot = name; (dot = strchr(dot, '.'));)
		*dot = '_';
	return name;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

/* Up to a comment. Quotes keep blanks within a word, as in a shell. */
static struct strings split_words(struct slice text, const char *place)
{
	struct strings words = {0};

	for (size_t i = 0; i < text.len && text.data[i] != '#'; i++) {
		struct buf word = {0};
		char quote = 0;

		if (is_blank(text.data[i]))
			continue;
		for (; i < text.len && (quote || !is_blank(text.data[i])); i++)
			if (quote ? text.data[i] == quote
				  : text.data[i] == '"' || text.data[i] == '\'')
				quote = (char)(quote ? 0 : text.data[i]);
			else
				buf_add_char(&word, text.data[i]);
		if (quote)
			die_usage("%s: a quote is not closed", place);
		LIST_PUSH(&words, buf_detach(&word));
	}
	return words;
}

struct mirror_settings settings_read(const char *path)
{
	struct mirror_settings settings = {0};
	struct slice rest = text_file_need(path), text;

	for (int number = 0; text_next_line(&rest, &text, &number);) {
		struct settings_line line = {
			.place = xformat("%s:%d", file_display_name(path), number)};
		struct strings words = split_words(text, line.place);

		if (!words.count)
			continue;
		line.pattern = settings_table_name(slice_of(words.items[0]));
		if (*line.pattern == '-')
			die_usage("%s: a line starts with a table's name, or with * for all",
				  line.place);
		for (size_t i = 1; i < words.count; i++)
			LIST_PUSH(&line.words, words.items[i]);
		free(words.items);
		line_alone(&line);
		LIST_PUSH(&settings, line);
	}
	return settings;
}

static bool is_for(const struct settings_line *line, const char *table)
{
	return fnmatch(line->pattern, table, 0) == 0;
}

void settings_mention_unused(const struct mirror_settings *settings, struct strings tables)
{
	for (size_t i = 0; i < settings->count; i++) {
		bool is_used = false;

		for (size_t j = 0; j < tables.count; j++)
			is_used |= is_for(&settings->items[i], tables.items[j]);
		if (!is_used)
			report("%s: staging has no table %s", settings->items[i].place,
			       settings->items[i].pattern);
	}
}

struct strings settings_excluded_by_patterns(const struct mirror_settings *settings)
{
	struct strings all = {0};

	for (size_t i = 0; i < settings->count; i++) {
		struct strings names = line_alone(&settings->items[i]).mirror.exclude;

		for (size_t j = 0; strpbrk(settings->items[i].pattern, "*?[") && j < names.count;
		     j++)
			LIST_PUSH(&all, names.items[j]);
	}
	return all;
}

/* The first of `names` that is no column, or NULL. */
static const char *first_lacking(const struct column *columns, struct strings names)
{
	for (size_t i = 0; i < names.count; i++)
		if (names.items[i] && !column_find(columns, slice_of(names.items[i])))
			return names.items[i];
	return NULL;
}

/* Among those that the line needs; it can do without one that it excludes. */
static const char *column_lacking(const struct table_settings *line, const struct column *columns)
{
	const char *single[] = {line->mirror.partition_by, line->valid_from};
	const char *lacking = first_lacking(columns, (struct strings){single, COUNT(single), 0});

	if (!lacking)
		lacking = first_lacking(columns, line->mirror.key);
	return lacking ? lacking : first_lacking(columns, line->mirror.cluster_by);
}

static void add_excluded(struct strings *excluded, struct strings names,
			 const struct column *columns)
{
	for (size_t i = 0; i < names.count; i++) {
		const struct column *column = column_find(columns, slice_of(names.items[i]));
		bool is_new = column;

		for (size_t j = 0; is_new && j < excluded->count; j++)
			is_new = excluded->items[j] != column->name;
		if (is_new)
			LIST_PUSH(excluded, column->name);
	}
}

struct table_settings settings_of(const struct mirror_settings *settings, const char *table,
				  const struct column *columns)
{
	struct table_settings all = defaults();
	struct strings excluded = {0};

	for (size_t i = 0; i < settings->count; i++) {
		const struct settings_line *line = &settings->items[i];

		if (!is_for(line, table))
			continue;
		struct table_settings alone = line_alone(line);
		const char *lacking = column_lacking(&alone, columns);
		const char *misspelt =
			lacking ? lacking : first_lacking(columns, alone.mirror.exclude);

		if (misspelt && strcmp(line->pattern, table) == 0)
			die("%s: the table has no column %s", line->place, misspelt);
		add_excluded(&excluded, alone.mirror.exclude, columns);
		if (lacking)
			continue;
		if (alone.mirror.key.count)
			all.mirror.key.count = 0;
		if (alone.mirror.cluster_by.count)
			all.mirror.cluster_by.count = 0;
		apply_line(&all, line);
	}
	all.mirror.exclude = excluded;
	all.mirror.soft_delete &= !all.mirror.history;
	return all;
}
