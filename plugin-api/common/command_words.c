#include "common/command_words.h"

#include <glib.h>

static void add_word(GStrvBuilder *words, const char *word)
{
    const char *equals = strchr(word, '=');

    g_strv_builder_add(words, word);
    if (*word == '-' && equals)
        g_strv_builder_add(words, equals + 1);
}

char **command_words(char **arguments)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    for (; *arguments; arguments++) {
        g_auto(GStrv) inner = NULL;

        add_word(words, *arguments);
        if (!strchr(*arguments, ' ') || !g_shell_parse_argv(*arguments, NULL, &inner, NULL))
            continue;
        for (char **word = inner; *word; word++)
            add_word(words, *word);
    }
    return g_strv_builder_end(words);
}
