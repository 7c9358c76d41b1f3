#include "otlp/dialects.h"

// clang-format off
#define S(text) {(text), sizeof(text) - 1}

/* OpenTelemetry's GenAI conventions, which most producers follow. */
static const struct mark operations[] = {
    {S("chat"), ROLE_MODEL},
    {S("execute_tool"), ROLE_TOOL},
    {S("invoke_agent"), ROLE_RUN},
    {S("text_completion"), ROLE_MODEL},
    {S("generate_content"), ROLE_MODEL},
    {S("embeddings"), ROLE_MODEL, QUIRK_EMBEDDING},
    {{0}},
};

/* Vercel AI SDK 5 and 6, and the legacy telemetry of 7. */
#define VERCEL (QUIRK_ANTHROPIC_APART | QUIRK_DOTTED_PROVIDER)
static const struct mark vercel_operations[] = {
    {S("ai.generateText.doGenerate"), ROLE_MODEL, VERCEL | QUIRK_PARENT_IS_RUN},
    {S("ai.streamText.doStream"), ROLE_MODEL, VERCEL | QUIRK_PARENT_IS_RUN},
    {S("ai.generateObject.doGenerate"), ROLE_MODEL, VERCEL | QUIRK_PARENT_IS_RUN},
    {S("ai.streamObject.doStream"), ROLE_MODEL, VERCEL | QUIRK_PARENT_IS_RUN},
    {S("ai.embed.doEmbed"), ROLE_MODEL, VERCEL | QUIRK_EMBEDDING},
    {S("ai.embedMany.doEmbed"), ROLE_MODEL, VERCEL | QUIRK_EMBEDDING},
    {S("ai.toolCall"), ROLE_TOOL},
    {S("ai.generateText"), ROLE_RUN},
    {S("ai.streamText"), ROLE_RUN},
    {S("ai.generateObject"), ROLE_RUN},
    {S("ai.streamObject"), ROLE_RUN},
    {{0}},
};

static const struct mark openinference_kinds[] = {
    {S("LLM"), ROLE_MODEL},
    {S("EMBEDDING"), ROLE_MODEL, QUIRK_EMBEDDING},
    {S("TOOL"), ROLE_TOOL},
    {S("AGENT"), ROLE_RUN},
    {{0}},
};

static const struct mark openllmetry_kinds[] = {
    {S("tool"), ROLE_TOOL},
    {S("agent"), ROLE_RUN},
    {{0}},
};

/* Older OpenLLMetry, and LiteLLM. */
static const struct mark request_types[] = {
    {S("chat"), ROLE_MODEL},
    {S("completion"), ROLE_MODEL},
    {S("acompletion"), ROLE_MODEL},
    {S("embedding"), ROLE_MODEL, QUIRK_EMBEDDING},
    {S("aembedding"), ROLE_MODEL, QUIRK_EMBEDDING},
    {{0}},
};

#define CLAUDE_CODE "com.anthropic.claude_code"
static const struct mark event_names[] = {
    {S("gen_ai.client.inference.operation.details"), ROLE_MODEL, QUIRK_OF_ITS_SPAN | QUIRK_NEEDS_OUTCOME},

    {S("api_request"), ROLE_MODEL, QUIRK_CACHE_APART, CLAUDE_CODE, "claude-code"},
    {S("api_error"), ROLE_MODEL, QUIRK_FAILURE, CLAUDE_CODE, "claude-code"},
    {S("tool_result"), ROLE_TOOL, 0, CLAUDE_CODE, "claude-code"},
    {S("claude_code.api_request"), ROLE_MODEL, QUIRK_CACHE_APART, .agent = "claude-code"},
    {S("claude_code.api_error"), ROLE_MODEL, QUIRK_FAILURE, .agent = "claude-code"},
    {S("claude_code.tool_result"), ROLE_TOOL, .agent = "claude-code"},

    {S("codex.sse_event"), ROLE_MODEL, QUIRK_NEEDS_OUTCOME, .agent = "codex"},
    {S("codex.api_request"), ROLE_MODEL, QUIRK_NEEDS_OUTCOME, .agent = "codex"},
    {S("codex.tool_result"), ROLE_TOOL, .agent = "codex"},

    {S("gemini_cli.api_response"), ROLE_MODEL, .agent = "gemini-cli"},
    {S("gemini_cli.api_error"), ROLE_MODEL, QUIRK_FAILURE, .agent = "gemini-cli"},
    {S("gemini_cli.tool_call"), ROLE_TOOL, .agent = "gemini-cli"},
    {S("gemini_cli.agent.finish"), ROLE_RUN, .agent = "gemini-cli"},
    {{0}},
};

