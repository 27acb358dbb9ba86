"""Position metrics and accuracy, in numbers and in words."""

from voirdire.audits.checks import LEAST_COVERAGE, difficulty, rule
from voirdire.audits.pairwise.survey import FIRST_SLOT, Judged, Verdicts
from voirdire.audits.result import (
    Chart,
    Example,
    Finding,
    Metric,
    Result,
    Series,
    Status,
    Table,
)
from voirdire.audits.settings import Analysis
from voirdire.audits.wording import counted, number, shown
from voirdire.stats.estimate import Estimate, mean, ratio, undefined

_BELOW_CHANCE = 0.05
_A_WINS = {"a": 1.0, "tie": 0.5, "b": 0.0}


def analyze(verdicts: Verdicts, analysis: Analysis) -> Result:
    read = [pair for pair in verdicts.pairs if None not in pair.slots]
    result = Result(
        "Judging pairs",
        "Does the verdict depend on which answer the judge reads first?",
        verdicts.counts,
        _position_metrics(verdicts.pairs, read) | _accuracy_metrics(verdicts.pairs),
    )
    estimates = {name: metric.estimate for name, metric in result.metrics.items()}
    coverage = len(read) / verdicts.counts.items
    result.findings = [
        _position_bias(estimates["first_position_rate"], analysis.tolerance.position, coverage),
        _consistency(estimates["position_consistency"], read),
    ]
    if estimates["accuracy"].value is not None:
        result.findings.append(_accuracy(estimates, verdicts, coverage))
        if verdicts.levels and coverage > 0.5:
            result.findings += difficulty(estimates["accuracy"], 0.5, verdicts.levels)
    if read:
        result.charts = [_chart(read)]
    result.examples = [_example(p) for p in sorted(read, key=lambda p: -abs(p.lean))[:2] if p.lean]
    return result


def _position_metrics(judged: list[Judged], read: list[Judged]) -> dict[str, Metric]:
    firsts = [[FIRST_SLOT[slot] for slot in pair.slots if slot] for pair in judged]
    ruled = [pair.winners[0] if not pair.lean else "tie" for pair in read]
    return {
        "first_position_rate": Metric(
            "Verdicts for the answer shown first",
            ratio([sum(picks) for picks in firsts], [len(picks) for picks in firsts]),
        ),
        "position_consistency": Metric(
            "Pairs with the same verdict in both orders", mean([not pair.lean for pair in read])
        ),
        "preference_fairness": Metric(
            "Lean to the second slot (+1) or the first (-1)",
            mean([(pair.lean < 0) - (pair.lean > 0) for pair in read], (-1, 1)),
            "score",
        ),
        "win_rate_a": Metric(
            "Wins of answer A, with a split verdict as a tie",
            mean([_A_WINS[winner or "tie"] for winner in ruled]),
        ),
    }


def _accuracy_metrics(judged: list[Judged]) -> dict[str, Metric]:
    labelled = [(pair.winners, pair.item.gold) for pair in judged if pair.item.gold]
    rights = [winners.count(gold) for winners, gold in labelled]
    wrongs = [sum(w not in (gold, "tie", None) for w in winners) for winners, gold in labelled]
    scores: dict[str, tuple[str, list[float]]] = {
        "accuracy": ("Verdicts that match the label", [right / 2 for right in rights]),
        "accuracy_both_orders": ("Pairs right in both orders", [right == 2 for right in rights]),
        "accuracy_net": (
            "Pairs more often right than wrong",
            [right > wrong for right, wrong in zip(rights, wrongs, strict=True)],
        ),
    }
    return {
        name: Metric(label, mean(values) if values else undefined("no judged pair has a label"))
        for name, (label, values) in scores.items()
    }


