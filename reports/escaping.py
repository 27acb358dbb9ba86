"""Keeping users' and models' text as text, in a terminal, in markdown and in HTML."""

import html
import re

from voirdire.reports.document import spans

# Control codes, and the marks that reorder a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_HARMLESS = re.compile(r"(?:[^\W_]|[ ,%+=;'\"/()?×-]|[.:](?![^\W\d]|/)|(?<=\w)_(?=\w))*")
_LONGEST_QUOTE = 1200


def printable(text: str) -> str:
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def shortened(text: str) -> str:
    """Both ends of a long text, since the verdict is at its end."""
    if len(text) <= _LONGEST_QUOTE:
        return text
    half = _LONGEST_QUOTE // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half:,} characters left out ...]\n{text[-half:]}"


def code_block(text: str, language: str = "text") -> str:
    fence = "`" * max(3, _most_backticks(text) + 1)
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def inline(text: str) -> str:
    """As it is if it cannot be markup or a link, else as a code span."""
    line = " ".join(printable(text).split())
    if _HARMLESS.fullmatch(line) and "www." not in line.lower():
        return line
    ticks = "`" * (_most_backticks(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def as_html(sentence: str) -> str:
    parts = (
        (html.escape(part, quote=False), code) for part, code in spans(" ".join(sentence.split()))
    )
    return "".join(f"<code>{part}</code>" if code else part for part, code in parts)


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
