"""Results for each class of a classification task, and the classes that get confused."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import Finding, Grid, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.marking.marks import Marks, in_words
from voirdire.stats.classification import macro_f1
from voirdire.stats.estimate import Estimate, Ints, pooled_mean, undefined
from voirdire.wording import counted, quoted

_CONFUSIONS = 10
_NONE = -1


def add_classes(result: Result, marks: Marks, analysis: Analysis) -> None:
    """A reply that names no label is a miss for its own class, and a claim on no other."""
    rows = marks.rows
    if not (marks.labels and any(row.item.gold for row in rows)):
        return
    place = {label: index for index, label in enumerate(marks.labels)}
    gold = np.array([place.get(in_words(row.item, row.item.gold), _NONE) for row in rows])
    said = np.array([place.get(in_words(row.item, row.answer), _NONE) for row in rows])
    said = np.where([row.mark.code == 0 for row in rows], gold, said)
    labelled = gold != _NONE
    gold, said = gold[labelled], said[labelled]
    item = np.unique(marks.item[labelled], return_inverse=True)[1]
    names = list(marks.labels)
    if analysis.hide_text:
        names = [f"class {index}" for index in range(1, len(names) + 1)]

    macro = macro_f1(gold, said, item)
    result.metrics["macro_f1"] = Metric("Macro-F1", macro)
    classes = _by_class(names, gold, said, item)
    result.breakdowns["classes"] = classes
    result.tables.append(_class_table(classes))
    confused = _confusions(names, gold, said, item)
    result.facts["confusions"] = [{"label": a, "taken_for": b, "items": n} for a, b, n in confused]
    among = counted(len(classes), "class", "classes")
    message = f"With each of {among} counting alike, it scores {shown(macro)} (macro-F1)."
    if confused:
        label, other, count = confused[0]
        items = counted(count, "item")
        message += f" Most often it takes {quoted(label)} for {quoted(other)}, on {items}."
        cells: list[tuple[str, ...]] = [(a, b, f"{n:,}") for a, b, n in confused]
        header = ("Label", "Taken for", "Items")
        result.tables.append(Grid("The commonest confusions", header, cells))
    result.findings.append(Finding("classes", "Classes", message, "macro_f1"))


def _by_class(
    names: Sequence[str], gold: Ints, said: Ints, item: Ints
) -> dict[str, dict[str, Estimate]]:
    def share_right(rows: np.ndarray, otherwise: str) -> Estimate:
        if not rows.any():
            return undefined(otherwise)
        return pooled_mean(gold[rows] == said[rows], np.unique(item[rows], return_inverse=True)[1])

    return {
        names[index]: {
            "recall": share_right(gold == index, "no item has this label"),
            "precision": share_right(said == index, "the model never gave this label"),
        }
        for index in np.setdiff1d(np.union1d(gold, said), [_NONE])
    }


def _class_table(classes: dict[str, dict[str, Estimate]]) -> Grid:
    def f1(of: dict[str, Estimate]) -> float:
        recall, precision = of["recall"].value or 0, of["precision"].value or 0
        return 2 * recall * precision / (recall + precision) if recall else 0

    rows: list[tuple[str, ...]] = [
        (name, f"{of['recall'].n:,}", shown(of["recall"]), shown(of["precision"]), number(f1(of)))
        for name, of in sorted(classes.items(), key=lambda entry: f1(entry[1]))
    ]
    header = ("Label", "Items", "Found (recall)", "Right when given (precision)", "F1")
    return Grid("Each class, the weakest first", header, rows)


def _confusions(
    names: Sequence[str], gold: Ints, said: Ints, item: Ints
) -> list[tuple[str, str, int]]:
    """An item counts once, however many of its replies make the mistake."""
    wrong = (gold != said) & (said != _NONE)
    distinct = np.unique(np.column_stack([gold, said, item])[wrong], axis=0)
    counts = Counter((names[a], names[b]) for a, b, _ in distinct.tolist())
    return [(a, b, count) for (a, b), count in counts.most_common(_CONFUSIONS)]
