#include "otlp/request.h"

#include "base/hash.h"
#include "common/clock.h"
#include "event/usage_reading.h"
#include "otlp/miscounts.h"
#include "otlp/printed.h"
#include "transform/transformer.h"

#include <signalbus/text.h>

enum {
    MOST_STEPS = 100000,
    FIRST_ROOM = 128,
    LARGEST_PAYLOAD = 8 << 20,
    LONGEST_PREPARATION_MS = 250
};

#define TOO_MANY "it has more than the limit of 100,000 spans or events"
#define BAD_ID "a span needs a trace id of 16 bytes and a span id of 8, in hexadecimal in JSON"

void request_init(struct otlp_request *request, struct options *options)
{
    *request = (struct otlp_request){
        .options = options_ref(options),
        .links = g_array_new(false, false, sizeof(struct span_link)),
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .text = g_string_chunk_new(1024),
    };
}

void request_clear(struct otlp_request *request)
{
    options_unref(request->options);
    g_free(request->steps);
    relayed_clear(request);
    g_free(request->ignored_scopes);
    g_array_unref(request->links);
    g_ptr_array_unref(request->blocks);
    g_string_chunk_free(request->text);
    g_clear_pointer(&request->parser, json_parser_free);
    if (request->scratch)
        g_string_free(request->scratch, true);
}

struct json_parser *request_parser(struct otlp_request *request)
{
    if (!request->parser)
        request->parser = json_parser_new();
    return request->parser;
}

static GString *empty_scratch(struct otlp_request *request)
{
    if (!request->scratch)
        request->scratch = g_string_new(NULL);
    return g_string_truncate(request->scratch, 0);
}

const struct json *request_parse_printed(struct otlp_request *request, sb_str text)
{
    const char *cause;

    printed_to_json(text, empty_scratch(request));
    return json_parse(request_parser(request), sb_text_view(request->scratch), &cause);
}

const struct json *request_parse(struct otlp_request *request, sb_str text)
{
    const char *cause;

    if (text.len == 0 || text.len > LARGEST_PAYLOAD || (*text.ptr != '{' && *text.ptr != '['))
        return NULL;
    g_string_append_len(empty_scratch(request), text.ptr, (gssize)text.len);
    return json_parse(request_parser(request), sb_text_view(request->scratch), &cause);
}

void request_start_resource(struct otlp_request *request)
{
    request->service = (sb_str){0};
    request->process = 0;
    request->origin = NULL;
    memset(request->label_values, 0, request->options->label_count * sizeof(sb_str));
}

static sb_str label_value(struct otlp_request *request, const struct any *value)
{
    char digits[SB_FORMAT_MAX];

    if (value->kind == ANY_INT) {
        int len = g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, value->integer);

        return text_keep(request->text, (sb_str){digits, (size_t)len});
    }
    if (value->kind != ANY_TEXT || text_has_email_address(value->text))
        return (sb_str){0};
    return text_mend(request->text, value->text, TEXT_MAX_NAME);
}

void request_describe_resource(struct otlp_request *request, sb_str key, const struct any *value)
{
    if (value->kind == ANY_TEXT && sb_str_equal(key, sb_str_of("service.name")))
        request->service = text_mend(request->text, value->text, TEXT_MAX_NAME);
    if (text_is_among(key, process_keys))
        request->process += any_hash(key, value);
    for (size_t i = 0; i < request->options->label_count; i++) {
        if (sb_str_equal(key, request->options->labels[i].attribute))
            request->label_values[i] = label_value(request, value);
    }
}

static void add_label(struct origin *origin, sb_label label)
{
    for (uint32_t i = 0; i < origin->label_count; i++) {
        if (sb_str_equal(origin->labels[i].name, label.name))
            return;
    }
    if (label.value.len > 0)
        origin->labels[origin->label_count++] = label;
}

static const struct origin *make_origin(struct otlp_request *request, const sb_str *label_values)
{
    const struct options *options = request->options;
    struct origin *origin = g_malloc(sizeof *origin + options->label_count * sizeof(sb_label));

    *origin = (struct origin){
        .service = request->service,
        .seed = hash_64(request->service.ptr, request->service.len, 0),
    };
    for (size_t i = 0; i < options->label_count; i++)
        add_label(origin, (sb_label){options->labels[i].name, label_values[i]});
    text_from_id(origin->process, &request->process, sizeof request->process);
    g_ptr_array_add(request->blocks, origin);
    return origin;
}

/* An item's own attribute comes before its resource's. */
static const struct origin *origin_with_labels(struct otlp_request *request,
                                               const struct item *item)
{
    sb_str values[OPTIONS_MAX_LABELS];
    bool differs = false;

    for (size_t i = 0; i < request->options->label_count; i++) {
        sb_str own =
            item->labels_given >> i & 1 ? label_value(request, &item->labels[i]) : (sb_str){0};

        values[i] = own.ptr ? own : request->label_values[i];
        differs |= !sb_str_equal(values[i], request->label_values[i]);
    }
    return differs ? make_origin(request, values) : request->origin;
}

static bool is_separator(char c)
{
    return c == '.' || c == '-' || c == '_';
}

