/* Writes JSON again with one change in it. All that the change does not touch keeps its spelling.
 */
#include "common/json_writer.h"
#include "event/aliases.h"
#include "transform/editor.h"

enum {
    MOST_QUOTINGS = 4 /* Of JSON in a string, in JSON in a string... */
};

struct rewrite {
    const struct change *change;
    struct json_parser *parser;
    struct json_writer json;
    bool may_add_member;
    int quotings;
    bool has_changed;
};

static const sb_str HERE = {"", 0};

static enum action action_of(const struct rewrite *rewrite)
{
    return rewrite->change->edit->action;
}

static bool contains(sb_str text, sb_str part)
{
    const char *end = text.ptr + text.len;

    for (const char *at = text.ptr; (at = memchr(at, *part.ptr, (size_t)(end - at))); at++) {
        if ((size_t)(end - at) >= part.len && at[part.len - 1] == part.ptr[part.len - 1] &&
            memcmp(at, part.ptr, part.len) == 0)
            return true;
    }
    return false;
}

/* Whether an escape in the JSON could stand for a letter of the target's name. */
static bool may_hide_name(const struct target *target, sb_str json)
{
    const char *end = json.ptr + json.len;

    for (const char *at = json.ptr; (at = memchr(at, '\\', (size_t)(end - at))); at++) {
        if (!target->has_plain_name || (end - at > 4 && memcmp(at, "\\u00", 4) == 0 && at[4] < '8'))
            return true;
    }
    return false;
}

/* A quick look that spares most JSON the parser. A step of digits may be a place in an array. */
static bool may_hold_target(const struct target *target, sb_str json)
{
    return target->last_step.len == 0 || g_ascii_isdigit(*target->last_step.ptr) ||
           contains(json, target->last_step) || may_hide_name(target, json);
}

static void put_same(struct rewrite *rewrite, const struct json *value)
{
    json_put_raw(&rewrite->json, NULL, json_one_line(rewrite->parser, value));
}

static void put_same_key(struct rewrite *rewrite, const struct json *key)
{
    json_put_plain_key(&rewrite->json, (sb_str){key->text, key->len});
}

/* Null text gives null. */
static void put_new(struct rewrite *rewrite, sb_str text)
{
    json_put_text(&rewrite->json, NULL, text);
    rewrite->has_changed = true;
}

static sb_str mask_scalar(const struct rewrite *rewrite, const struct json *value)
{
    const struct change *change = rewrite->change;

    if (!json_is_string(value) && value->kind != JSON_NUMBER)
        return (sb_str){0};
    return masker_apply(change->editor->masker, change->edit->mask,
                        json_text(rewrite->parser, value));
}

static void put_masked(struct rewrite *rewrite, const struct json *value)
{
    sb_str masked = mask_scalar(rewrite, value);

    if (value->kind == JSON_OBJECT) {
        json_begin_object(&rewrite->json, NULL);
        JSON_FOR_EACH_MEMBER (key, value) {
            masked = mask_scalar(rewrite, key);
            if (masked.ptr)
                json_put_key(&rewrite->json, masked);
            else
                put_same_key(rewrite, key);
            rewrite->has_changed |= masked.ptr != NULL;
            put_masked(rewrite, key + 1);
        }
        json_end_object(&rewrite->json);
    } else if (value->kind == JSON_ARRAY) {
        json_begin_array(&rewrite->json, NULL);
        JSON_FOR_EACH_ITEM (item, value)
            put_masked(rewrite, item);
        json_end_array(&rewrite->json);
    } else if (masked.ptr) {
        put_new(rewrite, masked);
    } else {
        put_same(rewrite, value);
    }
}

