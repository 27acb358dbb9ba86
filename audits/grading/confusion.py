"""Grades on their own scale: which grade met which label, and how near they came."""

import numpy as np

from voirdire.audits.base.result import Grid, Metric, Result
from voirdire.audits.grading.measures import GradeRows
from voirdire.stats.estimate import pooled_mean

# A longer scale is tabled in this many bands, after the lowest grade.
_MOST_STEPS = 10


def add_confusion(result: Result, graded: GradeRows) -> None:
    result.tables.append(_table(graded))
    if graded.scale.binary:
        return
    both = graded.both
    item = graded.grades.item[both]
    scale = graded.scale
    off = (graded.said - graded.label)[both]
    for name, title, values, limits in (
        ("mean_label", "Mean label", scale.low + graded.label[both], (scale.low, scale.high)),
        ("mean_distance", "Mean distance from the label, in grades", abs(off), (0, graded.top)),
        ("mean_difference", "Grade less label, in grades", off, (-graded.top, graded.top)),
    ):
        result.metrics[name] = Metric(title, pooled_mean(values, item, limits), "score")
    if graded.top > graded.step:
        near = pooled_mean(abs(off).round(9) <= graded.step, item)
        result.metrics["within_one"] = Metric("Grades within one step of the label", near)


def _table(graded: GradeRows) -> Grid:
    scale = graded.scale
    width = 0.2 if scale.continuous else -(-graded.top // _MOST_STEPS)
    steps = np.minimum(np.arange(0, graded.top + width - 1e-9, width), graded.top).round(9)
    names = [scale.name(step) for step in steps]
    # A grade halfway between two steps counts as the higher, as it does in kappa.
    edges = ((steps[1:] + steps[:-1]) / 2).round(9)
    label = np.digitize(graded.label[graded.labelled], edges)
    said = np.where(graded.read, np.digitize(graded.said, edges), len(steps))[graded.labelled]
    counts = np.zeros((len(steps), len(steps) + 1), int)
    np.add.at(counts, (label, said), 1)
    header = ["Label", *(f"Graded {name}" for name in names)]
    if counts[:, -1].any():
        header.append("No grade")
    rows = [
        (name, *(f"{count:,}" for count in row[: len(header) - 1]))
        for name, row in zip(names, counts.tolist(), strict=True)
    ]
    rounded = not np.isin([graded.said[graded.both], graded.label[graded.both]], steps).all()
    title = "Answers by label and grade" + (", to the nearest shown" if rounded else "")
    return Grid(title, tuple(header), rows)
