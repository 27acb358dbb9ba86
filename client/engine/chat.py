"""A model's chat template: the prompt that it makes, and the tool calls that come back."""

import json
import re
from dataclasses import replace
from typing import Any

from voirdire.errors import InputError
from voirdire.types import Reply, Request, ToolCall

_CALL = re.compile(r"<tool_call>\s*(\{.*?\})\s*</tool_call>", re.S)


def template_options(template: str, extras: dict[str, Any]) -> dict[str, Any]:
    """The user's additions to a request, as vLLM would hand them to the template."""
    options = dict(extras.get("chat_template_kwargs", {}))
    effort = extras.get("reasoning_effort")
    if effort == "none" and "enable_thinking" in template:
        options["enable_thinking"] = False
    elif effort:
        options["reasoning_effort"] = effort
    unused = [name for name in options if name not in template]
    if unused := [*unused, *extras.keys() - {"chat_template_kwargs", "reasoning_effort"}]:
        raise InputError(
            f"The embedded model has no use for `{unused[0]}`. It takes only what its chat "
            "template reads, from `--reasoning-effort` or `chat_template_kwargs` in `--extra-body`."
        )
    return options


def prompt_of(tokenizer: Any, request: Request, options: dict[str, Any]) -> str:
    continues = request.messages[-1].role == "assistant"
    prompt: str = tokenizer.apply_chat_template(
        [_turn(message.as_chat(), tokenizer.chat_template) for message in request.messages],
        tools=list(request.tools) or None,
        add_generation_prompt=not continues,
        continue_final_message=continues,
        tokenize=False,
        **options,
    )
    if request.tools and not re.search(r'<tool_call>\s*\{"name"', prompt):
        raise InputError(
            "The embedded engine cannot offer `--tools` through this model's chat template. "
            "Serve the model and pass `--base-url`, or leave the tools out."
        )
    return prompt


def _turn(chat: dict[str, Any], template: str) -> dict[str, Any]:
    """Some templates expect a turn's calls in its text."""
    text = chat["content"] or ""
    if "tool_calls" not in template:
        for call in (call["function"] for call in chat.get("tool_calls", ())):
            written = f'{{"name": "{call["name"]}", "arguments": {call["arguments"]}}}'
            text += f"<tool_call>\n{written}\n</tool_call>"
    return chat | {"content": text}


def with_tool_calls(reply: Reply) -> Reply:
    thought, end, text = reply.text.rpartition("</think>")
    try:
        calls = tuple(
            ToolCall(f"call_{number}", str(call["name"]), json.dumps(call.get("arguments", {})))
            for number, call in enumerate(map(json.loads, _CALL.findall(text)))
        )
    except (ValueError, KeyError):
        return reply
    return replace(reply, text=thought + end + _CALL.sub("", text), tool_calls=calls)
