#include "common/cost_note.h"

#include <glib.h>
#include <signalbus/cut.h>

#define SEPARATOR ": "
// clang-format off
#define WORDS(text) {text, sizeof(text) - 1}
// clang-format on

// clang-format off
static const struct {
    sb_str words;
    const char *cure;
} reasons[COST_REASONS] = {
    [COST_NO_USAGE] = {WORDS("no usage"),
        "have the producer send usage (for an OpenAI stream, set include_usage) or cost_usd"},
    [COST_UNKNOWN_MODEL] = {WORDS("no price for model"),
        "run `signalbus prices update`, or give it rates or an alias in a [price NAME] section"},
    [COST_SIMILAR_MODEL] = {WORDS("priced as a similar name"),
        "run `signalbus prices update`, or give it rates or an alias in a [price NAME] section"},
    [COST_NO_PROVIDER] = {WORDS("no provider for model"),
        "send provider, or set default_provider in [prices]"},
    [COST_NO_RATE] = {WORDS("no rate for unit"),
        "set that rate in a [price NAME] section"},
    [COST_NO_CONDITION_RATE] = {WORDS("no rate for condition"),
        "run `signalbus prices update`, or set the rates or a tier_discount in a [price NAME] section"},
    [COST_DOUBTFUL_RATE] = {WORDS("doubtful rate"),
        "set the model's rates in a [price NAME] section"},
    [COST_UNKNOWN_COUNT] = {WORDS("unknown count"),
        "run `signalbus prices update`, send the count under a unit's name, or send cost_usd"},
    [COST_TOO_LARGE] = {WORDS("cost too large"),
        "check the counts and the rates: one event cannot cost over $9,223,372"},
    [COST_ESTIMATE] = {WORDS("producer's estimate"),
        "send usage, and give the model rates or an alias in a [price NAME] section"},
    [COST_MISSING_COUNT] = {WORDS(COST_NOTE_MISSING_COUNT),
        "use an instrumentation that sends this count, or send cost_usd"},
    [COST_DOUBTFUL_COUNT] = {WORDS(COST_NOTE_DOUBTFUL_COUNT),
        "its producer miscounts: add another instrumentation of the model's client"},
    [COST_UNREADABLE_COUNT] = {WORDS("unreadable count"),
        "have the producer send a whole number from 0 to 10^15"},
    [COST_CONTRADICTION] = {WORDS(COST_NOTE_CONTRADICTION),
        "send the usage as the model's API returned it, or send cost_usd"},
    [COST_USAGE_TOO_LARGE] = {WORDS("usage past a limit"),
        "send fewer or smaller counts, or send cost_usd"},
    [COST_MARKED_UNSURE] = {WORDS("usage marked unsure"),
        "have the producer send complete counts, or cost_usd"},
    [COST_RUN_UNPRICED] = {WORDS("run has no priced calls"),
        "send its calls with its agent_id, and cure their notes"},
    [COST_RUN_UNSURE] = {WORDS("run has guessed or unpriced calls"),
        "cure the notes of its calls"},
    [COST_RUN_PARTIAL] = {WORDS("run lacks some calls"),
        "send a run's calls before its end; the totals of calls are not affected"},
    [COST_NO_REASON_KEPT] = {WORDS("no reason was kept"),
        "run `signalbus report --recompute`"},
};
// clang-format on

sb_str cost_note_of(enum cost_reason reason)
{
    return reasons[reason].words;
}

static char *put_printable(char *out, sb_str text)
{
    const char *end = text.ptr + text.len;

    for (const char *at = text.ptr; at < end;) {
        if (g_ascii_isprint(*at)) {
            *out++ = *at++;
            continue;
        }
        gunichar character = g_utf8_get_char_validated(at, end - at);
        if (g_unichar_validate(character) && g_unichar_isprint(character)) {
            out += g_unichar_to_utf8(character, out);
            at = g_utf8_next_char(at);
        } else {
            *out++ = '?';
            at++;
        }
    }
    return out;
}

sb_str cost_note_make(char out[COST_NOTE_SIZE], enum cost_reason reason, sb_str subject)
{
    sb_str words = reasons[reason].words;
    char *end = mempcpy(out, words.ptr, words.len);

    if (subject.len > 0) {
        end = stpcpy(end, SEPARATOR);
        end = put_printable(end, sb_str_cut(subject, (size_t)(out + COST_NOTE_SIZE - 1 - end)));
    }
    *end = '\0';
    return (sb_str){out, (size_t)(end - out)};
}

enum cost_reason cost_note_reason(sb_str note)
{
    const char *colon = note.ptr ? memchr(note.ptr, SEPARATOR[0], note.len) : NULL;

    if (colon)
        note.len = (size_t)(colon - note.ptr);
    for (enum cost_reason reason = COST_SURE + 1; reason < COST_REASONS; reason++) {
        if (sb_str_equal(note, reasons[reason].words))
            return reason;
    }
    return COST_NO_REASON_KEPT;
}

sb_str cost_note_subject(sb_str note)
{
    const char *found = note.ptr ? memmem(note.ptr, note.len, SEPARATOR, strlen(SEPARATOR)) : NULL;

    if (!found)
        return (sb_str){0};
    const char *subject = found + strlen(SEPARATOR);
    return (sb_str){subject, (size_t)(note.ptr + note.len - subject)};
}

const char *cost_note_cure(sb_str note)
{
    return reasons[cost_note_reason(note)].cure;
}
