/* Appends the fields of protobuf messages, and OTLP's attributes. A tag is one of WIRE_...,
 * with a field number under 16. */
#ifndef OTLP_PROTO_H
#define OTLP_PROTO_H

#include "common/wire.h"

#include <signalbus/text.h>

enum {
    PROTO_LONGEST_HEAD = 11, /* A tag and a varint. */

    KEY_VALUE_KEY = WIRE_BYTES(1),
    KEY_VALUE_VALUE = WIRE_BYTES(2),
    ANY_STRING = WIRE_BYTES(1),
    ANY_INT = WIRE_VARINT(3),
    ANY_DOUBLE = WIRE_FIXED64(4),
    ANY_ARRAY = WIRE_BYTES(5),
    ARRAY_VALUE = WIRE_BYTES(1),
};

static inline char *proto_write_head(char *at, uint8_t tag, uint64_t number)
{
    *at++ = (char)tag;
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static inline size_t proto_head_size(uint64_t number)
{
    return 1 + (g_bit_storage(number) + 6) / 7;
}

/* The size of a field whose content has `len` bytes. */
static inline size_t proto_size(size_t len)
{
    return proto_head_size(len) + len;
}

/* A number, or the length of a message whose fields the caller appends next. */
static inline void proto_varint(GString *out, uint8_t tag, uint64_t number)
{
    sb_text_end(out, proto_write_head(sb_text_reserve(out, PROTO_LONGEST_HEAD), tag, number));
}

static inline void proto_bytes(GString *out, uint8_t tag, const void *data, size_t len)
{
    proto_varint(out, tag, len);
    sb_text_add(out, data, len);
}

static inline void proto_fixed64(GString *out, uint8_t tag, uint64_t bits)
{
    char *at = sb_text_reserve(out, 1 + sizeof bits);

    *at++ = (char)tag;
    sb_text_end(out, mempcpy(at, &bits, sizeof bits));
}

/* All of a KeyValue but the fields of its value, which take `value_len` bytes. */
static inline void proto_begin_attribute(GString *out, uint8_t tag, sb_str key, size_t value_len)
{
    char *at = sb_text_reserve(out, key.len + 3 * (size_t)PROTO_LONGEST_HEAD);

    at = proto_write_head(at, tag, proto_size(key.len) + proto_size(value_len));
    at = proto_write_head(at, KEY_VALUE_KEY, key.len);
    at = mempcpy(at, key.ptr, key.len);
    sb_text_end(out, proto_write_head(at, KEY_VALUE_VALUE, value_len));
}

static inline void proto_text_attribute(GString *out, uint8_t tag, sb_str key, sb_str text)
{
    proto_begin_attribute(out, tag, key, proto_size(text.len));
    proto_bytes(out, ANY_STRING, text.ptr, text.len);
}

#endif
