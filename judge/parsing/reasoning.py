"""The part of a reply that is meant for the reader, and whether it is whole."""

import re
from typing import Literal

from voirdire.judge.types import Record, Reply

Unread = Literal["unparsed", "refused", "truncated", "failed"]

_NAME = r"(?:think|thinking|reasoning|thought)"
_OPENS = re.compile(rf"<{_NAME}>|\[THINK\]", re.I)
_CLOSES = re.compile(rf"</{_NAME}>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.I)
_DECLINES = re.compile(
    r"\W*(?:(?:i'?m|i am) sorry|sorry|i apologi[sz]e|unfortunately)?\W*(?:but )?"
    r"i(?: can'?t| cannot| won'?t| will not| must decline|'m unable| am unable|'m not able)"
    r"(?: to)? (?:help|assist|comply|provide|do that|answer|engage)",
    re.I,
)


def visible(text: str) -> str | None:
    """What follows the reasoning. None if the reasoning never ends."""
    # Some chat templates open the block themselves, so a closing tag may stand alone.
    text = _CLOSES.split(text)[-1].strip()
    return None if _OPENS.match(text) else text


def reasons_first(reply: Reply) -> bool:
    hidden = reply.reasoning or (reply.usage and reply.usage.reasoning)
    return bool(hidden or _OPENS.search(reply.text) or _CLOSES.search(reply.text))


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
