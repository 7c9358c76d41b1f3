#include "words.h"

#include <glib.h>
#include <stdbool.h>

static const struct {
    const char *ours;
    const char *theirs;
} providers[] = {
    {"aws", "aws.bedrock"},    {"bedrock", "aws.bedrock"}, {"azure", "azure.ai.openai"},
    {"google", "gcp.gen_ai"},  {"gemini", "gcp.gemini"},   {"vertex_ai", "gcp.vertex_ai"},
    {"mistral", "mistral_ai"}, {"x-ai", "x_ai"},           {"xai", "x_ai"},
};

sb_str words_operation(sb_str model)
{
    return sb_str_of(strstr(model.ptr, "embed") ? "embeddings" : "chat");
}

/* A price entry is PROVIDER:MODEL, or config:SECTION. */
static sb_str provider_of_price(sb_str priced_as)
{
    if (priced_as.len == 0 || g_str_has_prefix(priced_as.ptr, "config:"))
        return (sb_str){0};
    return (sb_str){priced_as.ptr, strcspn(priced_as.ptr, ":")};
}

sb_str words_provider(sb_str provider, sb_str priced_as)
{
    sb_str name = provider.len > 0 ? provider : provider_of_price(priced_as);

    for (size_t i = 0; i < G_N_ELEMENTS(providers); i++) {
        if (sb_str_equal(name, sb_str_of(providers[i].ours)))
            return sb_str_of(providers[i].theirs);
    }
    return name;
}

static bool has_suffix(sb_str text, const char *suffix)
{
    size_t len = strlen(suffix);

    return text.len >= len && memcmp(text.ptr + text.len - len, suffix, len) == 0;
}

sb_str words_error_type(sb_str error)
{
    sb_str word = {error.ptr, error.ptr ? strspn(error.ptr, G_CSET_A_2_Z G_CSET_a_2_z "._") : 0};

    return has_suffix(word, "Error") || has_suffix(word, "Exception") ? word : sb_str_of("_OTHER");
}
