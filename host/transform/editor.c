#include "transform/editor.h"

#include <signalbus/text.h>

enum {
    SPARE_LABELS = 8
};

static void free_buffer(void *buffer)
{
    g_string_free(buffer, true);
}

static struct maskable *list_maskable(uint32_t kind)
{
    GArray *list = g_array_new(true, false, sizeof(struct maskable));

    for (const struct field *const *field = fields_of(kind); *field; field++) {
        struct maskable maskable = {*field, target_identifies(*field)};

        if (target_may_change(*field) || (*field)->type == FIELD_JSON)
            g_array_append_val(list, maskable);
    }
    return (struct maskable *)g_array_free(list, false);
}

void editor_init(struct editor *editor, const struct digest_key *key)
{
    *editor = (struct editor){
        .key = key,
        .scratch = scratch_new(),
        .parser = json_parser_new(),
        .masker = masker_new(),
        .buffers = g_ptr_array_new_with_free_func(free_buffer),
    };
    for (uint32_t kind = 0; kind < EVENT_KINDS; kind++)
        editor->maskable[kind] = list_maskable(kind);
}

void editor_clear(struct editor *editor)
{
    scratch_free(editor->scratch);
    json_parser_free(editor->parser);
    masker_free(editor->masker);
    g_free(editor->digester);
    g_ptr_array_unref(editor->buffers);
    for (uint32_t kind = 0; kind < EVENT_KINDS; kind++)
        g_free(editor->maskable[kind]);
}

size_t editor_size(const struct editor *editor)
{
    size_t size = json_parser_size(editor->parser) + masker_size(editor->masker);

    for (guint i = 0; i < editor->buffers->len; i++)
        size += ((const GString *)editor->buffers->pdata[i])->allocated_len;
    return size;
}

void editor_reset(struct editor *editor)
{
    editor->buffers_used = 0;
    editor->own_labels = NULL;
    scratch_reset(editor->scratch);
    masker_reset(editor->masker);
}

GString *editor_buffer(struct editor *editor)
{
    if (editor->buffers_used == editor->buffers->len)
        g_ptr_array_add(editor->buffers, g_string_new(NULL));
    GString *buffer = editor->buffers->pdata[editor->buffers_used++];

    sb_text_end(buffer, buffer->str);
    return buffer;
}

sb_str editor_hash(struct editor *editor, sb_str text)
{
    if (text.len == 0 || digest_is_hash(text))
        return text;
    char *hash = sb_text_reserve(editor_buffer(editor), DIGEST_LENGTH);

    if (!editor->digester)
        editor->digester = digester_new(editor->key);
    digester_hash(editor->digester, text, hash);
    return (sb_str){hash, DIGEST_LENGTH};
}

sb_label *editor_copy_labels(struct editor *editor, sb_event *event, size_t more)
{
    editor->label_room = event->label_count + more + SPARE_LABELS;
    editor->own_labels =
        (sb_label *)sb_text_reserve(editor_buffer(editor), editor->label_room * sizeof(sb_label));
    if (event->label_count > 0)
        memcpy(editor->own_labels, event->labels, event->label_count * sizeof(sb_label));
    event->labels = editor->own_labels;
    return editor->own_labels;
}
