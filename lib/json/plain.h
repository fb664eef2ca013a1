/* The common case of json_put_string, for a writer that keeps its place in a register. */
#pragma once

#include "base/hints.h"
#include "base/lanes.h"
#include "base/utf8.h"

/* Copies up to 7 bytes, and returns a word that holds each of them, and else only spaces. */
static inline uint64_t json_copy_short(char *to, struct slice text)
{
	uint32_t head, tail;
	uint64_t word = EACH_BYTE(' ');

	if (text.len < 4) {
		for (size_t i = 0; i < text.len; i++)
			word = word << 8 | (unsigned char)(to[i] = text.data[i]);
		return word;
	}
	memcpy(&head, text.data, 4);
	memcpy(&tail, text.data + text.len - 4, 4);
	memcpy(to, &head, 4);
	memcpy(to + text.len - 4, &tail, 4);
	return (uint64_t)head << 32 | tail;
}

/* 0x01 in the lanes that need an escape, and 0x80 in those beyond ASCII. */
static inline lanes json_odd_lanes(lanes in)
{
	return ((lanes)((in < ' ') | (in == '"') | (in == '\\')) & 1) | (in & 0x80);
}

/*
 * Writes the text in quotes, for which `to` must have room, and returns the end. NULL if it needs
 * an escape or is not UTF-8.
 */
HOT char *json_put_plain(char *to, struct slice text)
{
	lanes in, odd = {0};

	/* The last piece overlaps the one before it. */
	if (text.len > 16) {
		for (size_t at = 0; at < text.len - 16; at += 16) {
			store_lanes(to + 1 + at, in = load_lanes(text.data + at));
			odd |= json_odd_lanes(in);
		}
		store_lanes(to + 1 + text.len - 16, in = load_lanes(text.data + text.len - 16));
	} else if (text.len >= 8) {
		uint64_t head = load_word(text.data), tail = load_word(text.data + text.len - 8);

		store_word(to + 1, head);
		store_word(to + 1 + text.len - 8, tail);
		in = lanes_of_words(head, tail);
	} else {
		in = lanes_of_words(json_copy_short(to + 1, text), EACH_BYTE(' '));
	}
	uint64_t found = lanes_folded(odd | json_odd_lanes(in));

	if (unlikely(found) && ((found & EACH_BYTE(1)) || !utf8_valid(text)))
		return NULL;
	to[0] = to[text.len + 1] = '"';
	return to + text.len + 2;
}
