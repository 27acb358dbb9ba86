"""Sheets for people who label a judge's cases, and doubts about labels that came later."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from voirdire.audits.base.criteria import finding_on
from voirdire.audits.base.display import number
from voirdire.audits.base.result import Finding, Result
from voirdire.data.ratings import with_history
from voirdire.data.roles import header_key
from voirdire.data.values import numbered
from voirdire.types import Item, derive_seed
from voirdire.wording import counted
from voirdire.workflows.run.manifest import Manifest

SHEET_FILE = "to_label.csv"
HOW_TO_LABEL = (
    f"Fill in `{SHEET_FILE}` from the top, and in the run's folder run "
    f"`voirdire report . --gold {SHEET_FILE}`. That makes no calls."
)
DISAGREEMENTS_FILE = "disagreements.csv"
_SAMPLE = 100
_SHOWN = ("rubric", "context", "question", "reference", "answer_a", "answer_b", "candidate")
_WANT_LABELS = ("judge_accuracy", "rate")
_ON_LABELS = ("judge_accuracy", "leniency")
_SAID = ("verdict", "verdict_swapped", "grade")
# A review of all cases also finds wrong labels that the judge had agreed with.
_ONE_SIDED = 0.95
# A smaller rise in agreement is within any interval.
_SLIGHT = 0.02
_BY_CHANCE = 0.001
_MOST_KINDS = 20


def add_labelling(
    result: Result,
    items: Sequence[Item],
    manifest: Manifest,
    by_criterion: Mapping[str, Sequence[Item]] | None = None,
) -> None:
    """The sheets are for a judge's verdicts on the user's own cases.

    `by_criterion` is for items that do not hold every criterion's labels themselves.
    """
    _note_changes(result, items)
    said = _columns(result, items, _SAID)
    generated = any(part.source is None for part in manifest.parts.values())
    if not (said and items) or generated or manifest.command == "nightly":
        return
    labels = {_label_column(k): cells for k, cells in _columns(result, items, ["gold"]).items()}
    if "label" in labels:
        _add_doubts(result, items, said)
    relabelled = dict.fromkeys(name for item in items for name in item.former_ratings)
    by_criterion = by_criterion or {k: [with_history(i, k) for i in items] for k in relabelled}
    for criterion, labelled in by_criterion.items():
        _add_doubts(result, labelled, said, criterion)
    if manifest.options.get("hide_text"):
        return
    if sample := _sample(items, labels, manifest.options.get("seed", 0)):
        blank = dict.fromkeys(labels, "")
        result.files[SHEET_FILE] = [_texts(item) | blank for item in sample]
        size = counted(len(sample), "case")
        result.notes.append(f"`{SHEET_FILE}` is a random sample of {size} with no label.")
        result.findings = list(map(_with_command, result.findings))
    if rows := _disagreements(items, said, labels):
        result.files[DISAGREEMENTS_FILE] = rows
        result.notes.append(
            f"`{DISAGREEMENTS_FILE}` has the {counted(len(rows), 'case')} where the judge and a "
            "label differ."
        )


def _add_doubts(
    result: Result, items: Sequence[Item], said: Mapping[str, Sequence[str]], criterion: str = ""
) -> None:
    key = header_key(criterion) if criterion else ""
    own = [cells for name, cells in said.items() if name.partition(".")[2] == key]
    if not (verdicts := list(zip(*own, strict=True))):
        return
    doubts = _corrections(items, verdicts) + _selection(items, verdicts)
    if grave := next((doubt for doubt in doubts if doubt.status), None):
        result.findings = [
            _in_doubt(one, grave) if one.name.partition(".")[2] == key else one
            for one in result.findings
        ]
    result.findings += [finding_on(one, criterion) if criterion else one for one in doubts]


def _with_command(finding: Finding) -> Finding:
    if finding.name.partition(".")[0] not in _WANT_LABELS or finding.status == "fail":
        return finding
    return replace(finding, advice=finding.advice and f"{finding.advice} {HOW_TO_LABEL}")


def _columns(result: Result, items: Sequence[Item], names: Sequence[str]) -> dict[str, list[str]]:
    """Those of `results.csv` with these names, for each criterion if there are several."""
    ids = [item.id for item in items]
    found: dict[str, list[str]] = {}
    for part in result.itemised:
        if own := [name for name in part.columns if name.partition(".")[0] in names]:
            columns = part.on(ids).columns
            found |= {name: list(map(str, columns[name])) for name in own}
    return found


def _note_changes(result: Result, items: Sequence[Item]) -> None:
    added = sum(bool(item.former and not any(item.former)) for item in items)
    changed = sum(any(item.former) for item in items)
    if added or changed:
        result.notes.append(
            f"After the replies were in, {counted(added, 'item')} got a label, and "
            f"{counted(changed, 'label')} changed."
        )


def _texts(item: Item) -> dict[str, str]:
    return {"id": item.id} | {name: item.fields[name] for name in _SHOWN if name in item.fields}


def _sample(items: Sequence[Item], labels: Mapping[str, Sequence[str]], seed: int) -> list[Item]:
    """In a random order, so that a sheet filled from the top is a random sample too."""
    # Not one of each text: a model that is asked again repeats right answers more than wrong ones.
    firsts = np.unique([item.id for item in items], return_index=True)[1].tolist()
    blank = (items[row] for row in firsts if not any(cells[row] for cells in labels.values()))
    open_ = [item for item in blank if not (item.gold or item.ratings)]
    return sorted(open_, key=lambda item: derive_seed(seed, "to label", item.id))[:_SAMPLE]


def _disagreements(
    items: Sequence[Item], said: Mapping[str, Sequence[str]], labels: Mapping[str, Sequence[str]]
) -> list[dict[str, str]]:
    pairs = [(cells, labels[_label_column(name)]) for name, cells in said.items()]
    return [
        _texts(item)
        | {f"judge.{name}": cells[row] for name, cells in said.items()}
        | {name: cells[row] for name, cells in labels.items()}
        for row, item in enumerate(items)
        if any(ours[row] and theirs[row] and ours[row] != theirs[row] for ours, theirs in pairs)
    ]


def _label_column(column: str) -> str:
    """In a sheet, for a column of `results.csv`."""
    return "_".join(["label", *column.split(".", 1)[1:]])


def _corrections(items: Sequence[Item], verdicts: Sequence[Sequence[str]]) -> list[Finding]:
    """To look again only where the judge disagrees can raise its agreement, and never lower it."""
    moves = [
        np.mean([(one == item.gold) - (one == was) for one in said])
        for item, said in zip(items, verdicts, strict=True)
        if item.gold and (was := next(filter(None, item.former), item.gold)) != item.gold
    ]
    rise = float(sum(moves)) / max(sum(bool(item.gold) for item in items), 1)
    if rise <= 0 or np.mean(np.array(moves) >= 0) < _ONE_SIDED:
        return []
    message = (
        f"Correcting {counted(len(moves), 'label')} raised the judge's agreement by "
        f"{number(rise, 'gap')} points, and next to none of the corrections went against it. If "
        "only its disagreements were looked at, the labels now flatter it by up to that much."
    )
    advice = "Have a random sample labelled afresh, by people who do not see the verdicts."
    finding = Finding(
        name="corrected_labels",
        title="Labels corrected one way",
        message=message,
        status="inconclusive" if rise > _SLIGHT else None,
        advice=advice,
        brief=f"{number(rise, 'points')} points",
        needed=np.inf,
    )
    return [finding]


def _in_doubt(finding: Finding, doubt: Finding) -> Finding:
    if finding.name.partition(".")[0] not in _ON_LABELS or finding.status != "pass":
        return finding
    message = f"{finding.message} But the labels are in doubt."
    return replace(
        finding, status="inconclusive", message=message, advice=doubt.advice, needed=np.inf
    )


def _selection(items: Sequence[Item], verdicts: Sequence[Sequence[str]]) -> list[Finding]:
    """In a random sample, the judge says what it says elsewhere."""
    added = np.array([bool(item.gold and item.former and not any(item.former)) for item in items])
    rest = np.array([not item.gold for item in items])
    if not (added.any() and rest.any()):
        return []
    from scipy.stats import fisher_exact

    kinds, kind = numbered(["|".join(said) for said in verdicts])
    tables = (
        [[(rows & (kind == k)).sum(), (rows & (kind != k)).sum()] for rows in (added, rest)]
        for k in np.argsort(-np.bincount(kind))[:_MOST_KINDS]
    )
    if (
        min(fisher_exact(np.array(table)).pvalue for table in tables) * min(len(kinds), _MOST_KINDS)
        > _BY_CHANCE
    ):
        return []
    finding = Finding(
        name="chosen_labels",
        title="Labels not chosen at random",
        message=(
            f"The judge's verdicts on the {counted(int(added.sum()), 'case')} labelled later are "
            "unlike those on the rest. Its agreement, and any corrected rate, hold for such "
            "cases only."
        ),
        status="inconclusive",
        advice="Label the other cases too, or take only a random sample's labels to a new run.",
        brief=counted(int(added.sum()), "case"),
        needed=np.inf,
    )
    return [finding]
