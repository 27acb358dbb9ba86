"""The chat-completion format, which both hosted routes speak: requests out, replies in."""

import json
import re
from dataclasses import replace
from itertools import accumulate
from typing import Any, Literal, Protocol

from voirdire.client.providers.faults import CallError
from voirdire.client.providers.responses import as_completion
from voirdire.reading.logprobs import impossible
from voirdire.types import NO_LOGPROB, Reply, Request, Token, ToolCall, Usage, storable

Json = dict[str, Any]

_FINISHES: dict[str, Literal["truncated", "refused"]] = {
    "length": "truncated",
    "max_tokens": "truncated",
    "model_length": "truncated",
    "model_context_window_exceeded": "truncated",
    "content_filter": "refused",
    "refusal": "refused",
}
# Any other reason, such as DeepSeek's `insufficient_system_resource`, is a reply left unfinished.
_FINISHED = re.compile(
    r"stop(_sequence|ped)?|end(_turn)?|eos(_token)?|(tool|function)_(calls?|use)|completed?|"
)
# Where providers put the reasoning that they want back with the results of tool calls.
_CARRIED = ("reasoning_content", "thinking_blocks", "reasoning_details", "reasoning_items")


class Transport(Protocol):
    async def send(self, body: Json) -> object:
        """Make exactly one request and return its parsed body, or raise `CallError`."""

    async def close(self) -> None: ...


def request_body(request: Request, samples: int = 1) -> Json:
    decoding = request.decoding
    body: Json = {
        "messages": [message.as_chat() for message in request.messages],
        "temperature": decoding.temperature,
        "max_tokens": decoding.max_tokens,
        "seed": request.seed,
    }
    if samples > 1:
        body["n"] = samples
    if decoding.top_p is not None:
        body["top_p"] = decoding.top_p
    if decoding.stop:
        body["stop"] = list(decoding.stop)
    if request.response_format:
        body["response_format"] = request.response_format
    if request.tools:
        body["tools"] = list(request.tools)
    if request.messages[-1].role == "assistant":
        body |= {"continue_final_message": True, "add_generation_prompt": False}
    if decoding.top_logprobs is not None:
        body["logprobs"] = True
        # Several servers return no logprobs at all for a top list of 0.
        body["top_logprobs"] = max(1, decoding.top_logprobs)
    return body


def token_limit(body: Json) -> int:
    return int(body.get("max_tokens") or body["max_completion_tokens"])


def read_replies(body: Any, request: Request) -> list[Reply]:
    """Raises `CallError` for a failure dressed as a success: HTML, an error body, no choices."""
    try:
        if "output" in body and "choices" not in body:
            body = as_completion(body)
        choices = body["choices"]
        if not choices:
            raise ValueError
        shared = _text(body.get("model")), _text(body.get("system_fingerprint"))
        replies = [_reply(choice, request, *shared) for choice in choices]
        usage = _usage(body.get("usage"))
    except (TypeError, KeyError, AttributeError, ValueError, OverflowError):
        raise CallError(f"The response is not a chat completion: {body}") from None
    if not usage or len(replies) == 1:
        return [replace(reply, usage=usage) for reply in replies]
    # llama.cpp, known by its timings, counts the tokens of the first sample alone.
    return _shared_out(usage, replies, first_only="timings" in body)


def _reply(choice: Json, request: Request, served_model: str, fingerprint: str) -> Reply:
    message = choice["message"]
    extra = choice.get("provider_specific_fields") or {}
    native = extra.get("native_finish_reason") or choice.get("native_finish_reason")
    reasons = {str(reason or "").lower() for reason in (choice.get("finish_reason"), native)}
    refusal = message.get("refusal")
    finish = next((_FINISHES[r] for r in _FINISHES if r in reasons), None)
    if not finish and (unknown := [r for r in reasons if not _FINISHED.fullmatch(r)]):
        raise CallError(f"The reply may be unfinished; its finish reason is: {unknown[0]}.")
    calls = tuple(map(_tool_call, message.get("tool_calls") or ()))
    carried = calls and {name: message[name] for name in _CARRIED if message.get(name)}
    return Reply(
        text=_text(message.get("content") or refusal),
        finish="refused" if refusal else finish or "stop",
        tokens=_tokens(choice.get("logprobs"), request.decoding.top_logprobs),
        reasoning=_text(message.get("reasoning_content") or message.get("reasoning")),
        served_model=served_model,
        fingerprint=fingerprint,
        tool_calls=calls,
        carried=json.dumps(carried) if carried else "",
    )


def _shared_out(usage: Usage, replies: list[Reply], *, first_only: bool) -> list[Reply]:
    """The prompt goes to the first sample, and what was written to each by its length."""
    ends = list(accumulate(len(r.text) + len(r.reasoning) + 1 for r in replies))
    whole = ends[0] if first_only else ends[-1]

    def share(tokens: int, index: int) -> int:
        return tokens * ends[index] // whole - (tokens * ends[index - 1] // whole if index else 0)

    return [
        replace(
            reply,
            usage=replace(
                Usage(0, 0) if index else usage,
                completion=share(usage.completion, index),
                reasoning=share(usage.reasoning, index),
            ),
        )
        for index, reply in enumerate(replies)
    ]


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = "".join(part.get("text", "") for part in value)
    return storable(value or "")


def _tool_call(call: Json) -> ToolCall:
    name, given = call["function"]["name"], call["function"].get("arguments")
    arguments = json.dumps(given) if isinstance(given, dict) else _text(given)
    return ToolCall(_text(call.get("id")), _text(name), arguments)


def _logprob(value: float | None) -> float:
    return float(value) if value is not None and value > NO_LOGPROB else NO_LOGPROB


def _tokens(logprobs: Json | None, wanted: int | None) -> tuple[Token, ...]:
    if not logprobs or wanted is None:
        return ()
    try:
        if logprobs.get("token_logprobs"):  # The legacy shape.
            texts = logprobs["tokens"]
            tops = logprobs.get("top_logprobs") or [None] * len(texts)
            pairs = [list((top or {}).items()) for top in tops]
            rows = list(zip(texts, logprobs["token_logprobs"], pairs, strict=True))
        else:
            rows = [
                (t["token"], t["logprob"], _alternatives(t)) for t in logprobs.get("content") or ()
            ]
        tokens = tuple(
            Token(_text(text), _logprob(own), tuple((_text(t), _logprob(p)) for t, p in top))
            for text, own, top in rows
        )
        return tuple(Token(t.text, NO_LOGPROB) if impossible(t) else t for t in tokens)
    except (TypeError, KeyError, AttributeError, ValueError):
        return ()  # The text is still good, and missing logprobs have their fallback.


def _alternatives(token: Json) -> list[tuple[str, float]]:
    return [(other["token"], other["logprob"]) for other in token.get("top_logprobs") or ()]


def _usage(usage: Json | None) -> Usage | None:
    # litellm writes zeros where the provider gave nothing.
    if not usage or not usage.get("prompt_tokens"):
        return None
    prompt = _count(usage, "prompt_tokens")
    # Some hosts bill reasoning, and show it only in the total.
    written = max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - prompt)
    details = usage.get("prompt_tokens_details")
    cached = min(prompt, _count(details, "cached_tokens"))
    writes = _count(details, "cache_write_tokens") or _count(usage, "cache_creation_input_tokens")
    reasoning = _count(usage.get("completion_tokens_details"), "reasoning_tokens")
    return Usage(prompt, written, cached, reasoning, cache_writes=min(writes, prompt - cached))


def _count(counts: Json | None, name: str) -> int:
    return max(0, int((counts or {}).get(name) or 0))
