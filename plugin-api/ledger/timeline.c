#include "ledger/timeline.h"

#include "ledger/family.h"
#include "ledger/run_id.h"

enum {
    TEXT_CHUNK = 4096
};

struct last_tool {
    int64_t name;
    unsigned calls; /* In a row. */
};

struct walk {
    struct timeline *timeline;
    struct family family;
    struct name_cache *names;
    size_t limit;
    struct last_tool *last_tools; /* By member. */
};

static struct step step_of(struct name_cache *names, const struct member *member,
                           const struct scanned *entry)
{
    int64_t agent = entry->agent ? entry->agent : (int64_t)member->facts[RUN_AGENT];
    struct step step = {
        .kind = entry->kind,
        .ts_ns = entry->ts_ns,
        .duration_us = entry->duration_us,
        .depth = member->depth,
        .run = member->id,
        .agent = names_text(names, agent),
        .name = names_text(names, entry->subject),
        .provider = names_text(names, entry->provider),
        .stop_reason = names_text(names, sqlite3_column_int64(entry->row, COLUMN_STOP_REASON)),
        .cost_note = names_text(names, entry->note),
        .cost_source = entry->source,
        .has_failed = entry->kind == ENTRY_FAILED_CALL || entry->sums[SUM_TOOL_FAILURES],
    };

    for (int sum = 0; sum < SUMS; sum++)
        step.sums[sum] = entry->sums[sum];
    if (member->facts[RUN_FLAGS] & RUN_HAS_CALLS) {
        step.sums[SUM_STATED_COST] = 0;
        step.sums[SUM_BARE_RUNS] = 0;
    }
    return step;
}

static unsigned count_repeats(struct last_tool *last, int64_t name)
{
    if (last->name != name)
        *last = (struct last_tool){name};
    return last->calls++;
}

static void add_step(const struct scanned *entry, void *data)
{
    struct walk *walk = data;
    struct timeline *timeline = walk->timeline;
    uint64_t hash = run_hash(entry->run, run_scope(entry->run, entry->service));
    uint32_t number = numbering_find(&walk->family.by_hash, 0, hash);

    if (number == NO_NUMBER)
        return;
    struct step step = step_of(walk->names, family_member(&walk->family, number), entry);
    for (int sum = 0; sum < SUMS; sum++) {
        timeline->total.sums[sum] += step.sums[sum];
        timeline->own.sums[sum] += number == 0 ? step.sums[sum] : 0;
    }
    if (entry->kind == ENTRY_TOOL)
        step.repeats = count_repeats(&walk->last_tools[number], entry->subject);
    step.running = cell_spend(&timeline->total);
    step.is_running_sure = !cell_is_doubtful(&timeline->total);
    if (walk->limit && timeline->steps->len == walk->limit)
        timeline->omitted++;
    else
        g_array_append_val(timeline->steps, step);
}

static void describe_run(const struct walk *walk)
{
    struct timeline *timeline = walk->timeline;
    const struct member *run = family_member(&walk->family, 0);

    timeline->id = run->id;
    timeline->agent = names_text(walk->names, (int64_t)run->facts[RUN_AGENT]);
    timeline->service = names_text(walk->names, (int64_t)run->facts[RUN_SERVICE]);
    timeline->labels = names_text(walk->names, (int64_t)run->facts[RUN_LABELS]);
    timeline->parent = names_text(walk->names, run->parent);
    timeline->has_ended = run->facts[RUN_FLAGS] & RUN_HAS_ENDED;
    timeline->sub_agents = walk->family.members->len - 1;
    timeline->started_ns = INT64_MAX;
    for (guint i = 0; i < walk->family.members->len; i++) {
        const struct member *member = family_member(&walk->family, i);

        timeline->started_ns = MIN(timeline->started_ns, member->started_ns);
        timeline->last_ns = MAX(timeline->last_ns, member->last_ns);
    }
}

static void read_steps(struct walk *walk, struct ledger_reader *reader)
{
    struct scan scan = {reader->db,   reader->names, .needs_all_columns = true,
                        reader->late, add_step,      walk};

    family_add_sub_agents(&walk->family);
    g_autoptr(GArray) spans = family_locate(&walk->family);
    describe_run(walk);
    walk->last_tools = g_new0(struct last_tool, walk->family.members->len);
    for (guint i = 0; i < spans->len && ledger_goes_on(reader); i++)
        scan_all(&scan, g_array_index(spans, struct span, i));
    g_free(walk->last_tools);
}

struct timeline *timeline_read(struct ledger_reader *reader, sb_str id, sb_str service,
                               size_t limit)
{
    struct timeline *timeline = g_new(struct timeline, 1);
    struct walk walk = {timeline, .names = reader->names, limit};

    *timeline = (struct timeline){g_array_new(false, false, sizeof(struct run_name)),
                                  .steps = g_array_new(false, false, sizeof(struct step)),
                                  .text = g_string_chunk_new(TEXT_CHUNK)};
    family_init(&walk.family, reader, timeline->text);
    family_search(&walk.family, id, service);
    for (guint i = 0; i < walk.family.members->len; i++) {
        const struct member *match = family_member(&walk.family, i);
        struct run_name name = {match->id, names_text(reader->names, match->scope)};

        g_array_append_val(timeline->matches, name);
    }
    if (timeline->matches->len == 1)
        read_steps(&walk, reader);
    family_clear(&walk.family);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    g_array_unref(timeline->matches);
    g_array_unref(timeline->steps);
    g_string_chunk_free(timeline->text);
    g_free(timeline);
}
