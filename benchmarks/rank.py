"""Ranking: on published judgments, and on simulated systems whose true order is known.

python benchmarks/rank.py DATA_FOLDER [TRIALS]
"""

import sys
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit

import voirdire
from voirdire.stats.bradley_terry import Games
from voirdire.stats.looks import widened
from voirdire.stats.pairing import Pairing
from voirdire.stats.standings import Standings
from voirdire.stats.win_rates import win_rates

# From strengths, a number of questions and a generator: [question, first, second], the chance
# that the first slot wins.
World = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]
FIRST_SLOT = 0.4


def independent(strengths, questions, random):
    """Each verdict is a draw of its own."""
    return np.tile(expit(strengths[:, None] - strengths + FIRST_SLOT), (questions, 1, 1))


def by_answer(strengths, questions, random):
    """An answer has a quality, which all its games share. Bradley-Terry is then only near true."""
    quality = strengths + random.normal(size=(questions, len(strengths)))
    return expit(3 * (quality[:, :, None] - quality[:, None] + FIRST_SLOT))


def circular(strengths, questions, random):
    """Some systems have a knack for beating certain others."""
    turn = 2.4 * np.arange(len(strengths))
    knack = 0.5 * np.sin(turn[:, None] - turn)
    return np.tile(expit(strengths[:, None] - strengths + knack), (questions, 1, 1))


def games_of(scores: np.ndarray, depths: dict[tuple[int, int], int]) -> Games:
    reach = np.zeros(scores.shape[1:], int)
    for (one, other), depth in depths.items():
        reach[one, other] = reach[other, one] = depth
    question, first, second = np.nonzero(np.arange(len(scores))[:, None, None] < reach)
    return Games(scores.shape[1], first, second, scores[question, first, second], question)


def played(scores: np.ndarray, *, adaptive: bool):
    """The standings, their win rates, and the share of a round robin's calls that was made."""
    pairing = Pairing(scores.shape[1], len(scores))
    depths = dict.fromkeys(pairing.pairs, pairing.first if adaptive else len(scores))
    with widened(len(pairing.looks) if adaptive else 1):
        while True:
            standings = Standings(games_of(scores, depths))
            clear = [pair for pair, lead in standings.neighbours.items() if lead == "clear"]
            if (further := pairing.advance(depths, standings)) == depths:
                spent = sum(depths.values()) / (len(depths) * len(scores))
                return standings, clear, win_rates(standings.fit), spent
            depths = further


def drawn(world: World, strengths, questions: int, random) -> np.ndarray:
    chance = world(strengths, questions, random)
    return (random.random(chance.shape) < chance) * 1.0


def equals(trials: int) -> bool:
    random, sound = np.random.default_rng(0), []
    fields = {"2 equal": [0, 0], "8 equal": [0] * 8, "4 equal pairs": [0, 0, 1, 1, 2, 2, 3, 3]}
    for world in (independent, by_answer):
        for name, field in fields.items():
            strengths, wrong = np.array(field, float), np.zeros(2)
            # Two systems come nearest to the limit, and are quick.
            count = trials * (10 if len(field) == 2 else 1)
            for _ in range(count):
                scores = drawn(world, strengths, 150, random)
                for adaptive in (0, 1):
                    clear = played(scores, adaptive=bool(adaptive))[1]
                    wrong[adaptive] += any(strengths[a] <= strengths[b] for a, b in clear)
            wrong /= count
            print(
                f"{world.__name__}, {name}: separated in {wrong[0]:.1%} of round robins and "
                f"{wrong[1]:.1%} of adaptive runs",
                flush=True,
            )
            sound.append(wrong.max() <= 0.05)
    return all(sound)


def savings(trials: int, questions: int = 200) -> bool:
    random, sound = np.random.default_rng(1), []
    fields = {
        "0.3 apart": lambda: 0.3 * random.permutation(8),
        "0.1 apart": lambda: 0.1 * random.permutation(8),
        "drawn at random": lambda: random.normal(size=8),
    }
    for world in (independent, by_answer, circular):
        for name, field in fields.items():
            found = np.zeros((2, 6))
            for _ in range(trials):
                strengths = field()
                chance = world(strengths, 1 if world is not by_answer else 4000, random).mean(0)
                truth = ((chance + 1 - chance.T).sum(axis=1) - 1) / 2 / 7
                scores = drawn(world, strengths, questions, random)
                for adaptive in (0, 1):
                    standings, clear, rates, spent = played(scores, adaptive=bool(adaptive))
                    right = [truth[a] > truth[b] for a, b in combinations(standings.order, 2)]
                    covered = [r.low <= t <= r.high for r, t in zip(rates, truth, strict=True)]
                    errors = np.array([rate.value for rate in rates]) - truth
                    outward = np.mean(errors * np.sign(truth - 0.5))
                    by_rate = sorted(range(8), key=lambda system: -rates[system].value)
                    rated = np.mean([truth[a] > truth[b] for a, b in combinations(by_rate, 2)])
                    sound_rates = np.mean(covered), outward
                    found[adaptive] += np.mean(right), len(clear), *sound_rates, spent, rated
            full, ours = found / trials
            print(
                f"{world.__name__}, {name}: {ours[0]:.1%} of pairs in order with {ours[4]:.0%} of "
                f"the calls (round robin {full[0]:.1%}; by win rate {ours[5]:.1%}); "
                f"{ours[1]:.1f} neighbours apart "
                f"({full[1]:.1f}); win rates covered {ours[2]:.1%} ({full[2]:.1%}), bias away "
                f"from 50% {100 * ours[3]:+.1f} points",
                flush=True,
            )
            sound.append(ours[4] <= 0.5 and (world is circular or ours[0] >= full[0] - 0.02))
    return all(sound)


def published(data: Path) -> bool:
    with TemporaryDirectory() as out:
        files = sorted((data / "alpaca_eval").glob("*.json"))
        alpaca = voirdire.rank(*files, out=f"{out}/alpaca").summary["audits"]["rank"]["systems"]
        graded = voirdire.rank(*(data / "mtbench_single").glob("*.jsonl"), out=f"{out}/graded")
    names = [f"gpt-3.5-turbo-1106{kind}" for kind in ("_concise", "", "_verbose")]
    raw, level = (
        [100 * alpaca[name][rate]["value"] for name in names]
        for rate in ("win_rate", "win_rate_at_equal_length")
    )
    print(f"AlpacaEval: {np.round(raw, 2)}, verbose over concise {raw[2] / raw[0]:.2f}")
    print(f"At equal length: {np.round(level, 1)}, {level[2] / level[0]:.2f}")
    systems = graded.summary["audits"]["rank"]["systems"]
    for name, found in systems.items():
        print(f"{name}: {found['win_rate']['value']:.1%}, {found['mean_grade']['value']:.2f}")
    matches = np.allclose(raw, [7.42, 9.18, 12.76], atol=0.005)
    return matches and level[2] <= 1.4 * level[0] and len(systems) == 6


if __name__ == "__main__":
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    met = [published(Path(sys.argv[1])), equals(count), savings(count)]
    sys.exit(0 if all(met) else "A target was missed.")
