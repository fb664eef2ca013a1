/* Allocation that ends the program when memory runs out, so that callers need not check. */
#pragma once

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* One zeroed `type`. */
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* A growable array, empty when zeroed. Free `items` when done. */
#define LIST(type)                                                                                 \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

/* Appends a value. Pointers into the list do not survive it. */
#define LIST_PUSH(list, ...)                                                                       \
	do {                                                                                       \
		if ((list)->count == (list)->capacity) {                                           \
			(list)->capacity = (list)->capacity ? 2 * (list)->capacity : 8;            \
			(list)->items = xrealloc((list)->items, (list)->capacity,                  \
						 sizeof(__typeof__(*(list)->items)));              \
		}                                                                                  \
		(list)->items[(list)->count++] = (__VA_ARGS__);                                    \
	} while (0)

struct strings {
	const char **items;
	size_t count, capacity;
};
