/* Reads the price file's providers, models and rules. */
#include "base/bom.h"
#include "base/hash.h"
#include "base/log.h"
#include "price/reading.h"

static const char *const rule_names[RULE_KINDS] = {
    [RULE_EQUALS] = "equals",
    [RULE_STARTS_WITH] = "starts_with",
    [RULE_ENDS_WITH] = "ends_with",
    [RULE_CONTAINS] = "contains",
    [RULE_REGEX] = "regex",
    [RULE_OR] = "or",
    [RULE_AND] = "and",
};

static bool read_parts(struct reading *reading, const struct json *list, struct rule *rule)
{
    if (list->span == 1 && rule->kind == RULE_AND)
        return reading_refuse(reading, list->text, "and: the list is empty");
    rule->parts = reading_alloc(reading, reading_count(list), sizeof *rule->parts);
    JSON_FOR_EACH_ITEM (item, list) {
        if (!read_rule(reading, item, &rule->parts[rule->part_count++]))
            return false;
    }
    return true;
}

static bool compile_regex(struct reading *reading, const struct json *value, struct rule *rule)
{
    rule->regex = g_regex_new(rule->text.ptr, G_REGEX_RAW, 0, NULL);
    if (!rule->regex) {
        rule->kind = RULE_NEVER;
        return reading_mark_unreadable(reading, value, "a regex that does not compile");
    }
    g_ptr_array_add(reading->table->regexes, rule->regex);
    rule->text = rule_regex_prefix(rule->text);
    return true;
}

bool read_rule(struct reading *reading, const struct json *object, struct rule *rule)
{
    if (object->kind != JSON_OBJECT || object->span < 3 || object->span != 2U + object[2].span)
        return reading_refuse(reading, object->text,
                              "expected a rule with one member, such as {\"equals\": \"gpt-5\"}");
    const struct json *value = object + 2;
    sb_str name = json_text(reading->json, object + 1);
    enum rule_kind kind = RULE_EQUALS;

    while (kind < RULE_KINDS && !sb_str_equal(name, sb_str_of(rule_names[kind])))
        kind++;
    if (kind == RULE_KINDS)
        return reading_mark_unreadable(reading, object, "an unknown kind of rule");
    if (!reading_expect(reading, object, value, rule_names[kind],
                        kind >= RULE_OR ? JSON_ARRAY : JSON_STRING))
        return false;
    rule->kind = kind;
    if (kind >= RULE_OR)
        return read_parts(reading, value, rule);
    rule->text = reading_keep(reading, value, kind != RULE_REGEX);
    return kind != RULE_REGEX || compile_regex(reading, value, rule);
}

static bool read_optional_rule(struct reading *reading, const struct json *object, const char *name,
                               struct rule *rule)
{
    const struct json *value = reading_member(reading, object, name);

    return !value || read_rule(reading, value, rule);
}

static bool read_id(struct reading *reading, const struct json *object, const char **id)
{
    const struct json *value = reading_member(reading, object, "id");

    if (!reading_expect(reading, object, value, "id", JSON_STRING))
        return false;
    bool is_provider = !reading->model; /* Only those ids are kept in lower case. */
    *id = reading_keep(reading, value, is_provider).ptr;
    return true;
}

static bool read_model(struct reading *reading, const struct json *object, struct model *model)
{
    const struct json *match = reading_member(reading, object, "match");

    reading->model = model;
    return reading_expect(reading, object, object, "model", JSON_OBJECT) &&
           read_id(reading, object, &model->id) &&
           reading_expect(reading, object, match, "match", JSON_OBJECT) &&
           read_rule(reading, match, &model->match) && read_model_prices(reading, object);
}

static bool read_models(struct reading *reading, const struct json *object,
                        struct provider *provider)
{
    const struct json *list = reading_member(reading, object, "models");

    if (!reading_expect(reading, object, list, "models", JSON_ARRAY))
        return false;
    provider->models = reading_alloc(reading, reading_count(list), sizeof *provider->models);
    JSON_FOR_EACH_ITEM (item, list) {
        if (!read_model(reading, item, &provider->models[provider->model_count++]))
            return false;
    }
    reading->model = NULL;
    return true;
}

static bool read_fallbacks(struct reading *reading, const struct json *object,
                           struct provider *provider)
{
    const char *name = "fallback_model_providers";
    const struct json *list = reading_member(reading, object, name);
    size_t count = 0;

