#include "event/read.h"

#include "common/decimal.h"
#include "common/timestamp.h"
#include "event/aliases.h"
#include "event/fields.h"
#include "event/usage_read.h"

#include <signalbus/text.h>

/* Each read_ function returns NULL, or why the value is bad. None gets a null. */

static const char *read_text(struct event_reader *reader, const struct field *field,
                             const struct json *value, sb_str *text)
{
    bool numeric_id = value->kind == JSON_NUMBER && field->flags & FIELD_IDENTIFIER;

    if (json_is_string(value) || numeric_id)
        *text = json_text(reader->json, value);
    else if (field->flags & FIELD_PRIVATE) /* An error may come as an object or a code. */
        *text = json_one_line(reader->json, value);
    else
        return "expected a string";
    return NULL;
}

static bool spelt(sb_str text, const char *word)
{
    return text.len == strlen(word) && g_ascii_strncasecmp(text.ptr, word, text.len) == 0;
}

static const char *read_bool(sb_str text, int64_t *value)
{
    *value = text.len && (text.ptr[0] | 0x20) != 'f' && text.ptr[0] != '0';
    if (*value ? spelt(text, "true") || spelt(text, "1") : spelt(text, "false") || spelt(text, "0"))
        return NULL;
    return "expected true or false";
}

static const char *read_count(sb_str text, int64_t *count)
{
    if (decimal_to_int(text, count) && *count >= 0 && *count <= USAGE_MAX_COUNT)
        return NULL;
    return USAGE_BAD_COUNT;
}

static const char *read_money(sb_str text, int64_t *picousd)
{
    struct decimal number;

    if (!decimal_parse(text, &number))
        return "expected a number of dollars, such as 0.001";
    if (!decimal_scale(number, DECIMAL_PICO, picousd))
        return "one event's cost cannot exceed $9,223,372";
    return *picousd < 0 ? "a cost cannot be negative" : NULL;
}

static const char *read_cost_source(sb_str text, int64_t *source)
{
    for (*source = SB_COST_GUESSED; *source >= 0; --*source) {
        if (spelt(text, sb_cost_source_name(*source)))
            return NULL;
    }
    return "expected reported, computed, guessed or unpriced";
}

static const char *read_labels(struct event_reader *reader, const struct json *object,
                               sb_event *event)
{
    if (object->kind != JSON_OBJECT)
        return "expected an object of strings";
    g_array_set_size(reader->labels, 0);
    JSON_FOR_EACH_MEMBER (key, object) {
        if (key[1].kind == JSON_OBJECT || key[1].kind == JSON_ARRAY)
            return "expected an object of strings";
        sb_label label = {json_text(reader->json, key), json_text(reader->json, key + 1)};
        if (key[1].kind != JSON_NULL)
            g_array_append_val(reader->labels, label);
    }
    event->labels = (const sb_label *)reader->labels->data;
    event->label_count = reader->labels->len;
    return NULL;
}

__attribute__((always_inline)) static inline const char *read_field(struct event_reader *reader,
                                                                    const struct field *field,
                                                                    const struct json *value,
                                                                    struct event *event)
{
    void *slot = field_slot(field, event);

    switch ((enum field_type)field->type) {
    case FIELD_TEXT:
        return read_text(reader, field, value, slot);
    case FIELD_JSON:
        *(sb_str *)slot = json_one_line(reader->json, value);
        return NULL;
    case FIELD_COUNT:
        return read_count(json_text(reader->json, value), slot);
    case FIELD_BOOL:
        *(int64_t *)slot = json_is_true(value);
        return value->kind == JSON_BOOL ? NULL : read_bool(json_text(reader->json, value), slot);
    case FIELD_MILLIS:
        return decimal_to_double(json_text(reader->json, value), slot) ? NULL
                                                                       : "expected a finite number";
    case FIELD_COST:
    case FIELD_MONEY:
        return read_money(json_text(reader->json, value), slot);
    case FIELD_COST_SOURCE:
        return read_cost_source(json_text(reader->json, value), slot);
    case FIELD_LABELS:
        return read_labels(reader, value, &event->base);
    case FIELD_TIME:
        event->base.flags |= SB_EVENT_TS_GIVEN;
        if (timestamp_parse(json_text(reader->json, value), reader->zone, slot))
            return NULL;
        return "expected a time such as 2027-01-31T09:30:00Z, or an epoch number, from 1970 on";
    case FIELD_USAGE: /* Read last, since the other fields say how. */
    case FIELD_SEQ:
        break;
    }
    return NULL;
}

static void keep_unknown(struct event_reader *reader, const struct json *key)
{
    sb_str value = json_one_line(reader->json, key + 1);

    sb_text_puts(reader->extra, reader->extra->len ? "," : "{");
    sb_text_add(reader->extra, key->text - 1, key->len + 2);
    sb_text_puts(reader->extra, ":");
    sb_text_add(reader->extra, value.ptr, value.len);
}

static bool is_type_key(struct event_reader *reader, const struct json *key)
{
    return sb_str_equal(json_text(reader->json, key), sb_str_of("type"));
}

