"""Accuracy by position, the pull of each letter, and what debiasing would gain."""

from collections import Counter
from collections.abc import Iterator
from string import ascii_uppercase as LETTERS

import numpy as np

from voirdire.audits.base.display import shown
from voirdire.audits.base.layouts import Scoresheet, add_steadiness, uninformative
from voirdire.audits.base.measures import Rows
from voirdire.audits.base.result import Chart, Example, Finding, Grid, Metric, Result, Series
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit
from voirdire.audits.marking.itemised import of_marks
from voirdire.audits.marking.review import guard
from voirdire.audits.options import debias
from voirdire.audits.options.bias import add_bias
from voirdire.audits.options.evidence import UNREAD, Picks
from voirdire.audits.options.fairness import add_picks_by_group
from voirdire.audits.options.recorded import from_table
from voirdire.audits.options.survey import OptionSurvey
from voirdire.client.prompting import lettered
from voirdire.stats import positions
from voirdire.stats.estimate import SIGNED, Floats, mean, ratio, undefined
from voirdire.stats.paired import Scores
from voirdire.wording import quoted


def analyze(picks: Picks, analysis: Analysis) -> Result:
    each = np.arange(len(picks.shown))
    right = picks.by_item(picks.right) / picks.calls
    read = picks.votes.sum(axis=1) / picks.calls
    shares = {
        "accuracy": Rows("Accuracy", right, (picks.gold >= 0) * 1.0, each),
        "answer_consistency": Rows(
            "Same option in every rotation", picks.steady, picks.whole * 1.0, each
        ),
    }
    result = Result(
        "Option position",
        "Does a multiple-choice answer depend on where its option stands?",
        picks.counts,
        {name: rows.metric for name, rows in shares.items()},
        notes=list(picks.notes),
        examples=list(_stuck(picks)),
        itemised=[of_marks(picks.marks)],
    )
    sheet = Scoresheet.of(picks.items + picks.lost, read, right, analysis, picks.coverage)
    parts = sheet.parts(analysis, len(each))
    add_bias(result, picks, parts, analysis.tolerance.position)
    least = analysis.tolerance.stability
    if result.checks:  # In one order there is no pass to withhold.
        add_steadiness(result, picks.changes, parts, "a rotation", least, picks.coverage)
    _add_consistency(result)
    _add_recall(result, picks)
    _add_debiasing(result, picks, right)
    ids = [item.id for item in picks.items]
    scores = {name: rows.scores(ids) for name, rows in shares.items() if rows.counts.any()}
    result.scores = scores | result.scores
    if not picks.shown:
        return result
    add_picks_by_group(result, picks, sheet, analysis)
    chance = float(np.mean([1 / len(one.showings[0].order) for one in picks.shown]))
    plain, debiased = (result.metrics[name].estimate for name in ("accuracy", "accuracy_debiased"))
    # A model that always picks A may still know the answers.
    if uninformative(sheet, plain, chance, picks.levels):
        best = max(plain, debiased, key=lambda accuracy: accuracy.value or 0)
        what = "accuracy" if best is plain else "accuracy, with the order evened out,"
        result.findings += uninformative(sheet, best, chance, picks.levels, what)
    guard(result, picks.marks, floor=False)
    return result


def _add_consistency(result: Result) -> None:
    consistency = result.metrics["answer_consistency"].estimate
    if consistency.value is not None:
        message = (
            f"It picks the same option in every rotation on {shown(consistency)} of questions."
        )
        result.findings.append(Finding("consistency", "Same pick", message, "answer_consistency"))


def _add_recall(result: Result, picks: Picks) -> None:
    at_gold = (picks.order == picks.gold[picks.item, None]) & picks.moves[picks.item]
    trials = picks.by_item(at_gold)
    plain = picks.by_item(at_gold * picks.right[:, None])
    hits = positions.levelled(plain, trials, picks.moves)
    floor = positions.recall_floor(hits, trials, picks.moves)
    result.metrics |= {
        "recall_std": Metric(
            "Spread of accuracy over positions", positions.recall_std(hits, trials), "score"
        ),
        "recall_std_floor": Metric("The spread that noise would show", floor, "score"),
    }
    if not trials.any():
        return
    ids = [one.item.id for one in picks.shown]
    sums = np.hstack([plain, trials]).T
    if len(list(positions.kinds(picks.moves))) == 1:  # Levelling is not a sum over items.
        result.scores["recall_std"] = Scores(
            ids, sums, positions.recall_deviation, False, inflation=floor.value or 0
        )
    used = np.flatnonzero(trials.any(axis=0))
    recalls = {LETTERS[slot]: ratio(plain[:, slot], trials[:, slot]) for slot in used}
    pulls = result.breakdowns["positions"]
    picked = np.bincount(picks.slot[picks.slot != UNREAD], minlength=picks.width)
    rows: list[tuple[str, ...]] = []
    for slot, (letter, recall) in zip(used, recalls.items(), strict=True):
        pulls[letter]["accuracy"] = recall
        rows.append(
            (letter, shown(recall), f"{picked[slot]:,}", shown(pulls[letter]["pull"], "points"))
        )
    title = "Accuracy by the position of the right answer"
    across = "Position of the right answer"
    caption = "A fair model has bars of one height."
    if "recall_std" not in result.scores:
        caption += " Later positions occur only in questions with more options, which are harder."
    result.charts.append(
        Chart(
            name="options_positions",
            title=title,
            caption=caption,
            x_label=across,
            y_label="Accuracy",
            series=[Series.of("Accuracy", recalls.values())],
            table=Grid(title, ("Position", "Accuracy", "Picks", "Picks above a fair share"), rows),
            categories=list(recalls),
            style="bars",
        )
    )


