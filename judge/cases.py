"""What a judge is shown: pairs of answers, or single answers on a scale, and their labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from voirdire.data.items import item_fields, item_ids, pairs
from voirdire.data.logs.cases import name_answers, with_cells
from voirdire.data.ratings import by_case, labelled
from voirdire.data.settings import Reading
from voirdire.data.table import Table
from voirdire.data.transcripts import as_text
from voirdire.errors import InputError
from voirdire.reading.grades import Scale
from voirdire.reading.settings import SCORE, Grading
from voirdire.types import Item
from voirdire.wording import quoted

ANSWERS = ("answer_a", "answer_b")
# Of numbered columns only these, since `turn_1` and `turn_2` are the question's.
_NUMBERED = re.compile(
    r"(?:answer|output|response|model|author|name|system|assistant|agent|reasoning)_[12]"
)
_OTHER = {"a": "b", "b": "a", "1": "2", "2": "1"}
_ROLES = ("question", "context", "candidate", "reference", "rubric")


def scale_of(settings: Grading) -> Scale:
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


def own_words(settings: Reading) -> dict[str, str]:
    """`--labels` gives the file's own words for a pass and a fail."""
    return dict(zip(map(str.casefold, settings.labels), ("pass", "fail"), strict=False))


def with_grades(items: Sequence[Item], table: Table, settings: Reading) -> list[Item]:
    """The items of the table's rows, with their labels on the scale."""
    return labelled(items, table, settings, partial(on_scale, settings=settings))


def on_scale(table: Table, texts: list[str], settings: Reading) -> list[str | None]:
    scale = scale_of(settings.part(Grading))
    own = own_words(settings)
    labels: list[str | None] = []
    for row, text in enumerate(texts):
        mark = own.get(text.casefold(), text)
        step = scale.step(mark)
        if step is None and scale.continuous:  # People pass or fail what a tool scores.
            step = Scale().step(mark)
        if step is None:
            table.reject(
                row,
                f"the label {quoted(text)} is not on the scale. Give a scale with "
                f"`--grades 1-5` or `--grades {SCORE}`, or the file's words for a pass and a fail "
                "with `--labels`.",
            )
        labels.append(None if step is None else scale.name(step))
    return labels


def single_cases(table: Table, settings: Reading, extra: Collection[str]) -> list[Item]:
    table.require("candidate")
    name_answers(table)
    table = by_case(with_cells(table, "candidate", "had an error for an answer"), settings)
    items = [
        Item(key, {k: as_text(v) if k in _ROLES else v for k, v in fields.items()})
        for key, fields in zip(item_ids(table), item_fields(table, _ROLES, extra), strict=True)
    ]
    return with_grades(items, table, settings)


def pair_cases(table: Table, settings: Reading, extra: Collection[str]) -> list[Item]:
    texts = (*ANSWERS, "question", "context")
    return [
        replace(item, fields={k: as_text(v) if k in texts else v for k, v in item.fields.items()})
        for item in pairs(table, settings, extra)
    ]


def pair_template(form: str) -> list[str]:
    return ["pairwise_terse"] if form == "terse" else [f"pairwise_{form}", "pair_shown"]


def swapped(fields: Mapping[str, str]) -> dict[str, str]:
    """Whatever belongs to one answer, such as `model_a` or `reasoning_a`, moves with it."""
    moving = (name for name in fields if name.endswith(("_a", "_b")) or _NUMBERED.fullmatch(name))
    others = {name: name[:-1] + _OTHER[name[-1]] for name in moving}
    return {**fields, **{name: fields[other] for name, other in others.items() if other in fields}}