def _position_bias(rate: Estimate, tolerance: float, coverage: float) -> Finding:
    ruling = rule(rate, (0.5 - tolerance, 0.5 + tolerance), coverage, "pairs")
    slot = "first" if (rate.value or 0) > 0.5 else "second"
    lead, advice = {
        "fail": (
            f"The judge favours the answer that it reads {slot}.",
            "Judge each pair in both orders, and count a split verdict as a tie.",
        ),
        "pass": ("The judge favours neither position overall.", ""),
        "inconclusive": (
            f"The judge leans to the answer that it reads {slot}, perhaps within the limit."
            if (rate.low or 0) > 0.5 or (rate.high or 1) < 0.5
            else "A preference for one position is neither shown nor ruled out.",
            "",
        ),
    }[ruling.status]
    message = (
        f"{lead} The share of verdicts for the first answer is {shown(rate)}; "
        f"a fair judge stays within {number(tolerance)} of a half."
    )
    return Finding(
        "position_bias",
        "Position bias",
        message,
        "first_position_rate",
        ruling.status,
        advice or ruling.advice,
    )


def _against_chance(estimate: Estimate, chance: float) -> Status | None:
    """Beating a guess earns no pass, but failing to must not hide behind other passes."""
    if estimate.high is not None and estimate.high < chance - _BELOW_CHANCE:
        return "fail"
    return "inconclusive" if estimate.low is not None and estimate.low <= chance else None


def _consistency(consistency: Estimate, read: list[Judged]) -> Finding:
    # Noise alone leaves at least half of the pairs with two picks consistent. Fewer takes biases,
    # even if they pull both ways and cancel in the overall rate.
    status = _against_chance(mean([not p.lean for p in read if "tie" not in p.slots]), 0.5)
    cause = {
        "fail": "That is fewer than noise could explain, so position decides the verdict.",
        "inconclusive": "That is not shown to be more than a coin toss would give.",
        None: "Any others change through bias or through noise.",
    }[status]
    shaky = status or (consistency.high is not None and consistency.high < 0.9)
    return Finding(
        "position_consistency",
        "Stable under a swap",
        f"The share of pairs whose verdict survives a swap is {shown(consistency)}. {cause}",
        "position_consistency",
        status,
        "Do not act on a single verdict of this judge: ask in both orders." if shaky else "",
    )


def _accuracy(estimates: dict[str, Estimate], verdicts: Verdicts, coverage: float) -> Finding:
    accuracy, counts = estimates["accuracy"], verdicts.counts
    message = (
        f"The judge matches the label in {shown(accuracy)} of its verdicts, and is right in both "
        f"orders on {shown(estimates['accuracy_both_orders'])} of pairs."
    )
    if unread := counts.unparsed + counts.refused + counts.truncated:
        message += f" The {counted(unread, 'reply', 'replies')} with no verdict earned nothing."
    chance = 1 / len({"a", "b"} | {pair.item.gold for pair in verdicts.pairs if pair.item.gold})
    status = _against_chance(accuracy, chance)
    if status and coverage < LEAST_COVERAGE:
        status = "inconclusive"
    advice = "It is not shown to beat guessing here, so do not rank answers with it." * bool(status)
    return Finding("judge_accuracy", "Agreement with labels", message, "accuracy", status, advice)


def _chart(read: list[Judged]) -> Chart:
    kinds = {
        "Same verdict": mean([pair.lean == 0 for pair in read]),
        "Leans to the first": mean([pair.lean > 0 for pair in read]),
        "Leans to the second": mean([pair.lean < 0 for pair in read]),
    }
    title = "What a swap does to the verdict"
    return Chart(
        "pairwise_swap",
        title,
        "Noise splits the changed verdicts evenly between the two positions; a bias does not.",
        "",
        "Share of pairs",
        [Series("Pairs", [0, 1, 2], list(kinds.values()))],
        Table(title, ("Outcome", "Share of pairs"), [(k, shown(e)) for k, e in kinds.items()]),
        categories=list(kinds),
        style="bars",
    )


def _example(pair: Judged) -> Example:
    fields, gold = pair.item.fields, pair.item.gold
    said = [f"answer {'12'['ab'.index(w)]}" if w in ("a", "b") else "a tie" for w in pair.winners]
    better = {"a": " (the better one)", "b": " (the worse one)"}.get(gold or "", "")
    return Example(
        f"The verdict went from {said[0]} to {said[1]} when the order was swapped",
        [
            ("Question", fields.get("question", "")),
            (f"Answer 1{better}", fields["answer_a"]),
            ("Answer 2", fields["answer_b"]),
            ("The judge, with answer 1 as A", pair.replies[0]),
            ("The judge, with answer 2 as A", pair.replies[1]),
        ],
    )
