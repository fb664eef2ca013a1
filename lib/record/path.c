#include "record/path.h"

#include <ctype.h>

#include "base/lanes.h"
#include "record/folders.h"

static bool has_control_character(struct slice text)
{
	bool found = false;

	for (size_t i = 0; i < text.len; i++)
		found |= (unsigned char)text.data[i] < ' ' || text.data[i] == 0x7f;
	return found;
}

/* Whether a path is short, and has no level that starts as an empty, "." or reserved one would. */
static bool is_plainly_good(struct slice path)
{
	lanes doubts = {0};

	if (path.len <= sizeof(lanes) || path.len > PATH_LEVEL_MAX_BYTES ||
	    !isalnum((unsigned char)path.data[0]) || slice_ends(path, "/"))
		return false;
	for (size_t next = 1, last = path.len - sizeof(lanes); next < path.len;
	     next += sizeof(lanes)) {
		const char *at = path.data + (next < last ? next : last);
		lanes before = load_lanes(at - 1), in = load_lanes(at);

		doubts |= (lanes)((in < ' ') | (in == 0x7f) |
				  ((before == '/') & ((in == '/') | (in == '.') | (in == '_'))));
	}
	return !lanes_folded(doubts);
}

bool path_check(struct slice path, struct error *err)
{
	struct slice level;

	if (is_plainly_good(path))
		return true;
	if (path.len > PATH_TOTAL_MAX_BYTES)
		return fail(err, "the path is longer than the limit of %d bytes",
			    PATH_TOTAL_MAX_BYTES);
	if (has_control_character(path))
		return fail(err, "the path has a control character");
	for (struct slice rest = path; slice_split(&rest, '/', &level);) {
		if (level.len > PATH_LEVEL_MAX_BYTES)
			return fail(err, "a level of the path is longer than the limit of %d bytes",
				    PATH_LEVEL_MAX_BYTES);
		if (!level.len || slice_is(level, ".") || slice_is(level, ".."))
			return fail(err,
				    "the path \"%.*s\" has a level that is empty, \".\" or \"..\"",
				    SLICE_ARG(path));
		if (slice_is(level, STAGING_FOLDER) || slice_is(level, LEDGER_FOLDER) ||
		    slice_is(level, DEAD_FOLDER))
			return fail(err, "the folder %.*s is reserved", SLICE_ARG(level));
	}
	return true;
}