const struct spelling span_spellings[] = {
    {S("ai.operationId"), FACT_MARK, vercel_operations},
    {S("gen_ai.operation.name"), FACT_MARK, operations},
    {S("openinference.span.kind"), FACT_MARK, openinference_kinds},
    {S("traceloop.span.kind"), FACT_MARK, openllmetry_kinds},
    {S("llm.request.type"), FACT_MARK, request_types},

    {S("gen_ai.response.model"), FACT_MODEL},
    {S("ai.response.model"), FACT_MODEL},
    {S("llm.model_name"), FACT_MODEL},
    {S("gen_ai.request.model"), FACT_MODEL},
    {S("ai.model.id"), FACT_MODEL},
    {S("llm.request.model_name"), FACT_MODEL},
    {S("embedding.model_name"), FACT_MODEL},

    {S("gen_ai.provider.name"), FACT_PROVIDER},
    {S("gen_ai.system"), FACT_PROVIDER},
    {S("ai.model.provider"), FACT_PROVIDER},
    {S("llm.provider"), FACT_PROVIDER},
    {S("llm.system"), FACT_PROVIDER},

    {S("openai.response.service_tier"), FACT_TIER},
    {S("gen_ai.openai.response.service_tier"), FACT_TIER},

    {S("gen_ai.response.finish_reasons"), FACT_STOP_REASON},
    {S("ai.response.finishReason"), FACT_STOP_REASON},
    {S("anthropic.message.stop_reason"), FACT_STOP_REASON},
    {S("llm.finish_reason"), FACT_STOP_REASON},
    {S("gen_ai.completion.0.finish_reason"), FACT_STOP_REASON},

    {S("gen_ai.usage.cost"), FACT_COST},
    {S("gen_ai.cost.total_cost"), FACT_COST},
    {S("operation.cost"), FACT_COST},
    {S("llm.cost.total"), FACT_COST},

    {S("gen_ai.usage.input_tokens"), FACT_INPUT},
    {S("gen_ai.usage.prompt_tokens"), FACT_INPUT},
    {S("ai.usage.inputTokens"), FACT_INPUT},
    {S("ai.usage.promptTokens"), FACT_INPUT},
    {S("ai.usage.tokens"), FACT_INPUT},
    {S("llm.token_count.prompt"), FACT_INPUT},

    {S("ai.usage.inputTokenDetails.noCacheTokens"), FACT_UNCACHED},

    {S("gen_ai.usage.cache_read.input_tokens"), FACT_CACHE_READ},
    {S("gen_ai.usage.cache_read_input_tokens"), FACT_CACHE_READ},
    {S("gen_ai.usage.details.cache_read_tokens"), FACT_CACHE_READ},
    {S("gen_ai.usage.details.cache_read_input_tokens"), FACT_CACHE_READ},
    {S("gen_ai.usage.details.cached_tokens"), FACT_CACHE_READ},
    {S("ai.usage.inputTokenDetails.cacheReadTokens"), FACT_CACHE_READ},
    {S("ai.usage.cachedInputTokens"), FACT_CACHE_READ},
    {S("llm.token_count.prompt_details.cache_read"), FACT_CACHE_READ},

    {S("gen_ai.usage.cache_write.input_tokens"), FACT_CACHE_WRITE},
    {S("gen_ai.usage.cache_creation.input_tokens"), FACT_CACHE_WRITE},
    {S("gen_ai.usage.cache_creation_input_tokens"), FACT_CACHE_WRITE},
    {S("gen_ai.usage.details.cache_write_tokens"), FACT_CACHE_WRITE},
    {S("gen_ai.usage.details.cache_creation_input_tokens"), FACT_CACHE_WRITE},
    {S("ai.usage.inputTokenDetails.cacheWriteTokens"), FACT_CACHE_WRITE},
    {S("llm.token_count.prompt_details.cache_write"), FACT_CACHE_WRITE},

    {S("gen_ai.usage.output_tokens"), FACT_OUTPUT},
    {S("gen_ai.usage.completion_tokens"), FACT_OUTPUT},
    {S("ai.usage.outputTokens"), FACT_OUTPUT},
    {S("ai.usage.completionTokens"), FACT_OUTPUT},
    {S("llm.token_count.completion"), FACT_OUTPUT},

    {S("gen_ai.usage.reasoning.output_tokens"), FACT_REASONING},
    {S("gen_ai.usage.reasoning_tokens"), FACT_REASONING},
    {S("gen_ai.usage.details.reasoning_tokens"), FACT_REASONING},
    {S("ai.usage.outputTokenDetails.reasoningTokens"), FACT_REASONING},
    {S("ai.usage.reasoningTokens"), FACT_REASONING},
    {S("llm.token_count.completion_details.reasoning"), FACT_REASONING},

    {S("metadata.usage_object"), FACT_USAGE_TEXT},
    {S("ai.response.providerMetadata"), FACT_USAGE_TEXT},

    {S("gen_ai.tool.name"), FACT_TOOL_NAME},
    {S("ai.toolCall.name"), FACT_TOOL_NAME},
    {S("tool.name"), FACT_TOOL_NAME},

    {S("gen_ai.tool.call.id"), FACT_TOOL_ID},
    {S("ai.toolCall.id"), FACT_TOOL_ID},
    {S("tool.id"), FACT_TOOL_ID},

    {S("gen_ai.tool.call.arguments"), FACT_TOOL_INPUT},
    {S("ai.toolCall.args"), FACT_TOOL_INPUT},
    {S("traceloop.entity.input"), FACT_TOOL_INPUT},
    {S("input.value"), FACT_TOOL_INPUT},

    {S("gen_ai.agent.name"), FACT_AGENT_NAME},
    {S("ai.telemetry.functionId"), FACT_AGENT_NAME},
    {S("agent.name"), FACT_AGENT_NAME},
    {S("traceloop.entity.name"), FACT_ENTITY_NAME},

    /* Not gen_ai.agent.id, which is the same in every run of an agent. */
    {S("gen_ai.agent.call.id"), FACT_RUN_ID},

    {S("error.type"), FACT_ERROR_TYPE},
    {S("http.response.status_code"), FACT_HTTP_STATUS},
    {S("error.code"), FACT_HTTP_STATUS},
    {{0}},
};

