#include "ledger/links.h"

enum {
    STRETCHES = 3, /* The day before, the span, and the day after. */
    LOOK_AHEAD = 16,
};

struct run_end {
    uint32_t number;
    uint32_t block;
    uint64_t labels;
};

struct linking {
    struct links *links;
    struct marks seen;
    const struct stretch *stretch;
    GArray *ends; /* Those of linked runs within it. */
};

static void note_repeated(struct linking *linking, struct cursor *cursor)
{
    size_t count = cursor_runs(cursor)->count;
    struct packed hashes = cursor->runs.columns[RUN_HASH];
    struct marks seen = linking->seen;

    for (size_t run = 0; run < count; run++) {
        uint64_t hash = packed_at(hashes, run);

        __builtin_prefetch(marks_word(seen, packed_at(hashes, MIN(run + LOOK_AHEAD, count - 1))));
        if (marks_have(seen, hash))
            numbering_get(&linking->links->by_hash, 0, hash);
        marks_add(seen, hash);
    }
}

static void merge_repeated(struct linking *linking, struct cursor *cursor)
{
    const struct links *links = linking->links;
    size_t count = cursor_runs(cursor)->count;
    struct packed hashes = cursor->runs.columns[RUN_HASH];

    for (size_t run = 0; run < count; run++) {
        uint32_t number = links_find(links, packed_at(hashes, run));
        uint64_t facts[RUN_COLUMNS];

        if (number == NO_NUMBER)
            continue;
        cursor_read_run(cursor, run, facts);
        run_merge(links->runs[number], facts);
        if (facts[RUN_FLAGS] & RUN_HAS_ENDED && cursor->stretch == linking->stretch) {
            uint32_t block = (uint32_t)(cursor->block - stretch_block(cursor->stretch, 0));

            g_array_append_vals(linking->ends, &(struct run_end){number, block, facts[RUN_LABELS]},
                                1);
        }
    }
}

static void visit_blocks(struct ledger_reader *reader, struct stretch **stretches,
                         void (*visit)(struct linking *, struct cursor *), struct linking *linking)
{
    for (int i = 0; i < STRETCHES; i++) {
        struct cursor cursor;

        cursor_init(&cursor, reader, stretches[i]);
        for (size_t block = 0; cursor_seek(&cursor, block); block++)
            visit(linking, &cursor);
        cursor_clear(&cursor);
    }
}

static bool *find_relabelled(const struct linking *linking)
{
    bool *is_relabelled = g_new0(bool, linking->stretch->blocks->len + 1);

    for (guint i = 0; i < linking->ends->len; i++) {
        const struct run_end *end = &g_array_index(linking->ends, struct run_end, i);

        is_relabelled[end->block] |= linking->links->runs[end->number][RUN_LABELS] != end->labels;
    }
    return is_relabelled;
}

static struct links *links_read(struct ledger_reader *reader, struct stretch *stretch)
{
    struct span span = stretch->span;
    int64_t reach_ns = span.to_ns + MIN(NS_PER_DAY, INT64_MAX - MAX(span.to_ns, 0));
    struct stretch *stretches[STRETCHES] = {
        stretch_of(reader, (struct span){span.from_ns - NS_PER_DAY, span.from_ns}), stretch,
        stretch_of(reader, (struct span){span.to_ns, reach_ns})};
    struct links *links = g_new(struct links, 1);
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(struct run_end));
    struct linking linking = {
        links, marks_new(stretches[0]->runs + stretches[1]->runs + stretches[2]->runs), stretch,
        ends};

    numbering_init(&links->by_hash);
    visit_blocks(reader, stretches, note_repeated, &linking);
    g_free(linking.seen.words);
    links->marks = marks_new(links->by_hash.count);
    for (uint32_t number = 0; number < links->by_hash.count; number++)
        marks_add(links->marks, links->by_hash.pairs[number].value);
    links->runs = g_malloc0_n(links->by_hash.count, sizeof *links->runs);
    visit_blocks(reader, stretches, merge_repeated, &linking);
    links->is_relabelled = find_relabelled(&linking);
    return links;
}

const struct links *links_of(const struct cursor *cursor)
{
    struct stretch *stretch = cursor->stretch;

    if (stretch->links)
        return stretch->links;
    if (cursor->reader->is_twin)
        db_fail(cursor->reader->db, SQLITE_MISUSE, "links need entries, which a twin cannot read");
    stretch->links = links_read(cursor->reader, stretch);
    return stretch->links;
}

void links_free(struct links *links)
{
    numbering_clear(&links->by_hash);
    g_free(links->marks.words);
    g_free(links->runs);
    g_free(links->is_relabelled);
    g_free(links);
}

void links_read_run(struct cursor *cursor, size_t run, uint64_t facts[RUN_COLUMNS])
{
    const struct links *links = links_of(cursor);

    cursor_runs(cursor);
    cursor_read_run(cursor, run, facts);
    uint32_t number = links_find(links, facts[RUN_HASH]);
    if (number != NO_NUMBER)
        memcpy(facts + RUN_AGENT, links->runs[number] + RUN_AGENT,
               (RUN_COLUMNS - RUN_AGENT) * sizeof *facts);
}

uint64_t links_run_fact(struct cursor *cursor, size_t run, enum run_column column)
{
    const struct packed *columns = cursor_runs(cursor)->columns;
    uint32_t number = NO_NUMBER;

    if (packed_at(columns[RUN_FLAGS], run) & RUN_HAS_ID)
        number = links_find(links_of(cursor), packed_at(columns[RUN_HASH], run));
    return number == NO_NUMBER ? packed_at(columns[column], run)
                               : cursor->stretch->links->runs[number][column];
}

bool links_run_has_calls(struct cursor *cursor, size_t run)
{
    return links_run_fact(cursor, run, RUN_FLAGS) & RUN_HAS_CALLS;
}