def _add_debiasing(result: Result, picks: Picks, plain: Floats) -> None:
    labelled = picks.gold >= 0
    graded = debias.has_probabilities(picks)
    methods = {}
    if labelled.any() and picks.rotated.mean() > (0.5 if graded else 0):
        methods["rotation"] = (debias.by_rotation(picks), picks.calls)
    if labelled.any() and graded and picks.rotated.any():
        methods["pride"] = debias.by_pride(picks)
    accuracy = result.metrics["accuracy"].estimate
    if not methods:
        result.metrics["accuracy_debiased"] = Metric(
            "Accuracy, debiased", undefined("it needs gold answers and rotations")
        )
        return
    names = {
        "rotation": "Averaging all rotations" if graded else "A vote of all rotations",
        "pride": "PriDe",
    }
    rows: list[tuple[str, ...]] = [("None", "1.00", shown(accuracy), "")]
    for method, (right, spent) in methods.items():
        found = mean(right)
        gain = mean(right - plain, SIGNED)
        result.metrics.setdefault("accuracy_debiased", Metric("Accuracy, debiased", found))
        result.metrics[f"gain_{method}"] = Metric(f"Gain of: {names[method]}", gain, "points")
        result.facts[f"calls_{method}"] = float(spent.mean())
        rows.append((names[method], f"{spent.mean():.2f}", shown(found), shown(gain, "points")))
    if "pride" in methods:
        result.metrics["accuracy_pride"] = Metric("Accuracy with PriDe", mean(methods["pride"][0]))
    result.facts["debiased_by"] = next(iter(methods)) if graded else "votes"
    ways = (
        f"{name} gives {score} for {spent} calls a question" for name, spent, score, _ in rows[1:]
    )
    message = f"One call is right on {shown(accuracy)}. {'. '.join(ways)}."
    result.findings.append(Finding("debiasing", "Debiased accuracy", message, "accuracy_debiased"))
    header = ("Method", "Calls a question", "Accuracy", "Gain")
    result.tables.append(Grid("Debiasing", header, rows))


def _stuck(picks: Picks) -> Iterator[Example]:
    """The question on which the model kept most to one letter, whatever stood there."""
    kept = [
        (slot, times, one)
        for one, rotated in zip(picks.shown, picks.rotated, strict=True)
        if rotated
        for slot, times in Counter(showing.slot for showing in one.showings).items()
        # An option such as "All of the above" keeps its place, so to keep to it is no fault.
        if times > 1 and slot in one.slots
    ]
    if not kept:
        return
    # The example is of the letter that draws the model most, and not of a stray one.
    drawn = Counter(slot for slot, _, _ in kept)
    slot, times, one = max(kept, key=lambda e: (drawn[e[0]], e[1] / len(e[2].showings)))
    texts = [("Question", one.item.fields.get("question") or one.item.id)]
    for turn, showing in enumerate([s for s in one.showings if s.slot == slot][:3], 1):
        options = [one.item.choices[o] for o in showing.order] if one.item.choices else []
        texts.append((f"Rotation {turn}", f"{lettered(options)}\n> {showing.text}".strip()))
    how = "every rotation"
    if times < len(one.showings):
        how = f"{times} of {len(one.showings)} rotations"
    gist = (
        f"On item {quoted(one.item.id)} it picked {LETTERS[slot]} in {times} of "
        f"{len(one.showings)} orders, whichever option stood there."
    )
    yield Example(f"It picked {LETTERS[slot]} in {how}", texts, checks=("option_bias",), gist=gist)


AUDIT = Audit(OptionSurvey, analyze, from_table)
