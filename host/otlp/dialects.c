#include "otlp/dialects.h"

#include "base/name.h"

// clang-format off

/* OpenTelemetry's GenAI conventions, which most producers follow. */
static const struct mark operations[] = {
    {NAME("chat"), ROLE_MODEL},
    {NAME("execute_tool"), ROLE_TOOL},
    {NAME("invoke_agent"), ROLE_RUN},
    {NAME("text_completion"), ROLE_MODEL},
    {NAME("generate_content"), ROLE_MODEL},
    {NAME("embeddings"), ROLE_MODEL, QUIRK_EMBEDDING},
    {NAME("invoke_workflow"), ROLE_FRAMEWORK},
    {NAME("create_agent"), ROLE_NONE},

    /* Producers' own additions. */
    {NAME("agent_step"), ROLE_FRAMEWORK, QUIRK_INNER},
    {NAME("execute_task"), ROLE_FRAMEWORK, QUIRK_INNER},
    {NAME("execute_event_loop_cycle"), ROLE_FRAMEWORK, QUIRK_INNER},
    {NAME("chain"), ROLE_FRAMEWORK},
    {{0}},
};

/* Vercel AI SDK 5 and 6, and the legacy telemetry of 7. */
#define VERCEL (QUIRK_ANTHROPIC_APART | QUIRK_DOTTED_PROVIDER)
static const struct mark vercel_operations[] = {
    {NAME("ai.generateText.doGenerate"), ROLE_MODEL, VERCEL | QUIRK_PARENT_IS_RUN},
    {NAME("ai.streamText.doStream"), ROLE_MODEL, VERCEL | QUIRK_PARENT_IS_RUN},
    {NAME("ai.generateObject.doGenerate"), ROLE_MODEL, VERCEL | QUIRK_PARENT_IS_RUN},
    {NAME("ai.streamObject.doStream"), ROLE_MODEL, VERCEL | QUIRK_PARENT_IS_RUN},
    {NAME("ai.embed.doEmbed"), ROLE_MODEL, VERCEL | QUIRK_EMBEDDING},
    {NAME("ai.embedMany.doEmbed"), ROLE_MODEL, VERCEL | QUIRK_EMBEDDING},
    {NAME("ai.toolCall"), ROLE_TOOL},
    {NAME("ai.generateText"), ROLE_RUN},
    {NAME("ai.streamText"), ROLE_RUN},
    {NAME("ai.generateObject"), ROLE_RUN},
    {NAME("ai.streamObject"), ROLE_RUN},
    {NAME("ai.embed"), ROLE_NONE},
    {NAME("ai.embedMany"), ROLE_NONE},
    {{0}},
};

static const struct mark openinference_kinds[] = {
    {NAME("LLM"), ROLE_MODEL, QUIRK_NEEDS_REPLY},
    {NAME("EMBEDDING"), ROLE_MODEL, QUIRK_EMBEDDING},
    {NAME("TOOL"), ROLE_TOOL},
    {NAME("AGENT"), ROLE_RUN},
    {NAME("CHAIN"), ROLE_FRAMEWORK},
    {{0}},
};

static const struct mark openllmetry_kinds[] = {
    {NAME("tool"), ROLE_TOOL},
    {NAME("agent"), ROLE_RUN},
    {NAME("workflow"), ROLE_FRAMEWORK},
    {NAME("task"), ROLE_FRAMEWORK, QUIRK_INNER},
    {{0}},
};

static const struct mark langfuse_types[] = {
    {NAME("generation"), ROLE_MODEL},
    {NAME("embedding"), ROLE_MODEL, QUIRK_EMBEDDING},
    {NAME("tool"), ROLE_TOOL},
    {NAME("agent"), ROLE_RUN},
    {NAME("chain"), ROLE_FRAMEWORK},
    {NAME("span"), ROLE_FRAMEWORK},
    {{0}},
};

static const struct mark langsmith_kinds[] = {
    {NAME("llm"), ROLE_MODEL, QUIRK_NEEDS_REPLY},
    {NAME("embedding"), ROLE_MODEL, QUIRK_EMBEDDING},
    {NAME("tool"), ROLE_TOOL},
    {NAME("chain"), ROLE_FRAMEWORK},
    {{0}},
};

