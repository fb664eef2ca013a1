#include "json/signing.h"
#include "json/value.h"

struct signature_walk {
	const struct value *skip;
	const char *end; /* of the text that may be read */
	number_kind *kind_of;
};

static uint64_t sign_last_name(uint64_t hash, const char *text, size_t len)
{
	unsigned char padded[SIGN_PIECE] = {0};

	for (; len > SIGN_PIECE; text += SIGN_PIECE, len -= SIGN_PIECE)
		hash = sign_piece(hash, (const unsigned char *)text, SIGN_PIECE);
	memcpy(padded, text, len);
	return sign_piece(hash, padded, len);
}

static uint64_t sign_members(const struct signature_walk *walk, const struct value *object);
static uint64_t sign_items(const struct signature_walk *walk, const struct value *array);

HOT uint64_t sign_value(const struct signature_walk *walk, uint64_t hash, const struct value *v)
{
	if (v->type == VALUE_STRING)
		return sign_scalar(hash, SIGN_STRING);
	if (v->type == VALUE_NUMBER)
		return sign_scalar(hash, walk->kind_of(v));
	if (v->type < VALUE_ARRAY)
		return sign_scalar(hash, v->type == VALUE_NULL ? SIGN_NULL : SIGN_BOOL);
	return sign_container(hash,
			      v->type == VALUE_ARRAY ? sign_items(walk, v) : sign_members(walk, v),
			      v->type);
}

static uint64_t sign_items(const struct signature_walk *walk, const struct value *array)
{
	uint64_t hash = SIGN_START, last = 0;

	json_each_item(item, array)
		hash = sign_item(hash, sign_value(walk, SIGN_START, item), &last);
	return hash;
}

static uint64_t sign_members(const struct signature_walk *walk, const struct value *object)
{
	uint64_t hash = SIGN_START;

	json_each_member(name, object) {
		const char *text = name->text + 1;
		size_t len = name->len - 2;

		if (name + 1 == walk->skip)
			continue;
		hash = likely((size_t)(walk->end - text) >= len + SIGN_PIECE)
			       ? sign_name(hash, (const unsigned char *)text, len)
			       : sign_last_name(hash, text, len);
		hash = sign_value(walk, hash, name + 1);
	}
	return hash;
}

uint64_t signature_of(const struct value *object, const struct value *skip, number_kind *kind_of)
{
	struct signature_walk walk = {skip, object->text + object->len, kind_of};

	return sign_value(&walk, SIGN_START, object);
}
