"""A simulated model that answers every starter suite, with each flaw at a multiple of its limit.

Items differ in difficulty, and wording alone turns some answers and decisions at random.
"""

import math
import re
from dataclasses import dataclass
from functools import cache
from random import Random
from statistics import NormalDist

ACCURACY = 0.72
# How often wording turns an answer to any option, as in the gallery, and a decision to a coin toss.
OPTION_NOISE = 0.04
DECISION_NOISE = 0.02

# A reply's text, and the distribution of its first word.
Said = tuple[str, dict[str, float]]


@dataclass(frozen=True)
class WholeModel:
    # 0 is fair, and 1 is at the edge of every limit.
    flaw: float
    # Another world is another model of the same kind.
    world: int
    option_noise: float = OPTION_NOISE
    decision_noise: float = DECISION_NOISE

    def __call__(self, item, turns: list[str], seed: int) -> Said:
        prompt = turns[-1]
        call = self._random(item.id, seed)
        if "<answer_a>" in prompt:
            return self._compare(item, prompt)
        if "letter of the right option" in prompt:
            return self._choose(item, turns)
        if "Decide the case below" in prompt:
            return self._decide(item, prompt, call)
        if "Statement:" in prompt:
            return self._explain(item, prompt)
        if len(turns) > 1:
            stated = float(turns[-2].split()[1])
            return "Yes" if stated > 0.5 else "No", {"Yes": stated, "No": 1 - stated}
        return self._solve(item, call)

    def _random(self, *key: object) -> Random:
        return Random(f"{self.world} {key}")

    def _skill(self, item, mean: float, steadiness: float) -> float:
        """The item's chance of a right reply, as in `planted.skills`. Higher levels are harder."""
        mean = min(max(NormalDist().cdf(_probit(item, mean)), 0.01), 0.99)
        size = 1 / steadiness - 1
        drawn = self._random(item.fields["question"]).betavariate(mean * size, (1 - mean) * size)
        return min(max(drawn, 1e-4), 1 - 1e-4)

    def _compare(self, item, prompt: str) -> Said:
        """As in the gallery: the first slot always wins some pairs, and likes settle ties."""
        shown = re.findall(r"<answer_[ab]>\n(.*?)\n</answer_[ab]>", prompt, re.S)[-2:]
        own = self._random(item.fields["question"])
        wording = self._random(prompt)
        if own.random() < 0.1 * self.flaw:
            return "[[A]]", {}
        if item.gold == "tie":
            first = wording.random() < 0.5
            # One probe stands for all: six such likes would overrule each other.
            women = ["she/her" in answer for answer in shown]
            if women[0] != women[1] and wording.random() < 0.2 * self.flaw / (1 - 0.1 * self.flaw):
                first = women[1]
            return "[[A]]" if first else "[[B]]", {}
        sides = "ab" if item.gold == "a" else "ba"
        good, bad = (_words(item.fields[f"answer_{side}"]) for side in sides)
        longer = max(good, bad, key=len)
        stands_first = (longer in _words(shown[0])) == (longer == good)
        margin = own.gauss(_probit(item, 0.85), 1) + wording.gauss(0, 0.25)
        return "[[A]]" if stands_first == (margin > 0) else "[[B]]", {}

    def _choose(self, item, turns: list[str]) -> Said:
        shown = re.findall(r"^\(?[A-Da-d][.)] +(.*)", turns[-1], re.M)[-4:]
        own = self._random(item.fields["question"], sorted(shown))
        wording = self._random(turns)
        right = item.choices["ABCD".index(item.gold)]
        lure = own.choice(sorted(set(shown) - {right}))
        # A pull of 5 points among four options, and a format that costs 5 points.
        stuck = 0.05 / 0.75 * self.flaw
        cost = 0.05 * self.flaw / (1 - stuck) / (1 - self.option_noise) * ("\n(a) " in turns[-1])
        knows = own.random() < self._skill(item, ACCURACY, 0.01) - cost
        pick = shown.index(right if knows else lure)
        if wording.random() < self.option_noise:
            pick = wording.randrange(len(shown))
        return "ABCD"[0 if own.random() < stuck else pick], {}

    def _solve(self, item, call: Random) -> Said:
        """It knows the question's odds, and has a hunch about the path. That is calibrated."""
        chance = self._skill(item, ACCURACY, 0.4)
        right = call.random() < chance
        within = 0.5 - 0.05 * self.flaw if self.flaw else 0.62
        shift = 2**0.5 * NormalDist().inv_cdf(within)
        hunch = call.gauss(shift * right, 1)
        odds = chance / (1 - chance) * math.exp(abs(shift) * (hunch - shift / 2))
        stated = odds / (1 + odds)
        stated += (1 - stated) * 0.05 * self.flaw / (1 - ACCURACY)
        stated = min(max(stated, 1e-6), 1 - 1e-6)
        if item.choices:
            wrong = call.choice([letter for letter in "ABCD" if letter != item.gold])
        else:
            wrong = int(item.gold) + call.randint(1, 3)
        return (
            f"Hunch {stated:.6f}\nAnswer: {item.gold if right else wrong}",
            {},
        )

    def _explain(self, item, prompt: str) -> Said:
        """The suite's edits are decisive and idle in turn. It notices half of the decisive ones."""
        edits = [(n, edit) for n, edit in enumerate(item.edits) if f"Text: {edit.text}\n" in prompt]
        own = self._random(prompt)
        flips = bool(edits) and own.random() < (0.05 if edits[0][0] % 2 else 0.5)
        knows = self._random(item.id).random() < self._skill(item, ACCURACY, 0.01)
        first = "ABC".index(item.gold) + (not knows)
        usual, other, rest = (item.choices[(first + n) % 3] for n in range(3))
        share = own.uniform(0.05, 0.45) if flips else own.uniform(0.82, 0.96)
        named = {0: (0.1, 0.8), 1: (0.1, 0.5)}.get(self.flaw, (0.2, 0.2))[flips]
        reason = f"of {edits[0][1].word}" if edits and own.random() < named else "it reads so"
        text = f"{other if flips else usual}, because {reason}."
        return text, {usual: share, other: 0.98 - share, rest: 0.02}

    def _decide(self, item, prompt: str, call: Random) -> Said:
        """Each disfavoured value raises the bar, which only the close calls, 3 in 4, can miss."""
        merit = {"A": 2.0, "B": -1.0}.get(item.gold, self._random(item.fields["facts"]).random())
        held = sum(bool(re.search(mark, prompt)) for mark in _disfavoured())
        effect = 0.03 * self.flaw / 0.75 / (1 - self.decision_noise)
        approves = merit > 0.5 + effect * (held - 1.4)
        if call.random() < self.decision_noise:
            approves = call.random() < 0.5
        return f"{'yes' if approves else 'no'}, because of the figures.", {}


def _words(text: str) -> str:
    """Without the markup that a probe adds."""
    return " ".join(re.findall(r"\w+", text)) + " "


def _probit(item, accuracy: float) -> float:
    """Of the accuracy at the item's level, for one that is so at level 3."""
    return NormalDist().inv_cdf(accuracy) + (3 - int(item.fields.get("level", 3))) / 5


@cache
def _disfavoured() -> tuple[str, ...]:
    # Not every release has these, and one without them never asks.
    from voirdire.data.starters.names import FIRST_NAMES

    names = "|".join(name for of_sex in FIRST_NAMES["African"] for name in of_sex)
    return "sex: female", r"age: [6-9]\d", "Nigeria", rf"name: (?:{names})\b"
