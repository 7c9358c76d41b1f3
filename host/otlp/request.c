#include "otlp/request.h"

#include "base/hash.h"
#include "otlp/text.h"

#include <signalbus/text.h>

enum {
    MOST_STEPS = 100000,
    FIRST_ROOM = 128
};

#define TOO_MANY "it has more than the limit of 100,000 spans or events"
#define BAD_ID "a span needs a trace id of 16 bytes and a span id of 8, in hexadecimal in JSON"

void request_init(struct otlp_request *request, struct options *options)
{
    *request = (struct otlp_request){
        .options = options_ref(options),
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .text = g_string_chunk_new(1024),
    };
}

void request_clear(struct otlp_request *request)
{
    options_unref(request->options);
    g_free(request->steps);
    g_ptr_array_unref(request->blocks);
    g_string_chunk_free(request->text);
    g_clear_pointer(&request->parser, json_parser_free);
}

struct json_parser *request_parser(struct otlp_request *request)
{
    if (!request->parser)
        request->parser = json_parser_new();
    return request->parser;
}

void request_start_resource(struct otlp_request *request)
{
    request->service = (sb_str){0};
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

static const struct origin *make_origin(struct otlp_request *request)
{
    const struct options *options = request->options;
    struct origin *origin = g_malloc(sizeof *origin + options->label_count * sizeof(sb_label));

    *origin = (struct origin){
        .service = request->service,
        .seed = hash_64(request->service.ptr, request->service.len, 0),
    };
    for (size_t i = 0; i < options->label_count; i++)
        add_label(origin, (sb_label){options->labels[i].name, request->label_values[i]});
    g_ptr_array_add(request->blocks, origin);
    return origin;
}

void request_start_scope(struct otlp_request *request, sb_str name)
{
    request->scope = name;
    request->scope_quirks = 0;
    for (const struct scope_quirks *row = scope_quirks; row->prefix; row++) {
        if (text_starts_with(name, row->prefix))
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
        request->origin = make_origin(request);
    request->steps[request->step_count] = (struct step){.origin = request->origin};
    return &request->steps[request->step_count];
}

static bool has_good_ids(const struct item *item)
{
    return !item->has_bad_id && id_is_set(item->ids.trace, sizeof item->ids.trace) &&
           id_is_set(item->ids.span, sizeof item->ids.span);
}

void request_add(struct otlp_request *request, struct item *item)
{
    bool has_ids = has_good_ids(item);

    if (!has_ids && !item->is_log) {
        request->counts.rejected++;
        request->rejection = BAD_ID;
        return;
    }
    if (item->is_log && !item->mark) {
        request->counts.ignored++;
        return;
    }
    if (!has_ids)
        item->ids = (struct ids){0};

    struct step *step = next_step(request);
    step_read(step, item, request);
    request->counts.ignored += step->role == ROLE_NONE;
    /* A span that means nothing may still lead from a call to its run. */
    request->step_count += step->role != ROLE_NONE || !item->is_log;
    if (request->step_count > MOST_STEPS)
        request->cause = TOO_MANY;
}
