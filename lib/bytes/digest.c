#include "bytes/digest.h"

#include <openssl/evp.h>

#include "base/base64.h"

static bool add_to_hash(void *hash, struct slice bytes, struct error *err)
{
	return EVP_DigestUpdate(hash, bytes.data, bytes.len) || fail(err, "a checksum failed");
}

struct receiver digest_sha256_begin(void)
{
	EVP_MD_CTX *hash = EVP_MD_CTX_new();

	if (!hash || !EVP_DigestInit_ex(hash, EVP_sha256(), NULL))
		die("OpenSSL has no SHA-256");
	return (struct receiver){add_to_hash, hash};
}

void digest_sha256_end(struct receiver hash, struct buf *out)
{
	unsigned char sum[SHA256_BYTES];

	EVP_DigestFinal_ex(hash.context, sum, NULL);
	EVP_MD_CTX_free(hash.context);
	buf_add_hex(out, (struct slice){(char *)sum, sizeof(sum)});
}

bool digest_sha256(struct body body, struct buf *out, struct error *err)
{
	struct receiver hash = digest_sha256_begin();
	bool ok = body_send(body, hash, err);

	digest_sha256_end(hash, out);
	return ok;
}

bool digest_md5(struct body body, struct buf *out, struct error *err)
{
	EVP_MD_CTX *hash = EVP_MD_CTX_new();
	/* It guards no secret, so it is allowed under FIPS too. */
	EVP_MD *md5 = EVP_MD_fetch(NULL, "MD5", "-fips");
	unsigned char sum[EVP_MAX_MD_SIZE];
	unsigned size;
	bool ok = ((hash && md5 && EVP_DigestInit_ex(hash, md5, NULL)) ||
		   fail(err, "OpenSSL offers no MD5")) &&
		  body_send(body, (struct receiver){add_to_hash, hash}, err) &&
		  (EVP_DigestFinal_ex(hash, sum, &size) || fail(err, "MD5 failed"));

	if (ok)
		base64_encode(out, (struct slice){(const char *)sum, size});
	EVP_MD_free(md5);
	EVP_MD_CTX_free(hash);
	return ok;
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
