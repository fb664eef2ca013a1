/* --hash and --mask. */
#include "base/utf8.h"
#include "edit/canonical.h"
#include "edit/edit.h"
#include "edit/hmac.h"
#include "edit/outline.h"
#include "json/write.h"

/* Appends a JSON string. */
typedef void conceal_text(void *state, struct slice text, struct buf *out);

static void conceal(struct edit *edit, struct tree *tree, conceal_text *conceal_one)
{
	static struct buf scratch, hidden;

	edit_find_to_hide(edit, tree);
	for (size_t i = 0; i < edit->found.count; i++) {
		struct node *node = edit->found.items[i];

		if (node_is(node, VALUE_NULL))
			continue;
		if (tree->is_outline) {
			outline_retype(node, column_of(COLUMN_STRING));
			continue;
		}
		scratch.len = hidden.len = 0;
		if (node_is_container(node))
			canonical_put(&scratch, node);
		conceal_one(edit->state,
			    node_is_container(node) ? buf_slice(&scratch)
						    : value_text(node->value, &scratch),
			    &hidden);
		node_become(node, node_of(tree_scalar(buf_slice(&hidden))));
	}
}

static bool parse_hash(struct edit *edit, struct slice argument, struct error *err)
{
	if (!edit->settings->secret.data)
		return fail(err,
			    "it needs --secret-file, or anyone could try values until one fits");
	edit->state = hmac_new(edit->settings->secret);
	return edit_add_paths(edit, argument, PATH_CHANGE, err);
}

static void hash_text(void *state, struct slice text, struct buf *out)
{
	buf_add_char(out, '"');
	hmac_put_hex(out, state, text);
	buf_add_char(out, '"');
}

static bool hash(struct edit *edit, struct tree *tree, struct error *err)
{
	(void)err;
	conceal(edit, tree, hash_text);
	return true;
}

const struct edit_kind edit_hash = {"hash", parse_hash, .apply = hash, .follows_in_key = true};

struct mask {
	uint64_t first, last; /* characters that are kept */
};

static bool parse_mask(struct edit *edit, struct slice argument, struct error *err)
{
	struct mask *mask = edit->state = NEW(struct mask);
	struct slice paths, last, first = SLICE("0");

	if (!edit_split(argument, &paths, &last, "", err))
		return edit_add_paths(edit, argument, PATH_CHANGE, err);
	if (!edit_check_one_pair(last, err))
		return false;
	if (memchr(last.data, ':', last.len))
		slice_split(&last, ':', &first);
	if (!slice_to_uint64(first, &mask->first) || !slice_to_uint64(last, &mask->last))
		return fail(err, "write FIELD=4 to keep the last 4 characters, or FIELD=2:4 for "
				 "the first 2 as well");
	return edit_add_paths(edit, paths, PATH_CHANGE, err);
}

static void mask_text(void *state, struct slice text, struct buf *out)
{
	static struct buf masked;
	const struct mask *mask = state;
	size_t count = utf8_count(text);
	/* What is too short to lose a character would be shown whole. */
	bool keeps_any = mask->first < count && mask->last < count - mask->first;

	masked.len = 0;
	for (size_t i = 0; i < count; i++) {
		size_t len = utf8_char_length(text);

		if (keeps_any && (i < mask->first || i >= count - mask->last))
			buf_add(&masked, text.data, len);
		else
			buf_add_char(&masked, '*');
		text = slice_after(text, len);
	}
	json_put_text(out, buf_slice(&masked));
}

static bool mask(struct edit *edit, struct tree *tree, struct error *err)
{
	(void)err;
	conceal(edit, tree, mask_text);
	for (size_t i = 0; i < edit->found.count; i++)
		outline_leave_key(edit->found.items[i]);
	return true;
}

const struct edit_kind edit_mask = {"mask", parse_mask, .apply = mask, .follows_in_key = true};
