#include "worker/kept.h"

#include "base/hash.h"
#include "base/io.h"
#include "common/clock.h"

#include <signalbus/text.h>
#include <time.h>

enum {
    MOST_LINES = 4000000,
    READ_SIZE = 1 << 20,
    LONGEST_LINE = 64 << 20,
    STALE_MS = 600000,
};

static const uint64_t TAKEN = 0;

struct line {
    uint64_t hash;
    uint64_t end; /* Its offset past the newline; 1 in a rotated file; or TAKEN. */
};

struct kept_lines {
    GArray *lines; /* By hash, and those that are taken first. */
    uint64_t reached;
    int64_t used_ms;
};

struct kept_lines *kept_new(void)
{
    struct kept_lines kept = {g_array_new(false, false, sizeof(struct line)), 0, clock_ms()};

    return g_memdup2(&kept, sizeof kept);
}

void kept_free(struct kept_lines *kept)
{
    g_array_unref(kept->lines);
    g_free(kept);
}

static const char *find(sb_str line, const char *text)
{
    return memmem(line.ptr, line.len, text, strlen(text));
}

/* Hashes the line up to a member of the wire form, and moves it past that member. */
static uint64_t hash_past_member(sb_str *line, const char *name, uint64_t seed)
{
    const char *end = line->ptr + line->len;
    const char *member = find(*line, name);
    const char *comma = member ? memchr(member, ',', (size_t)(end - member)) : NULL;

    if (!comma)
        return seed;
    seed = hash_64(line->ptr, (size_t)(member - line->ptr), seed);
    *line = (sb_str){comma, (size_t)(end - comma)};
    return seed;
}

/* An event that is taken in a second time gets another `seq`, and perhaps another time. */
static uint64_t hash_line(sb_str line)
{
    bool has_id = find(line, ",\"id\":\"") != NULL;
    uint64_t seed = hash_past_member(&line, "\"seq\":", 0);

    if (has_id)
        seed = hash_past_member(&line, "\"ts\":", seed);
    return hash_64(line.ptr, line.len, seed);
}

static int compare_lines(const void *first, const void *second)
{
    const struct line *a = first;
    const struct line *b = second;

    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

void kept_read(struct kept_lines *kept, int fd, uint64_t from, uint64_t end, bool is_current)
{
    g_autoptr(GString) text = g_string_new(NULL);

    while (from + text->len < end && kept->lines->len < MOST_LINES && text->len < LONGEST_LINE) {
        size_t had = text->len;
        size_t done = 0;

        g_string_set_size(text, MIN(had + READ_SIZE, end - from));
        if (!io_read_at(fd, text->str + had, text->len - had, from + had))
            break;
        for (const char *newline; (newline = memchr(text->str + done, '\n', text->len - done));) {
            sb_str bytes = {text->str + done, (size_t)(newline - text->str) - done};

            done += bytes.len + 1;
            struct line line = {hash_line(bytes), is_current ? from + done : 1};
            g_array_append_val(kept->lines, line);
        }
        g_string_erase(text, 0, (gssize)done);
        from += done;
    }
    g_array_sort(kept->lines, compare_lines);
}

/* Takes the earliest line like this one that is left. */
static bool take(struct kept_lines *kept, sb_str text)
{
    struct line *lines = (struct line *)kept->lines->data;
    struct line wanted = {hash_line(text), TAKEN};
    size_t low = 0;

    for (size_t high = kept->lines->len; low < high;) {
        size_t middle = (low + high) / 2;

        if (compare_lines(&lines[middle], &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == kept->lines->len || lines[low].hash != wanted.hash)
        return false;
    kept->reached = MAX(kept->reached, lines[low].end);
    kept->used_ms = clock_coarse_ms();
    lines[low].end = TAKEN;
    return true;
}

static bool names_event(sb_str line, const sb_event *event)
{
    g_autofree char *id = event->id.len ? g_strdup_printf("\"id\":\"%s\"", event->id.ptr) : NULL;
    time_t seconds = event->ts_ns / (1000 * NS_PER_MS);
    char time[sizeof "2027-01-31T23:59:59"];

    if (id && find(line, id))
        return true;
    return event->flags & SB_EVENT_TS_GIVEN &&
           strftime(time, sizeof time, "%FT%T", gmtime_r(&seconds, &(struct tm){0})) &&
           find(line, time);
}

void kept_leave_out(struct kept_lines *kept, GString *text, size_t start, const sb_event *event)
{
    for (const char *newline; (newline = memchr(text->str + start, '\n', text->len - start));) {
        sb_str line = {text->str + start, (size_t)(newline - text->str) - start};

        if ((!event || names_event(line, event)) && take(kept, line))
            g_string_erase(text, (gssize)start, (gssize)line.len + 1);
        else
            start += line.len + 1;
    }
}

uint64_t kept_reached(const struct kept_lines *kept)
{
    return kept->reached;
}

bool kept_is_stale(const struct kept_lines *kept)
{
    return clock_ms() - kept->used_ms > STALE_MS;
}