/* Starts the event from its type, and returns that member's value. */
__attribute__((always_inline)) static inline const struct json *
read_type(struct event_reader *reader, const struct json *root, struct event *event)
{
    bool comes_first = root->span > 1 && is_type_key(reader, root + 1);
    const struct json *own = comes_first ? root + 2 : json_member(reader->json, root, "type");
    const struct json *type = own ? own : json_member(reader->json, root, "signal_type");
    bool is_lauren_form = !own && type;

    if (!type)
        type = aliases_find_type(reader->json, root);
    if (!type || !json_is_string(type) || type->len == 0)
        return NULL;
    sb_str name = json_text(reader->json, type);
    event_init(event, event_kind_of(name));
    if (event->base.kind == SB_KIND_CUSTOM)
        event->base.type = name;
    if (is_lauren_form)
        event->traits |= EVENT_LAUREN_FORM;
    return type;
}

/* An unpriced event is priced again, and gets its note then. A guess keeps its own. */
static void settle_note(struct event *event, int64_t source)
{
    sb_str note = *event_note(event);
    enum cost_reason reason = cost_note_reason(note);

    if (source == SB_COST_GUESSED)
        event_set_note(event, reason, cost_note_subject(note));
    else
        *event_note(event) = (sb_str){0};
}

/* A cost of 0 means "not given", unless an earlier host worked it out. */
static void settle_cost(struct event *event, int64_t picousd, int64_t source)
{
    if (source == SB_COST_UNPRICED || source == SB_COST_REPORTED)
        source = picousd > 0 ? SB_COST_REPORTED : SB_COST_UNPRICED;
    event_set_cost(event, picousd, source);
    if (G_UNLIKELY(event_note(event)->ptr))
        settle_note(event, source);
}

/* Takes the event's own member for its usage, or NULL. Returns NULL, or why that is bad. */
static const char *finish(struct event_reader *reader, struct event *event, bool has_cost,
                          const struct json *usage)
{
    if (reader->extra->len) {
        sb_text_puts(reader->extra, "}");
        event->base.extra = sb_text_view(reader->extra);
    }
    if (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE)
        settle_cost(event, event->call.cost_picousd, has_cost ? event->call.cost_source : 0);
    if (event->base.kind == SB_KIND_AGENT_RUN_COMPLETE)
        settle_cost(event, event->run.total_cost_picousd, has_cost ? event->run.cost_source : 0);
    if (reader->later_provider && event->base.kind == SB_KIND_MODEL_CALL_COMPLETE)
        event->set_provider = reader->later_provider(&event->base, reader->data);
    return usage ? usage_read(reader->json, usage, event) : NULL;
}

/* Data frames write NaN for a value that is not there. */
static bool is_missing(const struct json *value)
{
    return value->kind == JSON_NULL || (value->kind == JSON_NONFINITE && value->text[0] == 'N');
}

/* What the fields under other names leave to do once all members are read. */
struct aliased {
    const struct json *usage;
    bool has_cost;
    bool has_counts;
    bool has_main_time;
    sb_str bad_time_key;
};

static void read_time_alias(struct event_reader *reader, const struct json *key,
                            struct event *event, struct aliased *aliased)
{
    sb_str name = json_text(reader->json, key);
    bool is_main = aliases_find_field(name, SB_KIND_CUSTOM) != NULL;
    int64_t ns;

    if (event->base.flags & SB_EVENT_TS_GIVEN && (aliased->has_main_time || !is_main))
        return;
    if (!aliases_read_time(reader, key + 1, &ns)) {
        /* A small number is from a monotonic clock, as lauren-ai's are, and no mistake. */
        if (key[1].kind != JSON_NUMBER)
            aliased->bad_time_key = name;
        return;
    }
    event->base.ts_ns = ns;
    event->base.flags |= SB_EVENT_TS_GIVEN;
    aliased->has_main_time = is_main;
}

/* A value that does not fit the field is one of the producer's own, and only that. */
__attribute__((noinline)) static void read_alias(struct event_reader *reader,
                                                 const struct json *root, const struct json *key,
                                                 struct event *event, struct aliased *aliased)
{
    sb_str name = json_text(reader->json, key);
    const struct field *field = aliases_find_field(name, event->base.kind);
    const struct json *own = field ? json_member(reader->json, root, field->name.ptr) : NULL;
    struct event trial;

    if (!field && (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE ||
                   event->base.kind == SB_KIND_AGENT_RUN_COMPLETE))
        aliased->has_counts = aliased->has_counts || aliases_is_count(name);
    if (!field || is_missing(key + 1) || (own && !is_missing(own)))
        return;
    if (field->type == FIELD_TIME) {
        read_time_alias(reader, key, event, aliased);
    } else if (field->type == FIELD_USAGE) {
        aliased->usage = key[1].kind == JSON_OBJECT ? key + 1 : aliased->usage;
    } else {
        event_init(&trial, event->base.kind);
        if (!read_field(reader, field, key + 1, &trial) &&
            !read_field(reader, field, key + 1, event))
            aliased->has_cost |= field->type == FIELD_COST;
    }
}

