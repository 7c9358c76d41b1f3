#include "session/pending.h"

#include "base/hash.h"
#include "common/clock.h"
#include "session/entry.h"

#include <inttypes.h>

static uint32_t hash_key(sb_str key)
{
    return (uint32_t)hash_64(key.ptr, key.len, 0);
}

static char *next_line(char *line)
{
    char *end = strchrnul(line, '\n');

    return *end ? end + 1 : end;
}

static void remove_line(char *line)
{
    const char *next = next_line(line);

    memmove(line, next, strlen(next) + 1);
}

/* Returns its line, or NULL. */
static char *find(struct session *session, sb_str key, struct pending *pending)
{
    uint32_t hash = hash_key(key);

    for (char *line = session->pending, *rest; *line; line = next_line(line)) {
        if (strtoul(line, &rest, 16) != hash)
            continue;
        uint64_t ms = strtoull(rest, &rest, 16);
        if (*rest == ' ')
            rest++;
        pending->ts_ns = (int64_t)MIN(ms, INT64_MAX / NS_PER_MS) * NS_PER_MS;
        NAME_KEEP(pending->name, ((sb_str){rest, strcspn(rest, "\n")}));
        return line;
    }
    return NULL;
}

void pending_find(struct session *session, sb_str key, struct pending *pending)
{
    find(session, key, pending);
}

void pending_take(struct session *session, sb_str key, struct pending *pending)
{
    char *line = find(session, key, pending);

    if (line)
        remove_line(line);
}

void pending_add(struct session *session, sb_str key, const struct pending *pending)
{
    char line[2 * SESSION_NAME_SIZE];
    int len = snprintf(line, sizeof line, "%" PRIx32 " %" PRIx64 " %.*s\n", hash_key(key),
                       (uint64_t)pending->ts_ns / NS_PER_MS, (int)strcspn(pending->name, "\n"),
                       pending->name);

    pending_take(session, key, &(struct pending){0});
    while (strlen(session->pending) + (size_t)len >= sizeof session->pending)
        remove_line(session->pending);
    memcpy(strchr(session->pending, '\0'), line, (size_t)len + 1);
}
