/* The sizes and offsets of ABI 1.0. A later version only adds lines. */
#include <signalbus/plugin.h>

#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type)
#define GROWS_FROM(type, bytes) _Static_assert(sizeof(type) >= (bytes), #type)
#define AT(type, member, offset) _Static_assert(offsetof(type, member) == (offset), #member)

SIZE(sb_str, 16);
AT(sb_str, ptr, 0);
AT(sb_str, len, 8);

SIZE(sb_label, 32);
AT(sb_label, name, 0);
AT(sb_label, value, 16);

SIZE(sb_key, 16);
AT(sb_key, high, 0);
AT(sb_key, low, 8);

SIZE(sb_event, 176);
AT(sb_event, size, 0);
AT(sb_event, kind, 4);
AT(sb_event, type, 8);
AT(sb_event, seq, 24);
AT(sb_event, ts_ns, 32);
AT(sb_event, key, 40);
AT(sb_event, flags, 56);
AT(sb_event, label_count, 60);
AT(sb_event, labels, 64);
AT(sb_event, id, 72);
AT(sb_event, service, 88);
AT(sb_event, trace_id, 104);
AT(sb_event, span_id, 120);
AT(sb_event, parent_span_id, 136);
AT(sb_event, extra, 152);
AT(sb_event, reserved, 168);

GROWS_FROM(sb_usage, 64);
AT(sb_usage, size, 0);
AT(sb_usage, input_tokens, 8);
AT(sb_usage, cache_read_tokens, 16);
AT(sb_usage, cache_write_tokens, 24);
AT(sb_usage, output_tokens, 32);
AT(sb_usage, reasoning_tokens, 40);
AT(sb_usage, cache_write_1h_tokens, 48);
AT(sb_usage, web_searches, 56);

GROWS_FROM(sb_model_call_started, 288);
AT(sb_model_call_started, base, 0);
AT(sb_model_call_started, model, 176);
AT(sb_model_call_started, agent_id, 192);
AT(sb_model_call_started, agent_class, 208);
AT(sb_model_call_started, agent_name, 224);
AT(sb_model_call_started, provider, 240);
AT(sb_model_call_started, service_tier, 256);
AT(sb_model_call_started, messages_count, 272);
AT(sb_model_call_started, input_tokens_estimate, 280);

GROWS_FROM(sb_model_call_complete, 368);
AT(sb_model_call_complete, base, 0);
AT(sb_model_call_complete, model, 176);
AT(sb_model_call_complete, agent_id, 192);
AT(sb_model_call_complete, agent_class, 208);
AT(sb_model_call_complete, agent_name, 224);
AT(sb_model_call_complete, provider, 240);
AT(sb_model_call_complete, service_tier, 256);
AT(sb_model_call_complete, usage, 272);
AT(sb_model_call_complete, duration_ms, 280);
AT(sb_model_call_complete, stop_reason, 288);
AT(sb_model_call_complete, cost_usd, 304);
AT(sb_model_call_complete, cost_picousd, 312);
AT(sb_model_call_complete, cost_source, 320);
AT(sb_model_call_complete, total_tokens, 328);
AT(sb_model_call_complete, turns, 336);
AT(sb_model_call_complete, reported_cost_picousd, 344);
AT(sb_model_call_complete, priced_as, 352);

GROWS_FROM(sb_tool_call_started, 248);
AT(sb_tool_call_started, base, 0);
AT(sb_tool_call_started, tool_name, 176);
AT(sb_tool_call_started, tool_use_id, 192);
AT(sb_tool_call_started, agent_id, 208);
AT(sb_tool_call_started, input, 224);
AT(sb_tool_call_started, cache_hit, 240);

GROWS_FROM(sb_tool_call_complete, 256);
AT(sb_tool_call_complete, base, 0);
AT(sb_tool_call_complete, tool_name, 176);
AT(sb_tool_call_complete, tool_use_id, 192);
AT(sb_tool_call_complete, agent_id, 208);
AT(sb_tool_call_complete, duration_ms, 224);
AT(sb_tool_call_complete, success, 232);
AT(sb_tool_call_complete, error, 240);

GROWS_FROM(sb_agent_run_complete, 296);
AT(sb_agent_run_complete, base, 0);
AT(sb_agent_run_complete, agent_id, 176);
AT(sb_agent_run_complete, agent_class, 192);
AT(sb_agent_run_complete, agent_name, 208);
AT(sb_agent_run_complete, turns, 224);
AT(sb_agent_run_complete, total_usage, 232);
AT(sb_agent_run_complete, total_cost_usd, 240);
AT(sb_agent_run_complete, total_cost_picousd, 248);
AT(sb_agent_run_complete, cost_source, 256);
AT(sb_agent_run_complete, stop_reason, 264);
AT(sb_agent_run_complete, reported_cost_picousd, 280);
AT(sb_agent_run_complete, duration_ms, 288);

GROWS_FROM(sb_model_call_failed, 296);
AT(sb_model_call_failed, base, 0);
AT(sb_model_call_failed, model, 176);
AT(sb_model_call_failed, agent_id, 192);
AT(sb_model_call_failed, agent_class, 208);
AT(sb_model_call_failed, agent_name, 224);
AT(sb_model_call_failed, provider, 240);
AT(sb_model_call_failed, service_tier, 256);
AT(sb_model_call_failed, duration_ms, 272);
AT(sb_model_call_failed, error, 280);

