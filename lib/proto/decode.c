#include <stdlib.h>

#include "base/file.h"
#include "proto/decoder.h"
#include "proto/scalars.h"

/* A producer that has left the usual order will do so again, and a failed attempt is wasted. */
#define CAREFUL_VALUES 32

struct proto_decoder *proto_decoder_new(struct render_options render, bool keep_nanos)
{
	struct proto_decoder *decoder = NEW(struct proto_decoder);

	decoder->render = render;
	decoder->keep_nanos = keep_nanos;
	/* No producer can then choose map keys that collide. */
	random_fill(&decoder->key_seed, sizeof(decoder->key_seed));
	return decoder;
}

int64_t proto_decoder_rounded(const struct proto_decoder *decoder)
{
	return decoder->rounded;
}

void proto_decoder_free(struct proto_decoder *decoder)
{
	for (size_t i = 0; i < COUNT(decoder->levels); i++) {
		free(decoder->levels[i].occurrences);
		free(decoder->levels[i].seen);
		free(decoder->levels[i].chosen);
	}
	free(decoder->keys);
	free(decoder);
}

static bool refuse(struct proto_decoder *decoder, const struct proto_field *field,
		   const char *cause)
{
	return fail(decoder->err, "%s.%s %s", field->parent->full_name, field->name, cause);
}

HOT bool put_value(struct proto_decoder *decoder, struct proto_level *level,
		   const struct proto_field *field, const struct proto_occurrence *occurrence)
{
	if (field->type == PROTO_STRING)
		return json_put_string(decoder->out, proto_occurrence_bytes(occurrence)) ||
		       refuse(decoder, field, "is a string that is not UTF-8");
	if (field->message && !occurrence->next)
		return proto_put_whole(decoder, level + 1, field->message,
				       proto_occurrence_bytes(occurrence));
	if (field->message)
		return proto_gather(decoder, level + 1, field->message,
				    (struct proto_parts){occurrence, level->occurrences}) &&
		       proto_put_message(decoder, level + 1, field->message);
	if (field->type == PROTO_BYTES)
		json_put_base64(decoder->out, proto_occurrence_bytes(occurrence));
	else
		scalar_put_number(decoder->out, field, occurrence->value, &decoder->render);
	return true;
}

/* Two bytes of a list can stand for thousands of JSON, so the limit is checked on the way. */
bool proto_end_item(struct proto_decoder *decoder)
{
	buf_add_char(decoder->out, ',');
	return decoder->out->len <= JSON_MAX_BYTES ||
	       fail(decoder->err, "decoded, it would be longer than %zu MiB", JSON_MAX_BYTES >> 20);
}

bool proto_put_packed(struct proto_decoder *decoder, const struct proto_field *field,
		      struct slice bytes)
{
	uint64_t bits = 0;

	for (struct wire_reader in = wire_open(bytes); wire_more(&in);) {
		if (!wire_take_number(&in, field->wire, &bits))
			return refuse(decoder, field, "is a packed list that is cut short");
		scalar_put_number(decoder->out, field, bits, &decoder->render);
		if (!proto_end_item(decoder))
			return false;
	}
	return true;
}

static bool put_list(struct proto_decoder *decoder, struct proto_level *level,
		     const struct proto_field *field, size_t index)
{
	if (!proto_open(decoder, '['))
		return false;
	for (struct proto_occurrence *item = proto_level_first(level, index); item;
	     item = proto_level_next(level, item)) {
		struct proto_occurrence alone = {.data = item->data, .value = item->value};

		if (field->type == PROTO_STRING &&
		    scalar_put_plain_string(decoder->out, SLICE(""), proto_occurrence_bytes(item)))
			continue;
		if (item->data && proto_is_number(field)) {
			if (!proto_put_packed(decoder, field, proto_occurrence_bytes(item)))
				return false;
			continue;
		}
		if (!put_value(decoder, level, field, &alone) || !proto_end_item(decoder))
			return false;
	}
	proto_close(decoder, ']');
	return true;
}

static bool put_entry(struct proto_decoder *decoder, struct proto_level *level,
		      const struct proto_message *entry)
{
	const struct proto_field *key = &entry->fields[0];

	if (key->type != PROTO_STRING) {
		buf_add_char(decoder->out, '"');
		scalar_put_number(decoder->out, key, proto_level_get(level, 0)->value,
				  &(struct render_options){.int64 = INT64_NUMBER});
		buf_add_char(decoder->out, '"');
	} else if (!proto_put_field(decoder, level, entry, 0)) {
		return false;
	}
	buf_add_char(decoder->out, ':');
	return proto_put_field(decoder, level, entry, 1) && proto_end_item(decoder);
}

