#include "worker/kept.h"

#include "base/hash.h"
#include "base/log.h"
#include "base/time_text.h"
#include "common/clock.h"

#include <signalbus/text.h>
#include <time.h>

enum {
    READ_SIZE = 1 << 20,
    LONGEST_LINE = 64 << 20,
    STALE_MS = 600000,
};

static const uint32_t TAKEN = 0;
static const uint32_t PASSED = UINT32_MAX;

/* An event that is taken in a second time gets another `seq`, and perhaps another time. */
struct line {
    uint64_t hash;   /* Without those two. */
    uint64_t time;   /* 0 if it shows none, or shows an id. */
    uint32_t number; /* From 1, or TAKEN or PASSED. */
    uint32_t spent;  /* In the first line of a hash: how many from here on are taken or passed. */
};

struct kept_lines {
    char *name;
    GArray *lines; /* In the order of compare_lines(), which taking one keeps. */
    uint64_t most;
    uint64_t passed;
    int64_t used_ms;
    bool told_of_left_out;
    bool told_of_written;
};

struct kept_lines *kept_new(const char *name, uint64_t most)
{
    struct kept_lines kept = {g_strdup(name), g_array_new(false, false, sizeof(struct line)), most};

    return g_memdup2(&kept, sizeof kept);
}

void kept_free(struct kept_lines *kept)
{
    g_array_unref(kept->lines);
    g_free(kept->name);
    g_free(kept);
}

static const char *find(sb_str line, const char *text)
{
    return memmem(line.ptr, line.len, text, strlen(text));
}

/* Hashes `text` up to a part of it, and moves it past that part. */
static uint64_t hash_past(sb_str *text, sb_str part, uint64_t seed)
{
    size_t before = (size_t)(part.ptr - text->ptr);

    seed = hash_64(text->ptr, before, seed);
    *text = (sb_str){part.ptr + part.len, text->len - before - part.len};
    return seed;
}

static struct line line_of(sb_str text)
{
    bool has_id = find(text, ",\"id\":\"") != NULL;
    const char *seq = find(text, "\"seq\":");
    const char *comma = seq ? memchr(seq, ',', (size_t)(text.ptr + text.len - seq)) : NULL;
    uint64_t seed = comma ? hash_past(&text, (sb_str){seq, (size_t)(comma - seq)}, 0) : 0;
    struct time_text time = time_text_find(text);

    seed = hash_past(&text, time.text, seed);
    return (struct line){hash_64(text.ptr, text.len, seed), has_id ? 0 : time.digits};
}

