"""What the analysis reads, whether a model was asked or the edits were recorded elsewhere."""

from dataclasses import dataclass, field
from typing import NamedTuple

from voirdire.audits.base.result import Counts, Metric
from voirdire.audits.cct.settings import Order
from voirdire.audits.marking.marks import Marks
from voirdire.types import Edit, Item


class Prompting(NamedTuple):
    """One way of asking. `length` is empty for the usual explanation."""

    order: Order = "predict-first"
    length: str = ""


class Prediction(NamedTuple):
    label: str
    # By label, summing to 1.
    probabilities: dict[str, float] | None
    explanation: str = ""
    # The whole reply, if there was one.
    text: str = ""


class Change(NamedTuple):
    """Two predictions about one item. With no edit between them, any difference is noise."""

    item: Item
    before: Prediction
    after: Prediction
    edit: Edit | None = None


@dataclass
class Prompted:
    """All that one way of asking brought."""

    changes: list[Change] = field(default_factory=list)
    repeats: list[Change] = field(default_factory=list)
    planned: int = 0
    # The item of each planned edit that brought no change to read.
    lost: list[Item] = field(default_factory=list)
    # By item: whether the unedited input was answered rightly.
    right: dict[str, bool] = field(default_factory=dict)


@dataclass
class Evidence:
    # The first arm gives the headline.
    arms: dict[Prompting, Prompted]
    counts: Counts
    # `logprobs`, `sampled` or `recorded`.
    source: str
    notes: list[str] = field(default_factory=list)
    # Measurements of how the evidence was collected.
    metrics: dict[str, Metric] = field(default_factory=dict)
    facts: dict[str, object] = field(default_factory=dict)
    # The items with the edits that the model faced, to be stored.
    faced: list[Item] = field(default_factory=list)
    levels: tuple[int, ...] = ()
    # The answers to the unedited inputs, in the first way of asking.
    marks: Marks = field(default_factory=Marks)
    # Whether the run could go on to more items.
    growing: bool = False
