#include "otlp/item.h"

#include "base/hash.h"
#include "base/name.h"
#include "common/clock.h"
#include "common/decimal.h"
#include "otlp/names.h"
#include "otlp/rank.h"
#include "otlp/text.h"

#include <math.h>

_Static_assert(FACT_COUNT <= 64, "item.given has a bit for each fact");

void item_init(struct item *item, bool is_log, sb_str scope, const struct options *options)
{
    memset(item, 0, offsetof(struct item, ranks));
    item->is_log = is_log;
    item->scope = scope;
    item->options = options;
}

/* A bit for each rule that reads the attribute. */
static uint32_t label_rules(const struct options *options, sb_str key)
{
    uint32_t rules = 0;

    for (size_t i = 0; i < options->label_count; i++)
        rules |= (uint32_t)name_equal(key, options->labels[i].attribute) << i;
    return rules;
}

unsigned item_rank(struct item *item, sb_str key)
{
    unsigned rank = item->is_log ? rank_in_log(key) : rank_in_span(key, &item->has_foreign_count);

    if (item->options->label_lengths >> key.len % 64 & 1 && label_rules(item->options, key))
        return rank | RANK_LABEL;
    return rank;
}

static void add_label(struct item *item, sb_str key, const struct any *value)
{
    uint32_t rules = label_rules(item->options, key);

    item->labels_given |= rules;
    for (; rules; rules &= rules - 1)
        item->labels[__builtin_ctz(rules)] = *value;
}

static void add_usage(struct item *item, size_t prefix_len, sb_str key, const struct any *value)
{
    sb_str rest = {key.ptr + prefix_len, key.len - prefix_len};

    if (item->usage_count < ITEM_MAX_USAGE)
        item->usage[item->usage_count] =
            (struct usage_attribute){usage_key_find_path(rest), rest, *value};
    item->usage_count++;
}

/* Of two with one meaning, the first stands, unless the second is said to be usage. */
static void add_loose_count(struct item *item, size_t prefix_len, sb_str key,
                            const struct any *value)
{
    sb_str prefix = {key.ptr, prefix_len};
    sb_str rest = {key.ptr + prefix_len, key.len - prefix_len};

    if (name_has_word(prefix, limit_words))
        return;
    if (text_ends_with(rest, "_used"))
        rest.len -= strlen("_used");
    const struct usage_key *row = usage_key_find_path(rest);
    for (size_t i = 0; row && i < item->loose_count; i++) {
        if (!item->loose[i].row || item->loose[i].row->meaning != row->meaning)
            continue;
        if (text_ends_with(prefix, "usage."))
            item->loose[i] = (struct usage_attribute){row, rest, *value};
        return;
    }
    if (item->loose_count < ITEM_MAX_LOOSE)
        item->loose[item->loose_count++] = (struct usage_attribute){row, rest, *value};
}

/* An attribute with no value, or an empty one, counts as missing. */
static bool is_blank(const struct any *value)
{
    return value->kind == ANY_NONE || (value->kind == ANY_TEXT && value->text.len == 0);
}

uint64_t any_hash(sb_str key, const struct any *value)
{
    uint64_t seed = hash_64(key.ptr, key.len, 0);

    if (value->kind == ANY_NONE)
        return seed;
    return value->kind == ANY_TEXT ? hash_64(value->text.ptr, value->text.len, seed)
                                   : hash_64(&value->integer, sizeof(int64_t), seed);
}

/* In any case. The first comparison is the quick one, and nearly always enough. */
static bool is_same_word(sb_str a, sb_str b)
{
    return a.len == b.len && (name_equal(a, b) || g_ascii_strncasecmp(a.ptr, b.ptr, a.len) == 0);
}

/* A producer may give a kind a version: tool.v2. */
static sb_str without_version(sb_str word)
{
    if (word.len > strlen(".v2") && g_ascii_isdigit(word.ptr[word.len - 1]) &&
        text_ends_with((sb_str){word.ptr, word.len - 1}, ".v"))
        word.len -= strlen(".v2");
    return word;
}

static const struct mark *find_mark(const struct item *item, const struct mark *mark,
                                    const struct any *value)
{
    if (value->kind != ANY_TEXT)
        return NULL;
    for (sb_str word = without_version(value->text); mark->value.ptr; mark++) {
        if (is_same_word(mark->value, word) &&
            (!mark->scope || text_starts_with(item->scope, mark->scope)))
            return mark;
    }
    return NULL;
}

static bool is_call(const struct mark *mark)
{
    return mark->role == ROLE_MODEL || mark->role == ROLE_TOOL;
}

/* A client may write its call onto the framework's span that it runs in. */
static bool outranks(const struct item *item, const struct mark *mark, unsigned rank)
{
    if (is_call(mark) && item->mark->role == ROLE_FRAMEWORK)
        return true;
    if (is_call(item->mark) && mark->role == ROLE_FRAMEWORK)
        return false;
    return rank <= item->ranks[FACT_MARK];
}