/* The coding CLIs: Claude Code, Codex and Gemini. */
const struct spelling log_spellings[] = {
    {S("event.name"), FACT_MARK, event_names},
    {S("model"), FACT_MODEL},
    {S("cost_usd"), FACT_COST},

    {S("input_tokens"), FACT_INPUT},
    {S("input_token_count"), FACT_INPUT},
    {S("cache_read_tokens"), FACT_CACHE_READ},
    {S("cached_token_count"), FACT_CACHE_READ},
    {S("cached_content_token_count"), FACT_CACHE_READ},
    {S("cache_creation_tokens"), FACT_CACHE_WRITE},
    {S("cache_write_token_count"), FACT_CACHE_WRITE},
    {S("output_tokens"), FACT_OUTPUT},
    {S("output_token_count"), FACT_OUTPUT},
    {S("reasoning_token_count"), FACT_REASONING},
    {S("thoughts_token_count"), FACT_THOUGHTS},

    {S("tool_name"), FACT_TOOL_NAME},
    {S("function_name"), FACT_TOOL_NAME},
    {S("tool_use_id"), FACT_TOOL_ID},
    {S("call_id"), FACT_TOOL_ID},
    {S("tool_input"), FACT_TOOL_INPUT},
    {S("arguments"), FACT_TOOL_INPUT},
    {S("function_args"), FACT_TOOL_INPUT},
    {S("success"), FACT_SUCCESS},

    {S("agent_name"), FACT_AGENT_NAME},
    {S("agent_id"), FACT_RUN_ID},
    {S("session.id"), FACT_RUN_ID},
    {S("conversation.id"), FACT_RUN_ID},
    {S("turn_count"), FACT_TURNS},
    {S("terminate_reason"), FACT_STOP_REASON},
    {S("duration_ms"), FACT_DURATION_MS},

    {S("error_type"), FACT_ERROR_TYPE},
    {S("error.message"), FACT_ERROR_TEXT},
    {S("status_code"), FACT_HTTP_STATUS},
    {{0}},
};

const struct spelling usage_text_spellings[] = {
    {S("cache_read_input_tokens"), FACT_CACHE_READ},
    {S("cached_tokens"), FACT_CACHE_READ},
    {S("cache_creation_input_tokens"), FACT_CACHE_WRITE},
    {S("cacheCreationInputTokens"), FACT_CACHE_WRITE},
    {S("ephemeral_1h_input_tokens"), FACT_CACHE_WRITE_1H},
    {S("reasoning_tokens"), FACT_REASONING},
    {S("web_search_requests"), FACT_SEARCHES},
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
    {S("stop"), S("end_turn")},
    {S("tool_calls"), S("tool_use")},
    {S("tool_call"), S("tool_use")},
    {S("tool-calls"), S("tool_use")},
    {S("length"), S("max_tokens")},
    {S("content-filter"), S("content_filter")},
    {{0}},
};
// clang-format on
