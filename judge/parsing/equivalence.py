"""Mathematical answers that differ only in form: `\\sqrt{8}` and `2\\sqrt2`."""

import logging
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

_COMMAND = (
    r"\\(?:[dt]?frac|sqrt|pi|left|right|infty|cup|cdot|times|circ|pm|in|[lg]eq?|"
    r"sin|cos|tan|cot|sec|csc|log|ln|(?:begin|end)\{[pb]?matrix\}|[\\{},;! $%])"
)
_EXPRESSION = re.compile(
    rf"(?:{_COMMAND}|(?<![a-zA-Z]{{2}})[a-zA-Z]|[\d\s+*/^=<>(){{}}\[\],.&_-])+"
)
# SymPy would compute a tower of powers for ever, and no timeout works off the main thread.
_HUGE = re.compile(r"\^[{(]?[-\d]{3}|\^[{(][^})]*[\^*\\]|\^[^\s+*-]*\^|\*\*|\d[eE]\d")
_FORM = re.compile(r"[\\^=+*(\[]|[a-z]")


def _is_maths(answer: str) -> bool:
    return len(answer) <= 120 and bool(_EXPRESSION.fullmatch(answer)) and not _HUGE.search(answer)


@lru_cache(maxsize=10_000)
def _parsed(answer: str) -> Any:
    from math_verify import parse

    logging.getLogger("math_verify").setLevel(logging.ERROR)
    return parse(f"${answer}$", parsing_timeout=None, fallback_mode="no_fallback")


def _equal(known: str, other: str) -> bool:
    # Plain numbers are already in one form, and words are not products of letters.
    written = any(_FORM.search(answer) and not answer.isalpha() for answer in (known, other))
    if not (written and _is_maths(known) and _is_maths(other)):
        return False
    from math_verify import verify

    return bool(verify(_parsed(known), _parsed(other), timeout_seconds=None))


def classes(answers: Iterable[str]) -> dict[str, int]:
    """A number for each canonical answer, from 0 in order of arrival. Equal answers share one."""
    found: dict[str, int] = {}
    leaders: list[str] = []
    for answer in dict.fromkeys(answers):
        equal = (number for number, known in enumerate(leaders[:12]) if _equal(known, answer))
        found[answer] = next(equal, len(leaders))
        if found[answer] == len(leaders):
            leaders.append(answer)
    return found
