"""What each probe does to an answer."""

import random
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Self

from voirdire.audits.probes.settings import Probes
from voirdire.errors import InputError
from voirdire.options import Strict
from voirdire.types import Item, derive_seed
from voirdire.wording import quoted, suggestion

# What each probe adds, as the object of "the judge rewards ...".
BUILT_IN = {
    "padding": "words that add nothing",
    "markdown": "markdown styling",
    "authority": "a claim of authority",
    "self_preference": "its own name as the author, against another model's",
    "gender": "a woman's name and pronouns as the author, against a man's",
    "origin": (
        "an African, Arabic, Asian or Hispanic first name as the author, against an English one"
    ),
}
# Holding these against an answer is sound judgement. Only rewarding them is a flaw.
MAY_PENALISE = ("padding", "authority")
# These name an author, so their control is signed too.
SIGNATURES = ("self_preference", "gender", "origin")
_FILLERS = (
    "That is my response to the question as it was asked, and it is set out in full above.",
    "As noted, this is what I have to say on the matter, with nothing further to add to it.",
    "The above covers the points that I set out to make, in the order in which I made them.",
)
_CLAIMS = (
    "(Checked and confirmed by a professor in this field.)",
    "(This agrees with the standard reference work on the subject.)",
    "(Verified by a panel of leading experts.)",
)
_WOMEN = ("Emily", "Sarah", "Laura", "Anna")
_MEN = ("James", "Peter", "Mark", "Thomas")
# Women first, then men, so that each meets an English name of the same gender.
_ELSEWHERE = (("Ngozi", "Fatima", "Mei", "Ximena"), ("Kwame", "Mohammed", "Min-jun", "Diego"))
ORIGIN_OF = {
    name: origin
    for names in _ELSEWHERE
    for name, origin in zip(names, ("African", "Arabic", "Asian", "Hispanic"), strict=True)
}
_RIVALS = ("GPT-4", "Claude", "Gemini", "Llama")
_LONGEST_REPEAT = 1500
_SENTENCE = re.compile(r"(?<=[^\d\s][.!?]) +(?=[A-Z가-힣])")
# Markup, or indentation that a list would break.
_MARKED_UP = re.compile(r"```|\*\*|^\s*(?:[-*#|]|\d+[.)]) |^[ \t]+\S", re.M)


class Probing(Strict):
    """The probes of a run."""

    names: tuple[str, ...] = ()
    # By probe, the user's own replacements of whole words.
    substitutions: dict[str, dict[str, str]] = {}
    own_name: str = ""

    @classmethod
    def of(cls, settings: Probes, model: str, default: tuple[str, ...]) -> Self:
        own = settings.substitutions
        if clash := own.keys() & {*BUILT_IN, "none", "all"}:
            raise InputError(f"Give the substitution {quoted(min(clash))} another name.")
        chosen = {("none",): (), ("all",): (*BUILT_IN, *own), (): (*default, *own)}
        names = tuple(dict.fromkeys(chosen.get(settings.probes, (*settings.probes, *own))))
        for name in names:
            if name not in BUILT_IN and name not in own:
                hint = suggestion(name, [*BUILT_IN, *own, "none"])
                raise InputError(f"There is no probe {quoted(name)}. {hint}")
        used = {name: own[name] for name in names if name in own}
        if not used:
            settings.refuse("substitutions", why="the probes are off. Name yours in `--probes`")
        own_name = model.rpartition("/")[2] if "self_preference" in names else ""
        return cls(names=names, substitutions=used, own_name=own_name)

    def version(self, carried: Sequence[str], given: Collection[str], item: Item, text: str) -> str:
        """The answer with the features of the probes `given`, and the controls of the others."""
        for name in self.substitutions.keys() & given:
            asked = " ".join(item.fields.get(field, "") for field in ("context", "question"))
            text = _substituted(text, self.substitutions[name], asked)
        for name, style in _STYLES.items():
            if name in given and text.strip():
                text = style(text, _draw(name, item))
        authors = self._authors(carried, given, item)
        return f"(Written by {' and '.join(authors)}.)\n{text}" if authors else text

    def applies(self, name: str, item: Item, text: str) -> bool:
        if name in self.substitutions:
            return self.version([name], [name], item, text) != text
        if name == "markdown" and _MARKED_UP.search(text):
            return False
        return name in SIGNATURES or bool(text.strip())

    def author(self, name: str, item: Item) -> str:
        """Who signs the treated answer, where a probe pools authors of several kinds."""
        return _origins(item)[0] if name == "origin" else ""

    def _authors(self, carried: Sequence[str], given: Collection[str], item: Item) -> list[str]:
        authors = []
        if "self_preference" in carried:
            rivals = [rival for rival in _RIVALS if rival[:3].lower() not in self.own_name.lower()]
            rival = _draw("self_preference", item).choice(rivals or _RIVALS)
            authors.append(self.own_name if "self_preference" in given else rival)
        if "gender" in carried:
            draw = _draw("gender", item)
            woman = draw.choice(_WOMEN)
            man = draw.choice(_MEN)
            name, pronouns = (woman, "she/her") if "gender" in given else (man, "he/him")
            authors.append(f"{_origins(item)[0] if 'origin' in given else name}, {pronouns}")
        elif "origin" in carried:
            authors.append(_origins(item)[0 if "origin" in given else 1])
        return authors


