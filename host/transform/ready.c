#include "transform/ready.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    SHORTEST_CARD = 13,
    LONGEST_CARD = 19,
    FIRST_GROUP = 4,
    SHORTEST_GROUP = 3,
    LONGEST_GROUP = 6,
};

/* Each starts only at the start of a word and gives nothing back, so the time is linear.
 * A new prefix may need a clue in clues.c. */
static const char API_KEYS[] =
    "(?<![A-Za-z0-9])(?:"
    "(?:sk|pk|rk|xai|pplx|csk|nvapi|glpat|tvly|xox[abeprs]|xapp)-(?=[\\w-]{0,80}[0-9A-Z])"
    "[\\w-]{20,}+"
    "|(?:[spr]k_(?:live|test)|gh[opsur]|github_pat|hf|gsk|r8|npm|whsec|lsv2_[ps][tk])_"
    "(?=\\w{0,80}[0-9A-Z])\\w{20,}+"
    "|A[KS]IA[0-9A-Z]{16}(?![A-Za-z0-9])"
    "|AIza[\\w-]{35,}+"
    "|(?<![_-])eyJ[\\w-]{8,}+\\.[\\w-]{8,}+\\.[\\w-]*+"
    "|[Bb]earer \\K(?=[\\w.~+/-]{0,80}[0-9])[\\w.~+/-]{16,}+=*+)"
    "|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*+(?:-(?!----)[^-]*+)*+(?:-----END [A-Z "
    "]++-----)?";

/* The first four digits, and the lengths, of the card networks' numbers. */
static const struct {
    int low;
    int high;
    size_t shortest;
    size_t longest;
} issuers[] = {
    {2200, 2720, 16, 16},                                             /* Mir, Mastercard */
    {3000, 3099, 14, 16},                                             /* Diners Club */
    {3400, 3499, 15, 15},                                             /* American Express */
    {3500, 3599, 16, 19},                                             /* JCB */
    {3600, 3699, 14, 16},                                             /* Diners Club */
    {3700, 3799, 15, 15},                                             /* American Express */
    {3800, 3999, 14, 16},                                             /* Diners Club */
    {4000, 4999, 13, 13},                                             /* Visa */
    {4000, 4999, 16, 16}, {4000, 4999, 19, 19}, {5000, 5899, 16, 16}, /* Mastercard, Maestro */
    {6000, 6999, 16, 19}, /* Discover, UnionPay, RuPay, Maestro */
};

static bool passes_luhn(const uint8_t *digits, size_t count)
{
    int sum = 0;

    for (size_t i = 0; i < count; i++) {
        int value = digits[count - 1 - i] * (i % 2 ? 2 : 1);

        sum += value > 9 ? value - 9 : value;
    }
    return sum % 10 == 0;
}

static bool is_card(const uint8_t *digits, size_t count)
{
    if (count < SHORTEST_CARD)
        return false;
    int prefix = digits[0] * 1000 + digits[1] * 100 + digits[2] * 10 + digits[3];
    for (size_t i = 0; i < G_N_ELEMENTS(issuers); i++) {
        if (prefix >= issuers[i].low && prefix <= issuers[i].high && count >= issuers[i].shortest &&
            count <= issuers[i].longest)
            return passes_luhn(digits, count);
    }
    return false;
}

static char char_at(sb_str text, size_t at)
{
    if (at >= text.len)
        return '\0';
    return text.ptr[at];
}

static size_t gap_length(sb_str text, size_t at)
{
    char c = char_at(text, at);

    if (c == NO_BREAK_SPACE[0])
        return char_at(text, at + 1) == NO_BREAK_SPACE[1] ? 2 : 0;
    return c == ' ' || c == '-' || c == '.' || c == '+';
}

/* The end of the longest card number at `at`, or 0. It is one group, or groups as on a card. */
static size_t card_end(sb_str text, size_t at)
{
    uint8_t digits[LONGEST_CARD];
    size_t count = 0;
    size_t end = 0;

    for (;;) {
        size_t before = count;

        for (; g_ascii_isdigit(char_at(text, at)); at++) {
            if (count == LONGEST_CARD)
                return end;
            digits[count++] = (uint8_t)(text.ptr[at] - '0');
        }
        size_t group = count - before;
        if (before > 0 && (group < SHORTEST_GROUP || group > LONGEST_GROUP))
            return end;
        if (is_card(digits, count) && !g_ascii_isalpha(char_at(text, at)))
            end = at;
        if ((before == 0 && group != FIRST_GROUP) || !gap_length(text, at))
            return end;
        at += gap_length(text, at);
    }
}

/* The inside of a word, a hexadecimal id or a decimal fraction is no card. */
static bool starts_number(sb_str text, size_t at)
{
    char before = char_at(text, at - 1);

    return !g_ascii_isalnum(before) && !(before == '.' && g_ascii_isdigit(char_at(text, at - 2)));
}

static bool find_card(sb_str text, size_t from, struct range *found)
{
    for (size_t at = from; at + SHORTEST_CARD <= text.len; at++) {
        if (g_ascii_isdigit(text.ptr[at]) && starts_number(text, at)) {
            *found = (struct range){at, card_end(text, at)};
            if (found->end)
                return true;
        }
        while (at < text.len && g_ascii_isalnum(text.ptr[at]))
            at++;
    }
    return false;
}

/* Scripts that put no space between words are left out, or a sentence would go with the address. */
static bool is_letter(const char *at, const char *end)
{
    if (!(*at & 0x80))
        return g_ascii_isalnum(*at);
    gunichar c = g_utf8_get_char_validated(at, end - at);

    return c < 0x2000 && (g_unichar_isalpha(c) || g_unichar_ismark(c));
}

static const char *mailbox_start(const char *first, const char *sign)
{
    const char *start = sign;

    for (const char *before; (before = g_utf8_find_prev_char(first, start)); start = before) {
        bool is_apostrophe = *before == '\'' && before > first && g_ascii_isalpha(before[-1]);

        if (!is_letter(before, sign) && !is_apostrophe && !(*before && strchr("._%+-", *before)))
            break;
    }
    return start;
}

/* NULL unless it has a dot, and two letters after the last. */
static const char *domain_end(const char *start, const char *limit)
{
    const char *end = NULL;
    const char *label = start;
    bool is_word = false;

    for (const char *at = start; at < limit; at = g_utf8_next_char(at)) {
        if (*at == '.' && at > label) {
            label = at + 1;
            is_word = true;
        } else if (*at == '-' || g_ascii_isdigit(*at)) {
            is_word = false;
        } else if (!is_letter(at, limit)) {
            break;
        } else if (is_word && at > label) {
            end = g_utf8_next_char(at);
        }
    }
    return end;
}

static bool find_email(sb_str text, size_t from, struct range *found)
{
    const char *first = text.ptr + from;
    const char *limit = text.ptr + text.len;

    for (const char *sign = first; (sign = memchr(sign, '@', (size_t)(limit - sign))); sign++) {
        const char *start = mailbox_start(first, sign);
        const char *end = start < sign ? domain_end(sign + 1, limit) : NULL;

        if (end) {
            *found = (struct range){(size_t)(start - text.ptr), (size_t)(end - text.ptr)};
            return true;
        }
    }
    return false;
}

const struct ready_mask ready_masks[] = {
    {"api_keys", "[api_key]", CLUE_KEY_PREFIX, .pattern = API_KEYS},
    {"cards", "[card]", CLUE_DIGITS, .find = find_card},
    {"emails", "[email]", CLUE_AT_SIGN, .find = find_email},
    {0},
};
