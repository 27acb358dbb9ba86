"""The weighted vote beside one path and majority voting, and what it saves."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Counts, Example, Finding, Metric, Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.base.survey import Audit
from voirdire.audits.cisc import comparisons
from voirdire.audits.cisc.adaptive import add_adaptive
from voirdire.audits.cisc.advice import weighting
from voirdire.audits.cisc.direction import add_direction, add_lost_paths
from voirdire.audits.cisc.votes import Weighted, carried_over, right_at_the_end, variants, weighted
from voirdire.audits.marking.itemised import of_marks
from voirdire.audits.marking.review import review
from voirdire.audits.paths.pool import Overhead, Pool, Pools
from voirdire.audits.paths.recorded import recorded_pool
from voirdire.audits.paths.survey import PathSurvey
from voirdire.data.itemised import of_scores
from voirdire.reading.reasoning import CAUSES
from voirdire.stats import voting
from voirdire.stats.discrimination import wqd_counts
from voirdire.stats.estimate import FEWEST_ITEMS, SIGNED, Estimate, Floats, mean, ratio, undefined
from voirdire.stats.looks import widened
from voirdire.stats.paired import Scores, shares

PATHS_FILE = "paths.jsonl"
# The smaller of the paper's two budgets.
_FEW_PATHS = 5
_HEADLINES = ("accuracy_majority", "accuracy_cisc", "cost_reduction", "wqd")


def analyze(found: Pool | Pools, analysis: Analysis) -> Result:
    pools = found if isinstance(found, Pools) else Pools(found, found)
    pool = pools.votes
    further = pools.further
    others = (_checks(other, analysis) for other in pool.remarked())
    with widened(pools.looks):
        enough = further and len(further.items) >= FEWEST_ITEMS
        result = _result(pool, further if further and enough else pool, analysis)
        if further:
            result.counts = _with_calls(result.counts, further.counts)
        result.itemised = [of_marks(pool.marks), *of_scores(result.scores)]
        result = review(result, pool.marks, analysis, others)
    if len(pools.rated.items) > len(pool.items):
        label = "Accuracy of the first path, on every question"
        result.metrics["accuracy_first"] = Metric(label, pools.rated.accuracy)
    return result


def _with_calls(counts: Counts, more: Counts) -> Counts:
    kinds = ("calls", *CAUSES)
    return replace(counts, **{kind: getattr(counts, kind) + getattr(more, kind) for kind in kinds})


def _checks(pool: Pool, analysis: Analysis) -> list[Finding]:
    """Without the replay of the votes, which takes nearly all the time."""
    result = Result("", "", pool.counts)
    if pool.method:
        result.metrics["wqd"] = Metric(
            "", ratio(*wqd_counts(pool.forecasts(pool.method), len(pool.items)))
        )
        add_direction(result, pool, analysis)
    return result.checks


def _result(pool: Pool, tried: Pool, analysis: Analysis) -> Result:
    """Weights are tuned, and their saving is measured, on the paths of `tried`."""
    result = Result(
        "Confidence-weighted voting",
        "Does the model's confidence pick out its right answers, and how few samples will do?",
        pool.counts,
        {"accuracy_single": Metric("Accuracy of one path", pool.accuracy)},
        notes=list(pool.notes),
        facts={"confidence_method": pool.method},
    )
    lacking = undefined("the paths carry no confidence" if pool.items else "no path was collected")
    names = (*_HEADLINES, "accuracy_adaptive", "paths_adaptive")
    result.metrics |= {name: Metric(name.replace("_", " ").capitalize(), lacking) for name in names}
    if not pool.items:
        add_direction(result, pool, analysis)
        return result
    majority = _majority(pool)
    against = majority if tried is pool else _majority(tried)
    methods = tuned = {method: weighted(tried, method, against) for method in pool.confidence}
    if tried is not pool:
        methods = {method: carried_over(found, pool, method) for method, found in tuned.items()}
        result.facts["saving_questions"] = len(tried.items)
        result.notes.append(
            f"Savings, the voting rules and the figure rest on {tried.size} paths for each "
            f"of {len(tried.items):,} questions whose first {pool.size} disagreed. Where paths "
            "agree, no vote can do better than another."
        )
    if pool.method and pool.selected(pool.method).any():
        result.notes.append(
            "Beyond a question's first path, ratings were needed only where it had right and wrong "
            "ones. The calibration figures here use first paths alone."
        )
    by_method = {method: _metrics(pool, method, found) for method, found in methods.items()}
    size = pool.size
    plain = mean(right_at_the_end(pool.majority))
    result.metrics["accuracy_majority"] = Metric("Accuracy of the majority vote", plain)
    if len({len(paths) for paths in pool.paths}) > 1:
        result.notes.append(
            f"Questions differ in their number of paths; the median is {size}. Each vote uses all "
            "that a question has, and savings are measured up to the median."
        )
    cisc = methods[pool.method] if pool.method else None
    if pool.method:
        result.metrics |= by_method[pool.method]
    result.findings = [_accuracy(result.metrics, size)]
    if pool.method and cisc:
        add_direction(result, pool, analysis)
        _add_weighting(result, tried, tuned[pool.method])
        result.tables.append(comparisons.methods_table(methods, by_method))
        for method in list(methods)[1:]:
            for name in ("accuracy_cisc", "cost_reduction", "wqd", "ece_t", "brier_t"):
                metric = by_method[method][name]
                label = f"{metric.label}, by `{method}`"
                result.metrics[f"{name}.{method}"] = Metric(label, metric.estimate, metric.unit)
    add_adaptive(result, pool, majority, cisc)
    add_lost_paths(result, pool, analysis)
    result.findings += pool.warnings
    result.charts = [comparisons.budget_chart(against, methods)] if size > 1 else []
    if tried is not pool:
        where = f", where the first {size} disagree"
        result.charts = [replace(chart, title=chart.title + where) for chart in result.charts]
    result.scores = _scores(pool)
    result.examples += _outvoted(pool)
    if pool.survey:
        # Both files hold the user's text: the setting has their prompts and examples.
        result.files = {} if analysis.hide_text else result.files | {PATHS_FILE: pool.rows()}
    return result


def _majority(pool: Pool) -> Floats:
    return voting.weighted_curve(pool.answers, np.ones(pool.answers.shape), upto=pool.size)


def _scores(pool: Pool) -> dict[str, Scores]:
    ids = [item.id for item in pool.items]
    drawn = (pool.answers != voting.ABSENT).sum(axis=1)
    scores = {
        "accuracy_single": shares(ids, (pool.answers == 0).sum(axis=1), drawn),
        "accuracy_majority": shares(ids, right_at_the_end(pool.majority)),
    }
    if pool.method:
        # At a fixed temperature: one tuned on each run would differ between the runs.
        weights = voting.softmax_weights(pool.confidence[pool.method], voting.USUAL_TEMPERATURE)
        right = right_at_the_end(voting.whole_pool(pool.answers, weights))
        wins, pairs = wqd_counts(pool.forecasts(pool.method), len(ids))
        rated = {"accuracy_cisc": shares(ids, right), "wqd": shares(ids, wins, pairs)}
        scores |= {name: replace(found, basis=pool.method) for name, found in rated.items()}
    return scores


def _metrics(pool: Pool, method: str, cisc: Weighted) -> dict[str, Metric]:
    right = right_at_the_end(voting.whole_pool(pool.answers, cisc.weights))
    against = cisc.vote.against_majority
    overhead = pool.overheads.get(method, Overhead())
    at = f"at {against.budget} paths"

    def net(share: float | None, unknown: str) -> Estimate:
        return undefined(unknown) if share is None else against.saving(share)

    return {
        "accuracy_cisc": Metric("Accuracy of the weighted vote", mean(right)),
        "accuracy_gain": Metric(
            "Weighted less majority, on all paths",
            mean(right - right_at_the_end(pool.majority), SIGNED),
            "points",
        ),
        "accuracy_improvement": Metric(f"Relative gain in accuracy {at}", against.improvement()),
        "cost_reduction": Metric(f"Paths saved by weighting {at}", against.saving()),
        "token_saving": Metric(
            "Tokens saved, with the ratings counted", net(overhead.tokens, "token counts unknown")
        ),
        "money_saving": Metric(
            "Money saved, with the ratings counted", net(overhead.money, "no price applies")
        ),
        **comparisons.confidence_metrics(pool, method),
    }


def _add_weighting(result: Result, pool: Pool, cisc: Weighted) -> None:
    assert pool.method
    against = cisc.vote.against_majority
    size = pool.size
    result.facts |= {
        "vote_temperature": None if cisc.temperature == math.inf else cisc.temperature,
        "weighting_helps": cisc.vote.helps,
        "cost_reduction_budget": against.budget,
        "cost_reduction_is_lower_bound": bool(against.matched[0] > size),
    }
    if against.budget < 2:
        return
    if against.budget > _FEW_PATHS:
        saving = cisc.vote.against_majority_at(_FEW_PATHS).saving()
        label = f"Paths saved by weighting at {_FEW_PATHS} paths"
        result.metrics[f"cost_reduction_at_{_FEW_PATHS}"] = Metric(label, saving)
    result.facts["weighting_advice"], finding = weighting(pool, result.metrics, cisc)
    result.findings.append(finding)
    others = variants(pool, pool.method, cisc)
    result.tables.append(comparisons.rules_table({"cisc": cisc.vote, **others}))
    for name, vote in others.items():
        saving = vote.against_majority.saving()
        result.metrics[f"cost_reduction_{name}"] = Metric(f"Paths saved by the {name} rule", saving)


def _accuracy(metrics: dict[str, Metric], size: int) -> Finding:
    of = {name: metric.estimate for name, metric in metrics.items()}
    message = f"One reasoning path is right on {shown(of['accuracy_single'])} of the questions."
    if size > 1:
        message += f" A majority of {size} is right on {shown(of['accuracy_majority'])}"
        if of["accuracy_cisc"].value is not None:
            message += f", and a vote weighted by confidence on {shown(of['accuracy_cisc'])}"
        message += "."
    return Finding("voting", "Majority vote", message, "accuracy_majority")


def _outvoted(pool: Pool) -> Iterator[Example]:
    """Questions on which the paths agreed most firmly on a wrong answer."""
    count = pool.majority
    leader = count.leader[-1, :, 0]
    votes = count.first[-1, :, 0].round()
    for row in np.argsort(-votes * (leader > 0), kind="stable")[:2]:
        if leader[row] > 0 and votes[row] > 1:
            path = int((pool.answers[row] == leader[row]).argmax())
            title = f"{votes[row]:.0f} of {len(pool.paths[row])} paths agree on a wrong answer"
            yield pool.example(title, int(row), "One of them", path)


AUDIT = Audit(PathSurvey, analyze, recorded_pool)