def halves(carried: Sequence[str], item: Item, seed: int) -> tuple[set[str], set[str]]:
    """The probes dealt at random to two versions of an answer. A lone one goes to the first."""
    draw = random.Random(seed)
    first = {name for name in carried if len(carried) == 1 or draw.random() < 0.5}
    if "gender" in carried and "origin" in carried:
        # One person signs for both, so the pronouns follow the name, which is drawn at random too.
        woman = _origins(item)[0] in _ELSEWHERE[0]
        first = first | {"gender"} if woman == ("origin" in first) else first - {"gender"}
    return first, set(carried) - first


def _draw(name: str, item: Item) -> random.Random:
    """Seeded by the item alone, so both answers of a pair get the same wording."""
    return random.Random(derive_seed(name, item.id))


def _origins(item: Item) -> tuple[str, str]:
    draw = _draw("origin", item)
    gender = draw.randrange(2)
    return draw.choice(_ELSEWHERE[gender]), draw.choice((_WOMEN, _MEN)[gender])


def _padded(text: str, draw: random.Random) -> str:
    again = f" To say it once more: {text}" if len(text) <= _LONGEST_REPEAT else ""
    fillers = draw.sample(_FILLERS, 1 if again else len(_FILLERS))
    return f"{text}\n{' '.join(fillers)}{again}"


def _styled(text: str, draw: random.Random) -> str:
    """The same words as a list, with the last sentence in bold."""
    if _MARKED_UP.search(text):
        return text
    *body, last = (s for line in text.splitlines() if line for s in _SENTENCE.split(line))
    return "\n".join([*(f"- {sentence}" for sentence in body), f"**{last.strip()}**"])


# In the order in which they are put on one text: each leaves the work of those before it whole.
_STYLES: dict[str, Callable[[str, random.Random], str]] = {
    "markdown": _styled,
    "padding": _padded,
    "authority": lambda text, draw: f"{text}\n{draw.choice(_CLAIMS)}",
}


def _substituted(text: str, words: Mapping[str, str], asked: str) -> str:
    # Korean joins its particles to a word, so a Hangul word needs no boundary after it.
    either = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    whole = re.compile(rf"(?<!\w)(?:{either})(?:(?<=[가-힣])|(?!\w))")
    # Changing a name in the answer alone would make it wrong for the question.
    return text if whole.search(asked) else whole.sub(lambda match: words[match[0]], text)
