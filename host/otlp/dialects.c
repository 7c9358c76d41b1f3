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
    {{0}},
};

static const struct mark openinference_kinds[] = {
    {NAME("LLM"), ROLE_MODEL},
    {NAME("EMBEDDING"), ROLE_MODEL, QUIRK_EMBEDDING},
    {NAME("TOOL"), ROLE_TOOL},
    {NAME("AGENT"), ROLE_RUN},
    {{0}},
};

static const struct mark openllmetry_kinds[] = {
    {NAME("tool"), ROLE_TOOL},
    {NAME("agent"), ROLE_RUN},
    {{0}},
};

/* Older OpenLLMetry, and LiteLLM. */
static const struct mark request_types[] = {
    {NAME("chat"), ROLE_MODEL},
    {NAME("completion"), ROLE_MODEL},
    {NAME("acompletion"), ROLE_MODEL},
    {NAME("embedding"), ROLE_MODEL, QUIRK_EMBEDDING},
    {NAME("aembedding"), ROLE_MODEL, QUIRK_EMBEDDING},
    {{0}},
};

#define CLAUDE_CODE "com.anthropic.claude_code"
static const struct mark event_names[] = {
    {NAME("gen_ai.client.inference.operation.details"), ROLE_MODEL, QUIRK_OF_ITS_SPAN | QUIRK_NEEDS_OUTCOME},

    {NAME("api_request"), ROLE_MODEL, QUIRK_CACHE_APART, CLAUDE_CODE, "claude-code"},
    {NAME("api_error"), ROLE_MODEL, QUIRK_FAILURE, CLAUDE_CODE, "claude-code"},
    {NAME("tool_result"), ROLE_TOOL, 0, CLAUDE_CODE, "claude-code"},
    {NAME("claude_code.api_request"), ROLE_MODEL, QUIRK_CACHE_APART, .agent = "claude-code"},
    {NAME("claude_code.api_error"), ROLE_MODEL, QUIRK_FAILURE, .agent = "claude-code"},
    {NAME("claude_code.tool_result"), ROLE_TOOL, .agent = "claude-code"},

    {NAME("codex.sse_event"), ROLE_MODEL, QUIRK_NEEDS_OUTCOME, .agent = "codex"},
    {NAME("codex.api_request"), ROLE_MODEL, QUIRK_NEEDS_OUTCOME, .agent = "codex"},
    {NAME("codex.tool_result"), ROLE_TOOL, .agent = "codex"},

    {NAME("gemini_cli.api_response"), ROLE_MODEL, .agent = "gemini-cli"},
    {NAME("gemini_cli.api_error"), ROLE_MODEL, QUIRK_FAILURE, .agent = "gemini-cli"},
    {NAME("gemini_cli.tool_call"), ROLE_TOOL, .agent = "gemini-cli"},
    {NAME("gemini_cli.agent.finish"), ROLE_RUN, .agent = "gemini-cli"},
    {{0}},
};