/* False if the attribute does not become the item's mark. */
static bool take_mark(struct item *item, unsigned rank, const struct any *value)
{
    item->has_mark_key |= !spelling_by_rank[rank]->is_on_any_span;
    /* A log record may carry its span's attributes, so only its name marks it. */
    if (item->is_log != (rank >= first_log_rank))
        return false;
    if (item->is_log && value->kind == ANY_TEXT)
        item->name = value->text;

    const struct mark *mark = find_mark(item, spelling_by_rank[rank]->marks, value);
    if (!mark && !item->is_log && !spelling_by_rank[rank]->is_on_any_span)
        mark = find_mark(item, common_kinds, value);
    if (!mark || (item->mark && !outranks(item, mark, rank)))
        return false;
    item->mark = mark;
    return true;
}

/* Some producers write every value as JSON. */
static bool is_quoted(const struct any *value)
{
    sb_str text = value->text;

    return value->kind == ANY_TEXT && text.ptr[0] == '"' && text.len > 2 &&
           text.ptr[text.len - 1] == '"';
}

static bool is_printed_object(const struct any *value)
{
    return value->kind == ANY_TEXT && strchr("{[<", value->text.ptr[0]);
}

void item_add(struct item *item, unsigned rank, sb_str key, const struct any *value)
{
    if (is_blank(value))
        return;
    if (rank & RANK_LABEL) {
        add_label(item, key, value);
        rank -= RANK_LABEL;
        if (rank == 0)
            return;
    }
    /* A sum, because a relay may put attributes in another order. */
    if (item->is_log)
        item->digest += any_hash(key, value);
    if (rank & RANK_LOOSE) {
        add_loose_count(item, rank - RANK_LOOSE - RANK_USAGE, key, value);
    } else if (rank >= RANK_USAGE) {
        if (item->usage_is_of_events)
            item->usage_count = 0;
        item->usage_is_of_events = false;
        add_usage(item, rank - RANK_USAGE, key, value);
    }
    if (rank >= RANK_UNKNOWN)
        return;

    const struct spelling *row = spelling_by_rank[rank];
    struct any unquoted;
    if (is_quoted(value) && row->fact != FACT_TOOL_INPUT) {
        unquoted = (struct any){ANY_TEXT, .text = {value->text.ptr + 1, value->text.len - 2}};
        value = &unquoted;
    }
    if (row->is_end && is_printed_object(value) && !(FACTS_OF_OBJECTS >> row->fact & 1))
        return;
    if (row->fact == FACT_MARK) {
        if (!take_mark(item, rank, value))
            return;
    } else if (item_has(item, row->fact) && item->ranks[row->fact] < rank) {
        return;
    }
    item->given |= UINT64_C(1) << row->fact;
    item->ranks[row->fact] = (uint8_t)rank;
    item->facts[row->fact] = *value;
}

static bool counts_input(const struct usage_key *row)
{
    return row && (row->meaning == MEANS_INPUT || row->meaning == MEANS_PROMPT);
}

/* A stream's events may repeat a count as it grows, so the last one stands. */
static void add_usage_from_event(struct item *item, size_t prefix_len, sb_str key,
                                 const struct any *value)
{
    sb_str rest = {key.ptr + prefix_len, key.len - prefix_len};

    if (item->usage_count > 0 && !item->usage_is_of_events)
        return;
    item->usage_is_of_events = true;
    for (size_t i = 0; i < MIN(item->usage_count, ITEM_MAX_USAGE); i++) {
        struct usage_attribute *known = &item->usage[i];

        if (!sb_str_equal(known->key, rest))
            continue;
        if (counts_input(known->row) && any_hash(rest, &known->value) != any_hash(rest, value))
            item->events_differ_in_input = true;
        known->value = *value;
        return;
    }
    add_usage(item, prefix_len, key, value);
}

/* 0 unless the key lies in the usage of a reply whose members are attributes each. */
static size_t reply_usage_prefix(sb_str key)
{
    for (const sb_str *name = flat_usage_names; name->ptr; name++) {
        const char *found = memmem(key.ptr, MIN(key.len, TEXT_MAX_NAME), name->ptr, name->len);

        if (found)
            return (size_t)(found - key.ptr) + name->len;
    }
    return 0;
}

static bool names_model_or_reply(unsigned rank)
{
    return rank > 0 && rank < first_log_rank &&
           (spelling_by_rank[rank]->fact == FACT_MODEL ||
            spelling_by_rank[rank]->fact == FACT_RESPONSE_ID);
}