/* Applies the change to the whole of a value. */
static void put_changed(struct rewrite *rewrite, const struct json *value)
{
    struct editor *editor = rewrite->change->editor;
    enum action action = action_of(rewrite);
    bool is_null = value->kind == JSON_NULL;

    if (action == ACTION_MASK) {
        put_masked(rewrite, value);
        return;
    }
    guint buffers_used = editor->buffers_used;
    sb_str old = json_text(rewrite->parser, value);
    sb_str new = action == ACTION_HASH ? editor_hash(editor, old) : rewrite->change->value;
    if ((is_null && action != ACTION_SET) ||
        (json_is_string(value) && new.ptr &&sb_str_equal(old, new)))
        put_same(rewrite, value);
    else
        put_new(rewrite, new);
    editor->buffers_used = buffers_used;
}

static sb_str first_step(sb_str path)
{
    const char *dot = memchr(path.ptr, '.', path.len);

    return (sb_str){path.ptr, dot ? (size_t)(dot - path.ptr) : path.len};
}

/* What is left of the path below a member of that name, which may have dots of its own. Null if
 * the path goes elsewhere. */
static sb_str path_below(sb_str path, sb_str name)
{
    if (name.len > path.len || memcmp(path.ptr, name.ptr, name.len) != 0)
        return (sb_str){0};
    if (name.len == path.len)
        return HERE;
    if (path.ptr[name.len] != '.')
        return (sb_str){0};
    return (sb_str){path.ptr + name.len + 1, path.len - name.len - 1};
}

static void put_added(struct rewrite *rewrite, sb_str path)
{
    sb_str step = first_step(path);

    json_put_key(&rewrite->json, step);
    if (step.len == path.len) {
        put_new(rewrite, rewrite->change->value);
        return;
    }
    json_begin_object(&rewrite->json, NULL);
    put_added(rewrite, path_below(path, step));
    json_end_object(&rewrite->json);
}

static void put_value(struct rewrite *rewrite, const struct json *value, sb_str path);

/* `event` is NULL unless the object has its unknown fields. */
static void put_object(struct rewrite *rewrite, const struct json *object, sb_str path,
                       const sb_event *event)
{
    const struct target *target = &rewrite->change->edit->target;
    bool is_found = false;

    json_begin_object(&rewrite->json, NULL);
    JSON_FOR_EACH_MEMBER (key, object) {
        sb_str name = json_text(rewrite->parser, key);
        sb_str below = path_below(path, name);

        if (event && target->field && aliases_find_field(name, event->kind) == target->field)
            below = target->inside.ptr ? target->inside : HERE;
        is_found |= below.ptr != NULL;
        if (below.ptr && below.len == 0 && action_of(rewrite) == ACTION_REMOVE) {
            rewrite->has_changed = true;
            continue;
        }
        put_same_key(rewrite, key);
        put_value(rewrite, key + 1, below);
    }
    if (!is_found && rewrite->may_add_member)
        put_added(rewrite, path);
    json_end_object(&rewrite->json);
}

/* A number picks one item, and any other step goes into each. */
static void put_array(struct rewrite *rewrite, const struct json *array, sb_str path)
{
    sb_str step = first_step(path);
    int64_t wanted;
    int64_t index = 0;
    bool picks = decimal_to_int(step, &wanted);

    json_begin_array(&rewrite->json, NULL);
    JSON_FOR_EACH_ITEM (item, array) {
        if (!picks)
            put_value(rewrite, item, path);
        else
            put_value(rewrite, item, index++ == wanted ? path_below(path, step) : (sb_str){0});
    }
    json_end_array(&rewrite->json);
}

static bool starts_as_json(sb_str text)
{
    size_t at = 0;

    while (at < text.len && g_ascii_isspace(text.ptr[at]))
        at++;
    return at < text.len && (text.ptr[at] == '{' || text.ptr[at] == '[');
}

static bool has_quoted(sb_str text, sb_str name)
{
    g_autofree char *as_json = g_strdup_printf("%.*s\"", (int)name.len, name.ptr);
    g_autofree char *as_python = g_strdup_printf("%.*s'", (int)name.len, name.ptr);

    return contains(text, sb_str_of(as_json)) || contains(text, sb_str_of(as_python));
}

