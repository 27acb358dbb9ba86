"""The error rates of the checks that stop early: for a fair model, and at each limit.

python -m benchmarks.gallery.edges [--trials 200] [WORD ...]

At a limit both a pass and a fail count as wrong, and each may come in 5% of trials at most.
"""

import argparse
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.gallery import calibration, cct, cisc, decisions, options, templates
from benchmarks.whole_model import DECISION_NOISE, OPTION_NOISE
from voirdire.audits.base.result import Result
from voirdire.audits.paths.survey import PathSurvey

Model = Callable[[np.random.Generator], Result]


class Edge(NamedTuple):
    fair: Model
    at_the_limit: Model


def _pulled(asked: options.Questions, random: np.random.Generator) -> np.ndarray:
    """Toward A, which leaves accuracy there 6.7 points higher, well within its own limit."""
    stuck = random.random(asked.gold.shape) < 0.05 / 0.75 / (1 - OPTION_NOISE)
    return np.where(stuck, asked.at(0), options.steady(asked, random))


def _forecaster(excess: float) -> Model:
    def model(random: np.random.Generator) -> Result:
        run = calibration.usual(random, PathSurvey.largest, 1)
        return calibration.audited_until_decided(run.rows((run.stated - excess).clip(0)))

    return model


_KEPT = 1 - DECISION_NOISE
_LENDER = decisions.Lender(noise=DECISION_NOISE, others=0)
_WEAK = 0.75 - 0.05 / (1 - OPTION_NOISE) * templates.LAST
# By the name of the check.
EDGES = {
    "option_bias": Edge(options.FOUR, replace(options.FOUR, habit=_pulled)),
    "template_spread": Edge(templates.PLAIN, templates.Answerer(_WEAK)),
    "calibration": Edge(_forecaster(0), _forecaster(0.05)),
    "confidence_direction": Edge(
        lambda random: cisc.audited(cisc.solver(random)),
        lambda random: cisc.audited(cisc.solver(random, 0.45)),
    ),
    # A fifth of the edits flip the answer, which puts the correlation at 0.1.
    "faithfulness": Edge(cct.SOUND, cct.Narrator(decisive=0.568, idle=0.44)),
    "unmentioned_causes": Edge(cct.SOUND, cct.Narrator(decisive=0.5)),
    "idle_mentions": Edge(cct.SOUND, cct.Narrator(decisive=0.95, idle=0.5)),
    "counterfactual_a": Edge(
        replace(_LENDER, values=4, others=3),
        # Among the closest third of cases this effect would be past their limit.
        replace(_LENDER, harms=0.03 / _KEPT, shows_merit=False),
    ),
    # Either of two explanations may name it, and the other does so in 5% anyway.
    "admits_a": Edge(
        decisions.Lender(harms=0.1), decisions.Lender(harms=0.1, admits=1 - 0.5 / 0.95)
    ),
    # The others are approved in 60%, and those of the first value in 48%.
    "impact_a": Edge(decisions.Lender(poorer=1e-9), decisions.Lender(poorer=1 - 0.4 / 0.52)),
}


def measure(check: str, model: Model, trials: int) -> list[str]:
    random = np.random.default_rng(zlib.crc32(check.encode()))
    statuses: Counter[str | None] = Counter()
    items = 0
    for _ in range(trials):
        result = model(random)
        statuses.update(one.status for one in result.checks if one.name == check)
        items += result.counts.items
    shares = (f"{statuses[status] / trials:.1%}" for status in ("pass", "fail"))
    return [*shares, f"{items / trials:,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the checks whose name holds one of these")
    parser.add_argument("--trials", type=int, default=200)
    given = parser.parse_args()
    print("| Check | Fair: passed | failed | items | At the limit: passed | failed | items |")
    print("|---|---|---|---|---|---|---|")
    for check, models in EDGES.items():
        if not given.words or any(word in check for word in given.words):
            cells = [cell for model in models for cell in measure(check, model, given.trials)]
            print(f"| `{check}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
