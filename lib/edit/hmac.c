/*
 * RFC 2104 on OpenSSL's plain SHA-256, whose state after the secret's block can be copied. Its own
 * HMAC allocates for every text, and that takes longer than the hashing.
 */
#define OPENSSL_API_COMPAT 10101

#include "edit/hmac.h"

#include <openssl/sha.h>

#include "base/alloc.h"

struct hmac {
	SHA256_CTX inner, outer;
};

static void finish(SHA256_CTX hash, struct slice text, uint8_t sum[SHA256_DIGEST_LENGTH])
{
	SHA256_Update(&hash, text.data, text.len);
	SHA256_Final(sum, &hash);
}

static void start(SHA256_CTX *hash, const uint8_t key[SHA256_CBLOCK], uint8_t pad)
{
	uint8_t block[SHA256_CBLOCK];

	for (size_t i = 0; i < sizeof(block); i++)
		block[i] = key[i] ^ pad;
	SHA256_Init(hash);
	SHA256_Update(hash, block, sizeof(block));
}

struct hmac *hmac_new(struct slice secret)
{
	struct hmac *hmac = NEW(struct hmac);
	uint8_t key[SHA256_CBLOCK] = {0};
	SHA256_CTX fresh;

	SHA256_Init(&fresh);
	if (secret.len > sizeof(key))
		finish(fresh, secret, key);
	else
		memcpy(key, secret.data, secret.len);
	start(&hmac->inner, key, 0x36);
	start(&hmac->outer, key, 0x5c);
	return hmac;
}

void hmac_put_hex(struct buf *out, const struct hmac *hmac, struct slice text)
{
	uint8_t sum[SHA256_DIGEST_LENGTH];
	struct slice bytes = {(const char *)sum, sizeof(sum)};

	finish(hmac->inner, text, sum);
	finish(hmac->outer, bytes, sum);
	buf_add_hex(out, bytes);
}