static bool put_map(struct proto_decoder *decoder, struct proto_level *level,
		    const struct proto_field *field, size_t index)
{
	size_t choices = decoder->notes->choices.count;

	if (!proto_open(decoder, '{') || !proto_drop_stale_entries(decoder, level, field, index))
		return false;
	for (struct proto_occurrence *item = proto_level_first(level, index); item;
	     item = proto_level_next(level, item))
		if (item->data && !(proto_gather_one(decoder, level + 1, field->message, item) &&
				    put_entry(decoder, level + 1, field->message)))
			return false;
	decoder->notes->choices.count = choices;
	proto_close(decoder, '}');
	return true;
}

HOT bool put_field(struct proto_decoder *decoder, struct proto_level *level,
		   const struct proto_field *field, size_t index)
{
	if (!proto_is_repeated(field))
		return put_value(decoder, level, field, proto_level_get(level, index));
	if (field->label == PROTO_REPEATED)
		return put_list(decoder, level, field, index);
	return put_map(decoder, level, field, index);
}

bool proto_put_field(struct proto_decoder *decoder, struct proto_level *level,
		     const struct proto_message *message, size_t index)
{
	return put_field(decoder, level, &message->fields[index], index);
}

static void note_choices(struct proto_decoder *decoder, const struct proto_level *level,
			 const struct proto_message *message)
{
	/* Only within a list is the JSON deeper than the messages. */
	if (decoder->depth > level - decoder->levels + 1)
		return;
	for (size_t oneof = 0; oneof < message->oneofs.count; oneof++) {
		uint32_t index = level->chosen[oneof];

		if (index < message->field_count && message->fields[index].oneof == (int)oneof &&
		    proto_level_has(level, index))
			LIST_PUSH(&decoder->notes->choices, &message->fields[index]);
	}
}

bool proto_put_members(struct proto_decoder *decoder, struct proto_level *level,
		       const struct proto_message *message)
{
	struct buf *out = decoder->out;

	if (decoder->render.typed && message->oneofs.count)
		note_choices(decoder, level, message);
	/* Walking bits makes the members of a oneof that are not set cost nothing. */
	for (size_t word = 0; word <= message->field_count / 64; word++) {
		for (uint64_t due = level->seen[word] | message->always[word]; due;
		     due &= due - 1) {
			size_t index = 64 * word + __builtin_ctzll(due);
			const struct proto_field *field = &message->fields[index];

			if (field->label == PROTO_REQUIRED && !proto_level_has(level, index))
				return refuse(decoder, field, "is required, but absent");
			if (field->type == PROTO_STRING && !proto_is_repeated(field) &&
			    scalar_put_plain_string(
				    out, field->key,
				    proto_occurrence_bytes(proto_level_get(level, index))))
				continue;
			scalar_put_padded(out, field->key);
			if (!put_field(decoder, level, field, index))
				return false;
			buf_add_char(out, ',');
		}
	}
	return true;
}

bool proto_put_message(struct proto_decoder *decoder, struct proto_level *level,
		       const struct proto_message *message)
{
	if (message->form != PROTO_FORM_OBJECT)
		return proto_put_form(decoder, level, message);
	if (!proto_open(decoder, '{') || !proto_put_members(decoder, level, message))
		return false;
	proto_close(decoder, '}');
	return true;
}

bool proto_put_whole(struct proto_decoder *decoder, struct proto_level *level,
		     const struct proto_message *message, struct slice bytes)
{
	if (message->in_order && !decoder->careful_for)
		return proto_put_in_order(decoder, level, message, bytes);
	return proto_gather_one(decoder, level, message,
				&(struct proto_occurrence){bytes.data, bytes.len, 0, 0}) &&
	       proto_put_message(decoder, level, message);
}

static bool attempt(struct proto_decoder *decoder, const struct proto_message *message,
		    struct slice bytes)
{
	decoder->depth = 0;
	decoder->notes->unknown.count = decoder->notes->choices.count = 0;
	return proto_put_whole(decoder, decoder->levels, message, bytes);
}

bool proto_decode(struct proto_decoder *decoder, const struct proto_message *message,
		  struct slice bytes, struct buf *out, struct proto_notes *notes, struct error *err)
{
	size_t start = out->len;
	int64_t rounded = decoder->rounded;

	bytes.data = bytes.data ? bytes.data : "";
	decoder->out = out;
	decoder->notes = notes;
	decoder->err = err;
	if (!decoder->careful_for) {
		if (attempt(decoder, message, bytes))
			return true;
		out->len = start;
		decoder->rounded = rounded;
		decoder->careful_for = CAREFUL_VALUES;
	}
	bool done = attempt(decoder, message, bytes);

	decoder->careful_for--;
	return done;
}
