"""A conversation or an agent's trace as the text that a judge reads."""

import json
from contextlib import suppress
from typing import Any

_SPEAKERS = ("role", "from", "speaker")
_WORDS = ("content", "value", "text", "parts", "message")


def as_text(candidate: object) -> str:
    """Chat messages, also inside a JSON string, as one turn a paragraph. Other text stays as is."""
    turns = candidate
    if isinstance(candidate, str) and candidate.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            turns = json.loads(candidate)
    if isinstance(turns, dict):
        turns = turns.get("messages") or turns.get("conversations")
    if isinstance(turns, list) and is_conversation(turns):
        return "\n\n".join(map(_turn, turns))
    return _plain(candidate)


def is_conversation(turns: list[Any]) -> bool:
    return bool(turns) and all(_first(turn, _SPEAKERS) for turn in turns)


def _first(turn: Any, names: tuple[str, ...]) -> Any:
    return next((turn[n] for n in names if turn.get(n)), None) if isinstance(turn, dict) else None


def _turn(turn: dict[str, Any]) -> str:
    calls = _first(turn, ("tool_calls", "function_call")) or []
    parts = [*_listed(_first(turn, _WORDS) or []), *_listed(calls)]
    # A turn of a kind that is not known is shown whole, never as an empty one.
    rest = {k: v for k, v in turn.items() if v and k not in _SPEAKERS}
    return f"[{_first(turn, _SPEAKERS)}] " + "\n".join(map(_part, parts or [rest or ""]))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _part(part: Any) -> str:
    """OpenAI's and Anthropic's content blocks. An unknown one is kept whole, as JSON."""
    if not isinstance(part, dict):
        return _plain(part)
    call = part["function"] if isinstance(part.get("function"), dict) else part
    if "name" in call and ("arguments" in call or "input" in call):
        return f"calls {call['name']}({_plain(call.get('arguments', call.get('input')))})"
    if part.get("type") == "tool_result":
        return "tool result: " + "\n".join(map(_part, _listed(part.get("content", ""))))
    is_text = "text" in part and str(part.get("type", "text")).endswith("text")
    return _plain(part["text"] if is_text else part)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
