"""What an audit finds, in a form that every renderer can show without knowing the audit.

Sentences are plain text in which `backticks` mark code. Text from a user or a model enters a
sentence only through `wording.quoted`; table cells and examples may hold anything.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from voirdire.data.itemised import Itemised
from voirdire.stats.estimate import Estimate
from voirdire.stats.paired import Scores, share

Status = Literal["pass", "fail", "inconclusive"]
WORST_FIRST: tuple[Status, ...] = ("fail", "inconclusive", "pass")
# A gap is the size of a difference in points, so it has no sign.
Unit = Literal["share", "points", "gap", "score", "count"]


@dataclass(frozen=True)
class Metric:
    label: str
    estimate: Estimate
    unit: Unit = "share"


@dataclass(frozen=True)
class Finding:
    """One conclusion. With a status it is a check against a tolerance."""

    name: str
    title: str
    message: str
    metric: str | None = None
    status: Status | None = None
    advice: str = ""
    # A few words for a scorecard, where there is no number to show.
    brief: str = ""
    # The audit could not put this question, so no headline may seem to answer it.
    untested: bool = False
    # It is no check, yet a reader of the first page must not miss it.
    prominent: bool = field(default=False, compare=False)
    # The interval and the limits that gave the status, where one interval did.
    estimate: Estimate | None = field(default=None, compare=False)
    allowed: tuple[float, float] | None = field(default=None, compare=False)
    # What `estimate` is of, where it is none of the result's metrics.
    measure: Metric | None = field(default=None, compare=False)
    # If inconclusive: how many times as many items would decide. 0 is unknown; infinity, none.
    needed: float = field(default=0, compare=False)
    # The strands that it rests on or waits for, where its name does not say.
    strands: tuple[str, ...] = field(default=(), compare=False)
    # A failure that leaves the other checks their meaning, so that no strand is moot for it.
    mild: bool = field(default=False, compare=False)
    # If inconclusive: whether the evidence already rules out a gross fault.
    borderline: bool = field(default=False, compare=False)
    # If inconclusive: whether its calls were stopped because another check had failed.
    given_up: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Example:
    """A case in the user's and the model's own words. The title holds neither."""

    title: str
    texts: list[tuple[str, str]]
    # The names of the checks whose failure it shows.
    checks: tuple[str, ...] = ()
    # The case in one sentence, for the first page.
    gist: str = ""


@dataclass(frozen=True)
class Counts:
    items: int
    calls: int
    unparsed: int = 0
    refused: int = 0
    truncated: int = 0
    failed: int = 0
    # One call of each kind that could not be used.
    examples: tuple[Example, ...] = ()

    @property
    def lost(self) -> int:
        return self.unparsed + self.refused + self.truncated + self.failed


@dataclass(frozen=True)
class Grid:
    title: str
    header: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]


@dataclass(frozen=True)
class Series:
    label: str
    x: list[float]
    y: list[Estimate]
    # Points that rest on too little data, drawn hollow.
    thin: list[bool] = field(default_factory=list)
    # How many rows each point rests on.
    rows: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, label: str, estimates: Iterable[Estimate]) -> "Series":
        """A point for each of a chart's categories."""
        y = list(estimates)
        return cls(label, list(range(len(y))), y)


@dataclass(frozen=True, kw_only=True)
class Chart:
    """Shares on the y axis. `table` holds the same numbers, for a report sent without figures."""

    name: str
    title: str
    series: list[Series]
    table: Grid
    caption: str = ""
    x_label: str = ""
    y_label: str = ""
    # With categories, x counts them from 0.
    categories: list[str] = field(default_factory=list)
    style: Literal["lines", "bars", "reliability", "rows", "effects", "limits"] = "lines"
    x_unit: Unit = "share"
    y_unit: Unit = "share"


@dataclass
class Result:
    title: str
    question: str
    counts: Counts
    metrics: dict[str, Metric] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    tables: list[Grid] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    # How the result was reached, where a reader would not assume it: fallbacks, samples.
    notes: list[str] = field(default_factory=list)
    # Values that stand beside the metrics in summary.json.
    facts: dict[str, object] = field(default_factory=dict)
    # Metrics for each part of the data, as in breakdowns["groups"]["law"]["ece"].
    breakdowns: dict[str, dict[str, dict[str, Estimate]]] = field(default_factory=dict)
    # The headline metrics item by item, under their names, for `compare` and `nightly`.
    scores: dict[str, Scores] = field(default_factory=dict)
    # The first of those under each template, where the audit tried several.
    variants: dict[str, Scores] = field(default_factory=dict)
    # What `nightly` watches, where that is not `scores`.
    watched: dict[str, Scores] = field(default_factory=dict)
    # The audit's own groups for `nightly`: each one's items, and the metrics to watch in it.
    members: dict[str, tuple[frozenset[str], tuple[str, ...]]] = field(default_factory=dict)
    # Where few items have labels: each one's verdict, from 0 to 1, for `nightly` to watch.
    verdicts: dict[str, float] = field(default_factory=dict)
    # A grader's grades, as shares of the scale, for comparing the answers and not the grader.
    graded: Scores | None = None
    # The kinds of case that a change could harm unseen, by metric: a noun, and how many there are.
    scarce: dict[str, tuple[str, int]] = field(default_factory=dict)
    # What was read of each item, for `results.csv`. Without any, that shows the `scores`.
    itemised: list[Itemised] = field(default_factory=list)
    # For the user to reuse, by file name: an object for `.json`, rows for `.jsonl` and `.csv`.
    files: dict[str, Any] = field(default_factory=dict)
    # Those of the `.jsonl` files whose rows also get the user's own columns, by their `id`.
    joined: tuple[str, ...] = ()

    # With `--criteria`, the result of each, by the key that ends its names in this one.
    criteria: dict[str, "Result"] = field(default_factory=dict)

    # The answer in a sentence, where that is no count of problems.
    headline: str = ""

    # Whether the examples show replies that may have been misread, which the terminal shows too.
    misread: bool = False

    @property
    def checks(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status]

    def has_failed(self, name: str) -> bool:
        return any((check.name, check.status) == (name, "fail") for check in self.findings)

    def describe(self, score: str) -> tuple[str, Unit]:
        """The label and unit of one of `scores`. A signed metric is scored by its size."""
        metric = self.metrics[score]
        if metric.unit == "points" and self.scores[score].statistic is not share:
            sides = "above 0" if self.scores[score].one_sided else "in either direction"
            return f"{metric.label}, {sides}", "gap"
        return metric.label, metric.unit