static const struct mark genkit_types[] = {
    {NAME("model"), ROLE_MODEL, QUIRK_NAMED_AS_MODEL},
    {NAME("embedder"), ROLE_MODEL, QUIRK_NAMED_AS_MODEL | QUIRK_EMBEDDING},
    {NAME("tool"), ROLE_TOOL},
    {NAME("flow"), ROLE_FRAMEWORK},
    {{0}},
};

static const struct mark logfire_templates[] = {
    {NAME("Agent run: {name!r}"), ROLE_RUN},
    {NAME("Function: {name}"), ROLE_TOOL},
    {NAME("Responses API with {gen_ai.request.model!r}"), ROLE_MODEL, QUIRK_NEEDS_OUTCOME},
    {NAME("Chat completion with {gen_ai.request.model!r}"), ROLE_MODEL, QUIRK_NEEDS_OUTCOME},
    {{0}},
};

/* What any other producer calls its kinds of span. */
const struct mark common_kinds[] = {
    {NAME("llm"), ROLE_MODEL, QUIRK_NEEDS_REPLY},
    {NAME("chat_model"), ROLE_MODEL, QUIRK_NEEDS_REPLY},
    {NAME("generation"), ROLE_MODEL, QUIRK_NEEDS_REPLY},
    {NAME("embedding"), ROLE_MODEL, QUIRK_NEEDS_REPLY | QUIRK_EMBEDDING},
    {NAME("tool"), ROLE_TOOL},
    {NAME("agent"), ROLE_RUN},
    {NAME("chain"), ROLE_FRAMEWORK},
    {NAME("workflow"), ROLE_FRAMEWORK},
    {NAME("default"), ROLE_FRAMEWORK},
    {NAME("function"), ROLE_FRAMEWORK},
    {NAME("flow"), ROLE_FRAMEWORK},
    {NAME("task"), ROLE_FRAMEWORK, QUIRK_INNER},
    {NAME("step"), ROLE_FRAMEWORK, QUIRK_INNER},
    {NAME("llm_call"), ROLE_MODEL, QUIRK_NEEDS_REPLY},
    {NAME("model_call"), ROLE_MODEL, QUIRK_NEEDS_REPLY},
    {NAME("tool_call"), ROLE_TOOL},
    {NAME("tool_execution"), ROLE_TOOL},
    {NAME("agent_run"), ROLE_RUN},
    {NAME("usage"), ROLE_NONE}, /* It repeats the counts of a call. */

    /* Monocle. */
    {NAME("inference"), ROLE_MODEL, QUIRK_NEEDS_REPLY},
    {NAME("inference.framework"), ROLE_MODEL},
    {NAME("agentic.tool.invocation"), ROLE_TOOL},
    {NAME("agentic.invocation"), ROLE_RUN},
    {{0}},
};

/* Older OpenLLMetry, and LiteLLM. */
static const struct mark request_types[] = {
    {NAME("chat"), ROLE_MODEL},
    {NAME("completion"), ROLE_MODEL},
    {NAME("acompletion"), ROLE_MODEL},
    {NAME("responses"), ROLE_MODEL},
    {NAME("aresponses"), ROLE_MODEL},
    {NAME("embedding"), ROLE_MODEL, QUIRK_EMBEDDING},
    {NAME("aembedding"), ROLE_MODEL, QUIRK_EMBEDDING},
    {{0}},
};

