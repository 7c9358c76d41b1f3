/* The lists of words that dialects.h declares. */
#include "base/name.h"
#include "otlp/dialects.h"

// clang-format off
const sb_str process_keys[] = {
    NAME("service.name"), NAME("service.instance.id"), NAME("process.pid"), NAME("host.name"),
    NAME("container.id"), NAME("k8s.pod.name"), {0},
};

const sb_str framework_words[] = {
    NAME("agent"), NAME("framework"), NAME("langchain"), NAME("langgraph"), NAME("crewai"),
    NAME("autogen"), NAME("ag2"), NAME("llamaindex"), NAME("llama_index"), NAME("llama-index"),
    NAME("haystack"), NAME("dspy"), NAME("agno"), NAME("kernel"), NAME("mastra"), NAME("genkit"),
    NAME("spring"), NAME("pydantic"), NAME("mirascope"), NAME("beeai"), NAME("letta"),
    NAME("pipecat"), {0},
};

const sb_str placeholders[] = {
    NAME("unknown"), NAME("none"), NAME("null"), NAME("undefined"), NAME("n/a"), NAME("other"),
    NAME("_other"), NAME("default"), NAME("custom"), {0},
};

const sb_str call_words[] = {
    NAME("llm"), NAME("chat"), NAME("completion"), NAME("completions"), NAME("generate"),
    NAME("generation"), NAME("inference"), NAME("model"), {0},
};

const sb_str agent_words[] = {NAME("agent"), NAME("workflow"), NAME("crew"), {0}};

const sb_str tool_words[] = {NAME("tool"), {0}};

const sb_str step_words[] = {NAME("step"), NAME("iteration"), NAME("cycle"), {0}};

const sb_str limit_words[] = {
    NAME("limit"), NAME("limits"), NAME("ratelimit"), NAME("budget"), NAME("quota"),
    NAME("remaining"), {0},
};

/* LangChain's and DSPy's. */
const sb_str model_classes[] = {
    NAME("ChatOpenAI"), NAME("AzureChatOpenAI"), NAME("ChatAnthropic"), NAME("ChatBedrock"),
    NAME("ChatBedrockConverse"), NAME("ChatGoogleGenerativeAI"), NAME("ChatVertexAI"),
    NAME("ChatMistralAI"), NAME("ChatGroq"), NAME("ChatCohere"), NAME("ChatDeepSeek"),
    NAME("ChatXAI"), NAME("LM.__call__"), NAME("LM.acall"), {0},
};

const sb_str stock_non_tools[] = {NAME("(merged tools)"), {0}};

const sb_str graph_libraries[] = {NAME("langgraph"), {0}};

const sb_str stock_wrappers[] = {NAME("Agent workflow"), NAME("agents.task"), {0}};

const sb_str stock_teams[] = {NAME("crew"), NAME("team"), NAME("swarm"), NAME("workflow"), {0}};

const sb_str end_phases[] = {NAME("success"), NAME("error"), {0}};
const sb_str other_phases[] = {NAME("start"), NAME("retry"), NAME("finish"), {0}};

const sb_str call_span_starts[] = {
    NAME("call_llm"), NAME("llm_call"), NAME("llm.call"), NAME("llm_request"), NAME("llm.request"),
    {0},
};

const sb_str tool_span_starts[] = {
    NAME("execute_tool "), NAME("Tool: "), NAME("tool: "), NAME("tool "), NAME("tool."), {0},
};

const sb_str api_names[] = {
    NAME("chat"), NAME("messages"), NAME("responses"), NAME("completion"), NAME("completions"),
    NAME("embedding"), NAME("embeddings"), NAME("generative-ai"), {0},
};

const sb_str foreign_models[] = {
    NAME("claude"), NAME("gemini"), NAME("grok"), NAME("anthropic/"), {0},
};

const sb_str method_verbs[] = {
    NAME("_"), NAME("run"), NAME("arun"), NAME("execute"), NAME("aexecute"), NAME("invoke"),
    NAME("ainvoke"), NAME("call"), NAME("acall"), NAME("kickoff"), NAME("akickoff"),
    NAME("forward"), NAME("aforward"), NAME("stream"), NAME("astream"), NAME("workflow"),
    NAME("agent"), NAME("tool"), NAME("on"), NAME("generate"), NAME("agenerate"), NAME("reply"),
    NAME("step"), NAME("astep"), {0},
};

const sb_str response_id_starts[] = {
    NAME("chatcmpl"), NAME("cmpl-"), NAME("resp_"), NAME("msg_"), NAME("gen-"), {0},
};

const sb_str made_up_id_starts[] = {
    NAME("lc_"), NAME("run-"), NAME("aitxt-"), NAME("aiobj-"), {0},
};

const sb_str reply_usage_keys[] = {
    NAME("usage"), NAME("token_usage"), NAME("usage_metadata"), NAME("usageMetadata"), {0},
};

const sb_str flat_usage_names[] = {NAME(".usage."), NAME(".usage_metadata."), NAME(".token_usage."), {0}};

const sb_str reply_envelope_keys[] = {
    NAME("finish_reason"), NAME("finishReason"), NAME("stop_reason"), NAME("stopReason"),
    NAME("choices"), NAME("candidates"), {0},
};

const sb_str reply_content_keys[] = {
    NAME("content"), NAME("text"), NAME("parts"), NAME("choices"), NAME("candidates"),
    NAME("tool_calls"), NAME("args"), NAME("arguments"), NAME("input"), NAME("parsed"), {0},
};
// clang-format on
