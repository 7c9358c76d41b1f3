/* Words the reason for a cost that is not sure. */
#include "price/tariff.h"

struct subject {
    char text[COST_NOTE_SIZE + 1];
    size_t len;
};

/* What does not fit is dropped; the note has less room still. */
static void append(struct subject *subject, sb_str text)
{
    size_t len = MIN(text.len, sizeof subject->text - subject->len);

    if (len > 0)
        memcpy(subject->text + subject->len, text.ptr, len);
    subject->len += len;
}

static void append_after(struct subject *subject, const char *words, sb_str text)
{
    if (text.len == 0)
        return;
    if (subject->len > 0)
        append(subject, sb_str_of(words));
    append(subject, text);
}

sb_str tariff_note(const struct tariff *tariff, const sb_model_call_complete *call,
                   struct cost cost, char out[COST_NOTE_SIZE])
{
    struct subject subject = {0};

    if (cost.reason == COST_SURE)
        return (sb_str){0};
    if (cost.reason == COST_UNKNOWN_MODEL) {
        append(&subject, call->model);
        append_after(&subject, " from ", call->provider);
        append_after(&subject, ", ", cost.subject);
    } else if (cost.reason == COST_SIMILAR_MODEL || cost.reason == COST_NO_PROVIDER) {
        append(&subject, call->model);
        append_after(&subject, " as ", tariff->label);
    } else {
        append(&subject, cost.subject);
        append_after(&subject, "=", cost.value);
        append_after(&subject, " in ", tariff->label);
    }
    return cost_note_make(out, cost.reason, (sb_str){subject.text, subject.len});
}
