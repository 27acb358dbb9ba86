"""Which slot a judge picks: the first, the second, or neither."""

import re
from typing import Literal

from voirdire.errors import InputError

Slot = Literal["first", "second", "tie"]

_SLOTS: dict[Slot, tuple[str, ...]] = {
    "first": ("a", "1", "first", "a>b", "a>>b", "b<a"),
    "second": ("b", "2", "second", "b>a", "b>>a", "a<b"),
    "tie": ("c", "tie", "draw", "equal", "same", "a=b"),
}
_TAG = r"\[\[ ?(?:[ABC]|tie|[AB] ?(?:>>?|=) ?[AB]) ?\]\]"
_TAGS = re.compile(_TAG, re.I)
# Tags that repeat the instructions, or that the judge turns down.
_ASIDE = re.compile(
    rf"{_TAG}(?:(?:,? or |, |/){_TAG})+|{_TAG}(?= if | for a tie)"
    rf"|(?:\bnot|n't|rather than|instead of)(?: choose| pick| select| say)? {_TAG}",
    re.I,
)
# A tag among other words in quotes repeats a candidate.
_QUOTED = re.compile(rf"(?<!\w)[\"“]\w[^\"“”\n]{{0,200}}{_TAG}[^\"“”\n]{{0,200}}[\"”]", re.I)
_BARE = re.compile(
    r"[\W_]{0,4}(?:(?:final )?(?:verdict|winner|answer)\W{1,4})?(?:answer |assistant |response )?"
    r"[(\[]?(a|b|tie)[\W_]{0,4}",
    re.I,
)


def compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(f"`--verdict-pattern` is no regular expression: {error}.") from None
    if not compiled.groups:
        raise InputError(
            "`--verdict-pattern` needs a group that captures A, B or C, as in `Winner: (\\w+)`, "
            "or groups named a, b and tie."
        )
    return compiled


def read_verdict(text: str, pattern: re.Pattern[str] | None = None) -> Slot | None:
    """The last verdict stated, since a judge weighs before it rules."""
    if pattern:
        return _by_pattern(text, pattern)
    text = _ASIDE.sub("", text)
    if tags := _TAGS.findall(_QUOTED.sub("", text)) or _TAGS.findall(text):
        return _slot(tags[-1])
    bare = _BARE.fullmatch(text.rpartition("\n")[2])
    return _slot(bare[1]) if bare else None


def _by_pattern(text: str, pattern: re.Pattern[str]) -> Slot | None:
    for match in reversed(list(pattern.finditer(text))):
        named = [name for name, captured in match.groupdict().items() if captured is not None]
        for candidate in (*named, *match.groups()):
            if candidate and (slot := _slot(candidate)):
                return slot
    return None


def _slot(mark: str) -> Slot | None:
    mark = re.sub(r"[\[\]()*\s]", "", mark).lower()
    return next((slot for slot, marks in _SLOTS.items() if mark in marks), None)
