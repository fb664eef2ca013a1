/* Hints to the compiler, for the few loops that a profile has shown to need them. */
#pragma once

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* A step of such a loop. It is always inlined, so that the loop's state stays in registers. */
#define HOT static inline __attribute__((always_inline))