/* A tool's arguments often come as JSON in a string. If that is cut short, or is as Python prints
 * it, the target cannot be told from the rest, and so all of it is hidden. */
static void put_quoted(struct rewrite *rewrite, const struct json *string, sb_str path)
{
    sb_str text = json_text(rewrite->parser, string);
    const struct target *target = &rewrite->change->edit->target;
    const char *cause;

    if (!starts_as_json(text)) {
        put_same(rewrite, string);
        return;
    }
    g_autoptr(GString) out = g_string_new(NULL);
    struct rewrite inner = {
        rewrite->change, json_parser_new(), {out}, rewrite->may_add_member, rewrite->quotings + 1};
    const struct json *root =
        inner.quotings <= MOST_QUOTINGS ? json_parse(inner.parser, text, &cause) : NULL;

    if (root)
        put_value(&inner, root, path);
    if (inner.has_changed)
        put_new(rewrite, sb_text_view(out));
    else if (!root && action_of(rewrite) != ACTION_SET && has_quoted(text, target->last_step))
        put_new(rewrite, sb_str_of(MASK_MARK));
    else
        put_same(rewrite, string);
    json_parser_free(inner.parser);
}

/* A null path leads nowhere. */
static void put_value(struct rewrite *rewrite, const struct json *value, sb_str path)
{
    bool is_container = value->kind == JSON_OBJECT || value->kind == JSON_ARRAY;

    if (!path.ptr || (path.len > 0 && !is_container && !json_is_string(value)))
        put_same(rewrite, value);
    else if (path.len == 0)
        put_changed(rewrite, value);
    else if (value->kind == JSON_OBJECT)
        put_object(rewrite, value, path, NULL);
    else if (value->kind == JSON_ARRAY)
        put_array(rewrite, value, path);
    else
        put_quoted(rewrite, value, path);
}

/* The JSON has been parsed before, so only a lack of memory can stop that. Then none is kept. */
static sb_str rewrite_all(struct rewrite *rewrite, sb_str json, sb_str path, const sb_event *event)
{
    const char *cause;
    const struct json *root = json_parse(rewrite->parser, json, &cause);

    if (!root)
        return sb_str_of("{}");
    rewrite->json.out = editor_buffer(rewrite->change->editor);
    if (event && path.len > 0)
        put_object(rewrite, root, path, event);
    else
        put_value(rewrite, root, path.ptr ? path : HERE);
    return rewrite->has_changed ? sb_text_view(rewrite->json.out) : (sb_str){0};
}

static bool mask_rules_out(const struct change *change, sb_str json)
{
    return change->edit->mask && !mask_may_match(change->edit->mask, json);
}

sb_str edit_json(const struct change *change, sb_str json, sb_str path)
{
    bool sets = change->edit->action == ACTION_SET;

    if (!sets && path.len > 0 && !may_hold_target(&change->edit->target, json))
        return (sb_str){0};
    if (mask_rules_out(change, json))
        return (sb_str){0};
    struct rewrite rewrite = {change, change->editor->parser, .may_add_member = sets};
    return rewrite_all(&rewrite, json, path, NULL);
}

sb_str edit_extra(const struct change *change, const sb_event *event)
{
    const struct target *target = &change->edit->target;
    bool is_built_in = target->field && target->field->offset[event->kind];
    bool may_have_alias = is_built_in && !target->inside.ptr && event->kind != SB_KIND_CUSTOM;
    bool adds = change->edit->may_add_member && !is_built_in &&
                (!target->field || event->kind == SB_KIND_CUSTOM);

    if (!adds && !(event->extra.ptr && (may_have_alias || may_hold_target(target, event->extra))))
        return (sb_str){0};
    sb_str json = event->extra.ptr ? event->extra : sb_str_of("{}");
    if (mask_rules_out(change, json))
        return (sb_str){0};
    struct rewrite rewrite = {change, change->editor->parser, .may_add_member = adds};
    return rewrite_all(&rewrite, json, target->name, event);
}
