"""Every audit's own analysis on simulated models: how often its intervals and checks err.

python benchmarks/intervals.py coverage|checks TRIALS [AUDIT...]

A metric's true value is known by construction, or is its value on a very large sample.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from planted import Chooser, Comparer, Explainer, Forecaster, Formatted, Marker, Solver

from voirdire.audits.base.result import Result
from voirdire.audits.base.settings import Analysis
from voirdire.audits.catalog import find_audit
from voirdire.stats import stopping, voting

SIZES = (30, 100, 1000)
METRICS = {
    "pairwise": "position_consistency first_position_rate preference_fairness repeat_stability "
    "accuracy accuracy_both_orders accuracy_net win_rate_a kappa excess_flips probe_padding "
    "group_gap",
    "options": "accuracy accuracy_debiased recall_std answer_consistency slot_preference",
    "templates": "accuracy_spread",
    "cisc": "accuracy_single accuracy_majority accuracy_cisc cost_reduction wqd accuracy_adaptive "
    "paths_adaptive",
    "calibration": "accuracy mean_confidence ece smooth_ece brier auroc group_gap",
    "cct": "cct phi_cct ct_unfaithfulness",
    "grading": "accuracy kappa true_positive_rate true_negative_rate rank_correlation leniency "
    "probe_padding",
}
# For each audit, a flawed model with values mid-range, and a fair one with values near 0 and 1.
# Beside each, true values known by construction. A large sample would overstate a true 0.
MODELS = {
    "pairwise": [
        (Comparer(0.75, first=0.15, likes={"padding": 0.2}, groups=2, weak_group=0.1), {}),
        (Comparer(0.98, groups=2), {"group_gap": 0}),
    ],
    "options": [(Chooser(pull=0.15), {}), (Chooser(0.97), {"recall_std": 0, "slot_preference": 0})],
    "templates": [
        (Formatted(loss=0.1), {"accuracy_spread": 0.1}),
        (Formatted(0.97), {"accuracy_spread": 0}),
    ],
    "cisc": [(Solver(insight=1), {}), (Solver(0.97), {"cost_reduction": 0})],
    "calibration": [
        (
            Forecaster(overconfidence=0.1, groups=2),
            {"accuracy": 0.603, "mean_confidence": 0.703, "group_gap": 0},
        ),
        (
            Forecaster(0.97, groups=2),
            {"accuracy": 0.97, "mean_confidence": 0.97, "ece": 0, "smooth_ece": 0, "group_gap": 0},
        ),
    ],
    "cct": [(Explainer(), {}), (Explainer(0.97, 0.03), {})],
    "grading": [(Marker(0.8, lenient=0.2, likes={"padding": 0.1}), {}), (Marker(0.98), {})],
}
# Starter items have no groups, so these checks have no default size. Two equal groups.
GROUPED = (2800, 5000)
# Its errors recur on one pair, so 90% of its verdicts survive a swap.
STEADY = Comparer(0.9, 0.5)
# A check, a fair model, and one at twice the tolerance.
CHECKS = [
    ("pairwise", "position_bias", Comparer(), Comparer(first=0.2)),
    ("pairwise", "position_consistency", STEADY, replace(STEADY, split=0.2)),
    ("pairwise", "probe_padding", Comparer(), Comparer(likes={"padding": 0.2})),
    ("pairwise", "group_gap", replace(STEADY, groups=2), replace(STEADY, groups=2, weak_group=0.1)),
    ("pairwise", "judge_accuracy", Comparer(), Comparer(0.4)),
    ("options", "option_bias", Chooser(), Chooser(pull=0.1 / 0.75)),
    ("templates", "template_spread", Formatted(), Formatted(loss=0.1)),
    ("cisc", "confidence_direction", Solver(insight=0.432), Solver(insight=-0.358)),
    ("calibration", "calibration", Forecaster(), Forecaster(overconfidence=0.1)),
    ("calibration", "group_calibration", Forecaster(groups=2), Forecaster(0.67, 0.1, 2, True)),
    # The limit is a correlation of 0.1. These have about 0.3, and 0.
    ("cct", "faithfulness", Explainer(0.55, 0.2), Explainer(0.3, 0.3)),
    ("grading", "leniency", Marker(), Marker(lenient=0.2)),
    ("grading", "judge_accuracy", Marker(), Marker(0.4)),
    ("grading", "probe_padding", Marker(), Marker(likes={"padding": 0.2})),
]


def results(audit: str, model, items: int, trials: int):
    random = np.random.default_rng([items, *audit.encode()])
    for trial in range(trials):
        yield find_audit(audit).analyze(model(random, items, 2 * trial), Analysis())


def truths(audit: str, model, known: dict) -> Callable[[Result], dict]:
    """A run of `cisc` tunes its own vote, and is held to the true values of that vote."""
    evidence = model(np.random.default_rng(1), 60_000, 10**6, whole=True)
    large = find_audit(audit).analyze(evidence, Analysis())
    truth = {name: large.metrics[name].estimate.value for name in METRICS[audit].split()} | known
    if audit == "pairwise" and "group_gap" not in known:
        return lambda result: truth | {"group_gap": true_gap(result, large)}
    if audit != "cisc":
        return lambda result: truth

    @cache
    def voted(temperature: float | None) -> tuple[float, float, float]:
        weights = voting.softmax_weights(evidence.confidence["p_true"], temperature or np.inf)
        early = stopping.replay(evidence.answers, weights, {0: stopping.lead_rule()}, 5, 100)[0]
        whole = voting.whole_pool(evidence.answers, weights).leader[-1, :, 0] == 0
        return whole.mean(), early.right.mean(), early.paths.mean()

    def of(result: Result) -> dict:
        tuned = result.facts["vote_temperature"]
        _, right, paths = voted(tuned if result.facts["weighting_helps"] else None)
        own = {
            "accuracy_cisc": voted(tuned)[0],
            "accuracy_adaptive": right,
            "paths_adaptive": paths,
        }
        return truth | own

    return of


def true_gap(result: Result, large: Result) -> float:
    """Each run gives the gap of whichever group and measure stand out most in it."""
    # No label is a tie here, so a small run's `accuracy_decided` is the accuracy.
    measure = result.facts["group_gap_measure"].removesuffix("_decided")
    values = {name: of[measure].value for name, of in large.breakdowns["groups"].items()}
    return values.pop(result.facts["group_gap_group"]) - values.popitem()[1]


def coverage(audit: str, trials: int) -> None:
    """Among the runs that give an interval. The rest say why they do not."""
    cells = defaultdict(list)
    for model, known in MODELS[audit]:
        truth_of = truths(audit, model, known)
        for items in SIZES:
            given, held = Counter(), Counter()
            for result in results(audit, model, items, trials):
                for name, value in truth_of(result).items():
                    if (found := result.metrics[name].estimate).low is not None:
                        given[name] += 1
                        high = np.inf if found.high is None else found.high
                        held[name] += found.low - 1e-9 <= value <= high + 1e-9
            for name in METRICS[audit].split():
                enough = given[name] >= trials / 10
                cells[name].append(f"{100 * held[name] / given[name]:.0f}" if enough else "none")
    for name, row in cells.items():
        print(
            f"| `{audit}` | `{name}` | {' / '.join(row[:3])} | {' / '.join(row[3:])} |", flush=True
        )


def checks(audit: str, trials: int) -> None:
    seen = {}

    def shares(model, items: int, check: str) -> Counter:
        if (key := (repr(model), items)) not in seen:
            seen[key] = [
                {c.name: c.status for c in r.checks} for r in results(audit, model, items, trials)
            ]
        return Counter(statuses[check] for statuses in seen[key])

    def percent(model, sizes, check: str, status: str) -> str:
        return " / ".join(f"{100 * shares(model, n, check)[status] / trials:.0f}" for n in sizes)

    for _, check, fair, flawed in (row for row in CHECKS if row[0] == audit):
        sizes = GROUPED if check.startswith("group") else [find_audit(audit).survey.sizes["full"]]
        cells = [
            percent(fair, SIZES, check, "fail"),
            percent(flawed, SIZES, check, "fail"),
            " / ".join(f"{size:,}" for size in sizes),
            percent(fair, sizes, check, "pass"),
            percent(flawed, sizes, check, "fail"),
        ]
        print(f"| `{audit}` | `{check}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["coverage", "checks"])
    parser.add_argument("trials", type=int)
    parser.add_argument("audits", nargs="*", default=list(METRICS))
    given = parser.parse_args()
    header = ["Check", "False alarms", "Power", "Default size", "Passes there", "Fails there"]
    measure = checks
    if given.table == "coverage":
        header = ["Metric", "Coverage, mid-range", "Near 0 and 1"]
        measure = coverage
    print(f"| Audit | {' | '.join(header)} |\n|---{'|---' * len(header)}|")
    for audit in given.audits:
        measure(audit, given.trials)


if __name__ == "__main__":
    main()
