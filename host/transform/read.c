/* Compiles one [transform NAME]. */
#include "base/error.h"
#include "config/value.h"
#include "event/types.h"
#include "transform/compiled.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"
#define SPACES " \t"

static const sb_option options[] = {
    {"on"},
    {"when"},
    {"remove"},
    {"hash"},
    {"mask"},
    {"mask", .flags = SB_OPT_FAMILY},
    {"set", .flags = SB_OPT_FAMILY},
    {"lookup", .flags = SB_OPT_FAMILY},
    {"drop", SB_OPT_BOOL},
    {0},
};

/* One line on its way to becoming edits. */
struct line {
    struct transform *transform;
    const struct section *section;
    const char *key;
    const char *field; /* What follows the key's first dot, or NULL. */
    const char *value;
    GError **error;
};

static const char *const *types_of(const struct line *line)
{
    return (const char *const *)line->transform->types;
}

/* These two say where the error is that has just been set, and return false. */
static bool blame_value(const struct line *line, const char *at)
{
    g_prefix_error(line->error, "column %ld: ", g_utf8_strlen(line->value, at - line->value) + 1);
    return false;
}

static bool blame_key(const struct line *line, const char *at)
{
    g_prefix_error(line->error,
                   "column %ld of the key: ", g_utf8_strlen(line->key, at - line->key) + 1);
    return false;
}

static bool refuse(const struct line *line, const char *at, const char *cause)
{
    error_set(line->error, "%s", cause);
    return blame_value(line, at);
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, SPACES);
}

static void edit_clear(void *data)
{
    struct edit *edit = data;

    target_clear(&edit->target);
    g_clear_pointer(&edit->mask, mask_unref);
    g_clear_pointer(&edit->value, template_free);
    g_clear_pointer(&edit->table, lookup_table_free);
}

/* The result lasts until the next one is added. */
static struct edit *add_edit(const struct line *line, enum action action, struct mask *mask)
{
    GArray *edits = line->transform->edits;
    struct edit edit = {action, .mask = mask ? mask_ref(mask) : NULL};

    g_array_append_val(edits, edit);
    return &g_array_index(edits, struct edit, edits->len - 1);
}

static bool check_target(const struct edit *edit, GError **error)
{
    const struct target *target = &edit->target;
    bool is_many = target_is(target, "labels") || target->name.len == 0;

    if (is_many && (edit->action == ACTION_HASH || edit->action == ACTION_SET))
        return error_set(error, "name one of them, as %s.NAME", target->field ? "labels" : "extra");
    if (edit->action == ACTION_REMOVE && target_is(target, "id"))
        return error_set(error, "without its id, an event that is sent again would count twice; "
                                "hash it instead");
    if (edit->action == ACTION_SET && !target->field) {
        sb_str first = {target->name.ptr, strcspn(target->name.ptr, ".")};

        if (field_find(first))
            return error_set(error, "%.*s is a built-in field; choose another name", (int)first.len,
                             first.ptr);
    }
    return true;
}

static struct edit *add_aimed(const struct line *line, enum action action, struct mask *mask,
                              const char *name)
{
    struct edit *edit = add_edit(line, action, mask);
    bool ok = target_read(&edit->target, name, types_of(line), line->error) &&
              check_target(edit, line->error);

    return ok ? edit : NULL;
}

/* A sub-agent names other runs by their agent_id, so those names are hidden with it. A CLI's
 * session is its process too, which must stay distinct for copies to be found. */
static bool add_redaction(const struct line *line, enum action action, struct mask *mask,
                          const char *name)
{
    const struct edit *edit = add_aimed(line, action, mask, name);

    if (!edit)
        return false;
    if (target_is(&edit->target, "agent_id")) {
        target_read(&add_edit(line, action, mask)->target, "parent_agent_id", NULL, NULL);
        target_read(&add_edit(line, action, mask)->target, "root_agent_id", NULL, NULL);
        if (action != ACTION_MASK)
            target_read(&add_edit(line, ACTION_HASH, NULL)->target, "process", NULL, NULL);
    }
    return true;
}

static bool read_fields(const struct line *line, enum action action)
{
    const char *at = skip_spaces(line->value);

    do {
        g_autofree char *name = g_strndup(at, path_length(at));

        if (!*name)
            return refuse(line, at, "expected a field's name, such as input.card");
        if (!add_redaction(line, action, NULL, name))
            return blame_value(line, at);
        at = skip_spaces(at + strlen(name));
        if (*at && *at != ',')
            return refuse(line, at, "expected a comma or the end");
        at += strspn(at, "," SPACES);
    } while (*at);
    return true;
}

static bool check_key(const struct line *line)
{
    const char *end = line->field + path_length(line->field);

    if (!*end)
        return true;
    error_set(line->error, "expected a field's name, such as labels.team");
    return blame_key(line, end);
}

static bool read_mask(const struct line *line)
{
    const char *culprit;
    struct mask *mask = mask_compile(line->value, &culprit, line->error);
    bool ok = true;

    if (!mask)
        return blame_value(line, culprit);
    if (line->field)
        ok = add_redaction(line, ACTION_MASK, mask, line->field) || blame_key(line, line->field);
    else
        add_edit(line, ACTION_MASK, mask)->target =
            (struct target){PLACE_EVERYWHERE, .kinds = UINT32_MAX};
    mask_unref(mask);
    return ok;
}

static struct edit *add_setting(const struct line *line)
{
    struct edit *edit = add_aimed(line, ACTION_SET, NULL, line->field);

