"""Which audits a log can serve as it was recorded, and how it is read for each."""

import re
from collections.abc import Callable

from voirdire.data.logs.cases import name_paths, with_cells
from voirdire.data.settings import Reading
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.reading.settings import Grading
from voirdire.wording import enumerated, quoted

_LIKE_A_LABEL = re.compile(r"label|human|rating|grade")
_NEEDS: dict[str, tuple[str, Callable[[Table, bool], object]]] = {
    "pairwise": ("verdicts on pairs", lambda log, gold: log.find("verdict")),
    "grading": ("grades of single answers", lambda log, gold: _graded(log)),
    "calibration": (
        "confidences or logprobs, with gold answers",
        lambda log, gold: _sure(log) and (gold or log.find("correct") or log.find("outcome")),
    ),
    "cisc": (
        "several replies to a question, with its gold answer",
        lambda log, gold: gold and _replied(log) and _repeated(log),
    ),
    "options": (
        "picks among options, with gold answers",
        lambda log, gold: gold and _replied(log) and log.find("choices"),
    ),
}


def _graded(log: Table) -> bool:
    return log.find("grade") not in (None, "verdict") or "grade" in log.chosen


def _sure(log: Table) -> bool:
    return bool(log.find_all("confidence") or log.chosen.get("probability"))


def _replied(log: Table) -> bool:
    return (log.find("prediction") or log.find("response")) not in (None, "reply")


def _repeated(log: Table) -> bool:
    names = [name for name in (log.find("id"), "model") if name and name in log.columns]
    return "id" in log.chosen or len(set(zip(*map(log.texts, names), strict=True))) < len(log)


def prepared(table: Table, audit: str, settings: Reading) -> Table:
    """Refuses an audit that a log has nothing for, and says what it can serve."""
    if table.log is None:
        return table
    own_grades = "grade" in table.chosen or settings.part(Grading).criteria
    if audit in ("grading", "rank") and table.log.about_grades and not own_grades:
        table.notes.append(table.log.about_grades)
    # A ranking takes verdicts or grades, and says itself what it lacks.
    if audit == "rank":
        return table
    gold = bool(settings.gold or table.find("answer"))
    served = [name for name, (_, has) in _NEEDS.items() if has(table, gold)]
    if audit not in served and (audit in _NEEDS or not settings.column):
        needs = _NEEDS[audit][0] if audit in _NEEDS else "columns that `--column` must name"
        raise InputError(
            f"{quoted(table.name, 200)} is read as {table.log.kind}, and `{audit}` needs {needs}. "
            f"{_instead(table, served)}"
        )
    if audit == "grading":
        if not (settings.gold or table.chosen.get("label") or table.find("label")):
            table.notes += _label_notes(table)
        # A confidence that the tool logged is the graded model's, not the judge's.
        if not table.log.carried.intersection(table.find_all("confidence")):
            table.chosen = {"confidence": "", **table.chosen}
        if table.find("grade") == "judgment":  # A batch's reply is a grade or an answer.
            table.chosen = {"candidate": "", **table.chosen}
        return with_cells(table, "grade", "had no judge")
    if audit != "pairwise":
        name_paths(table)
    return table


def _label_notes(log: Table) -> list[str]:
    carried = sorted(log.log.carried if log.log else ())
    paths = [log.headers[name] for name in carried if _LIKE_A_LABEL.search(name)]
    return [
        f"{quoted(path)} is not taken for a label. If it holds people's grades of the answers, "
        f"pass it as `--column label=PATH`."
        for path in paths[:3]
    ]


def _instead(log: Table, served: list[str]) -> str:
    live = "audit" if log.find("answer_a") or log.find("answer") else "audit grading"
    advice = f"`voirdire {live} --data FILE` puts its cases to a model."
    if served:
        named = enumerated([f"`{name}`" for name in served], "or")
        return f"As it stands it serves {named}, and {advice}"
    return advice
