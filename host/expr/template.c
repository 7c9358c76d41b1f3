#include "expr/template.h"

#include "base/error.h"
#include "common/decimal.h"

#include <signalbus/text.h>

enum {
    ALL_DECIMALS = -1
};

/* Literal text, then a field unless it is the last. */
struct piece {
    GString *literal;
    sb_field *path;
    int decimals;
};

struct sb_template {
    GArray *pieces;
};

static void piece_clear(void *data)
{
    struct piece *piece = data;

    g_string_free(piece->literal, true);
    path_free(piece->path);
}

static struct piece *add_piece(sb_template *tmpl)
{
    struct piece piece = {g_string_new(NULL), NULL, ALL_DECIMALS};

    g_array_append_val(tmpl->pieces, piece);
    return &g_array_index(tmpl->pieces, struct piece, tmpl->pieces->len - 1);
}

/* Reads NAME} or NAME:.Nf} and returns its end, or NULL. */
static const char *read_field(struct piece *piece, const char *at, const char *const *types,
                              GError **error)
{
    g_autofree char *name = g_strndup(at, path_length(at));

    at += strlen(name);
    if (g_str_has_prefix(at, ":.") && g_ascii_isdigit(at[2]) && at[3] == 'f') {
        piece->decimals = g_ascii_digit_value(at[2]);
        at += 4;
    }
    if (*at != '}') {
        error_set(error, "expected {%s} or {%s:.2f}", name, name);
        return NULL;
    }
    return (piece->path = path_compile(name, types, error)) ? at + 1 : NULL;
}

static sb_template *template_new(void)
{
    sb_template *tmpl = g_new(sb_template, 1);

    tmpl->pieces = g_array_new(false, false, sizeof(struct piece));
    g_array_set_clear_func(tmpl->pieces, piece_clear);
    return tmpl;
}

sb_template *template_compile(const char *text, const char *const *types, GError **error)
{
    sb_template *tmpl = template_new();
    struct piece *piece = add_piece(tmpl);

    for (const char *at = text, *next; *at; at = next) {
        size_t doubled = g_str_has_prefix(at, "{{") ? path_length(at + 2) : 0;

        if (doubled && g_str_has_prefix(at + 2 + doubled, "}}")) {
            sb_text_add(piece->literal, at + 1, doubled + 2);
            next = at + doubled + 4;
        } else if (*at != '{' || !path_length(at + 1)) {
            sb_text_add(piece->literal, at, 1);
            next = at + 1;
        } else if ((next = read_field(piece, at + 1, types, error))) {
            piece = add_piece(tmpl);
        } else {
            g_prefix_error(error, "column %ld: ", g_utf8_strlen(text, at - text) + 1);
            template_free(tmpl);
            return NULL;
        }
    }
    return tmpl;
}

sb_template *template_of_field(const char *name, const char *const *types, GError **error)
{
    sb_field *path = path_compile(name, types, error);

    if (!path)
        return NULL;
    sb_template *tmpl = template_new();
    add_piece(tmpl)->path = path;
    add_piece(tmpl);
    return tmpl;
}

bool template_is_constant(const sb_template *tmpl)
{
    return tmpl->pieces->len == 1;
}

void template_free(sb_template *tmpl)
{
    g_array_unref(tmpl->pieces);
    g_free(tmpl);
}

static void append_money(GString *out, sb_total picousd, int decimals)
{
    uint64_t unit = 1;

    for (int place = decimals; place != ALL_DECIMALS && place < DECIMAL_PICO; place++)
        unit *= 10;
    picousd = (picousd + unit / 2) / unit * unit;
    if (decimals == 0)
        sb_text_uint(out, picousd / SB_PICO_PER_USD);
    else
        sb_text_usd(out, picousd, decimals == ALL_DECIMALS ? 2 : decimals);
}

static void append_number(GString *out, sb_value value, int decimals)
{
    char format[] = "%.0f";
    char digits[DBL_MAX_10_EXP + 16];

    format[2] = (char)(format[2] + decimals);
    if (decimals != ALL_DECIMALS)
        sb_text_puts(out, g_ascii_formatd(digits, sizeof digits, format, value.number));
    else if (value.kind == SB_VALUE_INT)
        g_string_append_printf(out, "%" G_GINT64_FORMAT, value.integer);
    else
        decimal_append_double(out, value.number);
}

static void append_value(GString *out, sb_value value, int decimals, uint32_t escape)
{
    switch (value.kind) {
    case SB_VALUE_NULL:
        sb_text_puts(out, "null");
        break;
    case SB_VALUE_BOOL:
        sb_text_puts(out, value.integer ? "true" : "false");
        break;
    case SB_VALUE_INT:
    case SB_VALUE_NUMBER:
        append_number(out, value, decimals);
        break;
    case SB_VALUE_MONEY:
        append_money(out, (uint64_t)value.integer, decimals);
        break;
    case SB_VALUE_TIME:
        sb_text_time(out, value.integer);
        break;
    default:
        sb_text_escape(out, value.text, escape);
    }
}

void template_render(GString *out, const sb_template *tmpl, const sb_event *event, uint32_t escape,
                     struct scratch *scratch)
{
    for (guint i = 0; i < tmpl->pieces->len; i++) {
        const struct piece *piece = &g_array_index(tmpl->pieces, struct piece, i);

        sb_text_add(out, piece->literal->str, piece->literal->len);
        if (piece->path)
            append_value(out, path_get(piece->path, event, scratch), piece->decimals, escape);
    }
}

G_GNUC_NO_INLINE static sb_str render_whole(const sb_template *tmpl, const sb_event *event,
                                            struct scratch *scratch)
{
    for (guint i = 0; i + 1 < tmpl->pieces->len; i++) {
        const sb_field *path = g_array_index(tmpl->pieces, struct piece, i).path;

        if (path_get(path, event, scratch).kind == SB_VALUE_NULL)
            return (sb_str){0};
    }
    g_autoptr(GString) text = g_string_new(NULL);

    template_render(text, tmpl, event, SB_ESCAPE_NONE, scratch);
    return scratch_keep(scratch, sb_text_view(text));
}

/* A constant, or one field of text, needs no copy. */
sb_str template_text(const sb_template *tmpl, const sb_event *event, struct scratch *scratch)
{
    const struct piece *pieces = (const struct piece *)tmpl->pieces->data;

    if (template_is_constant(tmpl))
        return sb_text_view(pieces[0].literal);
    if (tmpl->pieces->len == 2 && pieces[0].literal->len + pieces[1].literal->len == 0) {
        sb_value value = path_get(pieces[0].path, event, scratch);

        if (value.kind == SB_VALUE_TEXT || value.kind == SB_VALUE_NULL)
            return value.text;
    }
    return render_whole(tmpl, event, scratch);
}
