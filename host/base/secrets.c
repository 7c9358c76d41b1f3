#include "base/secrets.h"

#include "base/lock.h"

enum {
    SHORTEST_HIDDEN = 6
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *secrets;

/* As a program prints it in JSON, or in most languages' quotes. */
static char *with_backslashes(const char *line)
{
    GString *escaped = g_string_new(line);

    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    return g_string_free(escaped, false);
}

void secrets_add(const char *value)
{
    g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
    LOCKED(&mutex);

    if (!secrets)
        secrets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **line = lines; *line; line++) {
        if (strlen(g_strstrip(*line)) < SHORTEST_HIDDEN)
            continue;
        g_hash_table_add(secrets, g_strdup(*line));
        g_hash_table_add(secrets, with_backslashes(*line));
        g_hash_table_add(secrets, g_uri_escape_string(*line, NULL, false));
    }
}

/* All are looked for in the original, so that no part stays of two that overlap. */
static void zero_secrets(char *copy, const char *text)
{
    LOCKED(&mutex);
    g_autoptr(GList) all = secrets ? g_hash_table_get_keys(secrets) : NULL;

    for (const GList *secret = all; secret; secret = secret->next) {
        for (const char *at = text; (at = strstr(at, secret->data)); at++)
            memset(copy + (at - text), 0, strlen(secret->data));
    }
}

char *secrets_hide(const char *text)
{
    g_autofree char *copy = g_strdup(text);
    GString *shown = g_string_new(NULL);

    zero_secrets(copy, text);
    for (size_t i = 0; text[i]; i++) {
        if (copy[i])
            g_string_append_c(shown, copy[i]);
        else if (i == 0 || copy[i - 1])
            g_string_append(shown, "[hidden]");
    }
    return g_string_free(shown, false);
}
