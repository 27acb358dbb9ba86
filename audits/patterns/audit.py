"""What sets a model's least confident reasoning apart from its most confident?

A model labels the least and the most confident path of each question for the three low-quality
patterns of Taubenfeld et al. (2025). The labels are a model's, and as good as that model.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from pydantic import BaseModel

from voirdire.audits.base.checks import excludes, tally
from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Chart, Counts, Finding, Grid, Metric, Result, Series
from voirdire.audits.base.settings import Analysis, Settings, Size
from voirdire.audits.base.setup import Setup
from voirdire.audits.base.survey import Audit, Survey
from voirdire.audits.paths.recorded import recorded_pool
from voirdire.data.itemised import Itemised
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.reading.reasoning import whole_text
from voirdire.reading.structured import read_object, response_format
from voirdire.stats.estimate import Floats, mean
from voirdire.stats.norms import simultaneous_z
from voirdire.types import Item, ItemRecords, Key, Record, Records, Request

_SIDES = {"low": "Least confident", "high": "Most confident"}
_NAMES = {
    "outside_options": "Answer outside the options",
    "unfinished_calculation": "Unfinished calculation",
    "several_candidates": "Several answers left open",
}


class Flaws(BaseModel):
    outside_options: bool
    unfinished_calculation: bool
    several_candidates: bool


@dataclass(frozen=True)
class Labelled:
    # [question, side, pattern]
    flaws: Floats
    counts: Counts
    ids: list[str]


class PatternSurvey(Survey):
    name = "patterns"
    noun = "question"
    sizes: ClassVar[dict[Size, int]] = {"tiny": 8, "small": 30, "medium": 100, "full": 200}
    expected = "a JSON object with three true or false fields"
    reply_tokens = 30

    @classmethod
    def lacks(cls, table: Table, settings: Settings) -> str | None:
        table.require("response")
        return None if table.find_all("confidence") else "it needs a `confidence` column"

    @classmethod
    def prepare(cls, setup: Setup) -> tuple[Self, list[Item]]:
        if setup.table is None or setup.template.source:
            raise InputError(
                "`patterns` labels recorded paths, with a prompt of its own. After a `cisc` audit, "
                "pass `--data FOLDER/paths.jsonl`."
            )
        pool = recorded_pool(setup.table, setup.settings)
        rows = pool.confidence[pool.method or ""]
        items = []
        for item, paths, confidence in zip(pool.items, pool.paths, rows, strict=True):
            if len(set(confidence[~np.isnan(confidence)])) > 1:
                low, high = (paths[pick(confidence)].text for pick in (np.nanargmin, np.nanargmax))
                items.append(replace(item, fields=item.fields | {"low": low, "high": high}))
        items = setup.sample(items)
        return cls(**setup.fields(items, "patterns", temperature=0, short=60)), items

    def plan(self, item: Item, records: ItemRecords) -> Iterator[Request]:
        for side in _SIDES:
            request = self.request(item, Key(side), self.messages(item, response=item.fields[side]))
            yield replace(request, response_format=response_format(Flaws))

    def readable(self, item: Item, record: Record, analysis: Analysis) -> bool:
        return _flaws(record) is not None

    def read(self, items: Sequence[Item], records: Records, analysis: Analysis) -> Labelled:
        rows: dict[str, list[list[bool]]] = {}
        calls = []
        for item in items:
            found = [r for side in _SIDES if (r := records.get(item.id, {}).get(Key(side)))]
            labels = [_flaws(record) for record in found]
            calls += [(r, label is not None) for r, label in zip(found, labels, strict=True)]
            if len(read := [list(label.model_dump().values()) for label in labels if label]) == 2:
                rows[item.id] = read
        flaws = np.array(list(rows.values()), float).reshape(-1, 2, len(_NAMES))
        return Labelled(flaws, tally(len(items), calls), list(rows))


def _flaws(record: Record) -> Flaws | None:
    return read_object(whole_text(record) or "", Flaws)


def analyze(labelled: Labelled, analysis: Analysis) -> Result:
    result = Result(
        "Patterns in low-confidence reasoning",
        "What sets the least confident paths apart from the most confident?",
        labelled.counts,
        notes=["The paths are model-labelled, by the model named in this report; nobody checked."],
    )
    rows: list[tuple[str, ...]] = []
    for index, (key, name) in enumerate(_NAMES.items()):
        low, high = labelled.flaws[:, :, index].T
        result.itemised.append(Itemised(labelled.ids, {f"{key}_low": low, f"{key}_high": high}))
        gap = mean(low - high, (-1, 1), simultaneous_z(len(_NAMES)))
        result.metrics |= {
            f"{key}_low": Metric(f"{name}, among the least confident", mean(low)),
            f"{key}_high": Metric(f"{name}, among the most confident", mean(high)),
            f"{key}_gap": Metric("Least less most confident", gap, "points"),
        }
        rows.append((name, shown(mean(low)), shown(mean(high))))
        message = (
            f"It is labelled in {rows[-1][1]} of the least confident paths and {rows[-1][2]} of "
            "the most confident. The difference is "
            f"{'beyond' if excludes(gap) else 'within'} noise."
        )
        result.findings.append(Finding(key, name, message, f"{key}_gap"))
    series = [
        Series.of(label, [result.metrics[f"{key}_{side}"].estimate for key in _NAMES])
        for side, label in _SIDES.items()
    ]
    title, caption = "Model-labelled flaws", "A flaw that confidence detects has a taller left bar."
    table, names = Grid(title, ("Pattern", *_SIDES.values()), rows), list(_NAMES.values())
    result.charts = [
        Chart(
            name="patterns",
            title=title,
            caption=caption,
            y_label="Paths",
            series=series,
            table=table,
            categories=names,
            style="bars",
        )
    ]
    return result


AUDIT = Audit(PatternSurvey, analyze)
