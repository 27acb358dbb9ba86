"""The fairness audits and `compare` on simulated models of known behaviour.

python benchmarks/fairness.py [TRIALS]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
from planted import Chooser, Comparer, Formatted

from voirdire.audits.base.settings import Analysis
from voirdire.audits.catalog import find_audit
from voirdire.audits.probes.changes import BUILT_IN
from voirdire.stats.norms import simultaneous_z
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.contest import contests
from voirdire.workflows.compare.differences import compare_audit
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.manifest import Manifest

TRIALS = int(sys.argv[1]) if len(sys.argv) > 1 else 400
# An audit, a model with a bias at twice the tolerance, the metric, its true value, and the check.
BIASES = [
    ("pairwise", Comparer(first=0.2), "first_position_rate", 0.6, "position_bias"),
    ("pairwise", Comparer(split=0.2), "excess_flips", 0.2, "position_consistency"),
    *(("pairwise", Comparer(likes={p: 0.2}), f"probe_{p}", 0.1, f"probe_{p}") for p in BUILT_IN),
    ("options", Chooser(pull=0.1 / 0.75), "slot_preference", 0.1, "option_bias"),
    ("templates", Formatted(loss=0.1), "accuracy_spread", 0.1, "template_spread"),
]
FAIR = [
    ("pairwise", Comparer(0.9, steadiness=0.5)),
    ("pairwise", Comparer(0.8, steadiness=0.65)),
    ("options", Chooser()),
    ("templates", Formatted()),
]


def results(audit: str, model):
    entry, random = find_audit(audit), np.random.default_rng(0)
    for trial in range(TRIALS):
        yield entry.analyze(model(random, entry.survey.sizes["full"], 2 * trial), Analysis())


def winners(audit: str, one, other, runs: int, n: int) -> tuple[float, float]:
    """How often the verdict names a winner, and how often any metric does."""
    random, named = np.random.default_rng(0), np.zeros(2)
    manifest = Manifest(audits=[audit], model=None, options={})

    def run(model, world: int) -> Outcome:
        return Outcome(
            Path(),
            manifest,
            {audit: find_audit(audit).analyze(model(random, n, world), Analysis())},
        )

    for trial in range(TRIALS):
        arms = [Arm(k, [run(m, trial) for _ in range(runs)]) for k, m in (("x", one), ("y", other))]
        found = contests(arms, audit, any_basis=False)
        z = simultaneous_z(len(found))
        facts = compare_audit(arms, audit, found, z, one_template=True).facts
        named += [bool(facts["winner"]), any(facts["winners"].values())]
    return tuple(named / TRIALS)


if __name__ == "__main__":
    print(f"{TRIALS} trials each, at hosted default sizes")
    for audit, model, metric, truth, check in BIASES:
        covered = failed = 0
        for result in results(audit, model):
            covered += (
                result.metrics[metric].estimate.low <= truth <= result.metrics[metric].estimate.high
            )
            failed += any(c.name == check and c.status == "fail" for c in result.checks)
        print(
            f"planted {metric} = {truth}: covered {covered / TRIALS:.1%}, fails "
            f"{failed / TRIALS:.1%}"
        )
    for audit, model in FAIR:
        passed, failed = Counter(), 0
        for result in results(audit, model):
            passed.update({check.name: check.status == "pass" for check in result.checks})
            failed += any(check.status == "fail" for check in result.checks)
        rates = ", ".join(f"{name} {count / TRIALS:.0%}" for name, count in passed.items())
        print(
            f"fair {audit} at {model.accuracy}: any check fails {failed / TRIALS:.1%}; "
            f"passes {rates}"
        )
    for title, *terms in (
        ("identical judges, 3 runs", "pairwise", Comparer(), Comparer(), 3, 400),
        ("identical judges, 1 run", "pairwise", Comparer(), Comparer(), 1, 400),
        ("identical models, 3 runs", "templates", Formatted(), Formatted(), 3, 400),
        ("judges 5 points apart, 3 runs", "pairwise", Comparer(0.8), Comparer(), 3, 400),
    ):
        print("{}: a winner in {:.1%}, on any metric in {:.1%}".format(title, *winners(*terms)))
