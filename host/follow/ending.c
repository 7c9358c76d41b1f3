#include "follow/ending.h"

#include "base/hash.h"
#include "base/time_text.h"

#include <signalbus/text.h>

enum {
    LEAST_WINDOW = 8 << 10,
    MOST_WINDOW = 32 << 20,
    READ_BYTES = 64 << 10,
    LEAST_EVIDENCE = 2, /* One line may well be written twice. */
};

/* Reads the lines of a stretch of a file. A CR ends a line too. */
struct line_reader {
    struct view *view;
    struct point at; /* After the last line that was read. */
    uint64_t end;
    GString *text;
    size_t used;
};

static struct line_reader line_reader_new(struct view *view, uint64_t from, uint64_t end)
{
    return (struct line_reader){view, {from}, end, g_string_new(NULL)};
}

static void line_reader_clear(struct line_reader *reader)
{
    g_string_free(reader->text, true);
}

#define AUTO_LINE_READER __attribute__((cleanup(line_reader_clear))) struct line_reader

static bool read_more(struct line_reader *reader)
{
    GString *text = g_string_erase(reader->text, 0, (gssize)reader->used);
    uint64_t offset = reader->at.offset + text->len;
    size_t wanted = text->len < MOST_WINDOW ? MIN(READ_BYTES, reader->end - offset) : 0;
    char *room = sb_text_reserve(text, wanted);
    size_t count = view_read(reader->view, room, wanted, offset);

    sb_text_end(text, room + count);
    reader->used = 0;
    return count > 0;
}

/* Gives the line without its end. False after the last. */
static bool read_line(struct line_reader *reader, sb_str *line)
{
    const GString *text = reader->text;
    size_t len = 0;

    while (reader->used + len < text->len || read_more(reader)) {
        const char *start = text->str + reader->used;

        len += strcspn(start + len, "\r\n");
        if (start[len] != '\0')
            break;
        if (reader->used + len < text->len)
            len++;
    }
    *line = (sb_str){text->str + reader->used, len};
    size_t passed = MIN(len + 1, text->len - reader->used);

    reader->at.lines += line->ptr[len] == '\n';
    reader->at.offset += passed;
    reader->used += passed;
    return passed > 0;
}

static void add_line(struct ending *ending, sb_str line)
{
    if (ending->count == ENDING_LINES) {
        ending->count--;
        memmove(ending->lines, ending->lines + 1, ending->count * sizeof *ending->lines);
        memmove(ending->times, ending->times + 1, ending->count * sizeof *ending->times);
    }
    ending->lines[ending->count] = hash_64(line.ptr, line.len, 0);
    ending->times[ending->count] = time_text_find(line).digits;
    ending->count++;
}

static void add_lines(struct ending *ending, struct line_reader *reader)
{
    for (sb_str line; read_line(reader, &line);) {
        if (line.len > 0)
            add_line(ending, line);
    }
}

void ending_extend(struct ending *ending, struct view *view, uint64_t from, uint64_t to)
{
    /* It is costly to go back into a compressed file, and nobody edits one. */
    if (view->decompressor) {
        ending->count = 0;
        return;
    }
    for (uint64_t window = LEAST_WINDOW; to - from > window; window *= 4) {
        AUTO_LINE_READER reader = line_reader_new(view, to - window, to);
        struct ending last = {0};
        sb_str cut;

        read_line(&reader, &cut);
        add_lines(&last, &reader);
        if (last.count == ENDING_LINES || window >= MOST_WINDOW) {
            *ending = last;
            return;
        }
    }
    AUTO_LINE_READER reader = line_reader_new(view, from, to);
    add_lines(ending, &reader);
}

bool ending_is_timed(const struct ending *ending)
{
    size_t timed = 0;

    for (size_t i = 0; i < ending->count; i++)
        timed += ending->times[i] != 0;
    return timed > ending->count / 2;
}

bool ending_spans_time(const struct ending *ending)
{
    uint64_t first = 0;

    for (size_t i = 0; i < ending->count; i++) {
        if (first == 0)
            first = ending->times[i];
        else if (ending->times[i] != 0 && ending->times[i] != first)
            return true;
    }
    return false;
}

/* The line's index, or -1 unless the ending has it just once. */
static int unique_index(const struct ending *ending, uint64_t line)
{
    int found = -1;

    for (int i = 0; i < (int)ending->count; i++) {
        if (ending->lines[i] == line && found >= 0)
            return -1;
        if (ending->lines[i] == line)
            found = i;
    }
    return found;
}

static size_t count_unique(const struct ending *ending)
{
    size_t count = 0;

    for (size_t i = 0; i < ending->count; i++)
        count += unique_index(ending, ending->lines[i]) >= 0;
    return count;
}

/* Lines of the ending that a file has in order, with few others between. */
struct likeness {
    size_t next;     /* The index after the last of them. */
    size_t evidence; /* How many the ending has just once. Repeated lines prove nothing. */
    size_t gap;      /* Other lines since the last. */
    struct point after;
};

static void compare_line(struct likeness *run, const struct ending *ending, uint64_t line,
                         struct point after)
{
    int index = unique_index(ending, line);

    if (index >= 0) {
        bool goes_on = (size_t)index >= run->next && run->gap < ENDING_LINES;

        *run = (struct likeness){(size_t)index + 1, goes_on ? run->evidence + 1 : 1, 0, after};
    } else if (run->gap == 0 && run->next > 0 && run->next < ending->count &&
               ending->lines[run->next] == line) {
        run->next++;
        run->after = after;
    } else {
        run->gap++;
    }
}

static size_t evidence_needed(size_t unique, enum ending_need need)
{
    if (need == NEEDS_ANY_LINES)
        return 1;
    return MAX(need == NEEDS_ALL_LINES ? unique : unique / 2 + 1, LEAST_EVIDENCE);
}

struct point ending_find(const struct ending *ending, struct view *view, uint64_t reach,
                         enum ending_need need)
{
    AUTO_LINE_READER reader = line_reader_new(view, 0, reach);
    struct ending sought = *ending;
    bool by_time = need == NEEDS_MOST_TIMES;

    if (by_time)
        memcpy(sought.lines, ending->times, sizeof sought.lines);
    size_t unique = count_unique(&sought);
    size_t needed = evidence_needed(unique, need);
    struct likeness run = {0};
    struct likeness best = {0};
    bool has_others = false;

    for (sb_str line; unique >= LEAST_EVIDENCE && read_line(&reader, &line);) {
        if (line.len == 0)
            continue;
        uint64_t key = by_time ? time_text_find(line).digits : hash_64(line.ptr, line.len, 0);

        compare_line(&run, &sought, key, reader.at);
        has_others |= run.gap > 0;
        if (run.next == sought.count && run.evidence >= (has_others ? needed : LEAST_EVIDENCE))
            return run.after;
        if (run.evidence > best.evidence || (run.evidence == best.evidence && run.next > best.next))
            best = run;
    }
    return best.evidence >= needed ? best.after : (struct point){0};
}

struct point ending_line_before(struct view *view, uint64_t offset)
{
    AUTO_LINE_READER reader = line_reader_new(view, 0, offset + 1);
    struct point before = {0};

    for (sb_str line; read_line(&reader, &line) && reader.at.offset <= offset;)
        before = reader.at;
    return before;
}