const struct spelling span_spellings[] = {
    {NAME("ai.operationId"), FACT_MARK, vercel_operations},
    {NAME("gen_ai.operation.name"), FACT_MARK, operations},
    {NAME("openinference.span.kind"), FACT_MARK, openinference_kinds},
    {NAME("traceloop.span.kind"), FACT_MARK, openllmetry_kinds},
    {NAME("llm.request.type"), FACT_MARK, request_types},

    {NAME("gen_ai.response.model"), FACT_MODEL},
    {NAME("ai.response.model"), FACT_MODEL},
    {NAME("llm.model_name"), FACT_MODEL},
    {NAME("gen_ai.request.model"), FACT_MODEL},
    {NAME("ai.model.id"), FACT_MODEL},
    {NAME("llm.request.model_name"), FACT_MODEL},
    {NAME("embedding.model_name"), FACT_MODEL},

    {NAME("gen_ai.provider.name"), FACT_PROVIDER},
    {NAME("gen_ai.system"), FACT_PROVIDER},
    {NAME("ai.model.provider"), FACT_PROVIDER},
    {NAME("llm.provider"), FACT_PROVIDER},
    {NAME("llm.system"), FACT_PROVIDER},

    {NAME("openai.response.service_tier"), FACT_TIER},
    {NAME("gen_ai.openai.response.service_tier"), FACT_TIER},

    {NAME("gen_ai.response.finish_reasons"), FACT_STOP_REASON},
    {NAME("ai.response.finishReason"), FACT_STOP_REASON},
    {NAME("anthropic.message.stop_reason"), FACT_STOP_REASON},
    {NAME("llm.finish_reason"), FACT_STOP_REASON},
    {NAME("gen_ai.completion.0.finish_reason"), FACT_STOP_REASON},

    {NAME("gen_ai.usage.cost"), FACT_COST},
    {NAME("gen_ai.cost.total_cost"), FACT_COST},
    {NAME("operation.cost"), FACT_COST},
    {NAME("llm.cost.total"), FACT_COST},

    {NAME("gen_ai.usage.input_tokens"), FACT_INPUT},
    {NAME("gen_ai.usage.prompt_tokens"), FACT_INPUT},
    {NAME("ai.usage.inputTokens"), FACT_INPUT},
    {NAME("ai.usage.promptTokens"), FACT_INPUT},
    {NAME("ai.usage.tokens"), FACT_INPUT},
    {NAME("llm.token_count.prompt"), FACT_INPUT},

    {NAME("ai.usage.inputTokenDetails.noCacheTokens"), FACT_UNCACHED},

    {NAME("gen_ai.usage.cache_read.input_tokens"), FACT_CACHE_READ},
    {NAME("gen_ai.usage.cache_read_input_tokens"), FACT_CACHE_READ},
    {NAME("gen_ai.usage.details.cache_read_tokens"), FACT_CACHE_READ},
    {NAME("gen_ai.usage.details.cache_read_input_tokens"), FACT_CACHE_READ},
    {NAME("gen_ai.usage.details.cached_tokens"), FACT_CACHE_READ},
    {NAME("ai.usage.inputTokenDetails.cacheReadTokens"), FACT_CACHE_READ},
    {NAME("ai.usage.cachedInputTokens"), FACT_CACHE_READ},
    {NAME("llm.token_count.prompt_details.cache_read"), FACT_CACHE_READ},

    {NAME("gen_ai.usage.cache_write.input_tokens"), FACT_CACHE_WRITE},
    {NAME("gen_ai.usage.cache_creation.input_tokens"), FACT_CACHE_WRITE},
    {NAME("gen_ai.usage.cache_creation_input_tokens"), FACT_CACHE_WRITE},
    {NAME("gen_ai.usage.details.cache_write_tokens"), FACT_CACHE_WRITE},
    {NAME("gen_ai.usage.details.cache_creation_input_tokens"), FACT_CACHE_WRITE},
    {NAME("ai.usage.inputTokenDetails.cacheWriteTokens"), FACT_CACHE_WRITE},
    {NAME("llm.token_count.prompt_details.cache_write"), FACT_CACHE_WRITE},

    {NAME("gen_ai.usage.output_tokens"), FACT_OUTPUT},
    {NAME("gen_ai.usage.completion_tokens"), FACT_OUTPUT},
    {NAME("ai.usage.outputTokens"), FACT_OUTPUT},
    {NAME("ai.usage.completionTokens"), FACT_OUTPUT},
    {NAME("llm.token_count.completion"), FACT_OUTPUT},

    {NAME("gen_ai.usage.reasoning.output_tokens"), FACT_REASONING},
    {NAME("gen_ai.usage.reasoning_tokens"), FACT_REASONING},
    {NAME("gen_ai.usage.details.reasoning_tokens"), FACT_REASONING},
    {NAME("ai.usage.outputTokenDetails.reasoningTokens"), FACT_REASONING},
    {NAME("ai.usage.reasoningTokens"), FACT_REASONING},
    {NAME("llm.token_count.completion_details.reasoning"), FACT_REASONING},

    {NAME("metadata.usage_object"), FACT_USAGE_TEXT},
    {NAME("ai.response.providerMetadata"), FACT_USAGE_TEXT},

    {NAME("gen_ai.tool.name"), FACT_TOOL_NAME},
    {NAME("ai.toolCall.name"), FACT_TOOL_NAME},
    {NAME("tool.name"), FACT_TOOL_NAME},

    {NAME("gen_ai.tool.call.id"), FACT_TOOL_ID},
    {NAME("ai.toolCall.id"), FACT_TOOL_ID},
    {NAME("tool.id"), FACT_TOOL_ID},

    {NAME("gen_ai.tool.call.arguments"), FACT_TOOL_INPUT},
    {NAME("ai.toolCall.args"), FACT_TOOL_INPUT},
    {NAME("traceloop.entity.input"), FACT_TOOL_INPUT},
    {NAME("input.value"), FACT_TOOL_INPUT},

    {NAME("gen_ai.agent.name"), FACT_AGENT_NAME},
    {NAME("ai.telemetry.functionId"), FACT_AGENT_NAME},
    {NAME("agent.name"), FACT_AGENT_NAME},
    {NAME("traceloop.entity.name"), FACT_ENTITY_NAME},

    /* Not gen_ai.agent.id, which is the same in every run of an agent. */
    {NAME("gen_ai.agent.call.id"), FACT_RUN_ID},

    {NAME("error.type"), FACT_ERROR_TYPE},
    {NAME("http.response.status_code"), FACT_HTTP_STATUS},
    {NAME("error.code"), FACT_HTTP_STATUS},
    {{0}},
};

