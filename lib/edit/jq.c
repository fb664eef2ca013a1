/* --jq. */
#include <ctype.h>
#include <jq.h>
#include <stdlib.h>

#include "edit/change.h"
#include "edit/jq_value.h"

/* A program's variables are fixed when it is compiled, so `_pipe` comes with the input. */
#define BINDING ". as [$_pipe] | .[1] | "

/* libjq 1.6 aborts when it is to format a number that is no time. gmtime raises an error. */
#define TIME_GUARDS                                                                                \
	"def _time: (numbers | gmtime | empty), .; "                                               \
	"def _utc(f): strftime(f); def strftime(f): _time | _utc(f); "                             \
	"def _local(f): strflocaltime(f); def strflocaltime(f): _time | _local(f); "               \
	"def _iso: todate; def todate: _time | _iso; def todateiso8601: todate; "

struct jq_program {
	jq_state *jq, *twin; /* the second is made when a record first needs it */
	char *text;
	bool reads_pipe, reads_op, has_result;
	struct jq_numbers numbers;
	struct buf input_text, pipe_text, result_text;
	struct scanner input_scanner, pipe_scanner, result_scanner;
	const struct value *input, *pipe;
	struct fields gone;
};

static void free_program(void *state)
{
	struct jq_program *program = state;

	jq_teardown(&program->jq);
	jq_teardown(&program->twin);
	free(program->text);
	map_free(&program->numbers.written, NULL);
	buf_free(&program->input_text);
	buf_free(&program->pipe_text);
	buf_free(&program->result_text);
	scanner_free(&program->input_scanner);
	scanner_free(&program->pipe_scanner);
	scanner_free(&program->result_scanner);
	free(program->gone.items);
}

/* Takes `message`. */
static bool fail_with(jv message, struct error *err)
{
	if (jv_get_kind(message) != JV_KIND_STRING)
		message = jv_dump_string(message, 0);
	const char *text = jv_string_value(message);
	struct slice line = {text, strcspn(text, "\n")};

	error_set(err, "%.*s", SLICE_ARG(slice_without_prefix(line, "jq: error: ")));
	jv_free(message);
	return false;
}

static void keep_first_error(void *err, jv message)
{
	if (*((struct error *)err)->message)
		jv_free(message);
	else
		fail_with(message, err);
}

static jq_state *compile(const char *text, struct error *err)
{
	jq_state *jq = jq_init();

	if (!jq)
		die("out of memory");
	/* libjq 1.6 leaves these two uninitialized. */
	jq_set_input_cb(jq, NULL, NULL);
	jq_set_debug_cb(jq, NULL, NULL);
	*err->message = '\0';
	jq_set_error_cb(jq, keep_first_error, err);
	jq_set_attr(jq, jv_string("JQ_LIBRARY_PATH"), jv_array());
	jq_set_attr(jq, jv_string("JQ_ORIGIN"), jv_string("."));
	jq_set_attr(jq, jv_string("PROGRAM_ORIGIN"), jv_string("."));
	if (jq_compile(jq, text))
		jq_set_error_cb(jq, NULL, NULL);
	else
		jq_teardown(&jq);
	return jq;
}

