/* A record's text with its edits. Whatever no edit touches is copied as it came. */
#include "record/record.h"
#include "json/write.h"

/* The first name from `first` on that is removed or is `_pipe`; `end` if none lies before that. */
static inline const struct value *next_edit(const struct record *rec, const struct value *first,
					    const struct value *end)
{
	if (rec->pipe && rec->pipe > first && rec->pipe < end)
		end = rec->pipe - 1;
	for (size_t i = 0; i < rec->removed.count; i++)
		if (rec->removed.items[i] >= first && rec->removed.items[i] < end)
			end = rec->removed.items[i];
	return end;
}

/* The text from the start of a name up to `end`, after a comma if one is due. */
static inline void put_run(struct buf *out, const struct value *name, const char *end)
{
	json_put_comma(out);
	buf_add(out, name->text, end - name->text);
}

/* Where the last member of an object ends. */
static inline const char *end_of_members(const struct value *object)
{
	const char *end = object->text + object->len - 1;

	while ((unsigned char)end[-1] <= ' ')
		end--;
	return end;
}

static void put_edited(const struct record *rec, struct buf *out, const struct value *v);

/* The members of an object, without `_pipe` and the removed, in as few copies as can be. */
static void put_members(const struct record *rec, struct buf *out, const struct value *object)
{
	const struct value *end = object + object->span;

	for (const struct value *name = object + 1; name < end; name = value_next(name + 1)) {
		const struct value *first = name, *edit = next_edit(rec, name, end), *last = NULL;

		if (edit == end) {
			put_run(out, first, end_of_members(object));
			return;
		}
		for (; value_next(name + 1) <= edit; name = value_next(last))
			last = name + 1;
		if (last)
			put_run(out, first, last->text + last->len);
		if (name == edit)
			continue;
		put_run(out, name, name->text + name->len);
		buf_add_char(out, ':');
		put_edited(rec, out, name + 1);
	}
}

static void put_edited(const struct record *rec, struct buf *out, const struct value *v)
{
	if (next_edit(rec, v, v + v->span) == v + v->span) {
		buf_add_slice(out, value_json(v));
		return;
	}
	buf_add_char(out, v->text[0]);
	if (v->type == VALUE_OBJECT) {
		put_members(rec, out, v);
	} else {
		json_each_item(item, v) {
			json_put_comma(out);
			put_edited(rec, out, item);
		}
	}
	buf_add_char(out, v->text[v->len - 1]);
}

static inline void put_added(struct buf *out, const struct buf *added)
{
	if (!added->len)
		return;
	json_put_comma(out);
	buf_add(out, added->data + 1, added->len - 1);
}

/* The user's members and the closing brace. */
HOT void finish_with_fields(const struct record *rec, struct buf *out)
{
	if (!rec->fields_replaced) {
		put_members(rec, out, rec->root);
	} else if (rec->new_fields.len > 2) {
		json_put_comma(out);
		buf_add(out, rec->new_fields.data + 1, rec->new_fields.len - 2);
	}
	put_added(out, &rec->fields_added);
	buf_add_char(out, '}');
}

static bool edited(const struct record *rec)
{
	return rec->pipe_added.len || rec->fields_added.len || rec->removed.count ||
	       rec->fields_replaced || rec->new_shape;
}

static void put_shape(const struct record *rec, struct buf *out)
{
	static const char start[] = "\"shape\":\"";

	json_put_comma(out);
	char *to = buf_reserve(out, sizeof(start) + SHAPE_NAME_LEN);

	to = mempcpy(mempcpy(to, start, strlen(start)), rec->new_shape->name, SHAPE_NAME_LEN);
	*to++ = '"';
	buf_end_at(out, to);
	if (unlikely(rec->defines_shape)) {
		buf_add_slice(out, SLICE(",\"columns\":"));
		buf_add_slice(out, rec->new_shape->columns);
	}
}

static void put_pipe(const struct record *rec, struct buf *out)
{
	size_t start = out->len;

	buf_add_str(out, "\"_pipe\":{");
	if (rec->pipe)
		put_members(rec, out, rec->pipe);
	if (rec->new_shape)
		put_shape(rec, out);
	put_added(out, &rec->pipe_added);
	if (out->data[out->len - 1] == '{')
		out->len = start;
	else
		buf_add_char(out, '}');
}

void record_write(const struct record *rec, struct buf *out)
{
	if (!edited(rec) && (!rec->pipe || rec->pipe == rec->root + 2)) {
		buf_add_slice(out, value_json(rec->root));
		return;
	}
	buf_add_char(out, '{');
	put_pipe(rec, out);
	finish_with_fields(rec, out);
}

void record_write_fields(const struct record *rec, struct buf *out)
{
	if (!edited(rec) && !rec->pipe) {
		buf_add_slice(out, value_json(rec->root));
		return;
	}
	buf_add_char(out, '{');
	finish_with_fields(rec, out);
}
