#include "parquet/union.h"

#include <strings.h>
#include <xxhash.h>

#include "parquet/file_reader.h"
#include "parquet/merge.h"
#include "parquet/table.h"

/* The child of `parent` that stands for `other`'s child at `index`, or NULL. */
static struct parquet_node *counterpart(const struct parquet_node *parent,
					const struct parquet_node *other, size_t index)
{
	const char *name = other->children.items[index].name;
	size_t count = parent->children.count;

	/* Writers differ in what they call a list's item. */
	if (parent->kind != NODE_STRUCT)
		return &parent->children.items[index];
	for (size_t i = 0; i < count; i++) {
		struct parquet_node *child = &parent->children.items[(index + i) % count];

		if (strcmp(child->name, name) == 0)
			return child;
	}
	return NULL;
}

static void describe(struct buf *out, const struct parquet_node *node)
{
	static const char *const layouts[] = {"a list", "a two-level list", "a repeated field"};

	if (node->kind == NODE_LEAF)
		leaf_type_describe(out, &node->type);
	else if (node->kind == NODE_LIST)
		buf_add_str(out, layouts[node->layout]);
	else if (node->kind == NODE_MAP)
		buf_add_str(out, node->children.count == 2 ? "a map" : "a map without values");
	else
		buf_add_str(out, "a struct");
}

static bool check_same_type(const struct parquet_node *node, const struct parquet_node *other,
			    struct error *err)
{
	struct buf text = {0};

	if (node->kind == other->kind && node->layout == other->layout &&
	    leaf_type_equal(&node->type, &other->type) &&
	    (node->kind == NODE_STRUCT || node->children.count == other->children.count))
		return true;
	describe(&text, other);
	buf_add_str(&text, " here, but ");
	describe(&text, node);
	error_set(err, "%s in the other files", buf_str(&text));
	buf_free(&text);
	return false;
}

/* Readers that ignore case, or that go by field ids, would take the two for one. */
static bool check_distinct(const struct parquet_node *parent, const struct parquet_node *added,
			   struct error *err)
{
	for (size_t i = 0; i < parent->children.count; i++) {
		const struct parquet_node *child = &parent->children.items[i];

		if (strcasecmp(child->name, added->name) == 0 ||
		    (child->field_id == added->field_id && added->field_id != NO_FIELD_ID))
			return fail(err, "the other files call it %s", child->name);
	}
	return true;
}

/* A bare repeated field cannot be optional, and need not be: where it is absent it is empty. */
static bool must_be_present(const struct parquet_node *node)
{
	return !node->optional && node->layout != LIST_BARE;
}

struct union_check {
	bool follows_shapes; /* numbers may be widened, and a column of nulls may get a type */
	bool differs;	     /* the union would have to be widened */
};

static bool is_null_column(const struct parquet_node *node)
{
	return node->type.logical == LOGICAL_NULL && node->optional;
}

/* Whether the rule for shapes settles how the two go together. */
static bool follow_shapes(const struct parquet_node *node, const struct parquet_node *other,
			  bool *differs)
{
	struct leaf_type common;

	if (is_null_column(node) || is_null_column(other)) {
		*differs |= is_null_column(node) ? !is_null_column(other) : !node->optional;
		return node->layout != LIST_BARE && other->layout != LIST_BARE;
	}
	if (node->kind != NODE_LEAF || other->kind != NODE_LEAF ||
	    leaf_type_equal(&node->type, &other->type) || leaf_type_is_void(&node->type) ||
	    leaf_type_is_void(&other->type) ||
	    !parquet_leaf_widen(&node->type, &other->type, &common))
		return false;
	*differs |= !leaf_type_equal(&node->type, &common) || (other->optional && !node->optional);
	return true;
}

/* Whether `node` can be widened to hold `other`. */
static bool check_node(const struct parquet_node *node, const struct parquet_node *other,
		       struct union_check *check, struct error *err)
{
	bool *differs = &check->differs;

	if (check->follows_shapes && follow_shapes(node, other, differs))
		return true;
	if (!check_same_type(node, other, err))
		return false;
	if (node->field_id != other->field_id && node->field_id != NO_FIELD_ID &&
	    other->field_id != NO_FIELD_ID)
		return fail(err, "field id %d here, but %d in the other files", other->field_id,
			    node->field_id);
	*differs |= other->optional && !node->optional;
	for (size_t i = 0; i < node->children.count; i++)
		*differs |=
			must_be_present(&node->children.items[i]) && !counterpart(other, node, i);
	for (size_t i = 0; i < other->children.count; i++) {
		const struct parquet_node *child = &other->children.items[i];
		const struct parquet_node *known = counterpart(node, other, i);

		*differs |= !known;
		if (known ? !check_node(known, child, check, err)
			  : !check_distinct(node, child, err))
			return fail_in(err, "column %s", child->name);
	}
	return true;
}