#define CLAUDE_CODE "com.anthropic.claude_code"
#define CODEX (QUIRK_NEEDS_OUTCOME | QUIRK_NICKNAMES)
static const struct mark event_names[] = {
    {NAME("gen_ai.client.inference.operation.details"), ROLE_MODEL, QUIRK_OF_ITS_SPAN | QUIRK_NEEDS_OUTCOME},

    {NAME("api_request"), ROLE_MODEL, QUIRK_CACHE_APART, CLAUDE_CODE, "claude-code"},
    {NAME("api_error"), ROLE_MODEL, QUIRK_FAILURE, CLAUDE_CODE, "claude-code"},
    {NAME("tool_result"), ROLE_TOOL, 0, CLAUDE_CODE, "claude-code"},
    {NAME("subagent_completed"), ROLE_RUN, 0, CLAUDE_CODE, "claude-code"},
    {NAME("claude_code.api_request"), ROLE_MODEL, QUIRK_CACHE_APART, .agent = "claude-code"},
    {NAME("claude_code.api_error"), ROLE_MODEL, QUIRK_FAILURE, .agent = "claude-code"},
    {NAME("claude_code.tool_result"), ROLE_TOOL, .agent = "claude-code"},

    {NAME("codex.sse_event"), ROLE_MODEL, CODEX | QUIRK_STREAM_EVENTS | QUIRK_TOOL_IS_TOTAL, .agent = "codex"},
    {NAME("codex.api_request"), ROLE_MODEL, CODEX, .agent = "codex"},
    {NAME("codex.tool_result"), ROLE_TOOL, .agent = "codex"},

    {NAME("gemini_cli.api_response"), ROLE_MODEL, .agent = "gemini-cli"},
    {NAME("gemini_cli.api_error"), ROLE_MODEL, QUIRK_FAILURE, .agent = "gemini-cli"},
    {NAME("gemini_cli.tool_call"), ROLE_TOOL, .agent = "gemini-cli"},
    {NAME("gemini_cli.agent.finish"), ROLE_RUN, .agent = "gemini-cli"},

    {NAME("task.tokens"), ROLE_MODEL, QUIRK_CACHE_APART | QUIRK_THOUGHTS_APART, "cline", "cline"},
    {NAME("task.tool_used"), ROLE_TOOL, 0, "cline", "cline"},
    {{0}},
};

