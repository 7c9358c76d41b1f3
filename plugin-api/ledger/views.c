/* The numbers here are those of enum entry_kind, enum entry_flag and SB_COST_... */
#include "ledger/views.h"

#include "ledger/call.h"

// clang-format off
#define NAMED(column, title) "  (SELECT text FROM name WHERE id = " column ") AS " title ",\n"
#define COMMON_COLUMNS \
    "  strftime('%Y-%m-%dT%H:%M:%S', ts_ns / 1000000000, 'unixepoch')\n" \
    "    || printf('.%03dZ', ts_ns / 1000000 % 1000) AS ts, ts_ns, agent_id,\n" \
    NAMED("agent", "agent_name") NAMED("service", "service") NAMED("labels", "labels") \
    "  nullif(duration_us, 0) / 1e3 AS duration_ms, event_id AS id, trace_id, span_id,\n"
#define USAGE(column) "  iif(flags & 3, " column ", NULL) AS " column ",\n"
#define USAGE_COLUMNS \
    USAGE("input_tokens") USAGE("cache_read_tokens") USAGE("cache_write_tokens") \
    USAGE("output_tokens") USAGE("reasoning_tokens") USAGE("cache_write_1h_tokens") \
    USAGE("web_searches")
/* The service in run_key(). */
#define RUN_SCOPE \
    "iif(length(rtrim(replace(agent_id, '-', ''), '0123456789abcdefABCDEF')) + 16\n" \
    "    <= length(replace(agent_id, '-', '')), 0, service)"
#define COST "iif(cost_source, cost_picousd, NULL)"

/* As call_note() gives it. */
#define COST_NOTE \
    "CASE WHEN problem THEN (SELECT text FROM name WHERE id = problem)\n" \
    "    WHEN cost_source = 0 AND NOT flags & 3 THEN '" NOTE_NO_USAGE "'\n" \
    "    WHEN cost_source IN (0, 3) THEN '" NOTE_NOT_KEPT "' END"
#define DETAIL(key, title) "  json_extract(details, '$." key "') AS " title ",\n"

static const char drop_views[] =
    "DROP VIEW IF EXISTS model_calls; DROP VIEW IF EXISTS failed_model_calls;\n"
    "DROP VIEW IF EXISTS tool_calls; DROP VIEW IF EXISTS runs; DROP VIEW IF EXISTS corrections";

/* New columns go last, for programs that select all of them. */
static const char views[] =
    "CREATE VIEW model_calls AS SELECT\n" COMMON_COLUMNS
    NAMED("subject", "model") NAMED("agent_class", "agent_class") NAMED("provider", "provider")
    NAMED("service_tier", "service_tier") NAMED("stop_reason", "stop_reason")
    NAMED("priced_as", "priced_as") USAGE_COLUMNS
    "  total_tokens, turns, " COST " AS cost_picousd, " COST " / 1e12 AS cost_usd,\n"
    "  CASE cost_source WHEN 1 THEN 'reported' WHEN 2 THEN 'computed' WHEN 3 THEN 'guessed'\n"
    "    ELSE 'unpriced' END AS cost_source,\n"
    "  nullif(reported_picousd, 0) AS reported_cost_picousd,\n"
    DETAIL("units", "units") DETAIL("conditions", "conditions") DETAIL("parts", "parts")
    DETAIL("doubt", "usage_doubt")
    "  " COST_NOTE " AS cost_note,\n"
    "  flags & 8 != 0 AS cost_is_estimate, flags & 4 != 0 AS repriced\n"
    "FROM entry WHERE kind = 0;\n"

    "CREATE VIEW failed_model_calls AS SELECT\n" COMMON_COLUMNS
    NAMED("subject", "model") NAMED("agent_class", "agent_class") NAMED("provider", "provider")
    "  (SELECT text FROM name WHERE id = service_tier) AS service_tier\n"
    "FROM entry WHERE kind = 1;\n"

    "CREATE VIEW tool_calls AS SELECT\n" COMMON_COLUMNS NAMED("subject", "tool_name")
    "  tool_use_id, NOT problem AS success\n"
    "FROM entry WHERE kind = 2;\n"

    "CREATE VIEW runs AS SELECT\n" COMMON_COLUMNS
    NAMED("agent_class", "agent_class") NAMED("stop_reason", "stop_reason")
    "  turns, ifnull(calls, 0) AS calls, ifnull(unpriced, 0) AS unpriced_calls,\n"
    "  iif(calls, micro * 1000000 + pico, " COST ") AS cost_picousd,\n"
    "  iif(calls, micro * 1000000 + pico, " COST ") / 1e12 AS cost_usd,\n"
    "  iif(repriced AND cost_source != 1, micro * 1000000 + pico, " COST ")\n"
    "    AS stated_cost_picousd,\n"
    "  (SELECT text FROM name WHERE id = parent_run) AS parent_agent_id\n"
    "FROM entry LEFT JOIN (\n"
    "  SELECT agent_id AS run, " RUN_SCOPE " AS scope,\n"
    "    count(*) AS calls, sum(cost_source = 0) AS unpriced, max(flags & 4) AS repriced,\n"
    "    sum(" COST " / 1000000) AS micro, sum(cost_picousd % 1000000) AS pico\n"
    "  FROM entry WHERE kind = 0 GROUP BY run, scope)\n"
    "ON run = agent_id AND scope = " RUN_SCOPE "\n"
    "WHERE kind = 3;\n"

    "CREATE VIEW corrections AS SELECT\n"
    "  strftime('%Y-%m-%dT%H:%M:%SZ', made_ns / 1000000000, 'unixepoch') AS ts,\n"
    "  made_ns AS ts_ns, cause, since_ns, until_ns, nullif(model, '') AS model, calls,\n"
    "  old_picousd AS old_cost_picousd, new_picousd AS new_cost_picousd\n"
    "FROM correction;\n";
// clang-format on

void views_replace(struct db *db)
{
    db_script(db, drop_views);
    db_script(db, views);
}