static bool mentions(struct slice program, const char *word)
{
	return memmem(program.data, program.len, word, strlen(word));
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* It would be null, and a select by it would drop every record. */
static bool has_pipe_as_field(const char *text)
{
	for (const char *at = text; (at = strstr(at, "._pipe")); at++)
		if (!is_in_name(at[strlen("._pipe")]) &&
		    (at == text || (!is_in_name(at[-1]) && !strchr("])?\"", at[-1]))))
			return true;
	return false;
}

static bool parse_jq(struct edit *edit, struct slice argument, struct error *err)
{
	struct jq_program *program = edit->state = NEW(struct jq_program);

	if (!slice_trim(argument).len)
		return fail(err, "the program is empty");
	program->reads_pipe = mentions(argument, "_pipe");
	program->reads_op = mentions(argument, "_op");
	program->text = xformat(
		"%s%s%.*s",
		mentions(argument, "strf") || mentions(argument, "todate") ? TIME_GUARDS : "",
		program->reads_pipe ? BINDING : "", SLICE_ARG(argument));
	if (has_pipe_as_field(program->text))
		return fail(err, "._pipe is no field here; a program can only read it, as $_pipe, "
				 "and dead letters go round it");
	jq_numbers_read_program(&program->numbers, program->text);
	program->jq = compile(program->text, err);
	return program->jq;
}

static jv input_for(struct jq_program *program, const struct tree *tree, bool stands_in)
{
	static struct buf scratch;
	jv input = jq_value_of(program->input, &program->numbers, stands_in);
	struct node *unchanged = stands_in ? change_unchanged(tree) : NULL;

	if (unchanged)
		node_each(item, unchanged) {
			struct slice name = value_text(item->value, &scratch);

			input = jv_object_set(input, jv_string_sized(name.data, (int)name.len),
					      jv_string(JQ_UNCHANGED));
		}
	if (!program->reads_pipe)
		return input;
	return JV_ARRAY(jq_value_of(program->pipe, &program->numbers, stands_in), input);
}

/* Takes the invalid value that ends a run. */
static bool has_ended_well(jq_state *jq, jv end, struct error *err)
{
	if (jv_invalid_has_msg(jv_copy(end)))
		return fail_with(jv_invalid_get_msg(end), err);
	jv_free(end);
	return !jq_halted(jq) || fail(err, "the program has halted");
}

/* The columns whose fields the program has taken away. Others that the record lacks stay. */
static void find_gone(struct fields *gone, struct field at, const struct value *was,
		      struct node *now)
{
	static struct buf scratch;
	struct map members = {0};

	node_each(member, now)
		map_entry(&members, value_text(member->name, &scratch))->value = member;
	json_each_member(key, was) {
		struct slice name = value_text(key, &scratch);
		struct node *member = map_get(&members, name);

		if (member && !(node_is(member, VALUE_OBJECT) && value_is(key + 1, VALUE_OBJECT)))
			continue;
		struct field field = {.names = tree_alloc((at.depth + 1) * sizeof(name)),
				      .depth = at.depth + 1};

		for (size_t i = 0; i < at.depth; i++)
			field.names[i] = at.names[i];
		field.names[at.depth] =
			(struct slice){memcpy(tree_alloc(name.len), name.data, name.len), name.len};
		if (member)
			find_gone(gone, field, key + 1, member);
		else
			LIST_PUSH(gone, field);
	}
	map_free(&members, NULL);
}

static void drop_gone_columns(struct jq_program *program, struct tree *tree)
{
	program->gone.count = 0;
	if (!tree->shape || shapes_memory() > SHAPES_MANY_BYTES ||
	    program->input->span > 2 * SHAPE_MAX_COLUMNS)
		return;
	find_gone(&program->gone, (struct field){0}, program->input, tree->root);
	if (program->gone.count)
		tree->shape = shape_edited(tree->shape, shape_drop_column, program->gone.items,
					   program->gone.count);
}

static bool pass_on(struct jq_program *program, const struct tree *was, const struct onward *onward,
		    struct error *err)
{
	const struct value *fields =
		json_scan(&program->result_scanner, buf_slice(&program->result_text), err);

	if (!fields)
		return false;
	if (value_get(fields, "_pipe"))
		return fail(err, "the result has _pipe, which a program can only read, as $_pipe");
	struct tree tree = *was;

	tree.root = node_of(fields);
	tree.root->is_edited = tree.needs_typing = true;
	tree.pipe = node_copy(was->pipe);
	change_restore(&tree, was);
	if (change_unchanged(was)) {
		node_each(member, tree.root)
			member->is_unchanged = value_equals(member->value, SLICE(JQ_UNCHANGED));
		if (!change_list_unchanged(&tree, err))
			return false;
	}
	drop_gone_columns(program, &tree);
	return onward->take(onward, &tree, err);
}

static bool take_results(struct jq_program *program, jq_state *twin_jq, const struct tree *tree,
			 const struct onward *onward, struct error *err)
{
	for (bool is_taken = true; is_taken;) {
		jv result = jq_next(program->jq),
		   twin = twin_jq ? jq_next(twin_jq) : jv_copy(result);

		if (!jv_is_valid(result)) {
			bool has_twin_ended =
				!jv_is_valid(twin) && !jv_invalid_has_msg(jv_copy(twin));

			jv_free(twin);
			return has_ended_well(program->jq, result, err) &&
			       (has_twin_ended || jq_refuse_difference(&program->numbers, err));
		}
		void *mark = tree_alloc(0);

		program->has_result = true;
		program->result_text.len = 0;
		is_taken = jq_value_write(&program->result_text, result, twin, program->input,
					  &program->numbers, err) &&
			   pass_on(program, tree, onward, err);
		jv_free(result);
		jv_free(twin);
		tree_release(mark);
	}
	return false;
}

static bool run(struct edit *edit, struct tree *tree, const struct onward *onward,
		struct error *err)
{
	struct jq_program *program = edit->state;

	program->input = tree_scan(tree, &program->input_text, &program->input_scanner, err);
	if (program->reads_pipe)
		program->pipe = tree_scan(&(struct tree){.root = tree->pipe}, &program->pipe_text,
					  &program->pipe_scanner, err);
	if (!program->input || (program->reads_pipe && !program->pipe))
		return false;
	jq_start(program->jq, input_for(program, tree, false), 0);
	bool runs_twice = program->numbers.wide.count || change_unchanged(tree);

	if (runs_twice && !program->twin && !(program->twin = compile(program->text, err)))
		die("--jq: %s", err->message);
	if (runs_twice)
		jq_start(program->twin, input_for(program, tree, true), 0);
	program->has_result = false;
	bool is_done = jq_numbers_check(&program->numbers, err) &&
		       take_results(program, runs_twice ? program->twin : NULL, tree, onward, err);

	jq_numbers_end_record(&program->numbers);
	if (is_done && !program->has_result && !program->reads_op &&
	    change_is(tree, SLICE("delete")))
		return fail(
			err,
			"a delete has only its key, and without it a mirror would keep the row; "
			"write select(._op == \"delete\" or ...)");
	return is_done;
}

const struct edit_kind edit_jq = {"jq", parse_jq, .branch = run, .free = free_program,
				  .makes_parts = true};