void item_add_from_event(struct item *item, sb_str key, const struct any *value)
{
    bool is_text = value->kind == ANY_TEXT;

    if (is_blank(value) || (is_text && sb_str_equal(value->text, sb_str_of("null"))))
        return;
    unsigned rank = rank_in_event(key);
    size_t reply_prefix = reply_usage_prefix(key);

    if (names_model_or_reply(rank)) {
        item_add(item, rank, key, value);
    } else if (rank >= RANK_USAGE) {
        add_usage_from_event(item, rank - RANK_USAGE, key, value);
    } else if (reply_prefix) {
        item->events_have_reply = true;
        add_usage_from_event(item, reply_prefix, key, value);
    } else if (rank_is_bare_usage(key) && usage_key_find_path(key)) {
        add_usage_from_event(item, 0, key, value);
    } else if (is_text && sb_str_equal(key, sb_str_of("exception.type"))) {
        item->exception_type = value->text;
    }
}

void item_set_event_name(struct item *item, sb_str name)
{
    sb_str key = sb_str_of("event.name");

    item_add(item, item_rank(item, key), key, &(struct any){ANY_TEXT, .text = name});
}

sb_str item_key(const struct item *item, enum fact fact)
{
    return spelling_by_rank[item->ranks[fact]]->key;
}

bool item_is_instant(const struct item *item)
{
    return item->status != STATUS_ERROR && item->end_ns - item->start_ns < NS_PER_MS;
}

bool item_has_tokens(const struct item *item)
{
    for (size_t i = 0; i < MIN(item->usage_count, ITEM_MAX_USAGE); i++) {
        const struct usage_key *row = item->usage[i].row;

        if (counts_input(row) || (row && row->meaning == MEANS_OUTPUT))
            return true;
    }
    return false;
}

/* Before the conventions had a field for an event's name, some producers sent it as the body. */
static void mark_by_body(struct item *item)
{
    const struct spelling *row = spelling_by_rank[first_log_rank];

    item->mark = find_mark(item, row->marks, &(struct any){ANY_TEXT, .text = item->body});
    item->ranks[FACT_MARK] = (uint8_t)first_log_rank;
    if (item->mark)
        item->name = item->mark->value;
}

/* A model call must also name its model. Any other span must have the type as its first word. */
static void mark_by_type(struct item *item)
{
    const struct mark *mark = find_mark(item, common_kinds, &item->facts[FACT_TYPE]);

    if (!mark)
        return;
    size_t len = mark->value.len;
    bool is_named_so = item->name.len > len && item->name.ptr[len] == ' ' &&
                       is_same_word(mark->value, (sb_str){item->name.ptr, len});
    if (mark->role == ROLE_MODEL ? !item_has(item, FACT_MODEL) : !is_named_so)
        return;
    item->mark = mark;
    item->given |= UINT64_C(1) << FACT_MARK;
    item->ranks[FACT_MARK] = item->ranks[FACT_TYPE];
    item->facts[FACT_MARK] = item->facts[FACT_TYPE];
}

/* Google's ADK, before it followed the conventions: "agent_run [NAME]". */
static void take_type_from_name(struct item *item)
{
    sb_str key = sb_str_of("type");

    if (text_starts_with(item->name, "agent_run ["))
        item_add(item, item_rank(item, key), key,
                 &(struct any){ANY_TEXT, .text = sb_str_of("agent_run")});
}

void item_finish(struct item *item)
{
    if (!item->is_log && !item->mark)
        take_type_from_name(item);
    if (!item->is_log && !item->mark && item_has(item, FACT_TYPE))
        mark_by_type(item);
    if (item->is_log && !item->name.ptr)
        mark_by_body(item);
    if (item->loose_count == 0 || item_has_tokens(item) || item_has(item, FACT_USAGE_TEXT))
        return;
    for (size_t i = 0; i < item->loose_count && item->usage_count < ITEM_MAX_USAGE; i++)
        item->usage[item->usage_count++] = item->loose[i];
    item->usage_is_loose = true;
}

static bool scale_real(double real, int scale, int64_t *number)
{
    double factor = 1;

    for (int i = 0; i < scale; i++)
        factor *= 10;
    real *= factor;
    if (!(real >= 0 && real < 0x1p63))
        return false;
    *number = llround(real);
    return true;
}

bool item_number(const struct item *item, enum fact fact, int scale, int64_t *number)
{
    const struct any *value = &item->facts[fact];
    struct decimal decimal;

    if (!item_has(item, fact))
        return false;
    if (value->kind == ANY_DOUBLE)
        return scale_real(value->real, scale, number);
    if (value->kind == ANY_INT)
        decimal = (struct decimal){(uint64_t)value->integer, 0, value->integer < 0};
    else if (!decimal_parse(value->text, &decimal))
        return false;
    return !decimal.negative && decimal_scale(decimal, scale, number);
}

bool item_is_positive(const struct item *item, enum fact fact)
{
    int64_t trillionths;

    return item_number(item, fact, DECIMAL_PICO, &trillionths) && trillionths > 0;
}
