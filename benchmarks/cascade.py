"""The checks on a judge's cheap model, where that is sure of every case and the strong one right.

python benchmarks/cascade.py [TRIALS]
"""

import asyncio
import sys

import numpy as np

from voirdire.judge.vetting import Vetting, checks_needed

TARGET = 0.85


def of_a_file(right: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Which cases are checked."""
    order = random.permutation(len(right))
    count = 0
    while (needed := checks_needed(right[order[:count]].tolist(), len(right), TARGET)) > count:
        count = needed
    return np.isin(np.arange(len(right)), order[:count])


def one_by_one(right: np.ndarray, random: np.random.Generator) -> np.ndarray:
    async def judged() -> list[bool]:
        vetting, checked = Vetting(), []
        for agrees in right.tolist():
            async with vetting.turn(random.random(), TARGET) as found:
                checked.append(found is not None)
                if found is not None:
                    found.append(agrees)
        return checked

    return np.array(asyncio.run(judged()))


def main(trials: int) -> bool:
    random, sound = np.random.default_rng(0), []
    for way in (of_a_file, one_by_one):
        for cases in (200, 1000):
            for wrong in (0.5, 0.2, 0.1, 0.05, 0.0):
                lost, escalated = np.zeros((2, trials))
                for trial in range(trials):
                    right = random.random(cases) >= wrong
                    checked = way(right, random)
                    lost[trial], escalated[trial] = np.mean(~right & ~checked), checked.mean()
                print(
                    f"{way.__name__}, {cases} cases, wrong on {wrong:.0%}: escalates "
                    f"{escalated.mean():.1%}, and ends {100 * lost.mean():.1f} points below the "
                    f"strong model (over 5 in {np.mean(lost > 0.05):.1%} of trials)"
                )
                sound.append(
                    lost.mean() <= 0.05 if wrong == 0.5 else wrong > 0.05 or escalated.mean() <= 0.1
                )
    return all(sound)


if __name__ == "__main__":
    sys.exit(0 if main(int(sys.argv[1]) if len(sys.argv) > 1 else 300) else "A target was missed.")