/* A library's port to JavaScript has its name with other separators, after an owner and a slash. */
static bool scope_starts_with(sb_str name, const char *prefix)
{
    const char *slash = text_starts_with(name, "@") ? memchr(name.ptr, '/', name.len) : NULL;
    size_t at = slash && *prefix != '@' ? (size_t)(slash + 1 - name.ptr) : 0;

    for (; *prefix; prefix++, at++) {
        if (at == name.len ||
            (name.ptr[at] != *prefix && !(is_separator(name.ptr[at]) && is_separator(*prefix))))
            return false;
    }
    return true;
}

void request_start_scope(struct otlp_request *request, sb_str name)
{
    request->scope = name;
    request->library =
        name.len > 0 ? text_mend(request->text, name, TEXT_MAX_NAME) : sb_str_of("otlp");
    request->scope_quirks = text_starts_among(name, framework_words) ? QUIRK_OF_FRAMEWORK : 0;
    for (const struct scope_quirks *row = scope_quirks; row->prefix; row++) {
        if (scope_starts_with(name, row->prefix))
            request->scope_quirks |= row->quirks;
    }
    request->cache_convention = options_cache_convention(request->options, name);
    if (request->cache_convention == CACHE_BY_DIALECT)
        request->cache_convention = options_cache_convention(request->options, request->service);
}

static struct step *next_step(struct otlp_request *request)
{
    if (request->step_count == request->step_room) {
        request->step_room = MAX(FIRST_ROOM, 2 * request->step_room);
        request->steps = g_renew(struct step, request->steps, request->step_room);
    }
    if (!request->origin)
        request->origin = make_origin(request, request->label_values);
    request->steps[request->step_count] = (struct step){.origin = request->origin};
    return &request->steps[request->step_count];
}

static bool has_good_ids(const struct item *item)
{
    return !item->has_bad_id && id_is_set(item->ids.trace, sizeof item->ids.trace) &&
           id_is_set(item->ids.span, sizeof item->ids.span);
}

static void add_link(struct otlp_request *request, const struct step *step)
{
    const struct ids *ids = &step->ids;
    char trace[2 * sizeof ids->trace];
    char span[2 * sizeof ids->span];
    char parent[2 * sizeof ids->parent];
    sb_str service = transformer_service(request->transformer, request->service,
                                         step->origin->labels, step->origin->label_count);
    struct span_link link = span_link_of(
        service, text_from_id(trace, ids->trace, sizeof ids->trace),
        text_from_id(span, ids->span, sizeof ids->span),
        text_from_id(parent, ids->parent, step_has_parent(step) ? sizeof ids->parent : 0));

    g_array_append_val(request->links, link);
}

/* A stream's span may end as soon as the stream is open. */
static bool seems_a_call(const struct step *step, const struct item *item)
{
    if (step->rule == RULE_NO_REPLY)
        return (step->end_ns - step->start_ns) / NS_PER_MS > LONGEST_PREPARATION_MS ||
               usage_mentions(item->name, "stream");
    return step->has_unread_counts;
}

static void ignore(struct otlp_request *request, const struct step *step)
{
    request->counts.ignored++;
    /* A span that means nothing may still lead from a call to its run. */
    if (!step->is_log)
        add_link(request, step);
}

static void note_ignored_scope(struct otlp_request *request)
{
    if (!request->ignored_scopes)
        request->ignored_scopes = g_new0(struct ignored_scopes, 1);
    ignored_scopes_add(request->ignored_scopes, request->scope, 1);
}

static void keep(struct otlp_request *request, struct step *step, const struct item *item)
{
    if (item->labels_given)
        step->origin = origin_with_labels(request, item);
    if (step->role == ROLE_FRAMEWORK)
        request->counts.ignored++;
    else
        request->counts.mapped++;
    request->step_count++;
}

/* Takes a copy of the run, since the steps may move. */
static void add_sum(struct otlp_request *request, struct step run, const struct item *item)
{
    struct step *sum = next_step(request);

    miscount_read_sum(sum, &run, item, request);
    if (sum->role == ROLE_MODEL)
        request->step_count++;
}

/* Round the step that was kept last. */
static void add_wrapper(struct otlp_request *request, const struct item *item)
{
    struct step *wrapper = next_step(request);

    step_wrap(wrapper, wrapper - 1, item, request);
    request->step_count++;
}

void request_add(struct otlp_request *request, struct item *item)
{
    struct step *step = next_step(request);
    bool has_ids = has_good_ids(item);

    item_finish(item);
    if (!has_ids)
        item->ids = (struct ids){0};
    if (!has_ids && !item->is_log) {
        step->rule = RULE_BAD_ID;
        request->counts.rejected++;
        request->rejection = BAD_ID;
    } else if (item_has(item, FACT_EVENT) && relayed_take(request, item, step)) {
        keep(request, step, item);
    } else {
        step_read(step, item, request);
        if (step->role == ROLE_NONE)
            ignore(request, step);
        else
            keep(request, step, item);
    }
    if (seems_a_call(step, item))
        note_ignored_scope(request);
    if (request->explanation)
        request_explain(request, item, step);
    if (step->quirks & QUIRKS_SUM_ON_RUN && step->role == ROLE_RUN && item_has_tokens(item))
        add_sum(request, *step, item);
    else if (step->rule == RULE_AGENT_COUNTS)
        add_wrapper(request, item);
    if (request->step_count + request->links->len > MOST_STEPS)
        request->cause = TOO_MANY;
}
