#include "price/lookup.h"

enum {
    DASHED_DATE = sizeof "-2027-01-31" - 1,
};

/* Spellings that the file's rules miss or misplace. */
static const struct {
    const char *prefix;
    const char *id;
} provider_spellings[] = {
    {"azure", "azure"},
    {"az.ai.", "azure"},
    {"microsoft.foundry", "azure"},
    {"x_ai", "x-ai"},
    {"fireworks", "fireworks"},
    {"together", "together"},
    {"gcp.", "google"},
    {"anthropic_vertex", "google"},
    {"anthropic-vertex", "google"},
    {"anthropic_bedrock", "aws"},
    {"anthropic-bedrock", "aws"},
};

/* Providers whose own models' names often do not say whose they are. */
static const char *const makers[] = {"openai", "google", "cohere", "mistral"};

static const struct provider *find_provider(const struct table *table, const char *name)
{
    const struct provider *found = table_provider(table, name);
    sb_str text = {name, strlen(name)};

    for (size_t i = 0; !found && i < G_N_ELEMENTS(provider_spellings); i++) {
        if (g_str_has_prefix(name, provider_spellings[i].prefix))
            found = table_provider(table, provider_spellings[i].id);
    }
    for (uint32_t i = 0; !found && i < table->provider_count; i++) {
        if (rule_accepts(&table->providers[i].provider_match, text))
            found = &table->providers[i];
    }
    return found;
}

const struct provider *lookup_provider(const struct table *table, const char *name)
{
    const struct provider *found = find_provider(table, name);
    const char *dot = strchr(name, '.');
    /* Vercel's AI SDK adds the API's name, as in groq.chat. */
    g_autofree char *head = dot && !found ? g_strndup(name, (size_t)(dot - name)) : NULL;

    return head ? find_provider(table, head) : found;
}

const struct provider *lookup_take_provider(const struct table *table, const char **name,
                                            const char *separators)
{
    const char *separator = strpbrk(*name, separators);

    if (!separator || !separator[1])
        return NULL;
    g_autofree char *head = g_strndup(*name, (size_t)(separator - *name));
    const struct provider *provider = lookup_provider(table, head);
    if (provider)
        *name = separator + 1;
    return provider;
}

static struct match search(const struct table *table, const struct provider *provider,
                           const char *text)
{
    sb_str name = {text, strlen(text)};
    const struct model *model = provider_find(provider, name);
    bool is_borrowed = !model;

    for (const char **id = provider->fallbacks; !model && id && *id; id++) {
        const struct provider *fallback = table_provider(table, *id);

        model = fallback ? provider_find(fallback, name) : NULL;
    }
    if (!model)
        return (struct match){0};
    bool is_sure =
        g_ascii_strcasecmp(name.ptr, model->id) == 0 || rule_is_sure(&model->match, name);
    return (struct match){provider, model, is_borrowed, !is_sure};
}

/* Moves past `count` digits, and a dash before them if `has_dash`. 0 if they are not there. */
static int take_digits(const char **at, bool has_dash, int count)
{
    int value = 0;

    if (has_dash && **at != '-')
        return 0;
    if (has_dash)
        ++*at;
    for (; count > 0; count--, ++*at) {
        if (!g_ascii_isdigit(**at))
            return 0;
        value = value * 10 + (**at - '0');
    }
    return value;
}

/* Whether a real -20YYMMDD, or -20YY-MM-DD if `dashed`, starts at `at` and ends a word. */
static bool is_date(const char *at, bool dashed)
{
    if (!g_str_has_prefix(at, "-20"))
        return false;
    int year = take_digits(&at, true, 4);
    int month = take_digits(&at, dashed, 2);
    int day = take_digits(&at, dashed, 2);
    return g_date_valid_dmy(day, month, year) && (*at == '\0' || *at == '-' || *at == ':');
}

/* NULL if the name has no compact date. */
static char *with_dashed_dates(const char *name)
{
    GString *out = NULL;

    for (const char *at = name; (at = strchr(at, '-')); at++) {
        if (!is_date(at, false))
            continue;
        if (!out)
            out = g_string_new(name);
        gssize month = (gssize)(out->len - strlen(at) + strlen("-2027"));
        g_string_insert_c(out, month + 2, '-');
        g_string_insert_c(out, month, '-');
    }
    return out ? g_string_free(out, false) : NULL;
}

/* A snapshot that is newer than the file most likely costs what its model does. */
static struct match search_undated(const struct table *table, const struct provider *provider,
                                   const char *name)
{
    size_t len = strlen(name);

    if (len <= DASHED_DATE || !is_date(name + len - DASHED_DATE, true))
        return (struct match){0};
    g_autofree char *undated = g_strndup(name, len - DASHED_DATE);
    struct match match = search(table, provider, undated);
    match.is_guess = true;
    return match;
}

static struct match search_dated(const struct table *table, const struct provider *provider,
                                 const char *name)
{
    if (!provider)
        return (struct match){0};
    struct match match = search(table, provider, name);
    if (match.model)
        return match;
    g_autofree char *dashed = with_dashed_dates(name);
    if (dashed)
        match = search(table, provider, dashed);
    return match.model ? match : search_undated(table, provider, dashed ? dashed : name);
}

/* A router's name for the model, such as openai/gpt-5, may repeat the provider. */
struct match lookup_in(const struct table *table, const struct provider *provider, const char *name)
{
    struct match match = search_dated(table, provider, name);

    if (match.model || !provider || lookup_take_provider(table, &name, "/:") != provider)
        return match;
    return search_dated(table, provider, name);
}

static struct match lookup_by_family(const struct table *table, const char *name)
{
    sb_str text = {name, strlen(name)};

    for (uint32_t i = 0; i < table->provider_count; i++) {
        if (rule_accepts(&table->providers[i].model_match, text))
            return search_dated(table, &table->providers[i], name);
    }
    return (struct match){0};
}

/* An ARN, or [region.]vendor.name. */
static bool is_bedrock_shaped(const char *name)
{
    size_t word = strspn(name, "abcdefghijklmnopqrstuvwxyz-");

    return g_str_has_prefix(name, "arn:aws") ||
           (word > 0 && name[word] == '.' && g_ascii_isalpha(name[word + 1]));
}

static struct match guess_by_path(const struct table *table, const char *name)
{
    const char *rest = name;
    const struct provider *provider = lookup_take_provider(table, &rest, "/:");
    struct match match = lookup_in(table, provider, rest);

    return match.model ? match : lookup_in(table, table_provider(table, "openrouter"), name);
}

static struct match guess_by_maker(const struct table *table, const char *name)
{
    struct match only = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(makers); i++) {
        struct match match = lookup_in(table, table_provider(table, makers[i]), name);

        if (match.model && only.model)
            return (struct match){0};
        if (match.model)
            only = match;
    }
    return only;
}

static struct match guess(const struct table *table, const char *name)
{
    struct match match = {0};

    if (g_str_has_prefix(name, "models/")) {
        name += strlen("models/");
        match = lookup_by_family(table, name);
    }
    if (!match.model && is_bedrock_shaped(name))
        match = lookup_in(table, table_provider(table, "aws"), name);
    if (!match.model && strpbrk(name, "/:"))
        match = guess_by_path(table, name);
    if (!match.model)
        match = guess_by_maker(table, name);
    match.lacks_provider = !match.is_guess;
    match.is_guess = true;
    return match;
}

struct match lookup_anywhere(const struct table *table, const char *name)
{
    struct match match = lookup_by_family(table, name);

    return match.model ? match : guess(table, name);
}
