#include "otlp/names.h"

#include "event/usage_reading.h"

enum {
    MOST_WORDS = 6
};

sb_str name_last_part(sb_str name)
{
    const char *dot = name.ptr && name.len > 1 ? memrchr(name.ptr + 1, '.', name.len - 1) : NULL;

    return dot ? (sb_str){dot + 1, (size_t)(name.ptr + name.len - dot - 1)} : (sb_str){0};
}

/* A word ends at a sign, and where a capital follows a small letter. */
static size_t word_length(sb_str text)
{
    size_t len = 0;

    while (len < text.len && g_ascii_isalnum(text.ptr[len]) &&
           !(len > 0 && g_ascii_isupper(text.ptr[len]) && g_ascii_islower(text.ptr[len - 1])))
        len++;
    return len;
}

bool name_has_word(sb_str name, const sb_str *words)
{
    name.len = MIN(name.len, TEXT_MAX_NAME);
    while (name.len > 0) {
        size_t len = MAX(1, word_length(name));

        if (text_is_among_any_case((sb_str){name.ptr, len}, words))
            return true;
        name = (sb_str){name.ptr + len, name.len - len};
    }
    return false;
}

/* Some tracers put the module and the class in front: langgraph.graph.state.Graph.NAME. */
static sb_str without_module(sb_str name)
{
    sb_str last = name_last_part(name);

    if (last.len == 0 || !text_starts_among(name, framework_words))
        return name;
    sb_str class = name_last_part((sb_str){name.ptr, name.len - last.len - 1});
    return class.len > 0 && g_ascii_isupper(*class.ptr) ? last : name;
}

/* The conventions name a span "OPERATION NAME". A remark in brackets is no name. */
static sb_str without_operation(sb_str name, sb_str operation)
{
    size_t len = operation.len;

    if (len == 0 || name.len <= len + 1 || name.ptr[len] != ' ' || name.ptr[len + 1] == '(' ||
        g_ascii_strncasecmp(name.ptr, operation.ptr, len) != 0)
        return name;
    name = (sb_str){name.ptr + len + 1, name.len - len - 1};
    if (name.len > 2 && text_starts_with(name, "[") && text_ends_with(name, "]"))
        return (sb_str){name.ptr + 1, name.len - 2};
    return name;
}

/* Such as Flow_UUID, which would make each run another agent's. */
static sb_str without_uuid(sb_str name)
{
    char uuid[sizeof "01234567-89ab-cdef-0123-456789abcdef"] = "";
    const size_t len = sizeof uuid - 1;

    if (name.len <= len + 1 || name.ptr[name.len - len - 1] != '_')
        return name;
    memcpy(uuid, name.ptr + name.len - len, len);
    return g_uuid_string_is_valid(uuid) ? (sb_str){name.ptr, name.len - len - 1} : name;
}

/* Some say what it is first: "Tool: search", or "agent run: 'support'". */
static sb_str without_label(sb_str name)
{
    const char *colon = name.len > 0 ? memmem(name.ptr, name.len, ": ", strlen(": ")) : NULL;
    sb_str label = {name.ptr, colon ? (size_t)(colon - name.ptr) : 0};

    if (!colon || !(name_has_word(label, agent_words) || name_has_word(label, tool_words)))
        return name;
    name = (sb_str){colon + strlen(": "), name.len - label.len - strlen(": ")};
    if (name.len > 2 && text_starts_with(name, "'") && text_ends_with(name, "'"))
        return (sb_str){name.ptr + 1, name.len - 2};
    return name;
}

/* Libraries that wrap a method name the span "OBJECT.METHOD". */
static sb_str without_method(sb_str name)
{
    sb_str method = name_last_part(name);
    const char *bar = method.len > 1 ? memchr(method.ptr, '_', method.len) : NULL;
    sb_str verb = {method.ptr, bar ? MAX(1, (size_t)(bar - method.ptr)) : method.len};

    if (text_is_among(verb, method_verbs))
        name.len -= method.len + 1;
    return name;
}

/* Some frameworks name a span after its task, which is a prompt. */
static bool is_sentence(sb_str name)
{
    size_t words = 1;

    for (size_t i = 0; i < name.len; i++) {
        if (name.ptr[i] == '?' || name.ptr[i] == '!' || name.ptr[i] == '\n')
            return true;
        if (name.ptr[i] == ' ')
            words++;
    }
    return words > MOST_WORDS;
}

/* Such as "CrewAI Agent", which every agent of that framework has. */
static bool is_stock_name(sb_str name)
{
    size_t len = 0;

    while (len < name.len && name.ptr[len] != ' ')
        len++;
    return len < name.len && text_is_among_any_case((sb_str){name.ptr, len}, framework_words);
}

