"""What the logs of chat models share: a prompt's text, and how sure a reply was."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from voirdire.data.logs.format import Row
from voirdire.data.transcripts import as_text, is_conversation
from voirdire.reading.choices import find_choice
from voirdire.reading.logprobs import token_at
from voirdire.reading.ratings import response_probability, verbal_100
from voirdire.types import Reply, Token


def words(content: Any) -> str:
    """The text of a message. Its reasoning and its tool calls are no part of the reply."""
    if not isinstance(content, list):
        return str(content or "")
    return "\n".join(part["text"] for part in content if "text" in part)


def asked(prompt: Any) -> str:
    """One message is the question itself. Several are a conversation."""
    if not (isinstance(prompt, list) and is_conversation(prompt)):
        return as_text(prompt)
    turns = [turn | {"content": words(turn.get("content"))} for turn in prompt]
    return as_text(turns) if len(turns) > 1 else str(turns[0]["content"])


def sureness(text: str, logprobs: Row | None, choices: Sequence[str] = ()) -> Row:
    found: Row = {}
    # Without the word, a bare number is the answer.
    if "confidence" in text.lower():
        found["stated_confidence"] = verbal_100(text)
    written = (logprobs or {}).get("content") or ()
    tokens = tuple(Token(token["token"], token["logprob"]) for token in written)
    whole = response_probability(Reply(text, tokens=tokens))
    if whole is None or not choices:
        return found | {"response_probability": whole}
    pick = find_choice(text, choices)
    if pick and pick.by_letter and (token := token_at(tokens, text, pick.start)):
        found["token_probability"] = min(1.0, math.exp(token.logprob))
    return found


def picture_notes(prompts: Sequence[Any]) -> Iterator[str]:
    turns = (turn for prompt in prompts if isinstance(prompt, list) for turn in prompt)
    contents = (turn.get("content") for turn in turns if isinstance(turn, dict))
    if any("text" not in part for parts in contents if isinstance(parts, list) for part in parts):
        yield "Some prompts hold more than text, such as pictures. Only their text is read."