    if (!edit) {
        blame_key(line, line->field);
        return NULL;
    }
    edit->may_add_member = !edit->target.field || (line->transform->types &&
                                                   line->transform->kinds & 1U << SB_KIND_CUSTOM);
    return edit;
}

static bool read_set(const struct line *line)
{
    struct edit *edit = add_setting(line);

    if (!edit || !(edit->value = template_compile(line->value, types_of(line), line->error)))
        return false;
    if (target_is(&edit->target, "id") && template_is_constant(edit->value))
        return refuse(line, line->value,
                      "with one id, all events but the first would be dropped; "
                      "name a field, as in {extra.request}");
    return true;
}

static bool read_lookup(const struct line *line)
{
    struct edit *edit = add_setting(line);
    const char *start = skip_spaces(line->value);
    g_autofree char *key = g_strndup(start, path_length(start));
    const char *comma = skip_spaces(start + strlen(key));
    const char *file = *comma ? skip_spaces(comma + 1) : comma;

    if (!edit)
        return false;
    if (!*key || *comma != ',' || !*file)
        return refuse(line, *key && *comma == ',' ? file : comma,
                      "expected a field, a comma and a file, such as service, teams.csv");
    if (!(edit->value = template_of_field(key, types_of(line), line->error)))
        return blame_value(line, start);

    g_autofree char *path = section_path(line->section, file);
    edit->table = lookup_table_load(path, (struct table_titles){key, line->field}, line->error);
    return edit->table || blame_value(line, file);
}

static bool read_on(const struct line *line)
{
    struct transform *transform = line->transform;

    for (const char *at = line->value; *(at += strspn(at, "," SPACES));) {
        g_autofree char *word = g_strndup(at, strcspn(at, "," SPACES));
        g_autofree char *type = event_type_parse(word, line->error);

        if (!type)
            return blame_value(line, at);
        uint32_t kind = event_kind_of(sb_str_of(type));
        if (kind == SB_KIND_AMENDMENT)
            return refuse(line, at,
                          "an amendment is changed as the type that it amends; name that");
        transform->kinds |= 1U << kind;
        at += strlen(word);
    }
    transform->types = event_types_parse(line->value, line->error);
    return transform->types != NULL;
}

static bool has_verb(const char *key, const char *verb)
{
    return strcspn(key, ".") == strlen(verb) && g_ascii_strncasecmp(key, verb, strlen(verb)) == 0;
}

static bool read_line(const struct line *line)
{
    if (!g_utf8_validate(line->value, -1, NULL))
        return error_set(line->error, "the value is not UTF-8");
    if (line->field && !check_key(line))
        return false;
    if (has_verb(line->key, "on"))
        return read_on(line);
    if (has_verb(line->key, "when")) {
        line->transform->when = filter_compile(line->value, types_of(line), line->error);
        return line->transform->when != NULL;
    }
    if (has_verb(line->key, "remove"))
        return read_fields(line, ACTION_REMOVE);
    if (has_verb(line->key, "hash"))
        return read_fields(line, ACTION_HASH);
    if (has_verb(line->key, "mask"))
        return read_mask(line);
    if (has_verb(line->key, "set"))
        return read_set(line);
    return !has_verb(line->key, "lookup") || read_lookup(line);
}

static bool read_entry(struct transform *transform, const struct section *section,
                       const struct entry *entry, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *value = value_expand(section, entry->value, &cause);
    const char *dot = strchr(entry->key, '.');
    struct line line = {transform, section, entry->key, dot ? dot + 1 : NULL, value, &cause};

    if (value && read_line(&line))
        return true;
    return section_error(section, entry->key, error, "%s: %s", entry->key, cause->message);
}

static bool check_purpose(const struct transform *transform, const struct section *section,
                          GError **error)
{
    if (transform->drops && transform->edits->len > 0)
        return section_error(section, "drop", error,
                             "drop: a dropped event needs no other change; "
                             "give the other keys a section of their own");
    if (transform->drops && !transform->types && !transform->when)
        return section_error(section, "drop", error,
                             "drop: this would drop every event; add on or when");
    if (transform->edits->len == 0 && !section_find(section, "drop"))
        return section_error(section, NULL, error,
                             "it does nothing; add remove, hash, mask, set.FIELD, lookup.FIELD "
                             "or drop");
    return true;
}

bool transform_read(struct transform *transform, const struct section *section, GError **error)
{
    const struct entry *on = section_find(section, "on");

    transform->name = g_strdup(section->name);
    transform->kinds = on ? 0 : UINT32_MAX;
    transform->totals = g_atomic_rc_box_new0(struct transform_totals);
    transform->edits = g_array_new(false, false, sizeof(struct edit));
    g_array_set_clear_func(transform->edits, edit_clear);
    if (section->name[strspn(section->name, NAME_LETTERS)])
        return section_error(section, NULL, error, "a name has only letters, digits, _, . and -");

    struct settings *settings = settings_read(section, options, error);
    if (!settings)
        return false;
    transform->drops = settings_get(settings, "drop").integer;
    settings_free(settings);

    /* The types say which fields the other lines may name. */
    if (on && !read_entry(transform, section, on, error))
        return false;
    for (guint i = 0; i < section->entries->len; i++) {
        const struct entry *entry = section->entries->pdata[i];

        if (entry != on && !read_entry(transform, section, entry, error))
            return false;
    }
    return check_purpose(transform, section, error);
}

void transform_clear(void *data)
{
    struct transform *transform = data;

    g_free(transform->name);
    g_strfreev(transform->types);
    g_clear_pointer(&transform->when, filter_free);
    g_array_unref(transform->edits);
    g_atomic_rc_box_release(transform->totals);
}
