#include "event/cost_reasons.h"

#include <inttypes.h>
#include <signalbus/cut.h>
#include <stdlib.h>

static struct cost_reason_sum *find_sum(struct cost_reasons *reasons, sb_str note)
{
    for (size_t i = 0; i < reasons->count; i++) {
        struct cost_reason_sum *sum = &reasons->sums[i];

        if (sum->note[note.len] == '\0' && memcmp(sum->note, note.ptr, note.len) == 0)
            return sum;
    }
    return NULL;
}

static struct cost_reason_sum *open_sum(struct cost_reasons *reasons, sb_str note)
{
    struct cost_reason_sum *sum = find_sum(reasons, note);

    if (!sum && reasons->count >= COST_REASONS_NOTES) {
        note = cost_note_of(cost_note_reason(note));
        sum = find_sum(reasons, note);
    }
    if (!sum) {
        sum = &reasons->sums[reasons->count++];
        memcpy(sum->note, note.ptr, note.len);
    }
    return sum;
}

void cost_reasons_add(struct cost_reasons *reasons, const sb_model_call_complete *call)
{
    if (call->cost_note.len == 0)
        return;
    struct cost_reason_sum *sum =
        open_sum(reasons, sb_str_cut(call->cost_note, COST_NOTE_SIZE - 1));

    sum->calls++;
    sum->unpriced_calls += call->cost_source == SB_COST_UNPRICED;
    sum->picousd += (uint64_t)call->cost_picousd;
}

static int compare_sums(const void *a, const void *b)
{
    const struct cost_reason_sum *left = a;
    const struct cost_reason_sum *right = b;

    if (left->calls != right->calls)
        return left->calls > right->calls ? -1 : 1;
    return strcmp(left->note, right->note);
}

static struct cost_reasons in_order(const struct cost_reasons *reasons)
{
    struct cost_reasons sorted = *reasons;

    qsort(sorted.sums, sorted.count, sizeof *sorted.sums, compare_sums);
    return sorted;
}

void cost_reasons_write_text(const struct cost_reasons *reasons, GString *out)
{
    struct cost_reasons sorted = in_order(reasons);

    for (size_t i = 0; i < sorted.count; i++) {
        const struct cost_reason_sum *sum = &sorted.sums[i];

        g_string_append_printf(out, "%" PRIu64 " %s, ", sum->calls,
                               sum->calls == 1 ? "call" : "calls");
        if (sum->unpriced_calls == sum->calls) {
            sb_text_puts(out, "unpriced");
        } else {
            sb_text_puts(out, "guessed at $");
            sb_text_usd(out, sum->picousd, 2);
        }
        g_string_append_printf(out, ": %s\n  cure: %s\n", sum->note,
                               cost_note_cure(sb_str_of(sum->note)));
    }
}

void cost_reasons_write_json(const struct cost_reasons *reasons, struct json_writer *json,
                             const char *key)
{
    struct cost_reasons sorted = in_order(reasons);

    json_begin_array(json, key);
    for (size_t i = 0; i < sorted.count; i++) {
        const struct cost_reason_sum *sum = &sorted.sums[i];

        json_begin_object(json, NULL);
        json_put_string(json, "note", sum->note);
        json_put_uint(json, "calls", sum->calls);
        json_put_uint(json, "unpriced_calls", sum->unpriced_calls);
        json_put_usd(json, "cost_usd", sum->picousd);
        json_put_string(json, "cure", cost_note_cure(sb_str_of(sum->note)));
        json_end_object(json);
    }
    json_end_array(json);
}
