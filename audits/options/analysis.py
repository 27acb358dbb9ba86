"""Accuracy by position, the pull of each letter, and what debiasing would gain."""

from collections.abc import Iterator
from string import ascii_uppercase as LETTERS

import numpy as np

from voirdire.audits.checks import difficulty, rule
from voirdire.audits.groups import add_groups, surely_apart
from voirdire.audits.measures import Rows
from voirdire.audits.options import debias
from voirdire.audits.options.evidence import UNREAD, Picks
from voirdire.audits.result import Chart, Example, Finding, Metric, Result, Series, Table
from voirdire.audits.settings import Analysis
from voirdire.audits.survey import lettered
from voirdire.audits.wording import number, shown
from voirdire.stats import positions
from voirdire.stats.estimate import SIGNED, Floats, mean, ratio, undefined
from voirdire.stats.norms import z_against_rest
from voirdire.stats.paired import Scores
from voirdire.stats.spread import largest


def analyze(picks: Picks, analysis: Analysis) -> Result:
    items, calls = picks.items, picks.by_item(np.ones(len(picks.item)))
    each, labelled = np.arange(len(items)), picks.gold >= 0
    votes = picks.by_item(picks.option[:, None] == np.arange(picks.width))
    read = picks.rotated & (votes.sum(axis=1) == calls)
    shares = {
        "accuracy": Rows("Accuracy", picks.by_item(picks.right) / calls, labelled * 1.0, each),
        "answer_consistency": Rows(
            "Same option in every rotation", read & (votes.max(axis=1) == calls), read * 1.0, each
        ),
    }
    result = Result(
        "Option position",
        "Does a multiple-choice answer depend on where its option stands?",
        picks.counts,
        {name: rows.metric for name, rows in shares.items()},
        notes=list(picks.notes),
        examples=list(_stuck(picks)),
    )
    _add_preference(result, picks, calls, analysis.tolerance.position)
    _add_recall(result, picks)
    _add_debiasing(result, picks, shares["accuracy"].totals, calls)
    shares = {name: rows for name, rows in shares.items() if rows.counts.any()}
    ids = [item.id for item in items]
    result.scores = {name: rows.scores(ids) for name, rows in shares.items()} | result.scores
    if shares:
        add_groups(result, "options", items, shares, analysis, picks.coverage)
    if picks.coverage > 0.5:
        chance = float(np.mean([1 / len(one.showings[0].order) for one in picks.shown]))
        # A model that always picks A may still know the answers.
        scores = (result.metrics[name].estimate for name in ("accuracy", "accuracy_debiased"))
        best = max(scores, key=lambda score: score.value or 0)
        result.findings += difficulty(best, chance, picks.levels)
    return result


def _add_preference(result: Result, picks: Picks, calls: Floats, tolerance: float) -> None:
    picked = picks.by_item(picks.slot[:, None] == np.arange(picks.width))
    slots = np.flatnonzero(picks.moves.any(axis=0))
    z = z_against_rest(len(slots))
    table = (picked[:, slots], picks.moves[:, slots], picked.sum(axis=1))
    together, alone = positions.excess_picks(*table, z), positions.excess_picks(*table)
    size = largest(together, alone) if len(slots) else undefined("no item was rotated in full")
    floor = positions.excess_floor(*table) if size.value is not None else size
    result.metrics["slot_preference"] = Metric("Largest pull of one position", size, "gap")
    result.metrics["slot_preference_floor"] = Metric("The pull that noise would show", floor, "gap")
    result.facts["picks"] = dict(
        zip(LETTERS, picked.sum(axis=0).astype(int).tolist(), strict=False)
    )
    pulls = {LETTERS[slot]: pull for slot, pull in zip(slots, together, strict=True)}
    ruling = rule(size, (-1, tolerance), picks.coverage, "questions")
    message = "No position is shown to be preferred."
    letter = max(pulls, key=lambda letter: surely_apart(pulls[letter]), default=None)
    if letter and surely_apart(pulls[letter]) > 0:
        verb = "favours" if (pulls[letter].value or 0) > 0 else "avoids"
        message = (
            f"The model {verb} position {letter}: its share of the picks is off by "
            f"{shown(pulls[letter], 'points')}."
        )
    message += f" The largest pull is {shown(size, 'gap')}; the limit is {100 * tolerance:g}"
    message += (
        f", and noise alone gives about {number(floor.value, 'gap')}." if floor.value else "."
    )
    remedy = "Balance the positions of right answers in any benchmark, and debias the picks."
    result.findings.append(
        ruling.finding("option_bias", "Option position", message, "slot_preference", remedy)
    )
    result.breakdowns["positions"] = {letter: {"pull": pull} for letter, pull in pulls.items()}
    consistency = result.metrics["answer_consistency"].estimate
    if consistency.value is not None:
        message = (
            f"It picks the same option in every rotation on {shown(consistency)} of questions."
        )
        result.findings.append(Finding("consistency", "Same pick", message, "answer_consistency"))


def _add_recall(result: Result, picks: Picks) -> None:
    at_gold = (picks.order == picks.gold[picks.item, None]) & picks.moves[picks.item]
    trials, plain = picks.by_item(at_gold), picks.by_item(at_gold * picks.right[:, None])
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
    ids, sums = [one.item.id for one in picks.shown], np.hstack([plain, trials]).T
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
    title, across = "Accuracy by the position of the right answer", "Position of the right answer"
    caption = "A fair model has bars of one height."
    if "recall_std" not in result.scores:
        caption += " Later positions occur only in questions with more options, which are harder."
    result.charts.append(
        Chart(
            "options_positions",
            title,
            caption,
            across,
            "Accuracy",
            [Series.of("Accuracy", recalls.values())],
            Table(title, ("Position", "Accuracy", "Picks", "Picks above a fair share"), rows),
            list(recalls),
            "bars",
        )
    )


def _add_debiasing(result: Result, picks: Picks, plain: Floats, calls: Floats) -> None:
    labelled, graded = picks.gold >= 0, debias.has_probabilities(picks)
    methods = {}
    if labelled.any() and picks.rotated.mean() > (0.5 if graded else 0):
        methods["rotation"] = (debias.by_rotation(picks), calls)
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
        found, gain = mean(right), mean(right - plain, SIGNED)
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
    result.tables.append(Table("Debiasing", header, rows))


def _stuck(picks: Picks) -> Iterator[Example]:
    """A question on which the model kept to one letter, whatever stood there."""
    for one, rotated in zip(picks.shown, picks.rotated, strict=True):
        slots = {showing.slot for showing in one.showings}
        if rotated and len(slots) == 1 and (slot := slots.pop()) != UNREAD:
            texts = [("Question", one.item.fields.get("question") or one.item.id)]
            for turn, showing in enumerate(one.showings[:3], 1):
                options = [one.item.choices[o] for o in showing.order] if one.item.choices else []
                texts.append((f"Rotation {turn}", f"{lettered(options)}\n> {showing.text}".strip()))
            yield Example(f"It picked {LETTERS[slot]} in every rotation", texts)
            return