sb_str name_of_phase(const struct item *item)
{
    sb_str name = item_text(item, FACT_ENTITY_NAME);

    if (!name.ptr || !(text_is_among(name, end_phases) || text_is_among(name, other_phases)))
        return (sb_str){0};
    sb_str last = name_last_part(item->name);
    bool is_numbered = last.len > name.len && last.ptr[name.len] == '-';
    return is_numbered && memcmp(last.ptr, name.ptr, name.len) == 0 ? name : (sb_str){0};
}

sb_str name_of_span(struct otlp_request *request, const struct item *item)
{
    sb_str name = name_of_fact(request, item, FACT_ENTITY_NAME);

    if (item->is_log)
        return name;
    if (name_of_phase(item).ptr) {
        name = (sb_str){item->name.ptr, item->name.len - name_last_part(item->name).len - 1};
        return text_mend(request->text, name_last_part(name), TEXT_MAX_NAME);
    }
    if (name.ptr)
        return without_method(name);
    name = without_operation(item->name, item_text(item, FACT_MARK));
    name = without_label(without_operation(name, sb_str_of("invoke_agent")));
    if (item_has(item, FACT_OPERATION) && is_stock_name(name))
        name = item_text(item, FACT_OPERATION);
    name = without_uuid(without_module(without_method(name)));
    if (is_sentence(name) && !sb_str_equal(name, item_text(item, FACT_NODE_ID)))
        return sb_str_of("");
    return text_mend(request->text, name, TEXT_MAX_NAME);
}

/* The conventions name a call's span "OPERATION MODEL". The reply may add a date to the model. */
bool name_is_of_model(const struct item *item)
{
    const char *space = item->name.len > 0 ? memrchr(item->name.ptr, ' ', item->name.len) : NULL;
    size_t len = space ? (size_t)(item->name.ptr + item->name.len - space - 1) : 0;
    sb_str model = item_text(item, FACT_MODEL);

    return len > 0 && len <= model.len && memcmp(space + 1, model.ptr, len) == 0;
}

static bool is_framework(sb_str name)
{
    for (const sb_str *word = framework_words; word->ptr; word++) {
        if (usage_mentions(name, word->ptr))
            return true;
    }
    return false;
}

/* Such as "custom" or "openai-compatible", which say only that the client does not know. */
static bool is_placeholder(sb_str name)
{
    return text_is_among_any_case(name, placeholders) || usage_mentions(name, "compat");
}

static sb_str tidy_provider(struct otlp_request *request, sb_str name, unsigned quirks)
{
    name = text_mend(request->text, name, TEXT_MAX_NAME);
    if (name.len == 0 || is_framework(name) || is_placeholder(name))
        return (sb_str){0};

    const char *dot = memchr(name.ptr, '.', name.len);
    if (dot && quirks & QUIRK_DOTTED_PROVIDER)
        name.len = (size_t)(dot - name.ptr);
    else if (text_is_among(name_last_part(name), api_names))
        name.len -= name_last_part(name).len + 1;
    if (name.len == 0 || !g_ascii_isupper(*name.ptr))
        return name;
    g_autofree char *lower = g_ascii_strdown(name.ptr, (gssize)name.len);
    return text_keep(request->text, sb_str_of(lower));
}

/* A request has few providers, so the latest are remembered. */
static sb_str recall_provider(struct otlp_request *request, sb_str sent, unsigned quirks)
{
    struct known_provider *known = &request->providers[sent.len % G_N_ELEMENTS(request->providers)];

    if (!sb_str_equal(known->sent, sent) || known->quirks != quirks)
        *known = (struct known_provider){sent, tidy_provider(request, sent, quirks), quirks};
    return known->name;
}

/* Such as localhost:4000, 10.0.0.1 or a URL. A client gives it for a server that it does not know.
 */
static bool is_address(sb_str name)
{
    size_t len = name.len;

    while (len > 0 && g_ascii_isdigit(name.ptr[len - 1]))
        len--;
    if (text_starts_with(name, "http://") || text_starts_with(name, "https://"))
        return true;
    if (len == 0 || len == name.len)
        return false;
    return name.ptr[len - 1] == ':' || (name.ptr[len - 1] == '.' && g_ascii_isdigit(*name.ptr));
}

/* The scope must agree, since a gateway's service may well be named after its provider. */
static bool is_own_name(const struct otlp_request *request, sb_str name)
{
    return sb_str_equal(name, request->service) && sb_str_equal(name, request->scope);
}

sb_str name_of_provider(struct otlp_request *request, const struct item *item,
                        const struct step *step)
{
    sb_str sent = item_text(item, FACT_PROVIDER);
    sb_str name = recall_provider(request, sent, step->quirks);

    if (is_address(name) || is_own_name(request, sent))
        return (sb_str){0};
    /* OpenAI's client says "openai" whichever proxy it speaks to. */
    if (sb_str_equal(name, sb_str_of("openai")) && text_starts_among(step->name, foreign_models))
        return (sb_str){0};
    return name;
}
