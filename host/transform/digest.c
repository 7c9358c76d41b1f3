#include "transform/digest.h"

#include "base/hash.h"
#include "base/name.h"

#include <glib.h>
#include <nettle/base16.h>

enum {
    PREFIX_LENGTH = sizeof DIGEST_PREFIX - 1,
    SLOT_PAIRS = 256,
    LONGEST_REMEMBERED = 47
};

struct slot {
    uint8_t len;
    char text[LONGEST_REMEMBERED];
    char digits[DIGEST_LENGTH - PREFIX_LENGTH];
};

struct digester {
    struct hmac_sha256_ctx hmac;
    struct slot slots[SLOT_PAIRS][2]; /* The newer comes first. */
};

void digest_key_init(struct digest_key *key, sb_str secret)
{
    hmac_sha256_set_key(&key->start, secret.len, (const uint8_t *)secret.ptr);
}

struct digester *digester_new(const struct digest_key *key)
{
    struct digester *digester = g_new0(struct digester, 1);

    digester->hmac = key->start;
    return digester;
}

G_GNUC_NO_INLINE static void compute(struct digester *digester, sb_str text, char *digits)
{
    uint8_t bytes[DIGEST_BYTES];

    hmac_sha256_update(&digester->hmac, text.len, (const uint8_t *)text.ptr);
    hmac_sha256_digest(&digester->hmac, sizeof bytes, bytes);
    base16_encode_update(digits, sizeof bytes, bytes);
}

static inline bool is_of(const struct slot *slot, sb_str text)
{
    return name_equal(text, (sb_str){slot->text, slot->len});
}

void digester_hash(struct digester *digester, sb_str text, char out[DIGEST_LENGTH])
{
    char *digits = mempcpy(out, DIGEST_PREFIX, PREFIX_LENGTH);

    if (text.len == 0 || text.len > LONGEST_REMEMBERED) {
        compute(digester, text, digits);
        return;
    }
    struct slot *slot = digester->slots[hash_64(text.ptr, text.len, 0) % SLOT_PAIRS];
    if (is_of(&slot[1], text)) {
        slot++;
    } else if (!is_of(slot, text)) {
        slot[1] = slot[0];
        slot->len = (uint8_t)text.len;
        memcpy(slot->text, text.ptr, text.len);
        compute(digester, text, slot->digits);
    }
    memcpy(digits, slot->digits, sizeof slot->digits);
}

bool digest_is_hash(sb_str text)
{
    if (text.len != DIGEST_LENGTH || memcmp(text.ptr, DIGEST_PREFIX, PREFIX_LENGTH) != 0)
        return false;
    for (size_t i = PREFIX_LENGTH; i < text.len; i++) {
        if (!g_ascii_isxdigit(text.ptr[i]))
            return false;
    }
    return true;
}