static int compare_lines(const void *first, const void *second)
{
    const struct line *a = first;
    const struct line *b = second;

    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* Takes the whole lines out of `text`. */
static void add_lines(struct kept_lines *kept, GString *text)
{
    size_t done = 0;

    while (kept->lines->len < kept->most) {
        const char *newline = memchr(text->str + done, '\n', text->len - done);

        if (!newline)
            break;
        sb_str bytes = {text->str + done, (size_t)(newline - text->str) - done};
        struct line line = line_of(bytes);

        line.number = kept->lines->len + 1;
        g_array_append_val(kept->lines, line);
        done += bytes.len + 1;
    }
    g_string_erase(text, 0, (gssize)done);
}

uint64_t kept_read(struct kept_lines *kept, struct view *view, uint64_t from)
{
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t size = 0;

    while (kept->lines->len < kept->most && text->len < LONGEST_LINE) {
        char *room = sb_text_reserve(text, READ_SIZE);
        size_t count = view_read(view, room, READ_SIZE, from + size);

        if (count == 0)
            break;
        sb_text_end(text, room + count);
        size += count;
        add_lines(kept, text);
    }
    return size;
}

uint64_t kept_count(const struct kept_lines *kept)
{
    return kept->lines->len;
}

void kept_begin(struct kept_lines *kept, uint64_t passed)
{
    kept->passed = MIN(passed, kept->lines->len);
    kept->used_ms = clock_ms();
    for (guint i = 0; i < kept->passed; i++)
        g_array_index(kept->lines, struct line, i).number = PASSED;
    g_array_sort(kept->lines, compare_lines);
}

/* NULL unless there is a line at that index, with that hash. */
static struct line *line_at(const struct kept_lines *kept, size_t index, uint64_t hash)
{
    struct line *lines = (struct line *)kept->lines->data;

    return index < kept->lines->len && lines[index].hash == hash ? &lines[index] : NULL;
}

/* The index of the first line that does not sort before `wanted`. */
static size_t search(const struct kept_lines *kept, struct line wanted)
{
    size_t low = 0;

    for (size_t high = kept->lines->len; low < high;) {
        size_t middle = (low + high) / 2;

        if (compare_lines(&g_array_index(kept->lines, struct line, middle), &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The earliest that is not taken; one that is passed only if there is no other. */
static struct line *find_same(const struct kept_lines *kept, struct line wanted)
{
    wanted.number = TAKEN + 1;
    struct line *found = line_at(kept, search(kept, wanted), wanted.hash);

    return found && found->time == wanted.time ? found : NULL;
}

/* The earliest with any time that is neither taken nor passed. */
static struct line *find_alike(const struct kept_lines *kept, uint64_t hash)
{
    size_t index = search(kept, (struct line){hash});
    struct line *first = line_at(kept, index, hash);
    struct line *found = first ? line_at(kept, index + first->spent, hash) : NULL;

    while (found && (found->number == TAKEN || found->number == PASSED)) {
        first->spent++;
        found = line_at(kept, index + first->spent, hash);
    }
    return found;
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

/* For a line that shows neither an id nor a time of the event's own. */
static struct line *find_nameless(struct kept_lines *kept, struct line wanted,
                                  const struct event *event)
{
    bool was_waiting = event->traits & EVENT_WAS_WAITING;
    struct line *found = was_waiting ? find_alike(kept, wanted.hash) : NULL;

    if (found && !kept->told_of_left_out) {
        log_line("%s has lines like those that are being read from a followed file, with no id or "
                 "time to tell them apart; they are taken for the same, and not written again",
                 kept->name);
        kept->told_of_left_out = true;
    }
    if (!found && !kept->told_of_written &&
        line_at(kept, search(kept, (struct line){wanted.hash}), wanted.hash)) {
        log_line("%s has a line like that of event %" G_GUINT64_FORMAT ", with no id or time to "
                 "tell them apart; such events are taken for new ones, and written",
                 kept->name, event->base.seq);
        kept->told_of_written = true;
    }
    return found;
}

static struct line *find_line(struct kept_lines *kept, sb_str text, const struct event *event,
                              bool is_backlog)
{
    bool may_be_repeat = event && event->traits & EVENT_DEDUPLICATE;

    if (!is_backlog && !may_be_repeat)
        return NULL;
    struct line wanted = line_of(text);
    struct line *same = find_same(kept, wanted);

    if (may_be_repeat && names_event(text, &event->base))
        return same;
    if (is_backlog && same && same->number != PASSED)
        return same;
    return may_be_repeat ? find_nameless(kept, wanted, event) : NULL;
}

static void take(struct kept_lines *kept, struct line *line)
{
    if (line->number != PASSED)
        kept->passed = MAX(kept->passed, line->number);
    line->number = TAKEN;
    kept->used_ms = clock_coarse_ms();
}

void kept_leave_out(struct kept_lines *kept, GString *text, size_t start, const struct event *event,
                    bool is_backlog)
{
    for (const char *newline; (newline = memchr(text->str + start, '\n', text->len - start));) {
        sb_str bytes = {text->str + start, (size_t)(newline - text->str) - start};
        struct line *line = find_line(kept, bytes, event, is_backlog);

        if (line) {
            take(kept, line);
            g_string_erase(text, (gssize)start, (gssize)bytes.len + 1);
        } else {
            start += bytes.len + 1;
        }
    }
}

uint64_t kept_passed(const struct kept_lines *kept)
{
    return kept->passed;
}

bool kept_is_stale(const struct kept_lines *kept)
{
    return clock_ms() - kept->used_ms > STALE_MS;
}
