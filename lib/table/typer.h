/* Shapes for JSON by its values, as far as no declared columns take them. */
#pragma once

#include "table/cell.h"
#include "table/shape.h"

/* Ready when zeroed. */
struct typer {
	struct known_shape *known; /* by the signature and the declared shape */
	size_t known_count;
	LIST(struct member_check) checks;
	LIST(struct shape *)
	families; /* once shapes are many: those that new ones are merged with */
	struct cell_converter converter;
	struct buf name;
	bool has_retyped, has_read_content;
};

/*
 * The shape of `object`, less the member whose value is `pipe`. It is `declared`, which may be
 * NULL, with a column added for each field that has none, and another type for each that does not
 * take its value. Text is never taken for a time. NULL past the limits of shapes.
 */
struct shape *typer_shape(struct typer *typer, struct shape *declared, const struct value *object,
			  const struct value *pipe, struct error *err);

/* The same for all of an object whose signature, by value_number_kind, is at hand. */
struct shape *typer_signed_shape(struct typer *typer, struct shape *declared,
				 const struct value *object, uint64_t signature, struct error *err);
