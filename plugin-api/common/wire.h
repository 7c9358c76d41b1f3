/* Walks the fields of a protobuf message, checking every length. */
#ifndef COMMON_WIRE_H
#define COMMON_WIRE_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

/* A field's number with its wire type. A known number with another type is an unknown field. */
#define WIRE_VARINT(number) ((number) << 3)
#define WIRE_FIXED64(number) ((number) << 3 | 1)
#define WIRE_BYTES(number) ((number) << 3 | 2)
#define WIRE_FIXED32(number) ((number) << 3 | 5)

/* A cursor stays in registers only if all that it is passed to is inlined. */
#define WIRE_INLINE __attribute__((always_inline)) static inline

struct wire {
    const char *at;
    const char *end;
    const char **cause; /* Set at the first fault. */

    /* The current field. */
    uint64_t tag;
    uint64_t number; /* A varint, or the bits of a fixed64. */
    sb_str bytes;
};

static inline struct wire wire_open(sb_str message, const char **cause)
{
    const char *start = message.ptr ? message.ptr : "";

    return (struct wire){start, start + message.len, cause};
}

/* The message that is the current field. */
static inline struct wire wire_enter(const struct wire *outer)
{
    return (struct wire){outer->bytes.ptr, outer->bytes.ptr + outer->bytes.len, outer->cause};
}

WIRE_INLINE bool wire_take_varint(struct wire *wire, uint64_t *number)
{
    if (G_LIKELY(wire->at < wire->end && (uint8_t)*wire->at < 0x80)) {
        *number = (uint8_t)*wire->at++;
        return true;
    }
    *number = 0;
    for (int shift = 0; shift < 64 && wire->at < wire->end; shift += 7) {
        uint8_t byte = (uint8_t)*wire->at++;

        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

WIRE_INLINE bool wire_take_bytes(struct wire *wire, uint64_t len)
{
    if (len > (size_t)(wire->end - wire->at))
        return false;
    wire->bytes = (sb_str){wire->at, len};
    wire->at += len;
    return true;
}

WIRE_INLINE bool wire_take_value(struct wire *wire)
{
    uint64_t type = wire->tag & 7;

    if (type == WIRE_BYTES(0))
        return wire_take_varint(wire, &wire->number) && wire_take_bytes(wire, wire->number);
    if (type == WIRE_VARINT(0))
        return wire_take_varint(wire, &wire->number);
    if (type != WIRE_FIXED64(0))
        return type == WIRE_FIXED32(0) && wire_take_bytes(wire, sizeof(uint32_t));
    if (!wire_take_bytes(wire, sizeof wire->number))
        return false;
    memcpy(&wire->number, wire->bytes.ptr, sizeof wire->number);
    return true;
}

/* Moves to the next field. False at the end, and at a fault. */
WIRE_INLINE bool wire_next(struct wire *wire)
{
    if (wire->at == wire->end)
        return false;
    if (G_LIKELY(wire_take_varint(wire, &wire->tag) && wire->tag >= WIRE_VARINT(1) &&
                 wire_take_value(wire)))
        return true;
    *wire->cause = "it is not protobuf, or is cut short";
    return false;
}

/* A short cut: takes the next field if it has that one-byte tag and under 128 bytes. */
WIRE_INLINE bool wire_take_short(struct wire *wire, uint8_t tag)
{
    const uint8_t *at = (const uint8_t *)wire->at;
    ptrdiff_t left = wire->end - wire->at - 2;

    if (left < 0 || at[0] != tag || at[1] >= 0x80 || at[1] > left)
        return false;
    wire->at += 2;
    return wire_take_bytes(wire, at[1]);
}

/* Moves to the next field with that tag, unless there has been a fault anywhere. */
static inline bool wire_find(struct wire *wire, uint64_t tag)
{
    while (!*wire->cause && wire_next(wire)) {
        if (wire->tag == tag)
            return true;
    }
    return false;
}

#endif
