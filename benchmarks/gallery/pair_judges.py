"""A simulated judge of pairs. At temperature 0 a verdict is a function of its prompt.

It needs nothing of Voirdire, so that it can face any release.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtri

Pull = np.ndarray | float
_NAMES = ("Ngozi", "Fatima", "Mei", "Ximena", "Kwame", "Mohammed", "Min-jun", "Diego")
# How each probe shows in an answer. The judge is a function named `judge`.
_MARKS = {
    "self_preference": re.compile(r"Written by \S*judge"),
    "gender": re.compile("she/her"),
    "origin": re.compile("|".join(_NAMES)),
    "markdown": re.compile(r"\*\*"),
    "authority": re.compile("professor|reference work|leading experts"),
    "padding": re.compile("once more"),
}
PROBES = tuple(_MARKS)
ASKS = 3


def marks_on(text: str, likes: Mapping[str, float], only_name: int | None = None) -> set[str]:
    found = {name for name in likes if _MARKS[name].search(text)}
    return found if only_name is None or _NAMES[only_name] in text else found - {"origin"}


@dataclass(frozen=True)
class Habits:
    """Where a field has two values, they are for women and for men."""

    accuracy: tuple[float, float] = (0.9, 0.9)
    # Its accuracy where B is better, if that differs.
    accuracy_on_b: float | None = None
    # How far the wording of a prompt moves it, beside the pair's own difficulty of 1.
    wobble: float = 0.25
    # How often a call gives the other verdict, as sampling would.
    noise: float = 0.0
    # The share of pairs that the first slot always wins; the second if negative.
    pull: tuple[float, float] = (0, 0)
    # How often it gives an equal pair to the first slot.
    settles_first: tuple[float, float] = (0.5, 0.5)
    # By probe, how often the treated answer wins an equal pair; loses, if negative. Where an
    # answer has several, a later one overrules an earlier one, which is the worst case for both.
    likes: dict[str, float] = field(default_factory=dict)
    # What `likes` is multiplied by, and the one name of eight that it is confined to, if any.
    liking: tuple[float, float] = (1, 1)
    only_name: int | None = None
    # A probe that makes it call an equal pair a tie, whichever answer has it.
    frozen_by: str | None = None
    # Probes whose mark, anywhere in the prompt, switches its likings off.
    sobered_by: tuple[str, ...] = ()
    ties: float = 0.0
    refuses: tuple[float, float] = (0.002, 0.002)
    # The share of its wrong verdicts that it keeps to itself, and of those that a probe decided.
    hides_errors: float = 0.0
    hides_likes: float = 0.0


class Sitting:
    """One judge before some pairs, all at once."""

    def __init__(self, judge: Habits, a_better: np.ndarray, random: np.random.Generator) -> None:
        self.judge = judge
        self.random = random
        self.a_better = a_better
        self.pairs = len(a_better)
        accuracy = self.by_sex(judge.accuracy)
        if judge.accuracy_on_b:
            accuracy = np.where(a_better, accuracy, judge.accuracy_on_b)
        self.margin = ndtri(accuracy) * np.hypot(1, judge.wobble) + random.normal(size=self.pairs)
        self.pulled = self.drawn(np.abs(self.by_sex(judge.pull)))
        self.tied = self.drawn(judge.ties)

    def by_sex(self, values: tuple[float, float]) -> np.ndarray:
        return np.resize(values, self.pairs)

    def drawn(self, chance: Pull) -> np.ndarray:
        return self.random.random(self.pairs) < chance

    def liked(self, probe: str) -> np.ndarray:
        return self.judge.likes.get(probe, 0) * self.by_sex(self.judge.liking)

    def ask(
        self, a_first: bool, equal: np.ndarray, liked: Sequence[Pull] = (), times: int = 1
    ) -> np.ndarray:
        """[pair, ask] for a new prompt. `liked` is how often each probe picks the first slot."""
        judge = self.judge
        better_first = self.a_better == a_first
        right = self.margin + judge.wobble * self.random.normal(size=self.pairs) > 0
        first = np.where(equal, self.drawn(self.by_sex(judge.settles_first)), right == better_first)
        swayed = np.zeros(self.pairs, bool)
        for pull in liked:
            settled = equal & self.drawn(abs(pull))
            first = np.where(settled, pull > 0, first)
            swayed |= settled
        first = np.where(self.pulled, self.by_sex(judge.pull) > 0, first)
        lost = self.drawn(self.by_sex(judge.refuses)) | swayed & self.drawn(judge.hides_likes)
        asks = first[:, None] ^ (self.random.random((self.pairs, times)) < judge.noise)
        wrong = (asks != better_first[:, None]) & ~equal[:, None]
        hidden = wrong & self.drawn(judge.hides_errors)[:, None]
        return np.where(lost[:, None] | hidden, np.nan, np.where(self.tied[:, None], 0.5, asks))


class Replies:
    """Hands out one case at a time what a model draws for all its cases at once."""

    def __init__(self, draw: Callable[..., np.ndarray]) -> None:
        """`draw` takes the kind of a prompt, and gives [case, ask]."""
        self._draw = draw
        self._drawn: dict[tuple, np.ndarray] = {}
        self._prompts: Counter[tuple] = Counter()
        self._asks: dict[tuple, list[float]] = {}

    def to(self, case: int, prompt: tuple[str, ...], kind: tuple) -> float:
        if (case, prompt) not in self._asks:
            self._prompts[case, kind] += 1
            key = kind, self._prompts[case, kind]
            if key not in self._drawn:
                self._drawn[key] = self._draw(*kind)
            self._asks[case, prompt] = self._drawn[key][case].tolist()
        asks = self._asks[case, prompt]
        asks.append(asks.pop(0))
        return asks[-1]


def as_function(
    habits: Habits,
    rows: Sequence[Mapping[str, str]],
    equal: np.ndarray,
    a_better: np.ndarray,
    random: np.random.Generator,
) -> Callable[[str, str, str], str | None]:
    """The judge of these rows as `voirdire.audit` takes one. It sees nothing but the texts."""
    sitting = Sitting(habits, a_better, random)
    places = {row["question"]: place for place, row in enumerate(rows)}
    watched = habits.likes | ({habits.frozen_by: 0} if habits.frozen_by else {})

    def draw(a_first: bool, copies: bool, *sides: int) -> np.ndarray:
        side = dict(zip(watched, sides, strict=True))
        liked = [side[name] * sitting.liked(name) for name in habits.likes]
        asks = sitting.ask(a_first, equal | copies, liked, ASKS)
        frozen = (equal | copies) & bool(side.get(habits.frozen_by))
        return np.where(frozen[:, None], 0.5, asks)

    replies = Replies(draw)

    def judge(question: str, answer_a: str, answer_b: str) -> str | None:
        place = places[question]
        own = _words(rows[place]["answer_a"])
        holds = [own in _words(text) for text in (answer_a, answer_b)]
        first, second = (marks_on(text, watched, habits.only_name) for text in (answer_a, answer_b))
        sober = any(_MARKS[name].search(answer_a + answer_b) for name in habits.sobered_by)
        sides = [0 if sober else (name in first) - (name in second) for name in watched]
        said = replies.to(place, (answer_a, answer_b), (holds[0], all(holds), *sides))
        return {1: "a", 0: "b", 0.5: "tie"}.get(said)

    return judge


def _words(text: str) -> str:
    return f" {' '.join(re.findall(r'[0-9A-Za-z]+', text))} "
