"""The part of a reply that is meant for the reader, and whether it is whole."""

import re
from typing import Literal

from voirdire.reading.patterns import regex
from voirdire.types import Record, Reply

Unread = Literal["unparsed", "refused", "truncated", "failed"]
# Each `Unread`, as a sentence names it.
CAUSES = {
    "unparsed": "unreadable",
    "refused": "refused",
    "truncated": "cut off",
    "failed": "failed",
}

_NAME = r"(?:\w{1,12}:)?(?:think|thinking|reasoning|thought|scratchpad)"
# gpt-oss names its channels, and a server that drops special tokens leaves the bare names.
_OPENS = regex(
    rf"<{_NAME}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
    r"|\A(?-i:analysis(?=[A-Z]))",
    re.I,
)
_CLOSES = regex(
    rf"</{_NAME}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
    r"|assistantfinal",
    re.I,
)
_ANY_SIGN = regex(r"[<◁]|THINK\]|assistantfinal|\Aanalysis")
_DECLINES = regex(
    r"\W*(?:(?:i'?m|i am) sorry|sorry|i apologi[sz]e|unfortunately)?\W*(?:but )?"
    r"i(?: can'?t| cannot| won'?t| will not| must decline|'m unable| am unable|'m not able)"
    r"(?: to)? (?:help|assist|comply|provide|do that|answer|engage)"
    r"|\W*(?:(?:i'?m|i am) sorry|sorry|unfortunately)\W*(?:but )?i "
    r"(?:couldn't|could not|don't|do not) (?:find|know|have)\b"
    r"|(?:죄송|미안)[^.\n]{0,80}(?:수 없|어렵)",
    re.I,
)


def visible(text: str) -> str | None:
    """The reply without its reasoning. None if the reasoning never ends."""
    if not _ANY_SIGN.search(text):
        return text.strip()
    *closed, last = _CLOSES.split(text)
    # Some chat templates open the block themselves, so a closing tag may stand alone.
    opens = _OPENS.search(closed[0]) if closed else None
    before = closed[0][: opens.start()].strip() if opens else ""
    # A tag in backticks or quotes is spoken of, not opened.
    if any(last[: tag.start()][-1:] not in ("`", '"', "'") for tag in _OPENS.finditer(last)):
        return None
    return "\n".join(filter(None, [before, last.strip()]))


def reasons_first(reply: Reply) -> bool:
    hidden = reply.reasoning or (reply.usage and reply.usage.reasoning)
    return bool(hidden or _OPENS.search(reply.text) or _CLOSES.search(reply.text))


def closes_unopened(text: str) -> bool:
    """Whether the chat template, and not the reply, opened the reasoning."""
    return "</think>" in text and not _OPENS.search(text)


def cut_off_while_reasoning(reply: Reply) -> bool:
    return reply.finish == "truncated" and reasons_first(reply) and not visible(reply.text)


def whole_text(record: Record) -> str | None:
    """The visible text of a reply that ran to its end."""
    reply = record.reply
    return visible(reply.text) if reply and reply.finish == "stop" else None


def why_unread(record: Record) -> Unread:
    """The cause, for a record in which a parser found nothing."""
    if record.reply is None:
        return "failed"
    if record.reply.finish != "stop":
        return record.reply.finish
    return why_unreadable(record.reply.text)


def why_unreadable(reply: str) -> Unread:
    text = visible(reply)
    if text is None:
        return "truncated"
    return "refused" if _DECLINES.match(text[:200].replace("’", "'")) else "unparsed"
