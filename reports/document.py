"""A report as blocks, which `markdown` and `webpage` each render.

Sentences are ours, with `backticks` around code and around anyone else's words. The cells of a
`Cells` and the text of a `Code` may hold anything.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from voirdire.audits.base.result import Chart, Status

Mark = Status | Literal["untested"]
SIGNS: dict[Mark, str] = {"pass": "✅", "fail": "❌", "inconclusive": "❔", "untested": "➖"}


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Line:
    """A paragraph. Its `lead` is set in bold, and each of `more` starts a new line."""

    text: str = ""
    lead: str = ""
    mark: Mark | None = None
    more: Sequence["Line"] = ()
    # A caption or a question, which is set more quietly.
    aside: bool = False
    # A command to copy, which ends the line.
    command: str = ""


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[Line]
    numbered: bool = False


@dataclass(frozen=True)
class Cells:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # Whether the cells are sentences of ours.
    worded: bool = False


@dataclass(frozen=True)
class Figure:
    chart: Chart
    description: str


@dataclass(frozen=True)
class Code:
    text: str
    language: str = "text"
    # Whether lines may be broken to fit. A prompt or a command must stay as it is.
    wrap: bool = False


@dataclass(frozen=True)
class Fold:
    """Closed on a screen, and open on paper."""

    title: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class PageBreak:
    pass


Block = Heading | Line | Bullets | Cells | Figure | Code | Fold | PageBreak


def bullets(sentences: Iterable[str]) -> Bullets:
    return Bullets([Line(sentence) for sentence in sentences])


def charts_in(blocks: Iterable[Block]) -> Iterator[Chart]:
    for block in blocks:
        if isinstance(block, Figure):
            yield block.chart
        elif isinstance(block, Fold):
            yield from charts_in(block.blocks)


def spans(sentence: str) -> Iterator[tuple[str, bool]]:
    """Its parts, each with whether it is code."""
    for index, part in enumerate(sentence.split("`")):
        if part:
            yield part, bool(index % 2)
