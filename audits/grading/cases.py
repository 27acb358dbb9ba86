"""Answers to grade, their labels, and the scale that both are on."""

from collections.abc import Collection, Sequence

from voirdire.audits.base.settings import Recorded
from voirdire.audits.base.setup import Setup
from voirdire.data.gold import gold_texts
from voirdire.data.items import item_fields, item_ids
from voirdire.data.starters.pairs import graded
from voirdire.data.table import Table
from voirdire.data.transcripts import as_text
from voirdire.data.values import MISSING
from voirdire.errors import InputError
from voirdire.reading.grades import Scale
from voirdire.reading.settings import SCORE
from voirdire.types import Item
from voirdire.wording import quoted

_ROLES = ("question", "context", "candidate", "reference", "rubric")


def scale_of(settings: Recorded) -> Scale:
    if settings.grades == SCORE:
        return Scale(continuous=True)
    return Scale(*settings.grades or (0, 1))


def scale_values(scale: Scale) -> dict[str, object]:
    return {"binary": scale.binary, "low": scale.low, "high": scale.high}


def grading_template(form: str, scale: Scale) -> list[str]:
    if form == "scores":
        raise InputError(
            "`--verdict-format scores` is for pairs. For a scale, pass `--grades 1-10`."
        )
    if scale.continuous:
        return ["grading_task", f"grading_score_{form}", "grading_shown"]
    if form == "terse":
        return ["grading_terse"]
    return ["grading_task", f"grading_{form}", "grading_shown"]


def own_words(settings: Recorded) -> dict[str, str]:
    """`--labels` gives the file's own words for a pass and a fail."""
    return dict(zip(map(str.casefold, settings.labels), ("pass", "fail"), strict=False))


def read_labels(table: Table, ids: Sequence[str], settings: Recorded) -> list[str | None]:
    scale = scale_of(settings)
    own = own_words(settings)
    texts = gold_texts(table, "label", ids, settings) or [""] * len(table)
    labels: list[str | None] = []
    for row, text in enumerate(texts):
        step = scale.step(own.get(text.casefold(), text))
        if step is None and text.lower() not in MISSING:
            table.reject(
                row,
                f"the label {quoted(text)} is not on the scale. Give a scale with "
                f"`--grades 1-5` or `--grades {SCORE}`, or the file's words for a pass and a fail "
                "with `--labels`.",
            )
        labels.append(None if step is None else scale.name(step))
    return labels


def _cases(table: Table, settings: Recorded, extra: Collection[str]) -> list[Item]:
    table.require("candidate")
    ids, rows = item_ids(table), item_fields(table, _ROLES, extra)
    return [
        Item(key, {k: as_text(v) if k in _ROLES else v for k, v in fields.items()}, gold=label)
        for key, fields, label in zip(ids, rows, read_labels(table, ids, settings), strict=True)
    ]


def case_items(setup: Setup) -> tuple[list[Item], Scale]:
    if setup.table is None and setup.settings.grades not in (None, (0, 1)):
        raise InputError("The starter suite is graded pass or fail. `--grades` needs `--data`.")
    setup.for_grading()
    items = setup.items("graded", graded, _cases)
    setup.template.withhold("label")
    return items, scale_of(setup.settings)
