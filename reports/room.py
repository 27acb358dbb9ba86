"""How much a first page or a screen may say, and cutting sentences down to that."""

import re
from dataclasses import dataclass

from voirdire.reports.document import spans
from voirdire.reports.standing import sentences

# As a number of problems or entries: no limit.
ALL = 1000


@dataclass(frozen=True, kw_only=True)
class Room:
    # How many problems get a sentence, and how many of those their number and an example.
    told: int = ALL
    numbers: int = ALL
    examples: int = ALL
    # How many of the other problems are named.
    named: int = ALL
    # Whether one fault in several columns or criteria is told as one problem.
    merged: bool = False
    # The most entries of a list, and words of a quotation and of a sentence.
    listed: int = 30
    quoted: int = 14
    words: int = 60
    # Whoever watches the terminal has just set the task.
    screen: bool = False

    @property
    def ample(self) -> bool:
        return self.listed >= 6

    def cut(self, text: str) -> str:
        return clipped(text, self.quoted, self.words)

    def opening(self, text: str, share: float = 1) -> str:
        """As many whole sentences as fit in that share of the words, and at least the first."""
        first, *rest = sentences(clipped(text, self.quoted, len(text))) or [""]
        for sentence in rest:
            if len(f"{first} {sentence}".split()) > share * self.words:
                break
            first += f" {sentence}"
        return self.cut(first)


def clipped(text: str, quoted: int, words: int) -> str:
    """With no more than `words` in all, and `quoted` in any quotation but a command of ours."""
    kept = ""
    for part, code in spans(text):
        left = words - len(kept.split())
        if left <= 0 and re.search(r"\w", part):
            return f"{kept.rstrip()}…"
        ours = not code or part.startswith(("voirdire ", "--"))
        pieces = re.findall(r"\s*\S+\s*", part)
        most = max(left, 1) if ours else min(left, quoted)
        short = part if len(pieces) <= most else f"{''.join(pieces[:most]).rstrip()}…"
        kept += f"`{short}`" if code else short
        if short != part and not code:
            break
    return kept
