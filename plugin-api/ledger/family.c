#include "ledger/family.h"

#include "ledger/links.h"
#include "ledger/run_id.h"

enum {
    MOST_MATCHES = 6
};

struct search {
    sb_str id;
    bool is_whole;
    bool is_for_any_service;
    int64_t service;
};

void family_init(struct family *family, struct ledger_reader *reader, GStringChunk *text)
{
    family->text = text;
    family->members = g_array_new(false, false, sizeof(struct member));
    cursor_init(&family->cursor, reader, stretch_of(reader, reader->span));
    family->has_match = g_new0(bool, family->cursor.stretch->blocks->len + 1);
    numbering_init(&family->by_hash);
}

void family_clear(struct family *family)
{
    cursor_clear(&family->cursor);
    numbering_clear(&family->by_hash);
    g_array_unref(family->members);
    g_free(family->has_match);
}

static int64_t id_value(const struct cursor *cursor, enum id_column column, size_t run)
{
    return (int64_t)packed_at(cursor->ids.columns[column], run);
}

/* Adds a run of the cursor's block, unless it is a member. So a circle of parents ends. */
static void add_member(struct family *family, size_t run, unsigned depth)
{
    sb_str id = cursor_run_id(&family->cursor, run);
    int64_t scope = id_value(&family->cursor, ID_SCOPE, run);

    if (numbering_get(&family->by_hash, 0, run_hash(id, scope)) < family->members->len)
        return;
    id.ptr = g_string_chunk_insert_len(family->text, id.ptr, (gssize)id.len);
    g_array_append_vals(family->members,
                        &(struct member){id, scope, depth, .started_ns = INT64_MAX}, 1);
}

static bool has_any_mark(struct cursor *cursor, const GArray *wanted)
{
    struct marks marks = cursor_marks(cursor);

    for (guint i = 0; i < wanted->len; i++) {
        if (marks_have(marks, g_array_index(wanted, uint64_t, i)))
            return true;
    }
    return false;
}

static bool may_have(struct cursor *cursor, const struct search *search)
{
    if (search->is_whole)
        return marks_have(cursor_marks(cursor), run_mark_of_id(search->id));
    return search->id.len < RUN_HEAD_BYTES ||
           marks_have(cursor_marks(cursor), run_mark_of_head(search->id));
}

static bool fits(const struct cursor *cursor, size_t run, const struct search *search)
{
    sb_str id = cursor_run_id(cursor, run);

    if (!search->is_whole)
        id.len = MIN(id.len, search->id.len);
    return sb_str_equal(id, search->id) &&
           (search->is_for_any_service ||
            id_value(cursor, ID_SCOPE, run) ==
                run_scope(cursor_run_id(cursor, run), search->service));
}

static void add_matches(struct family *family, const struct search *search)
{
    struct cursor *cursor = &family->cursor;

    for (size_t block = 0; cursor_seek(cursor, block); block++) {
        size_t count = may_have(cursor, search) ? cursor_ids(cursor)->count : 0;

        for (size_t run = 0; run < count; run++) {
            if (!fits(cursor, run, search))
                continue;
            add_member(family, run, 0);
            family->has_match[block] = true;
            if (family->members->len == MOST_MATCHES)
                return;
        }
    }
}

void family_search(struct family *family, sb_str id, sb_str service)
{
    struct search search = {id, true, !service.ptr,
                            names_id_for_reading(family->cursor.reader->names, service)};

    if (id.len == 0)
        return;
    add_matches(family, &search);
    search.is_whole = false;
    if (family->members->len == 0)
        add_matches(family, &search);
}

static void add_children(struct family *family, unsigned depth)
{
    struct cursor *cursor = &family->cursor;
    size_t count = cursor_ids(cursor)->count;

    for (size_t run = 0; run < count; run++) {
        sb_str parent = names_text(cursor->reader->names, id_value(cursor, ID_PARENT, run));

        if (parent.len == 0)
            continue;
        int64_t service = (int64_t)packed_at(cursor_runs(cursor)->columns[RUN_SERVICE], run);
        uint32_t number =
            numbering_find(&family->by_hash, 0, run_hash(parent, run_scope(parent, service)));
        if (number != NO_NUMBER && family_member(family, number)->depth == depth)
            add_member(family, run, depth + 1);
    }
}

/* One generation at a time. Only the id of a run that has sub-agents is in the table name. */
void family_add_sub_agents(struct family *family)
{
    struct cursor *cursor = &family->cursor;
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(uint64_t));

    for (guint next = 0, depth = 0; next < family->members->len; depth++) {
        g_array_set_size(wanted, 0);
        for (; next < family->members->len; next++) {
            int64_t name =
                names_id_for_reading(cursor->reader->names, family_member(family, next)->id);
            uint64_t mark = run_mark_of_parent(name);

            if (name > 0)
                g_array_append_val(wanted, mark);
        }
        for (size_t block = 0; wanted->len && cursor_seek(cursor, block); block++) {
            if (has_any_mark(cursor, wanted))
                add_children(family, depth);
        }
    }
}

static void learn(struct member *member, struct cursor *cursor, size_t run)
{
    uint64_t facts[RUN_COLUMNS];

    cursor_read_run(cursor, run, facts);
    /* Its calls may all be before the span, and then its total is not its own. */
    if (facts[RUN_FLAGS] == (RUN_HAS_ID | RUN_HAS_ENDED) && cursor->stretch->span.from_ns > 0)
        links_read_run(cursor, run, facts);
    run_merge(member->facts, facts);
    member->parent = member->parent ? member->parent : id_value(cursor, ID_PARENT, run);
    member->started_ns = MIN(member->started_ns, id_value(cursor, ID_STARTED_NS, run));
    member->last_ns = id_value(cursor, ID_LAST_NS, run);
}

/* Returns the part of the cursor's block that members have; empty if there is none. */
static struct span locate_in_block(struct family *family)
{
    struct cursor *cursor = &family->cursor;
    const struct block_table *runs = cursor_runs(cursor);
    struct span span = {INT64_MAX, 0};

    for (size_t run = 0; run < runs->count; run++) {
        uint32_t number =
            numbering_find(&family->by_hash, 0, packed_at(runs->columns[RUN_HASH], run));

        if (number == NO_NUMBER || cursor_ids(cursor)->count == 0)
            continue;
        learn(family_member(family, number), cursor, run);
        span.from_ns = MIN(span.from_ns, id_value(cursor, ID_STARTED_NS, run));
        span.to_ns = MAX(span.to_ns, id_value(cursor, ID_LAST_NS, run) + 1);
    }
    span.from_ns = MAX(span.from_ns, cursor->block->span.from_ns);
    return span;
}

GArray *family_locate(struct family *family)
{
    g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(uint64_t));
    GArray *spans = g_array_new(false, false, sizeof(struct span));

    for (guint i = 0; i < family->members->len; i++) {
        uint64_t mark = run_mark_of_id(family_member(family, i)->id);

        g_array_append_val(wanted, mark);
    }
    for (size_t block = 0; cursor_seek(&family->cursor, block); block++) {
        bool has_member = family->members->len == 1 ? family->has_match[block]
                                                    : has_any_mark(&family->cursor, wanted);
        struct span span = has_member ? locate_in_block(family) : (struct span){0};

        if (span.from_ns < span.to_ns)
            g_array_append_val(spans, span);
    }
    return spans;
}