#define ANY_KIND FACT_MARK, common_kinds, .is_on_any_span = true, .is_end = true
const struct spelling span_spellings[] = {
    {NAME("ai.operationId"), FACT_MARK, vercel_operations},
    {NAME("traceloop.span.kind"), FACT_MARK, openllmetry_kinds},
    {NAME("gen_ai.operation.name"), FACT_MARK, operations},
    {NAME("openinference.span.kind"), FACT_MARK, openinference_kinds},
    {NAME("langfuse.observation.type"), FACT_MARK, langfuse_types},
    {NAME("langsmith.span.kind"), FACT_MARK, langsmith_kinds},
    {NAME("llm.request.type"), FACT_MARK, request_types},
    {NAME("genkit:metadata:subtype"), FACT_MARK, genkit_types},
    {NAME("logfire.msg_template"), FACT_MARK, logfire_templates, .is_on_any_span = true},
    {NAME("span.type"), ANY_KIND},
    {NAME("span.kind"), ANY_KIND},
    {NAME("span_type"), ANY_KIND},
    {NAME("span_kind"), ANY_KIND},
    {NAME("spanType"), ANY_KIND},
    {NAME("spanKind"), ANY_KIND},
    {NAME("entity.type"), ANY_KIND},
    {NAME("observation.type"), ANY_KIND},
    {NAME("type"), FACT_TYPE},

    {NAME("gen_ai.response.model"), FACT_MODEL},
    {NAME("ai.response.model"), FACT_MODEL},
    {NAME("llm.model_name"), FACT_MODEL},
    {NAME("gen_ai.request.model"), FACT_MODEL},
    {NAME("ai.model.id"), FACT_MODEL},
    {NAME("response.model"), FACT_MODEL, .is_end = true},
    {NAME("model"), FACT_MODEL, .is_end = true},
    {NAME("model_name"), FACT_MODEL, .is_end = true},
    {NAME("modelName"), FACT_MODEL, .is_end = true},
    {NAME("model.name"), FACT_MODEL, .is_end = true},
    {NAME("model_id"), FACT_MODEL, .is_end = true},
    {NAME("modelId"), FACT_MODEL, .is_end = true},
    {NAME("model.id"), FACT_MODEL, .is_end = true},
    {NAME("entity.2.name"), FACT_MODEL},

    {NAME("langsmith.metadata.ls_provider"), FACT_PROVIDER},
    {NAME("gen_ai.provider.name"), FACT_PROVIDER},
    {NAME("gen_ai.system"), FACT_PROVIDER},
    {NAME("ai.model.provider"), FACT_PROVIDER},
    {NAME("llm.provider"), FACT_PROVIDER},
    {NAME("llm.system"), FACT_PROVIDER},
    {NAME("mlflow.llm.provider"), FACT_PROVIDER},

    {NAME("openai.response.service_tier"), FACT_TIER},
    {NAME("gen_ai.openai.response.service_tier"), FACT_TIER},
    {NAME("anthropic.response.service_tier"), FACT_TIER},

    {NAME("gen_ai.response.finish_reasons"), FACT_STOP_REASON},
    {NAME("ai.response.finishReason"), FACT_STOP_REASON},
    {NAME("anthropic.message.stop_reason"), FACT_STOP_REASON},
    {NAME("llm.finish_reason"), FACT_STOP_REASON},
    {NAME("gen_ai.completion.0.finish_reason"), FACT_STOP_REASON},

    {NAME("gen_ai.response.id"), FACT_RESPONSE_ID},
    {NAME("ai.response.id"), FACT_RESPONSE_ID},
    {NAME("response.raw.id"), FACT_RESPONSE_ID},
    {NAME("anthropic.request.id"), FACT_REQUEST_ID},
    {NAME("openai.request.id"), FACT_REQUEST_ID},

    {NAME("invocation_parameters"), FACT_SETTINGS, .is_end = true},
    {NAME("invocation_params"), FACT_SETTINGS, .is_end = true},

    {NAME("gcp.vertex.agent.llm_response"), FACT_REPLY},
    {NAME("output.value"), FACT_REPLY},
    {NAME("gen_ai.completion"), FACT_REPLY},
    {NAME("langfuse.observation.output"), FACT_REPLY},
    {NAME("mlflow.spanOutputs"), FACT_REPLY},
    {NAME("genkit:output"), FACT_REPLY},
    {NAME("response_data"), FACT_REPLY},
    {NAME("llm.output"), FACT_REPLY, .is_end = true},
    {NAME("response"), FACT_REPLY, .is_end = true},
    {NAME("output"), FACT_REPLY, .is_end = true},
    {NAME("outputs"), FACT_REPLY, .is_end = true},
    {NAME("output_json"), FACT_REPLY, .is_end = true},
    {NAME("llm.output_messages.0.message.role"), FACT_REPLY_PART},
    {NAME("llm.output_messages.0.message.content"), FACT_REPLY_PART},
    {NAME("llm.choices.0.completion.text"), FACT_REPLY_PART},

    {NAME("gen_ai.cost.total_cost"), FACT_COST},
    {NAME("llm.cost.total"), FACT_COST},
    {NAME("operation.cost"), FACT_ESTIMATE},
    {NAME("hidden_params"), FACT_GATEWAY_NOTES},

    {NAME("gen_ai.usage.raw"), FACT_USAGE_TEXT},
    {NAME("metadata.usage_object"), FACT_USAGE_TEXT},
    {NAME("langfuse.observation.usage_details"), FACT_USAGE_TEXT},
    {NAME("langsmith.metadata.usage_metadata"), FACT_USAGE_TEXT},
    {NAME("mlflow.chat.tokenUsage"), FACT_USAGE_TEXT},
    {NAME("response.usage"), FACT_USAGE_TEXT, .is_end = true},
    {NAME("gen_ai.usage"), FACT_USAGE_TEXT},
    {NAME("llm.usage"), FACT_USAGE_TEXT},
    {NAME("token_usage"), FACT_USAGE_TEXT, .is_end = true},
    {NAME("ai.response.providerMetadata"), FACT_METADATA_TEXT},

    {NAME("gen_ai.is_streaming"), FACT_IS_STREAM},
    {NAME("llm.is_streaming"), FACT_IS_STREAM},
    {NAME("llm.tools.count"), FACT_TOOLS_OFFERED},
    {NAME("usage.prompt_context.tool_count"), FACT_TOOLS_OFFERED},

    {NAME("gen_ai.tool.name"), FACT_TOOL_NAME},
    {NAME("ai.toolCall.name"), FACT_TOOL_NAME},
    {NAME("tool.name"), FACT_TOOL_NAME, .is_end = true},
    {NAME("tool_name"), FACT_TOOL_NAME, .is_end = true},
    {NAME("toolName"), FACT_TOOL_NAME, .is_end = true},

    {NAME("gen_ai.tool.call.id"), FACT_TOOL_ID},
    {NAME("ai.toolCall.id"), FACT_TOOL_ID},
    {NAME("tool.id"), FACT_TOOL_ID},

    {NAME("gen_ai.tool.call.arguments"), FACT_TOOL_INPUT},
    {NAME("ai.toolCall.args"), FACT_TOOL_INPUT},
    {NAME("traceloop.entity.input"), FACT_TOOL_INPUT},
    {NAME("input.value"), FACT_TOOL_INPUT},

    {NAME("gen_ai.agent.name"), FACT_AGENT_NAME},
    {NAME("ai.telemetry.functionId"), FACT_AGENT_NAME},
    {NAME("ai.functionId"), FACT_AGENT_NAME},
    {NAME("agent.name"), FACT_AGENT_NAME, .is_end = true},
    {NAME("langsmith.metadata.lc_agent_name"), FACT_AGENT_NAME},
    {NAME("traceloop.association.properties.lc_agent_name"), FACT_AGENT_NAME},
    {NAME("langfuse.observation.metadata.lc_agent_name"), FACT_AGENT_NAME},
    {NAME("traceloop.entity.name"), FACT_ENTITY_NAME},
    {NAME("graph.node.name"), FACT_ENTITY_NAME},
    {NAME("gen_ai.workflow.name"), FACT_ENTITY_NAME},
    {NAME("entity.name"), FACT_ENTITY_NAME},
    {NAME("entity.1.name"), FACT_ENTITY_NAME},
    {NAME("name"), FACT_ENTITY_NAME},
    {NAME("guard.name"), FACT_ENTITY_NAME, .is_end = true},
    {NAME("operation.name"), FACT_OPERATION},
    {NAME("graph.node.id"), FACT_NODE_ID},

    {NAME("langsmith.metadata.langgraph_node"), FACT_GRAPH_NODE},
    {NAME("traceloop.association.properties.langgraph_node"), FACT_GRAPH_NODE},
    {NAME("langfuse.observation.metadata.langgraph_node"), FACT_GRAPH_NODE},
    {NAME("metadata"), FACT_GRAPH_METADATA},

    /* Not gen_ai.agent.id, which is the same in every run of an agent. */
    {NAME("gen_ai.agent.call.id"), FACT_RUN_ID},
    {NAME("tanstack.ai.iterations"), FACT_TURNS},
    {NAME("session.id"), FACT_SESSION_ID},
    {NAME("gen_ai.conversation.id"), FACT_SESSION_ID},

    {NAME("signalbus.event"), FACT_EVENT},

    {NAME("error.type"), FACT_ERROR_TYPE},
    {NAME("http.response.status_code"), FACT_HTTP_STATUS},
    {NAME("error.code"), FACT_HTTP_STATUS},
    {{0}},
};

