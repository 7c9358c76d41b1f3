#include "subject.h"

#include "common/asker.h"

/* What the rule reads of an event or of a query. Null is "not given". */
struct names {
    sb_str runs[MOST_SUBJECTS];
    sb_str agent, service, trace, field;
};

static sb_str key_of(const struct rule *rule, const struct names *names)
{
    if (rule->by != BY_AGENT)
        return names->field;
    return names->agent.len == 0 && names->service.ptr ? names->service : names->agent;
}

bool rule_needs_run(const struct rule *rule)
{
    return rule->per_run || rule->by == BY_RUN;
}

/* Until its run is known, a traced call has its trace's id for one. */
static bool is_provisional(const struct rule *rule, const struct names *names, sb_str run)
{
    bool awaits_run = run.len > 0 && sb_str_equal(run, names->trace);

    if (rule->by == BY_AGENT && names->agent.len == 0)
        return run.len > 0;
    return awaits_run && (rule_needs_run(rule) || (rule->by == BY_LABEL && names->field.len == 0));
}

static void set_run(const struct rule *rule, struct subject *subject, sb_str run)
{
    if (rule->by == BY_RUN)
        subject->key = run;
    else if (rule->per_run)
        subject->run = run;
}

/* With `by = agent`, each agent in a run has a limit of its own. */
static void add_runs_above(const struct rule *rule, const struct names *names,
                           struct subjects *subjects)
{
    if (!rule_needs_run(rule) || rule->by == BY_AGENT || subjects->at[0].lacks_run)
        return;
    for (size_t i = 1; i < MOST_SUBJECTS; i++) {
        sb_str run = names->runs[i];

        if (run.len == 0 || sb_str_equal(run, names->runs[0]) ||
            sb_str_equal(run, names->runs[i - 1]))
            continue;
        struct subject *above = &subjects->at[subjects->count++];

        *above = subjects->at[0];
        above->is_provisional = false;
        set_run(rule, above, run);
    }
}

static void choose(const struct rule *rule, const struct names *names, int64_t ts_ns,
                   struct subjects *subjects)
{
    sb_str run = names->runs[0].len ? names->runs[0] : names->trace;

    subjects->count = 1;
    subjects->at[0] = (struct subject){
        .key = key_of(rule, names),
        .service = names->service,
        .trace = names->trace,
        .ts_ns = ts_ns,
        .period = rule_period_of(rule, ts_ns),
        .lacks_run = rule_needs_run(rule) && run.len == 0,
        .is_provisional = is_provisional(rule, names, run),
    };
    set_run(rule, &subjects->at[0], run);
    add_runs_above(rule, names, subjects);
}

static sb_str field_of(const sb_host *host, const struct rule *rule, const sb_event *event)
{
    return rule->field ? host->get(host, rule->field, event).text : (sb_str){0};
}

void subjects_of_call(const sb_host *host, const struct rule *rule,
                      const sb_model_call_complete *call, struct subjects *subjects)
{
    const sb_event *event = &call->base;
    struct names names = {{call->agent_id, call->parent_agent_id, call->root_agent_id},
                          call->agent_name,
                          event->service,
                          event->trace_id,
                          field_of(host, rule, event)};

    choose(rule, &names, event->ts_ns, subjects);
}

void subjects_of_run(const sb_host *host, const struct rule *rule, const sb_agent_run_complete *run,
                     struct subjects *subjects)
{
    const sb_event *event = &run->base;
    struct names names = {{run->agent_id},
                          run->agent_name,
                          event->service,
                          event->trace_id,
                          field_of(host, rule, event)};

    choose(rule, &names, event->ts_ns, subjects);
}

static sb_str copy_asked(const sb_host *host, GStringChunk *texts, const char *field)
{
    const char *value = asker_field(host, field);

    return sb_str_of(value ? g_string_chunk_insert(texts, value) : NULL);
}

void subjects_of_query(const sb_host *host, const struct rule *rule, int64_t ts_ns,
                       GStringChunk *texts, struct subjects *subjects)
{
    struct names names = {
        .runs = {copy_asked(host, texts, "agent_id"), copy_asked(host, texts, "parent_agent_id"),
                 copy_asked(host, texts, "root_agent_id")},
        .agent = copy_asked(host, texts, "agent_name"),
        .service = copy_asked(host, texts, "service"),
        .trace = copy_asked(host, texts, "trace_id"),
        .field = rule->field ? copy_asked(host, texts, rule->by_name) : (sb_str){0},
    };
    const struct subject *own = &subjects->at[0];

    choose(rule, &names, ts_ns, subjects);
    if (own->lacks_run || (!own->key.ptr && rule->by != BY_ALL) ||
        host->rules_out(host, asker_field))
        subjects->count = 0;
}
