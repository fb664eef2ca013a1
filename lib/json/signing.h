/* The steps of json/signature.h, which the scanner and the walk share. */
#pragma once

#include "base/hints.h"
#include "base/word.h"
#include "json/signature.h"

/* That of an empty container, before its end. */
#define SIGN_START 0x243f6a8885a308d3
/* A name is taken in pieces of this size. */
#define SIGN_PIECE 16

/* No name has the constant's 0xff, so that factor is never 0. */
HOT uint64_t sign_words(uint64_t hash, uint64_t first, uint64_t second)
{
	unsigned __int128 product =
		(unsigned __int128)(first ^ 0x9e3779b97f4a15ff) * (second ^ hash);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Reads a whole piece, of which `len` bytes count, so that the length costs no branch. */
HOT uint64_t sign_piece(uint64_t hash, const unsigned char *text, size_t len)
{
	static const uint64_t ones[] = {UINT64_MAX, UINT64_MAX, 0, 0};
	const unsigned char *mask = (const unsigned char *)ones + SIGN_PIECE - len;

	return sign_words(hash, load_word(text) & load_word(mask),
			  load_word(text + 8) & load_word(mask + 8));
}

/* The name as written, without its quotes. It reads up to SIGN_PIECE bytes beyond. */
HOT uint64_t sign_name(uint64_t hash, const unsigned char *text, size_t len)
{
	for (; unlikely(len > SIGN_PIECE); text += SIGN_PIECE, len -= SIGN_PIECE)
		hash = sign_piece(hash, text, SIGN_PIECE);
	return sign_piece(hash, text, len);
}

/*
 * A sum is enough, since sign_words comes before the next. A rotation would not be: it can commute
 * with that, so that two members could swap their kinds unseen.
 */
HOT uint64_t sign_scalar(uint64_t hash, unsigned kind)
{
	return hash + kind * 0xd6e8feb86659fd93;
}

/* `content` is made of SIGN_START and the members or items. */
HOT uint64_t sign_container(uint64_t hash, uint64_t content, enum value_type type)
{
	return sign_scalar(sign_words(content, 0, 0) + hash,
			   type == VALUE_OBJECT ? SIGN_OBJECT : SIGN_ARRAY);
}

/* `own` is made of SIGN_START and the item. `*last` is 0 at first. */
HOT uint64_t sign_item(uint64_t hash, uint64_t own, uint64_t *last)
{
	if (own != *last)
		hash = sign_words(hash, 0, own);
	*last = own;
	return hash;
}
