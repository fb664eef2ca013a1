/* The AVX2 loops behind base64.h and utf8.h. Call them only if cpu_has_avx2. */
#pragma once

#include "base/cpu.h"
#include "base/slice.h"

/*
 * Each converts whole blocks from the start of its input and returns how many input bytes that
 * was. Decoding stops at anything outside the standard alphabet, and may write 8 spare bytes.
 */
size_t base64_encode_avx2(char *to, struct slice bytes);
size_t base64_decode_avx2(char *to, struct slice text);

/* For 16 bytes or more. */
bool utf8_valid_avx2(struct slice text);
