"""Counts, lists and foreign text as they appear in sentences."""

import difflib
from collections.abc import Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def enumerated(words: Sequence[str], joint: str) -> str:
    """`a, b and c`."""
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)


def first_few(phrases: Sequence[str], most: int = 4, joint: str = "; ") -> str:
    """The first of them, and how many more there are. `joint` is a word or a mark."""
    if len(phrases) > most + 1:
        more = f"{len(phrases) - most:,} more"
        phrases = [*phrases[:most], more if joint.isalpha() else f"and {more}"]
    return enumerated(phrases, joint) if joint.isalpha() else joint.join(phrases)


def with_article(words: str) -> str:
    lower = words.lower()
    vowel = lower.startswith(("a", "e", "i", "o", "u", "hones", "hono", "hour", "heir"))
    sounds_like_you = lower.startswith(
        ("eu", "one", "once", "us", "uti", "ubi", "uri", "ute", "unan", "unif", "unio", "uniq")
    ) or lower.startswith(("unit", "univ", "unic", "unil"))
    return f"{'an' if vowel and not sounds_like_you else 'a'} {words}"


def within_sentence(text: str) -> str:
    """Only the first letter is lowered, so a column's name keeps its case."""
    return text[0].lower() + text[1:]


def percent(value: float, beside: float | None = None) -> str:
    # 99.7% must not read as 100%, nor 0.03% as 0.0%.
    from_end = round(min(abs(value), abs(1 - value)), 9)
    digits = 0 if from_end == 0 or from_end >= 0.01 else 1 if from_end >= 0.001 else 2
    if beside is not None and 0 < min(beside, 1 - beside) < 0.01 and from_end:
        digits = max(digits, 1)
    return f"{100 * value:.{digits}f}%"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "cost unknown"
    return "under $0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def billed(cost: float | None, span: tuple[float, float] | None) -> str:
    """A range, where calls may have been billed that no stored reply accounts for."""
    if span and f"{span[0]:.2f}" != f"{span[1]:.2f}":
        return f"${span[0]:,.2f} to ${span[1]:,.2f} may have been billed"
    return dollars(cost)


def quoted(text: object, longest: int = 80) -> str:
    """A user's or a model's text as a code span, in which nothing is markup."""
    line = " ".join(str(text).replace("`", "'").split()) or "(empty)"
    return f"`{line if len(line) <= longest else line[: longest - 1] + '…'}`"


def suggestion(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    return f"Did you mean {quoted(close[0])}?" if close else f"Known: {', '.join(known)}."


def name_of(function: object) -> str:
    return getattr(function, "__name__", type(function).__name__)
