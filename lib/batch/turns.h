/*
 * An encoder takes a core and much memory, and uploads are many at a time. So the whole process
 * encodes two small objects at a time, or one large one.
 */
#pragma once

#include <stdbool.h>

void encoding_turn_take(bool is_large);
void encoding_turn_end(bool is_large);
