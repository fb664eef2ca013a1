#include "http/xml.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/utf8.h"

bool xml_next(struct slice *rest, const char *name, struct slice *content)
{
	/* So that xml_first can be given what it has not found. */
	if (!rest->len)
		return false;
	const char *end = rest->data + rest->len, *start, *stop;
	char tag[64];
	size_t len = snprintf(tag, sizeof(tag), "<%s>", name);

	start = memmem(rest->data, rest->len, tag, len);
	if (!start)
		return false;
	start += len;
	len = snprintf(tag, sizeof(tag), "</%s>", name);
	stop = memmem(start, end - start, tag, len);
	if (!stop)
		return false;
	*content = (struct slice){start, stop - start};
	*rest = (struct slice){stop + len, end - stop - len};
	return true;
}

struct slice xml_first(struct slice xml, const char *name)
{
	struct slice content;

	return xml_next(&xml, name, &content) ? content : (struct slice){0};
}

/* The character that "&NAME;" stands for, or 0. */
static uint32_t entity_value(struct slice name)
{
	static const char *const names[] = {"amp", "lt", "gt", "quot", "apos"};
	unsigned long code;
	char digits[12], *end;

	for (size_t i = 0; i < COUNT(names); i++)
		if (slice_is(name, names[i]))
			return (unsigned char)"&<>\"'"[i];
	if (!slice_starts(name, "#") || name.len >= sizeof(digits))
		return 0;
	snprintf(digits, sizeof(digits), "%.*s", SLICE_ARG(slice_after(name, 1)));
	code = digits[0] == 'x' ? strtoul(digits + 1, &end, 16) : strtoul(digits, &end, 10);
	return *end || code > 0x10ffff ? 0 : code;
}

bool xml_get(struct slice xml, const char *name, struct buf *out)
{
	struct slice text;

	if (!xml_next(&xml, name, &text))
		return false;
	for (const char *at = text.data, *end = at + text.len; at < end; at++) {
		const char *stop = *at == '&' ? memchr(at, ';', end - at) : NULL;
		uint32_t code = stop ? entity_value((struct slice){at + 1, stop - at - 1}) : 0;

		if (code) {
			utf8_add(out, code);
			at = stop;
		} else {
			buf_add_char(out, *at);
		}
	}
	return true;
}

char *xml_dup(struct slice xml, const char *name)
{
	struct buf text = {0};

	return xml_get(xml, name, &text) ? buf_detach(&text) : NULL;
}