/* The coding CLIs: Claude Code, Codex, Gemini and Cline. */
const struct spelling log_spellings[] = {
    {NAME("event.name"), FACT_MARK, event_names},
    {NAME("cost_usd"), FACT_ESTIMATE},
    {NAME("service_tier"), FACT_TIER},
    {NAME("response_id"), FACT_RESPONSE_ID},
    {NAME("request_id"), FACT_REQUEST_ID},

    {NAME("function_name"), FACT_TOOL_NAME},
    {NAME("tool"), FACT_TOOL_NAME},
    {NAME("tool_use_id"), FACT_TOOL_ID},
    {NAME("call_id"), FACT_TOOL_ID},
    {NAME("use_id"), FACT_TOOL_ID},
    {NAME("tool_input"), FACT_TOOL_INPUT},
    {NAME("arguments"), FACT_TOOL_INPUT},
    {NAME("function_args"), FACT_TOOL_INPUT},
    {NAME("success"), FACT_SUCCESS},

    {NAME("agent_name"), FACT_AGENT_NAME},
    {NAME("agent_type"), FACT_AGENT_NAME},
    {NAME("agent_id"), FACT_RUN_ID},
    {NAME("conversation.id"), FACT_SESSION_ID},
    {NAME("ulid"), FACT_SESSION_ID},
    {NAME("role"), FACT_CALLER},
    {NAME("prompt_id"), FACT_PROMPT_ID},
    {NAME("event.kind"), FACT_STREAM_EVENT},
    {NAME("turn_count"), FACT_TURNS},
    {NAME("terminate_reason"), FACT_STOP_REASON},
    {NAME("duration_ms"), FACT_DURATION_MS},

    {NAME("error_type"), FACT_ERROR_TYPE},
    {NAME("error.message"), FACT_ERROR_TEXT},
    {NAME("status_code"), FACT_HTTP_STATUS},
    {{0}},
};

