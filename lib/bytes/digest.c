#include "bytes/digest.h"

#include <openssl/evp.h>

#include "base/base64.h"

static bool add_to_hash(void *hash, struct slice bytes, struct error *err)
{
	return EVP_DigestUpdate(hash, bytes.data, bytes.len) || fail(err, "a checksum failed");
}

static struct receiver begin(const char *name, const char *properties)
{
	EVP_MD_CTX *hash = EVP_MD_CTX_new();
	EVP_MD *type = EVP_MD_fetch(NULL, name, properties);

	if (!hash || !type || !EVP_DigestInit_ex(hash, type, NULL))
		die("OpenSSL offers no %s", name);
	EVP_MD_free(type);
	return (struct receiver){add_to_hash, hash};
}

static void end(struct receiver hash, void (*spell)(struct buf *, struct slice), struct buf *out)
{
	unsigned char sum[EVP_MAX_MD_SIZE];
	unsigned size;

	if (!EVP_DigestFinal_ex(hash.context, sum, &size))
		die("a checksum failed");
	EVP_MD_CTX_free(hash.context);
	spell(out, (struct slice){(char *)sum, size});
}

static bool digest(struct body body, struct receiver hash,
		   void (*spell)(struct buf *, struct slice), struct buf *out, struct error *err)
{
	bool ok = body_send(body, hash, err);

	end(hash, spell, out);
	return ok;
}

struct receiver digest_sha256_begin(void)
{
	return begin("SHA-256", NULL);
}

void digest_sha256_end(struct receiver hash, struct buf *out)
{
	end(hash, buf_add_hex, out);
}

bool digest_sha256(struct body body, struct buf *out, struct error *err)
{
	return digest(body, digest_sha256_begin(), buf_add_hex, out, err);
}

/* It guards no secret, so it is allowed under FIPS too. */
bool digest_md5(struct body body, struct buf *out, struct error *err)
{
	return digest(body, begin("MD5", "-fips"), base64_encode, out, err);
}

void digest_sha256_bytes(struct slice bytes, struct buf *out)
{
	static EVP_MD_CTX *hash;

	if (!hash)
		hash = digest_sha256_begin().context;
	/* Without a type, OpenSSL keeps the one that it has, and spares the look-up. */
	if (!EVP_DigestInit_ex(hash, NULL, NULL) ||
	    !EVP_DigestUpdate(hash, bytes.data, bytes.len) ||
	    !EVP_DigestFinal_ex(hash, (unsigned char *)buf_reserve(out, SHA256_BYTES), NULL))
		die("SHA-256 failed");
	out->len += SHA256_BYTES;
}
