/* What becomes of a run when more happens during it than the host can remember. */
#include "otlp/traces.h"
#include "run_totals.h"
#include "runner.h"

enum {
    CALL_PICOUSD = 5,
    ROOT = 1,
};

static const int64_t START_NS = 1700000000000000000;
static const struct origin origin;

static struct tree tree;
static void *runs;

static struct {
    int64_t picousd;
    int64_t source;
    bool has_list;
} last_run;

static void take(struct event *event, void *data)
{
    if (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE)
        event_set_cost(event, CALL_PICOUSD, SB_COST_COMPUTED);
    const struct event *after = run_totals_observe(runs, event);
    if (after->base.kind == SB_KIND_AGENT_RUN_COMPLETE) {
        last_run.picousd = after->run.total_cost_picousd;
        last_run.source = after->run.cost_source;
        last_run.has_list = after->base.extra.ptr != NULL;
    }
}

/* Sends a request of one span, which is the root of its trace or a child of that. */
static void send_span(enum role role, uint32_t trace, uint8_t span)
{
    struct step step = {
        .origin = &origin,
        .ids = {.span = {span}, .parent = {span == ROOT ? 0 : ROOT}},
        .start_ns = START_NS,
        .end_ns = START_NS + span,
        .role = role,
        .in_trace = true,
    };
    struct otlp_request request = {.steps = &step, .step_count = 1, .text = g_string_chunk_new(64)};

    memcpy(step.ids.trace, &trace, sizeof trace);
    step.id = step.key = step_key(&step, step.ids.span);
    step.run_key = role == ROLE_RUN ? step.key : 0;
    traces_settle(&tree, &request);
    request_deliver(&request, &(struct otlp_sink){take});
    stage_run_totals.keep(runs, 0);
    g_string_chunk_free(request.text);
}

/* A run of two calls, with other traces between them. */
static void run_around(enum role role, uint32_t others)
{
    tree_init(&tree);
    runs = run_totals_open();
    send_span(ROLE_MODEL, 1, 2);
    for (uint32_t i = 0; i < others; i++)
        send_span(role, 2 + i, 2);
    send_span(ROLE_MODEL, 1, 3);
    send_span(ROLE_RUN, 1, ROOT);
    stage_run_totals.close(runs);
    tree_clear(&tree);
}

static void a_remembered_run_lists_its_calls(void)
{
    run_around(ROLE_MODEL, 1000);
    CU_ASSERT(last_run.has_list && last_run.source == SB_COST_COMPUTED);
    CU_ASSERT_EQUAL(last_run.picousd, 2 * CALL_PICOUSD);
}

static void a_run_whose_spans_are_forgotten_has_no_list_but_the_whole_total(void)
{
    run_around(ROLE_NONE, 100000);
    CU_ASSERT(!last_run.has_list && last_run.source == SB_COST_COMPUTED);
    CU_ASSERT_EQUAL(last_run.picousd, 2 * CALL_PICOUSD);
}

static void a_total_that_lacks_a_forgotten_call_is_a_guess(void)
{
    for (uint32_t others = 70000; others <= 100000; others += 30000) {
        run_around(ROLE_MODEL, others);
        CU_ASSERT_EQUAL(last_run.source, SB_COST_GUESSED);
        CU_ASSERT_EQUAL(last_run.picousd, CALL_PICOUSD);
    }
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(a_remembered_run_lists_its_calls),
    UNIT_TEST(a_run_whose_spans_are_forgotten_has_no_list_but_the_whole_total),
    UNIT_TEST(a_total_that_lacks_a_forgotten_call_is_a_guess),
    {0},
};
