#include "base/file.h"
#include "edit/run.h"
#include "route/timefield.h"

static struct stream_options stream;
static struct edit_settings settings;
static const char *secret_file, *zone;
static struct strings names, arguments; /* of the edits, which need the other options first */

static bool note_edit(const struct option_spec *spec, const char *value, struct error *err)
{
	(void)err;
	LIST_PUSH(&names, spec->name);
	LIST_PUSH(&arguments, value ? value : "");
	return true;
}

#define EDIT(name, argument, help) OPT_CUSTOM(0, name, argument, note_edit, NULL, help)

static const struct option_spec option_specs[] = {
	EDIT("where", "CONDITION", "keep the records for which FIELD OP VALUE holds"),
	EDIT("drop", "FIELD,...", "remove these fields"),
	EDIT("keep", "FIELD,...", "remove all others"),
	EDIT("rename", "OLD=NEW", "move a field"),
	EDIT("copy", "FROM=TO", "copy a field, or a member of _pipe"),
	EDIT("set", "FIELD=JSON", "give a field this value"),
	EDIT("cast", "FIELD,...=TYPE", "convert to int64, timestamp, decimal(10,2)..."),
	EDIT("hash", "FIELD,...", "replace by the HMAC-SHA-256"),
	EDIT("mask", "FIELD,...=N", "replace all but the last N characters by *"),
	EDIT("flatten", "FIELD,...", "replace an object a by the fields a_b, a_c..."),
	EDIT("explode", "FIELD", "make a record of each item of an array"),
	EDIT("fit-names", NULL, "make every name one that BigQuery takes"),
	EDIT("key", "COLUMN,...", "make these columns the key of the shape"),
	EDIT("jq", "PROGRAM", "run jq on the fields, with _pipe in $_pipe"),
	EDIT("table", "NAME", "apply the edits that follow only to this _pipe.table"),
	OPT_CUSTOM('f', "edits", "FILE", note_edit, NULL, "read edits from FILE, one a line"),
	OPT_TEXT(0, "secret-file", "FILE", &secret_file, "its bytes are the key of --hash"),
	OPT_TEXT(0, "tz", "ZONE", &zone, "of times that name none (UTC)"),
	OPT_CHOICE(0, "time-unit", TIME_UNIT_CHOICES, &settings.time_unit, "of epoch numbers"),
	STREAM_OPTIONS(&stream),
	OPT_END,
};

static const struct command command = {
	.name = "field-edit",
	.synopsis = "[OPTION]... EDIT... [FILE]...",
	.summary = "Filter records and edit their fields, in the order given.",
	.example = "field-edit --where 'amount > 0' --hash '**.email' --secret-file secret",
	.options = option_specs,
	.role = STAGE_FILTER,
};

static void need_other_than_stdin(const char *option, const char *path)
{
	if (strcmp(path, "-") == 0 && !stream.files.count)
		die_usage("%s and the records cannot both come from stdin", option);
}

static void read_secret(void)
{
	static struct buf secret;
	struct error err;

	need_other_than_stdin("--secret-file", secret_file);
	if (!file_read(secret_file, &secret, &err))
		die("%s", err.message);
	if (!slice_trim(buf_slice(&secret)).len)
		die("%s: the secret is empty; make one with head -c 32 /dev/urandom", secret_file);
	settings.secret = buf_slice(&secret);
}

static void add_edits(struct editor *editor, const char *name, const char *argument)
{
	struct error err;

	if (strcmp(name, "edits") != 0) {
		if (!editor_add(editor, slice_of(name), slice_of(argument), &err))
			die_usage("%s", err.message);
		return;
	}
	need_other_than_stdin("--edits", argument);
	if (!editor_add_lines(editor, text_file_need(argument), &err))
		die_usage("%s:%s", file_display_name(argument), err.message);
}

int main(int argc, char **argv)
{
	struct editor *editor = editor_new(&settings);
	struct error err;

	stream.files = options_parse(&command, argc, argv);
	if (!zone_use(zone, &err))
		die_usage("--tz: %s", err.message);
	if (secret_file)
		read_secret();
	for (size_t i = 0; i < names.count; i++)
		add_edits(editor, names.items[i], arguments.items[i]);
	if (editor_lacks_edit(editor))
		die_usage("an edit is needed, such as --drop FIELD, also after --table");
	return edit_run(&stream, editor);
}
