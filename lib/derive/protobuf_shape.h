/* The shapes of one Protobuf message: one for each choice of its oneofs' members. */
#pragma once

#include "derive/derive.h"

struct protobuf_shapes {
	const struct proto_message *message;
	bool is_key;
	struct derive_options options;
	int main_oneof;
	struct map by_choices, by_main_choice;
	/* Saves a hash: the shape with each field as the only choice, and last that with none. */
	struct shape **by_member;
};

struct protobuf_shapes protobuf_shapes_of(const struct proto_message *message, bool is_key,
					  struct derive_options options);

/* For a value that has just been decoded. NULL if the message has no fixed fields. */
struct shape *protobuf_shape(struct protobuf_shapes *shapes, struct proto_choices choices);