static void widen(struct parquet_node *node, const struct parquet_node *other)
{
	if (is_null_column(node) && !is_null_column(other)) {
		parquet_node_free(node);
		*node = parquet_node_copy(other);
		node->optional = true;
		return;
	}
	node->optional |= other->optional;
	if (is_null_column(other))
		return;
	if (!leaf_type_equal(&node->type, &other->type))
		parquet_leaf_widen(&node->type, &other->type, &node->type);
	for (size_t i = 0; i < node->children.count; i++)
		if (must_be_present(&node->children.items[i]) && !counterpart(other, node, i))
			node->children.items[i].optional = true;
	for (size_t i = 0; i < other->children.count; i++) {
		struct parquet_node *known = counterpart(node, other, i);

		if (known) {
			widen(known, &other->children.items[i]);
			continue;
		}
		struct parquet_node added = parquet_node_copy(&other->children.items[i]);

		added.optional |= must_be_present(&added);
		LIST_PUSH(&node->children, added);
	}
}

/* Metadata that only names the writer, or restates the schema in the writer's terms. */
static bool is_dispensable(struct slice key)
{
	static const char *const prefixes[] = {
		TYPED_KEY,
		"ARROW:schema",
		"pandas",
		"avro.schema",
		"parquet.avro.schema",
		"parquet.proto.",
		"writer.model.name",
		"writer.version",
		"org.apache.spark.sql.parquet.row.metadata",
		"org.apache.spark.version",
	};

	for (size_t i = 0; i < COUNT(prefixes); i++)
		if (slice_starts(key, prefixes[i]))
			return true;
	return false;
}

static bool has_entry(const struct map *metadata, const struct map_entry *entry)
{
	const struct buf *value = map_get(metadata, entry->key);

	return value && slice_equal(buf_slice(value), buf_slice(entry->value));
}

static bool check_metadata(const struct map *metadata, const struct map *other, struct error *err)
{
	for (size_t i = 0; i < metadata->count; i++) {
		const struct map_entry *entry = &metadata->entries[i];

		if (!has_entry(other, entry) && !is_dispensable(entry->key))
			return fail(err, "its metadata %.*s differs from that of the other files",
				    SLICE_ARG(entry->key));
	}
	return true;
}

uint64_t parquet_metadata_hash(const struct parquet_reader *reader)
{
	const struct map *metadata = &reader->schema.metadata;
	uint64_t sum = 0;

	for (size_t i = 0; i < metadata->count; i++) {
		struct slice key = metadata->entries[i].key;
		const struct buf *value = metadata->entries[i].value;

		if (!is_dispensable(key))
			sum += XXH3_64bits_withSeed(value->data, value->len,
						    XXH3_64bits(key.data, key.len));
	}
	return sum;
}

/* Gives `schema` those entries of `first` that `second` has too. */
static void set_common_metadata(struct parquet_schema *schema, const struct map *first,
				const struct map *second)
{
	for (size_t i = 0; i < first->count; i++)
		if (has_entry(second, &first->entries[i]))
			parquet_schema_set_metadata(schema, first->entries[i].key,
						    buf_slice(first->entries[i].value));
}

static bool check_schema(const struct parquet_schema *schema, const struct parquet_schema *other,
			 struct union_check *check, struct error *err)
{
	return check_node(&schema->root, &other->root, check, err) &&
	       check_metadata(&schema->metadata, &other->metadata, err) &&
	       check_metadata(&other->metadata, &schema->metadata, err);
}

bool parquet_schema_check_covers(const struct parquet_schema *schema,
				 const struct parquet_schema *other, struct error *err)
{
	struct union_check check = {.follows_shapes = true};

	return check_schema(schema, other, &check, err) &&
	       (!check.differs || fail(err, "its schema has changed since it was first read"));
}

static struct parquet_schema *schema_copy(const struct parquet_schema *schema)
{
	struct parquet_schema *copy = NEW(struct parquet_schema);

	copy->root = parquet_node_copy(&schema->root);
	set_common_metadata(copy, &schema->metadata, &schema->metadata);
	parquet_schema_index(copy);
	return copy;
}

static bool is_typed(const struct parquet_schema *schema)
{
	return map_get(&schema->metadata, SLICE(TYPED_KEY));
}

bool parquet_union_add(struct parquet_schema **schema, const struct parquet_reader *reader,
		       struct error *err)
{
	const struct parquet_schema *other = &reader->schema;
	struct parquet_schema *all = *schema;

	if (other->read_only)
		return fail(err, "it has %s, which can be read but not written", other->read_only);
	if (!all) {
		*schema = schema_copy(other);
		return true;
	}
	struct union_check check = {.follows_shapes = is_typed(all) && is_typed(other)};

	if (!check_schema(all, other, &check, err))
		return false;
	if (check.differs && all->leaves.count + other->leaves.count > SCHEMA_MAX_LEAVES)
		return fail(err, "the union could exceed %d columns", SCHEMA_MAX_LEAVES);
	struct map before = all->metadata;

	all->metadata = (struct map){0};
	set_common_metadata(all, &before, &other->metadata);
	map_free(&before, parquet_metadata_free);
	if (check.differs) {
		widen(&all->root, &other->root);
		parquet_schema_index(all);
	}
	return true;
}