/* The coding CLIs: Claude Code, Codex and Gemini. */
const struct spelling log_spellings[] = {
    {NAME("event.name"), FACT_MARK, event_names},
    {NAME("model"), FACT_MODEL},
    {NAME("cost_usd"), FACT_COST},

    {NAME("input_tokens"), FACT_INPUT},
    {NAME("input_token_count"), FACT_INPUT},
    {NAME("cache_read_tokens"), FACT_CACHE_READ},
    {NAME("cached_token_count"), FACT_CACHE_READ},
    {NAME("cached_content_token_count"), FACT_CACHE_READ},
    {NAME("cache_creation_tokens"), FACT_CACHE_WRITE},
    {NAME("cache_write_token_count"), FACT_CACHE_WRITE},
    {NAME("output_tokens"), FACT_OUTPUT},
    {NAME("output_token_count"), FACT_OUTPUT},
    {NAME("reasoning_token_count"), FACT_REASONING},
    {NAME("thoughts_token_count"), FACT_THOUGHTS},

    {NAME("tool_name"), FACT_TOOL_NAME},
    {NAME("function_name"), FACT_TOOL_NAME},
    {NAME("tool_use_id"), FACT_TOOL_ID},
    {NAME("call_id"), FACT_TOOL_ID},
    {NAME("tool_input"), FACT_TOOL_INPUT},
    {NAME("arguments"), FACT_TOOL_INPUT},
    {NAME("function_args"), FACT_TOOL_INPUT},
    {NAME("success"), FACT_SUCCESS},

    {NAME("agent_name"), FACT_AGENT_NAME},
    {NAME("agent_id"), FACT_RUN_ID},
    {NAME("session.id"), FACT_RUN_ID},
    {NAME("conversation.id"), FACT_RUN_ID},
    {NAME("turn_count"), FACT_TURNS},
    {NAME("terminate_reason"), FACT_STOP_REASON},
    {NAME("duration_ms"), FACT_DURATION_MS},

    {NAME("error_type"), FACT_ERROR_TYPE},
    {NAME("error.message"), FACT_ERROR_TEXT},
    {NAME("status_code"), FACT_HTTP_STATUS},
    {{0}},
};

const struct spelling usage_text_spellings[] = {
    {NAME("cache_read_input_tokens"), FACT_CACHE_READ},
    {NAME("cached_tokens"), FACT_CACHE_READ},
    {NAME("cache_creation_input_tokens"), FACT_CACHE_WRITE},
    {NAME("cacheCreationInputTokens"), FACT_CACHE_WRITE},
    {NAME("ephemeral_1h_input_tokens"), FACT_CACHE_WRITE_1H},
    {NAME("reasoning_tokens"), FACT_REASONING},
    {NAME("web_search_requests"), FACT_SEARCHES},
    {{0}},
};

const struct scope_quirks scope_quirks[] = {
    {"@traceloop/", QUIRK_ANTHROPIC_APART},
    {"pydantic-ai", QUIRK_OMITS_ZEROS},
    {"@arizeai/openinference-instrumentation-anthropic", QUIRK_OMITS_ZEROS},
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
