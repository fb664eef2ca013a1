/* Hints to the compiler, for the few loops that a profile has shown to need them. */
#pragma once

#include <stdint.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* A step of such a loop. It is always inlined, so that the loop's state stays in registers. */
#define HOT static inline __attribute__((always_inline))

/* Any address will do. gcc would use the instruction only if told that every processor has it. */
static inline void prefetch_to_write(uintptr_t address)
{
#ifdef __x86_64__
	__asm__("prefetchw (%0)" : : "r"(address));
#else
	__builtin_prefetch((const void *)address, 1); // NOLINT(performance-no-int-to-ptr)
#endif
}
