"""OpenAI's Responses API, translated to and from the chat format that the rest of the code uses."""

from typing import Any

Json = dict[str, Any]

# In a chat body, this key says that it must go to the Responses API.
RESPONSES = "via_responses"
# Chat parameters that it has no place for.
LACKING = ("seed", "stop", "continue_final_message", "add_generation_prompt")
_LEAST_TOKENS = 16
_FINISHES = {"completed": "stop", "max_output_tokens": "length"}


def as_sent(chat: Json) -> tuple[str, Json]:
    """The path and the body."""
    if RESPONSES not in chat:
        return "chat/completions", chat
    body = {name: value for name, value in chat.items() if name not in (RESPONSES, "n")}
    body["input"] = [item for message in body.pop("messages") for item in _items(message)]
    limit = body.pop("max_tokens", None) or body.pop("max_completion_tokens")
    body["max_output_tokens"] = max(limit, _LEAST_TOKENS)
    include = []
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {"effort": effort} | body.get("reasoning", {})
    if "tools" in body:
        body["tools"] = [
            {"type": "function", "strict": False, **tool["function"]} for tool in body["tools"]
        ]
        include.append("reasoning.encrypted_content")
    if body.pop("logprobs", None):
        include.append("message.output_text.logprobs")
    if form := body.pop("response_format", None):
        shape = {"type": form["type"], **form.get("json_schema", {})}
        body["text"] = {"format": shape} | body.get("text", {})
    if include:
        body["include"] = [*include, *body.get("include", ())]
    # Unlike a chat completion, a response is kept by the vendor unless it is told otherwise.
    return "responses", {"store": False} | body


def _items(message: Json) -> list[Json]:
    role, content = message["role"], message["content"]
    if role == "tool":
        call = message["tool_call_id"]
        return [{"type": "function_call_output", "call_id": call, "output": content}]
    said = [] if content is None else [{"role": role, "content": content}]
    calls = [
        {"type": "function_call", "call_id": call["id"], **call["function"]}
        for call in message.get("tool_calls", ())
    ]
    return [*message.get("reasoning_items", ()), *said, *calls]


def as_completion(response: Json) -> Json:
    def of(kind: str) -> list[Json]:
        return [item for item in response["output"] if item["type"] == kind]

    parts = [part for item in of("message") for part in item["content"]]
    summaries = (part for item in of("reasoning") for part in item.get("summary") or ())
    message = {
        "content": "".join(part.get("text", "") for part in parts),
        "refusal": "".join(part.get("refusal", "") for part in parts),
        "reasoning": "\n".join(part["text"] for part in summaries),
        "reasoning_items": of("reasoning"),
        "tool_calls": [{"id": call["call_id"], "function": call} for call in of("function_call")],
    }
    ending = (response.get("incomplete_details") or {}).get("reason") or response.get("status")
    choice = {
        "message": message,
        "finish_reason": _FINISHES.get(ending or "completed", ending),
        "logprobs": {"content": [token for part in parts for token in part.get("logprobs") or ()]},
    }
    used = response.get("usage") or {}
    usage = {
        "prompt_tokens": used.get("input_tokens"),
        "completion_tokens": used.get("output_tokens"),
        "prompt_tokens_details": used.get("input_tokens_details"),
        "completion_tokens_details": used.get("output_tokens_details"),
    }
    return {"model": response.get("model"), "choices": [choice], "usage": usage}
