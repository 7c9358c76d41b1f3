#include "daemon/asker.h"

#include "transform/transformer.h"

#include <signalbus/text.h>

#define LABEL_PREFIX "labels."

/* The parameters that name an asker, as common/asker.h reads them. */
static const struct asker_field {
    const char *name;
    const char *alias;
    size_t offset;
} asker_fields[] = {
    {"agent_id", "run", offsetof(struct event, call.agent_id)},
    {"agent_name", "agent", offsetof(struct event, call.agent_name)},
    {"parent_agent_id", NULL, offsetof(struct event, call.parent_agent_id)},
    {"root_agent_id", NULL, offsetof(struct event, call.root_agent_id)},
    {"model", NULL, offsetof(struct event, call.model)},
    {"service", NULL, offsetof(struct event, base.service)},
    {"trace_id", NULL, offsetof(struct event, base.trace_id)},
};

static sb_str *slot_of(struct event *call, const struct asker_field *field)
{
    return (sb_str *)((char *)call + field->offset);
}

static const char *next_word(const char *word)
{
    return word + strlen(word) + 1;
}

static void add_parameter(GString *words, sb_str name, sb_str value)
{
    sb_text_add(words, name.ptr, name.len);
    g_string_append_c(words, '\0');
    sb_text_add(words, value.ptr, value.len);
    g_string_append_c(words, '\0');
}

/* False unless the parameter names the asker. */
static bool take_parameter(struct event *call, GArray *labels, const char *name, sb_str value)
{
    if (g_str_has_prefix(name, LABEL_PREFIX)) {
        sb_label label = {sb_str_of(name + strlen(LABEL_PREFIX)), value};

        g_array_append_val(labels, label);
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(asker_fields); i++) {
        const struct asker_field *field = &asker_fields[i];
        sb_str *slot = slot_of(call, field);

        if (g_str_equal(name, field->name) || g_strcmp0(name, field->alias) == 0) {
            *slot = slot->ptr ? *slot : value;
            return true;
        }
    }
    return false;
}

static void add_asker(GString *words, struct event *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(asker_fields); i++) {
        sb_str value = *slot_of(call, &asker_fields[i]);

        if (value.ptr)
            add_parameter(words, sb_str_of(asker_fields[i].name), value);
    }
    for (uint32_t i = 0; i < call->base.label_count; i++) {
        sb_text_puts(words, LABEL_PREFIX);
        add_parameter(words, call->base.labels[i].name, call->base.labels[i].value);
    }
}

static void rewrite(GString *words, struct transformer *transformer)
{
    g_autoptr(GString) rewritten = g_string_new_len(words->str, (gssize)strlen(words->str) + 1);
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(sb_label));
    const char *end = words->str + words->len;
    bool names_asker = false;
    struct event call;

    event_init(&call, SB_KIND_MODEL_CALL_COMPLETE);
    /* A field that is not asked for differs from an empty one. */
    for (size_t i = 0; i < G_N_ELEMENTS(asker_fields); i++)
        *slot_of(&call, &asker_fields[i]) = (sb_str){0};
    for (const char *name = next_word(words->str); name < end; name = next_word(next_word(name))) {
        sb_str value = sb_str_of(next_word(name));

        if (take_parameter(&call, labels, name, value))
            names_asker = true;
        else
            add_parameter(rewritten, sb_str_of(name), value);
    }
    if (!names_asker)
        return;
    call.base.labels = (const sb_label *)labels->data;
    call.base.label_count = labels->len;
    transformer_rename_asker(transformer, &call);
    add_asker(rewritten, &call);
    sb_text_add(g_string_truncate(words, 0), rewritten->str, rewritten->len);
}

void asker_transform(GString *words, struct intake *intake)
{
    struct decoder *decoder = intake_borrow(intake);

    if (decoder->tools.transformer)
        rewrite(words, decoder->tools.transformer);
    intake_return(intake, decoder);
}