static bool refuse(struct refusal *refusal, const char *field, const char *cause)
{
    *refusal = (struct refusal){field, cause};
    return false;
}

static bool is_form_key(struct event_reader *reader, const struct json *key)
{
    sb_str name = json_text(reader->json, key);

    return sb_str_equal(name, sb_str_of("was")) || sb_str_equal(name, sb_str_of("now"));
}

static bool read_forms(struct event_reader *reader, const struct json *root,
                       sb_amendment *amendment, struct refusal *refusal)
{
    static const char *const names[] = {"was", "now"};
    const sb_event **slots[] = {&amendment->was, &amendment->now};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct json *value = json_member(reader->json, root, names[i]);
        struct event *form = &reader->forms->events[i];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no form is an amendment. */
        struct event_reader inner = {reader->json, reader->zone, reader->forms->labels[i],
                                     reader->form_extras[i]};

        if (!value || value->kind == JSON_NULL)
            continue;
        if (value->kind != JSON_OBJECT || !read_type(&inner, value, form) ||
            !(EVENT_AMENDED_KINDS & 1U << form->base.kind))
            return refuse(refusal, names[i], "expected null, or a call or a run that has ended");
        if (!event_read(&inner, value, form, refusal))
            return false;
        *slots[i] = &form->base;
    }
    if (!amendment->was && !amendment->now)
        return refuse(refusal, "now", "an amendment needs was, now or both");
    if (amendment->was && amendment->now && amendment->was->kind != amendment->now->kind)
        return refuse(refusal, "now", "expected the same type as was");
    if (amendment->amends.len == 0)
        return refuse(refusal, "amends", "expected the id of the amended event");
    return amendment->revision > 0 || refuse(refusal, "revision", "expected a number from 1 on");
}

/* False if the value is that of an unknown field. */
static bool takes_value(const struct field *field, const struct event *event,
                        const struct json *value)
{
    if (!field || !field->offset[event->base.kind])
        return false;
    return !(field->flags & FIELD_COMMON_NAME) || json_is_string(value) ||
           value->kind == JSON_NUMBER || is_missing(value);
}

bool event_read(struct event_reader *reader, const struct json *root, struct event *event,
                struct refusal *refusal)
{
    bool has_cost = false;
    const struct json *usage = NULL;
    struct aliased aliased = {0};

    if (root->kind != JSON_OBJECT)
        return refuse(refusal, NULL, "expected a JSON object");
    const struct json *type = read_type(reader, root, event);
    if (!type)
        return refuse(refusal, "type", "expected a type's name, such as ModelCallComplete");

    sb_text_end(reader->extra, reader->extra->str);
    JSON_FOR_EACH_MEMBER (key, root) {
        if (key + 1 == type)
            continue;
        const struct field *field = field_find(json_text(reader->json, key));
        if (!takes_value(field, event, key + 1)) {
            if (is_type_key(reader, key))
                return refuse(refusal, "type", "it is given twice");
            if (event->base.kind != SB_KIND_AMENDMENT || !is_form_key(reader, key))
                keep_unknown(reader, key);
            read_alias(reader, root, key, event, &aliased);
        } else if (!is_missing(key + 1)) {
            const char *cause = read_field(reader, field, key + 1, event);

            if (cause)
                return refuse(refusal, field->name.ptr, cause);
            has_cost |= field->type == FIELD_COST;
            if (field->type == FIELD_USAGE)
                usage = key + 1;
        }
    }
    const char *cause = finish(reader, event, has_cost || aliased.has_cost, usage);
    if (aliased.usage)
        usage_read(reader->json, aliased.usage, event);
    if (aliased.has_counts && !cause)
        aliases_read_counts(reader->json, root, aliased.usage ? aliased.usage : usage, event);
    if (G_UNLIKELY(aliased.bad_time_key.ptr) && !(event->base.flags & SB_EVENT_TS_GIVEN))
        aliases_report_time(aliased.bad_time_key);
    if (cause)
        return refuse(refusal,
                      event->base.kind == SB_KIND_MODEL_CALL_COMPLETE ? "usage" : "total_usage",
                      cause);
    return event->base.kind != SB_KIND_AMENDMENT ||
           read_forms(reader, root, &event->amendment, refusal);
}

char *refusal_text(struct refusal refusal)
{
    if (!refusal.field)
        return g_strdup(refusal.cause);
    return g_strdup_printf("field %s: %s", refusal.field, refusal.cause);
}

void event_reader_init(struct event_reader *reader, GTimeZone *zone)
{
    *reader = (struct event_reader){
        .json = json_parser_new(),
        .zone = zone,
        .labels = g_array_new(false, false, sizeof(sb_label)),
        .extra = g_string_new(NULL),
        .forms = event_forms_new(),
        .form_extras = {g_string_new(NULL), g_string_new(NULL)},
    };
}

void event_reader_clear(struct event_reader *reader)
{
    json_parser_free(reader->json);
    g_array_unref(reader->labels);
    g_string_free(reader->extra, true);
    event_forms_free(reader->forms);
    for (size_t i = 0; i < G_N_ELEMENTS(reader->form_extras); i++)
        g_string_free(reader->form_extras[i], true);
}