const sb_str usage_prefixes[] = {
    NAME("gen_ai.usage."),
    NAME("ai.usage."),
    NAME("llm.token_count."),
    NAME("llm.usage."),
    NAME("anthropic.usage."),
    NAME("metadata.usage."),
    {0},
};

const struct scope_quirks scope_quirks[] = {
    {"@traceloop/", QUIRK_ANTHROPIC_APART},
    {"pydantic-ai", QUIRK_OMITS_ZEROS},
    {"@arizeai/openinference-instrumentation-anthropic", QUIRK_OMITS_ZEROS},
    {"openlit", QUIRK_ESTIMATES},
    {"@openlit/", QUIRK_ESTIMATES},
    {"openlit.instrumentation.claude_agent_sdk", QUIRK_TOTAL_ONLY | QUIRK_PARTIAL_CALLS},
    {"openlit.instrumentation.google_ai_studio", QUIRK_THOUGHTS_APART},
    {"openlit.instrumentation.vertexai", QUIRK_OMITS_THOUGHTS},
    {"gcp.vertex.agent", QUIRK_REASONING_TWICE},
    {"opentelemetry.instrumentation.anthropic", QUIRK_STREAM_TOO_LONG},
    {"opentelemetry.instrumentation.langchain", QUIRK_HIDES_CACHE},
    {"openlit.instrumentation.langchain", QUIRK_HIDES_CACHE | QUIRK_LOGS_HITS},
    {"openinference.instrumentation.litellm", QUIRK_HIDES_CACHE},
    {"opentelemetry.instrumentation.ag2", QUIRK_ESTIMATES | QUIRK_ROUGH_COST},
    {"mlflow.tracing", QUIRK_HIDES_WRITES},
    {"langsmith", QUIRK_OK_AT_START},
    {"@voltagent/", QUIRK_LAST_CALL_ONLY | QUIRK_OMITS_ZEROS},
    {"openinference.instrumentation.claude_agent_sdk", QUIRK_TOTAL_ONLY},
    {"logfire.claude_agent_sdk", QUIRK_TOTAL_ONLY | QUIRK_PARTIAL_CALLS},
    {"mlflow.haystack", QUIRK_OF_FRAMEWORK},
    {"azure.core.tracing", QUIRK_TOTAL_ONLY},
    {CLAUDE_CODE, QUIRK_OWN_EVENTS},
    {"gemini-cli", QUIRK_OWN_EVENTS},
    {0},
};

const struct synonym stop_reasons[] = {
    {NAME("stop"), NAME("end_turn")},
    {NAME("tool_calls"), NAME("tool_use")},
    {NAME("tool_call"), NAME("tool_use")},
    {NAME("tool-calls"), NAME("tool_use")},
    {NAME("length"), NAME("max_tokens")},
    {NAME("content-filter"), NAME("content_filter")},
    {{0}},
};
// clang-format on