SIZE(sb_value, 40);
AT(sb_value, kind, 0);
AT(sb_value, integer, 8);
AT(sb_value, number, 16);
AT(sb_value, text, 24);

GROWS_FROM(sb_host, 280);
AT(sb_host, size, 0);
AT(sb_host, abi_major, 4);
AT(sb_host, abi_minor, 6);
AT(sb_host, instance, 8);
AT(sb_host, timeout_ms, 16);
AT(sb_host, durable, 24);
AT(sb_host, on, 32);
AT(sb_host, off, 40);
AT(sb_host, on_any, 48);
AT(sb_host, off_any, 56);
AT(sb_host, on_listed, 64);
AT(sb_host, clear, 72);
AT(sb_host, handler_count, 80);
AT(sb_host, emit, 88);
AT(sb_host, emit_json, 96);
AT(sb_host, sync, 104);
AT(sb_host, log, 112);
AT(sb_host, fail, 120);
AT(sb_host, retry_after, 128);
AT(sb_host, settle, 136);
AT(sb_host, option, 144);
AT(sb_host, option_at, 152);
AT(sb_host, rules_out, 160);
AT(sb_host, field, 168);
AT(sb_host, field_kind, 176);
AT(sb_host, get, 184);
AT(sb_host, json, 192);
AT(sb_host, template_new, 200);
AT(sb_host, render, 208);
AT(sb_host, save_state, 216);
AT(sb_host, saved_state, 224);
AT(sb_host, open_file, 232);
AT(sb_host, write, 240);
AT(sb_host, every, 248);
AT(sb_host, serve, 256);
AT(sb_host, parameter, 264);
AT(sb_host, respond, 272);

GROWS_FROM(sb_option, 40);
AT(sb_option, name, 0);
AT(sb_option, type, 8);
AT(sb_option, flags, 12);
AT(sb_option, fallback, 16);
AT(sb_option, choices, 24);
AT(sb_option, help, 32);

GROWS_FROM(sb_plugin, 72);
AT(sb_plugin, size, 0);
AT(sb_plugin, abi_major, 4);
AT(sb_plugin, abi_minor, 6);
AT(sb_plugin, option_size, 8);
AT(sb_plugin, name, 16);
AT(sb_plugin, help, 24);
AT(sb_plugin, options, 32);
AT(sb_plugin, check, 40);
AT(sb_plugin, init, 48);
AT(sb_plugin, flush, 56);
AT(sb_plugin, fini, 64);
#if SB_ABI_MINOR >= 1
AT(sb_usage, units, 64);
AT(sb_usage, unit_count, 72);
AT(sb_usage, conditions, 80);
AT(sb_usage, condition_count, 88);
AT(sb_usage, parts, 96);
AT(sb_usage, part_count, 104);
AT(sb_usage, doubt, 112);

SIZE(sb_unit, 24);
AT(sb_unit, name, 0);
AT(sb_unit, millionths, 16);

SIZE(sb_usage_part, 56);
AT(sb_usage_part, model, 0);
AT(sb_usage_part, input_tokens, 16);
AT(sb_usage_part, cache_read_tokens, 24);
AT(sb_usage_part, cache_write_tokens, 32);
AT(sb_usage_part, output_tokens, 40);
AT(sb_usage_part, cache_write_1h_tokens, 48);

AT(sb_model_call_complete, cost_note, 368);
AT(sb_model_call_complete, cost_is_estimate, 384);
AT(sb_model_call_complete, response_id, 392);
AT(sb_model_call_complete, request_id, 408);
AT(sb_model_call_complete, library, 424);
AT(sb_model_call_complete, process, 440);
AT(sb_model_call_complete, parent_agent_id, 456);
AT(sb_model_call_complete, root_agent_id, 472);
AT(sb_tool_call_complete, library, 256);
AT(sb_agent_run_complete, cost_note, 296);
AT(sb_agent_run_complete, library, 312);
AT(sb_agent_run_complete, parent_agent_id, 328);
AT(sb_agent_run_complete, root_agent_id, 344);
AT(sb_model_call_failed, request_id, 296);
AT(sb_model_call_failed, library, 312);
AT(sb_model_call_failed, process, 328);

AT(sb_amendment, was, 176);
AT(sb_amendment, now, 184);
AT(sb_amendment, revision, 192);
AT(sb_amendment, amends, 200);

AT(sb_host, prices_digest, 280);
AT(sb_host, price, 288);
AT(sb_host, append_state, 296);
AT(sb_host, timezone, 304);
AT(sb_host, filter_new, 312);
AT(sb_host, filter_field, 320);
AT(sb_host, filter_term, 328);
AT(sb_host, filter_matches, 336);
AT(sb_host, filter_free, 344);
AT(sb_host, position, 352);
AT(sb_host, serve_pages, 360);
AT(sb_host, request, 368);
AT(sb_host, respond_header, 376);
AT(sb_host, look_up, 384);
AT(sb_host, set_aside, 392);
AT(sb_host, watch_code, 400);
AT(sb_host, environment, 408);

AT(sb_function, flags, 8);
AT(sb_term, function, 8);
AT(sb_term, text, 16);
AT(sb_term, filter, 32);
AT(sb_term, field, 40);
AT(sb_term, field_name, 48);
AT(sb_term, bound, 64);
AT(sb_term, value, 72);

AT(sb_plugin, event_types, 72);
AT(sb_plugin, begin, 80);
AT(sb_plugin, backup, 88);
#endif
