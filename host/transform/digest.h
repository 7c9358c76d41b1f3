/* Keyed hashes of text: "hmac:" and the first 32 hexadecimal digits of its HMAC-SHA-256.
 *
 * They are stored and compared between hosts, so they must never change. */
#ifndef HOST_TRANSFORM_DIGEST_H
#define HOST_TRANSFORM_DIGEST_H

#include <nettle/hmac.h>
#include <signalbus/base.h>
#include <stdbool.h>

#define DIGEST_PREFIX "hmac:"

enum {
    DIGEST_BYTES = 16,
    DIGEST_LENGTH = sizeof DIGEST_PREFIX - 1 + DIGEST_BYTES + DIGEST_BYTES
};

struct digest_key {
    struct hmac_sha256_ctx start;
};

void digest_key_init(struct digest_key *key, sb_str secret);

/* Remembers recent hashes, since users and runs recur. For one thread at a time; g_free() it. */
struct digester;

struct digester *digester_new(const struct digest_key *key);
void digester_hash(struct digester *digester, sb_str text, char out[DIGEST_LENGTH]);

/* Whether the text is such a hash, from any host. */
bool digest_is_hash(sb_str text);

#endif