    if (!list)
        return true;
    if (!reading_expect(reading, object, list, name, JSON_ARRAY))
        return false;
    provider->fallbacks = reading_alloc(reading, reading_count(list) + 1, sizeof(char *));
    JSON_FOR_EACH_ITEM (item, list) {
        if (!reading_expect(reading, list, item, name, JSON_STRING))
            return false;
        provider->fallbacks[count++] = reading_keep(reading, item, true).ptr;
    }
    return true;
}

static bool read_provider(struct reading *reading, const struct json *object,
                          struct provider *provider)
{
    reading->provider = NULL;
    if (!reading_expect(reading, object, object, "provider", JSON_OBJECT) ||
        !read_id(reading, object, &provider->id))
        return false;
    reading->provider = provider->id;
    return read_optional_rule(reading, object, "model_match", &provider->model_match) &&
           read_optional_rule(reading, object, "provider_match", &provider->provider_match) &&
           read_fallbacks(reading, object, provider) &&
           read_extractors(reading, object, provider) && read_models(reading, object, provider);
}

static bool read_providers(struct reading *reading, const struct json *root)
{
    struct table *table = reading->table;
    bool has_models = false;

    table->providers = reading_alloc(reading, reading_count(root), sizeof *table->providers);
    JSON_FOR_EACH_ITEM (item, root) {
        struct provider *provider = &table->providers[table->provider_count++];

        if (!read_provider(reading, item, provider))
            return false;
        has_models |= provider->model_count > 0;
    }
    reading->provider = NULL;
    return has_models || reading_refuse(reading, root->text, "the file lists no models");
}

static bool read_origin(struct reading *reading, const struct json *root)
{
    const struct json *source = reading_member(reading, root, "source");
    const struct json *date = reading_member(reading, root, "date");

    if (source && json_is_string(source))
        reading->table->source = reading_keep(reading, source, false).ptr;
    return !date || read_date(reading, date, &reading->table->date_ns);
}

static bool read_base_units(const struct reading *reading, sb_str base)
{
    struct reading other = *reading;
    const char *cause;

    other.file = "the bundled prices";
    other.text = base;
    other.json = json_parser_new();
    other.spare_size = 0;
    const struct json *root = json_parse(other.json, base, &cause);
    bool ok = root ? read_units(&other, root) : reading_refuse_syntax(&other, cause);
    json_parser_free(other.json);
    return ok;
}

static bool read_file(struct reading *reading, sb_str base)
{
    const char *cause;
    const struct json *root = json_parse(reading->json, reading->text, &cause);

    if (!root)
        return reading_refuse_syntax(reading, cause);
    const struct json *list =
        root->kind == JSON_OBJECT ? reading_member(reading, root, "providers") : root;
    if (!list || list->kind != JSON_ARRAY)
        return reading_refuse(reading, root->text,
                              "expected a list of providers, or an object with \"units\" and "
                              "\"providers\", as in the data.json of genai-prices");
    if (!read_origin(reading, root) || !read_units(reading, root) ||
        !read_base_units(reading, base))
        return false;
    const char *missing = units_index(&reading->table->units);
    if (missing)
        return reading_refuse(reading, root->text, "the unit %s is not defined", missing);
    return read_providers(reading, list);
}

sb_str table_without_mark(sb_str text)
{
    size_t len = strlen(BYTE_ORDER_MARK);

    if (text.len < len || memcmp(text.ptr, BYTE_ORDER_MARK, len) != 0)
        return text;
    return (sb_str){text.ptr + len, text.len - len};
}

struct table *table_read(sb_str text, const char *file, sb_str base, GError **error)
{
    struct table *table = g_new(struct table, 1);
    struct dimensions dimensions = {0};
    struct reading reading = {
        .table = table,
        .json = json_parser_new(),
        .file = file,
        .text = table_without_mark(text),
        .dimensions = &dimensions,
        .error = error,
    };

    *table = (struct table){
        .digest = hash_64(text.ptr, text.len, 0),
        .blocks = g_ptr_array_new_with_free_func(g_free),
        .regexes = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref),
    };
    table->units.of = reading_alloc(&reading, MOST_UNITS, sizeof *table->units.of);
    if (!read_file(&reading, base))
        g_clear_pointer(&table, table_free);
    else if (reading.unknown_count)
        log_line("%s (%u such in the file); what depends on it is left unpriced",
                 reading.first_unknown, reading.unknown_count);
    g_free(reading.first_unknown);
    json_parser_free(reading.json);
    return table;
}
