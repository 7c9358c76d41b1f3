#include "ledger/dearest.h"

#include "ledger/best.h"

struct candidate {
    sb_total spend;
    uint64_t hash;
    uint32_t first_block;
    uint32_t end_block; /* Just after its last; 0 until it has one. */
};

struct dearest {
    bool only_open;
    struct best best;
    struct candidate *linked; /* By number in the links: runs that a later block may add to. */
    size_t linked_count;

    GArray *spends; /* These two are by run, in one block. */
    GByteArray *is_selected;
};

/* The hash is the same in every report, so runs of equal cost keep their order. */
static int dearest_first(const void *first, const void *second, void *unused)
{
    const struct candidate *a = first;
    const struct candidate *b = second;

    if (a->spend != b->spend)
        return a->spend > b->spend ? -1 : 1;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

struct dearest *dearest_new(size_t limit, bool only_open)
{
    struct dearest dearest = {
        only_open, best_new(sizeof(struct candidate), limit, dearest_first, NULL),
        .spends = g_array_new(false, true, sizeof(sb_total)), .is_selected = g_byte_array_new()};

    return g_memdup2(&dearest, sizeof dearest);
}

struct dearest *dearest_new_sequel(const struct dearest *dearest)
{
    return dearest_new(dearest->best.limit, dearest->only_open);
}

void dearest_free(struct dearest *dearest)
{
    g_array_unref(dearest->best.items);
    g_free(dearest->linked);
    g_array_unref(dearest->spends);
    g_byte_array_unref(dearest->is_selected);
    g_free(dearest);
}

/* A plain cell is its own one share. */
struct shares {
    struct packed runs;
    struct packed spends;
};

static struct shares shares_of(struct cursor *cursor, enum entry_kind kind)
{
    if (cursor->is_folded) {
        const struct packed *columns = cursor_shares(cursor, kind)->columns;

        return (struct shares){columns[SHARE_RUN], columns[SHARE_SPEND]};
    }
    const struct packed *columns = cursor_cells(cursor, kind)->columns;
    return (struct shares){columns[CELL_RUN], columns[spend_column(kind)]};
}

static void add_shares(struct dearest *dearest, struct cursor *cursor, enum entry_kind kind,
                       struct shares shares, size_t first, size_t end)
{
    sb_total *spends = (void *)dearest->spends->data;
    uint8_t *is_selected = dearest->is_selected->data;

    for (size_t i = first; i < end; i++) {
        size_t run = packed_at(shares.runs, i);
        uint64_t spend = packed_at(shares.spends, i);

        if (spend && (kind != ENTRY_RUN || !links_run_has_calls(cursor, run)))
            spends[run] += spend;
        is_selected[run] = true;
    }
}

static void add_cells(struct dearest *dearest, struct cursor *cursor, struct selection selection)
{
    if (selection.count == 0)
        return;
    const struct block_table *cells = cursor_cells(cursor, selection.kind);
    struct shares shares = shares_of(cursor, selection.kind);
    bool is_folded = cursor->is_folded;

    if (ledger_has_failed(cursor->reader))
        return;
    if (selection.count == cells->count) {
        size_t end = is_folded ? cursor->shares[selection.kind].count : cells->count;

        add_shares(dearest, cursor, selection.kind, shares, 0, end);
        return;
    }
    for (size_t i = 0; i < selection.count; i++) {
        size_t row = selection.rows[i];
        size_t first = is_folded ? packed_at(cells->columns[CELL_FIRST_SHARE], row) : row;
        size_t count = is_folded ? packed_at(cells->columns[CELL_SHARES], row) : 1;

        add_shares(dearest, cursor, selection.kind, shares, first, first + count);
    }
}

static bool is_wanted(const struct dearest *dearest, uint64_t flags)
{
    return flags & RUN_HAS_ID && !(dearest->only_open && flags & RUN_HAS_ENDED);
}

static void add_part(struct candidate *whole, const struct candidate *part)
{
    if (whole->end_block == 0) {
        *whole = *part;
        return;
    }
    whole->spend += part->spend;
    whole->end_block = part->end_block;
}

static void make_room_for_linked(struct dearest *dearest, size_t count)
{
    if (dearest->linked)
        return;
    dearest->linked_count = count;
    dearest->linked = g_new0(struct candidate, count + 1);
}

void dearest_merge(struct dearest *dearest, const struct dearest *sequel)
{
    const GArray *kept = sequel->best.items;

    for (guint i = 0; i < kept->len; i++)
        best_offer(&dearest->best, &g_array_index(kept, struct candidate, i));
    dearest->best.offered += sequel->best.offered - kept->len;
    make_room_for_linked(dearest, sequel->linked_count);
    for (size_t i = 0; i < sequel->linked_count; i++) {
        if (sequel->linked[i].end_block)
            add_part(&dearest->linked[i], &sequel->linked[i]);
    }
}

static void offer_runs(struct dearest *dearest, struct cursor *cursor, uint32_t block)
{
    const struct links *links = links_of(cursor);
    const struct block_table *runs = cursor_runs(cursor);
    struct packed hashes = runs->columns[RUN_HASH];
    struct packed flags = runs->columns[RUN_FLAGS];
    const sb_total *spends = (const void *)dearest->spends->data;
    const uint8_t *is_selected = dearest->is_selected->data;
    const struct candidate *to_beat = best_to_beat(&dearest->best);
    sb_total least = to_beat ? to_beat->spend : 0;
    size_t passed_over = 0;

    make_room_for_linked(dearest, links->by_hash.count);
    for (size_t run = 0; run < runs->count; run++) {
        uint64_t hash = packed_at(hashes, run);
        uint32_t number = links_find(links, hash);

        if (!is_selected[run] ||
            !is_wanted(dearest, number == NO_NUMBER ? packed_at(flags, run)
                                                    : links->runs[number][RUN_FLAGS]))
            continue;
        if (number != NO_NUMBER)
            add_part(&dearest->linked[number],
                     &(struct candidate){spends[run], hash, block, block + 1});
        else if (spends[run] >= least)
            best_offer(&dearest->best, &(struct candidate){spends[run], hash, block, block + 1});
        else
            passed_over++;
    }
    dearest->best.offered += passed_over;
}

void dearest_add(struct dearest *dearest, struct pass *pass, size_t index)
{
    guint runs = (guint)cursor_runs(&pass->cursor)->count;

    if (runs == 0)
        return;
    g_array_set_size(g_array_set_size(dearest->spends, 0), runs);
    memset(g_byte_array_set_size(dearest->is_selected, runs)->data, 0, runs);
    for (int kind = 0; kind < CELL_KINDS; kind++)
        add_cells(dearest, &pass->cursor, pass->selections[kind]);
    offer_runs(dearest, &pass->cursor, (uint32_t)index);
}

static void add_chosen(struct tally *tally, struct cursor *cursor, struct selection all,
                       const struct numbering *chosen)
{
    struct packed hashes = cursor_runs(cursor)->columns[RUN_HASH];
    struct packed runs = cursor_cells(cursor, all.kind)->columns[CELL_RUN];
    g_autofree uint32_t *rows = g_new(uint32_t, all.count + 1);
    size_t count = 0;

    for (size_t i = 0; i < all.count; i++) {
        uint64_t hash = packed_at(hashes, packed_at(runs, all.rows[i]));

        rows[count] = all.rows[i];
        count += numbering_find(chosen, 0, hash) != NO_NUMBER;
    }
    tally_add(tally, cursor, (struct selection){all.kind, rows, count}, 0);
}

static void read_chosen(const GArray *candidates, struct pass *pass, struct tally *tally)
{
    size_t blocks = pass->cursor.stretch->blocks->len;
    g_autofree int *changes = g_new0(int, blocks + 1); /* In the number of runs under way. */
    struct numbering chosen;
    int under_way = 0;

    pass_expect(pass, &tally->grouping);
    numbering_init(&chosen);
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *run = &g_array_index(candidates, struct candidate, i);

        numbering_get(&chosen, 0, run->hash);
        changes[run->first_block]++;
        changes[run->end_block]--;
    }
    for (size_t block = 0; block < blocks; block++) {
        under_way += changes[block];
        if (under_way == 0 || !pass_seek(pass, block))
            continue;
        for (int kind = 0; kind < CELL_KINDS; kind++)
            add_chosen(tally, &pass->cursor, pass->selections[kind], &chosen);
    }
    numbering_clear(&chosen);
}

size_t dearest_finish(struct dearest *dearest, struct pass *pass, struct tally *tally)
{
    for (size_t i = 0; i < dearest->linked_count; i++) {
        if (dearest->linked[i].end_block)
            best_offer(&dearest->best, &dearest->linked[i]);
    }
    const GArray *chosen = best_finish(&dearest->best);
    size_t others = dearest->best.offered - chosen->len;

    read_chosen(chosen, pass, tally);
    dearest_free(dearest);
    return others;
}
