/* The checksums that clouds ask for. Only reading a body from a file can fail. */
#pragma once

#include "bytes/body.h"

#define SHA256_BYTES 32

/* Appends the SHA-256 in hex. */
bool digest_sha256(struct body body, struct buf *out, struct error *err);

/* The same for bytes that come in pieces. digest_sha256_end frees what the receiver holds. */
struct receiver digest_sha256_begin(void);
void digest_sha256_end(struct receiver hash, struct buf *out);

/* The bytes themselves, cheaply enough for every row. For one thread. */
void digest_sha256_bytes(struct slice bytes, struct buf *out);

/* Appends the MD5 in base64. */
bool digest_md5(struct body body, struct buf *out, struct error *err);

bool digest_crc32c(struct body body, uint32_t *crc, struct error *err);

/* Adds what it gets to `*crc`, which starts at 0. */
struct receiver receiver_of_crc32c(uint32_t *crc);

/* Base64 of four big-endian bytes, as GCS and S3 write it. */
void crc32c_format(struct buf *out, uint32_t crc);
