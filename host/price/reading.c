#include "price/reading.h"

#include "base/error.h"

enum {
    BLOCK_SIZE = 1 << 16,
    ALIGNMENT = 16
};

static char *describe_place(const struct reading *reading, const char *at)
{
    GString *place = g_string_new(NULL);
    const char *line_start = reading->text.ptr;
    size_t line = 1;

    for (const char *c = reading->text.ptr; c < at; c++) {
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
    }
    g_string_printf(place, "%s:%zu:%td", reading->file, line, at - line_start + 1);
    if (reading->provider)
        g_string_append_printf(place, ": provider %.100s", reading->provider);
    if (reading->model && reading->model->id)
        g_string_append_printf(place, ", model %.100s", reading->model->id);
    return g_string_free(place, false);
}

bool reading_refuse(struct reading *reading, const char *at, const char *format, ...)
{
    g_autofree char *place = describe_place(reading, at);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(reading->error, "%s: %s", place, cause);
}

bool reading_mark_unreadable(struct reading *reading, const struct json *value, const char *what)
{
    if (reading->model)
        reading->model->is_unreadable = true;
    return reading_ignore(reading, value, what);
}

bool reading_ignore(struct reading *reading, const struct json *value, const char *what)
{
    if (reading->unknown_count++ == 0) {
        g_autofree char *place = describe_place(reading, value->text);

        reading->first_unknown = g_strdup_printf("%s: %s", place, what);
    }
    return true;
}

bool reading_expect(struct reading *reading, const struct json *object, const struct json *value,
                    const char *name, enum json_kind kind)
{
    static const char *const kinds[] = {
        [JSON_STRING] = "a string", [JSON_ARRAY] = "a list", [JSON_OBJECT] = "an object"};

    if (!value)
        return reading_refuse(reading, object->text, "\"%s\" is missing", name);
    if (kind == JSON_STRING ? json_is_string(value) : value->kind == kind)
        return true;
    return reading_refuse(reading, value->text, "%s: expected %s", name, kinds[kind]);
}

void *reading_alloc(struct reading *reading, size_t count, size_t size)
{
    size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    if (bytes >= reading->spare_size) {
        reading->spare_size = MAX(bytes, BLOCK_SIZE);
        reading->spare = g_malloc0(reading->spare_size);
        g_ptr_array_add(reading->table->blocks, reading->spare);
    }
    void *memory = reading->spare;
    reading->spare += bytes;
    reading->spare_size -= bytes;
    return memory;
}

sb_str reading_keep(struct reading *reading, const struct json *string, bool in_lower_case)
{
    sb_str text = json_text(reading->json, string);
    char *copy = reading_alloc(reading, text.len + 1, 1);

    memcpy(copy, text.ptr, text.len);
    for (size_t i = 0; in_lower_case && i < text.len; i++) {
        if (copy[i] >= 'A' && copy[i] <= 'Z')
            copy[i] += 'a' - 'A';
    }
    return sb_str_of(copy);
}

const struct json *reading_member(struct reading *reading, const struct json *object,
                                  const char *name)
{
    const struct json *value = json_member(reading->json, object, name);

    return value && value->kind != JSON_NULL ? value : NULL;
}

uint32_t reading_count(const struct json *array)
{
    uint32_t count = 0;

    JSON_FOR_EACH_ITEM (item, array)
        count++;
    return count;
}

/* The text up to its last closing bracket within `len` bytes, with every open bracket closed. */
static GString *completed_prefix(sb_str text, size_t len)
{
    g_autoptr(GString) closers = g_string_new(NULL);
    size_t end = 0;
    size_t depth = 0;
    bool in_string = false;

    for (size_t i = 0; i < len; i++) {
        char c = text.ptr[i];

        if (c == '"') {
            in_string = !in_string;
        } else if (in_string) {
            if (c == '\\')
                i++;
        } else if (c == '[' || c == '{') {
            g_string_append_c(closers, c == '[' ? ']' : '}');
        } else if (c == ']' || c == '}') {
            depth = closers->len > 0 ? closers->len - 1 : 0;
            g_string_truncate(closers, depth);
            end = i + 1;
        }
    }
    GString *prefix = g_string_new_len(text.ptr, (gssize)end);
    g_string_truncate(closers, depth);
    return g_string_append(prefix, g_strreverse(closers->str));
}

static bool prefix_is_sound(struct reading *reading, size_t len)
{
    g_autoptr(GString) prefix = completed_prefix(reading->text, len);
    const char *cause;

    return !prefix->len || json_parse(reading->json, (sb_str){prefix->str, prefix->len}, &cause);
}

/* The parser gives no position, so this finds by halving how much of the file is sound. */
bool reading_refuse_syntax(struct reading *reading, const char *cause)
{
    sb_str text = reading->text;
    size_t sound = 0;
    size_t faulty = text.len;

    if (prefix_is_sound(reading, text.len))
        return reading_refuse(reading, text.ptr + text.len,
                              "the file is cut short, or is not JSON: %s", cause);
    while (faulty - sound > 1) {
        size_t middle = sound + (faulty - sound) / 2;

        if (prefix_is_sound(reading, middle))
            sound = middle;
        else
            faulty = middle;
    }
    return reading_refuse(reading, text.ptr + sound, "bad JSON here or just before: %s", cause);
}
