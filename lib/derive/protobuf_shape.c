#include "derive/protobuf_shape.h"

/* Oneofs multiply, and one within itself does so without end. */
#define MAX_CHOICES 8
#define MAX_COMBINATIONS 2048

static struct slice key_of(struct proto_choices choices)
{
	return (struct slice){choices.count ? (const char *)choices.items : "",
			      choices.count * sizeof(const struct proto_field *)};
}

static struct shape *derive(const struct protobuf_shapes *shapes,
			    const struct derive_choices *chosen)
{
	return derive_shape_of(derive_protobuf_column(shapes->message, chosen, &shapes->options),
			       shapes->is_key);
}

static size_t count_members(const struct proto_message *message, int oneof)
{
	size_t count = 0;

	for (size_t i = 0; i < message->field_count; i++)
		if (message->fields[i].oneof == oneof)
			count++;
	return count;
}

/* The one with the most members is the likeliest to tell one kind of record from another. */
static int main_oneof(const struct proto_message *message)
{
	int widest = 0;

	for (int oneof = 1; oneof < (int)message->oneofs.count; oneof++)
		if (count_members(message, oneof) > count_members(message, widest))
			widest = oneof;
	return widest;
}

static struct shape *by_main_choice(struct protobuf_shapes *shapes, struct proto_choices choices)
{
	struct derive_choices chosen = {.only_oneof = shapes->main_oneof};

	for (size_t i = 0; i < choices.count && !chosen.choices.count; i++)
		if (choices.items[i]->parent == shapes->message &&
		    choices.items[i]->oneof == chosen.only_oneof)
			chosen.choices = (struct proto_choices){&choices.items[i], 1, 1};
	struct map_entry *entry = map_entry(&shapes->by_main_choice, key_of(chosen.choices));

	if (!entry->value)
		entry->value = derive(shapes, &chosen);
	return entry->value;
}

struct protobuf_shapes protobuf_shapes_of(const struct proto_message *message, bool is_key,
					  struct derive_options options)
{
	return (struct protobuf_shapes){message, is_key, options,
					.main_oneof = main_oneof(message)};
}

static struct shape *by_choices(struct protobuf_shapes *shapes, struct proto_choices choices)
{
	struct shape *shape = map_get(&shapes->by_choices, key_of(choices));

	if (shape)
		return shape;
	if (choices.count > MAX_CHOICES || shapes->by_choices.count >= MAX_COMBINATIONS ||
	    shapes_memory() > SHAPES_MANY_BYTES)
		return by_main_choice(shapes, choices);
	shape = derive(shapes, &(struct derive_choices){choices, -1});
	map_entry(&shapes->by_choices, key_of(choices))->value = shape;
	return shape;
}

struct shape *protobuf_shape(struct protobuf_shapes *shapes, struct proto_choices choices)
{
	const struct proto_message *message = shapes->message;

	if (choices.count > 1 || (choices.count && choices.items[0]->parent != message))
		return by_choices(shapes, choices);
	if (!shapes->by_member)
		shapes->by_member = xcalloc(message->field_count + 1, sizeof(struct shape *));
	size_t index =
		choices.count ? (size_t)(choices.items[0] - message->fields) : message->field_count;
	struct shape **known = &shapes->by_member[index];

	if (!*known)
		*known = by_choices(shapes, choices);
	return *known;
}
