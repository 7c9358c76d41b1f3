"""One billed call as each API tells it. Each function gives the whole reply and its stream."""

import json

ANSWER = "It is sunny in Oslo."
CREATED = 1_790_000_000


def openai_usage(call, inward, outward):
    prompt = call["input"] + call["cache_read"] + call["cache_write"]
    cached = {"cached_tokens": call["cache_read"]}
    return {
        f"{inward}_tokens": prompt,
        f"{outward}_tokens": call["output"],
        "total_tokens": prompt + call["output"],
        f"{inward}_tokens_details": cached,
        f"{outward}_tokens_details": {"reasoning_tokens": call["reasoning"]},
    }


def chat_reply(key, call, tool, answer):
    head = {"id": f"chatcmpl-{key}", "created": CREATED, "model": call["model"]}
    message = {"role": "assistant", "content": None if tool else answer}
    if tool:
        function = {"name": tool[0], "arguments": json.dumps(tool[1])}
        message["tool_calls"] = [
            {"index": 0, "id": f"call_{key}", "type": "function", "function": function}
        ]
    end = {"index": 0, "finish_reason": "tool_calls" if tool else "stop"}
    usage = openai_usage(call, "prompt", "completion")
    chunk = {**head, "object": "chat.completion.chunk"}
    return {
        **head,
        "object": "chat.completion",
        "choices": [{**end, "message": message}],
        "usage": usage,
    }, [
        {**chunk, "choices": [{"index": 0, "delta": message}]},
        {**chunk, "choices": [{**end, "delta": {}}]},
        {**chunk, "choices": [], "usage": usage},
    ]


def responses_reply(key, call, tool, answer):
    if tool:
        item = {"type": "function_call", "id": f"fc_{key}", "call_id": f"call_{key}"}
        item |= {"name": tool[0], "arguments": json.dumps(tool[1])}
    else:
        item = {"type": "message", "id": f"msg_{key}", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": answer, "annotations": []}]
    item["status"] = "completed"
    head = {"id": f"resp_{key}", "object": "response", "created_at": CREATED}
    head |= {"model": call["model"], "tools": [], "tool_choice": "auto"}
    head["parallel_tool_calls"] = True
    usage = openai_usage(call, "input", "output")
    whole = {**head, "status": "completed", "output": [item], "usage": usage}
    events = [
        {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    return whole, [{**event, "sequence_number": n} for n, event in enumerate(events)]


def anthropic_reply(key, call, tool, answer):
    if tool:
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": tool[0], "input": tool[1]}
        empty = {**block, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(tool[1])}
    else:
        block = {"type": "text", "text": answer}
        empty = {**block, "text": ""}
        delta = {"type": "text_delta", "text": answer}
    usage = {
        "input_tokens": call["input"],
        "cache_read_input_tokens": call["cache_read"],
        "cache_creation_input_tokens": call["cache_write"],
        "output_tokens": call["output"],
    }
    head = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": call["model"]}
    end = {"stop_reason": "tool_use" if tool else "end_turn", "stop_sequence": None}
    lifetimes = {"ephemeral_5m_input_tokens": call["cache_write"], "ephemeral_1h_input_tokens": 0}
    whole = {**usage, "cache_creation": lifetimes}
    start = {**head, "content": [], "usage": {**whole, "output_tokens": 1}}
    return {**head, **end, "content": [block], "usage": whole}, [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": usage},
        {"type": "message_stop"},
    ]


def gemini_reply(key, call, tool, answer):
    part = {"functionCall": {"name": tool[0], "args": tool[1]}} if tool else {"text": answer}
    whole = {
        "responseId": key,
        "modelVersion": call["model"],
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": call["input"] + call["cache_read"],
            "cachedContentTokenCount": call["cache_read"],
            "candidatesTokenCount": call["output"] - call["reasoning"],
            "thoughtsTokenCount": call["reasoning"],
            "totalTokenCount": call["input"] + call["cache_read"] + call["output"],
        },
    }
    return whole, [whole]
