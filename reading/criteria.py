"""Where a reply that rules on several criteria rules on one: in a JSON field, a line or a section.

This only finds the places. What stands there is read like any grade or verdict, so two places that
differ leave the criterion unread, and a ruling on the whole is never taken for one on a part.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from voirdire.reading.objects import Member, at_path, field_name, json_objects
from voirdire.reading.patterns import regex

# Whether a text states a grade or a verdict.
States = Callable[[str], bool]

_VALUES = "score|grade|rating|verdict|winner|result|pass|passed|점수|평점|판정"
_REMARKS = (
    "reasons?|reasoning|rationales?|explanations?|justifications?|comments?|feedback|analysis|"
    "notes?|evidence|confidences?|이유|근거"
)
_ASIDE = regex(rf"(?:.+_)?(?:{_REMARKS}|weights?|max\w*|min|thresholds?|examples?|rubric)")
_NAMING = ("criterion", "criteria", "name", "aspect", "dimension", "category", "metric", "기준")
_SIDE = regex(r"(?:(?:answer|assistant|response|output|model)_?)?([ab])|[a-z]+_([12])")
_DEEPEST = 6

_LEADS = r"(?:^[ \t#*_•|\"{-]*+(?:\d{1,2}[.)] +[*_]*+)?|(?<=[,;|.!\]\d])[ \t]+[*_\"]*+|<)"
_FOLLOWS = r"(?=[*_\"]*+(?: \([^()\n]{1,20}\))?[*_]*+(?: ?[:：=|>]| [-–—→]>? |[ \t]*+$))"
# The beginning of something else: a heading, another criterion, or the ruling on the whole.
_OTHER = regex(
    rf"^[ \t#*_•|\d.)-]*+(?!(?:{_VALUES}|{_REMARKS}|(?:answer|assistant|response) [ab12])\b)"
    r"(?:[^\W\d][\w -]{0,40}+(?:\([^()\n]{1,20}\))?[*_]*+ ?[:：=|]|(?<=# )|(?<=\*\*)[\w ]++\*\*$)"
    r"|\b(?:overall|in total|total:|in summary|on average|average:|종합|총점)|</",
    re.I | re.M,
)
_OPENS_WITH_VALUE = regex(r"[\W_]*+(?:\d[\d./]*+[^\w\n]*+(?:\n|\Z)|(?<=\[\[))")
_TWO_SCORES = regex(r"[\W_]*?(\d[\d.]*)(?:,| \|)? +(\d[\d.]*)[\s|.]*")
_BOTH_SIDES = regex(r"\bA\W{1,4}\d.*\bB\W{1,4}\d")
# In place of a criterion's name, this makes its line read as any stated grade or verdict.
_STAND_IN = "Verdict"


@dataclass(frozen=True)
class Criterion:
    name: str
    # All that the reply rules on.
    among: tuple[str, ...]
    # As `--reply-field`: what holds the criteria, or a path with `*` for the criterion.
    field: str | None = None
    pairs: bool = False

    def places(self, text: str, states: States) -> list[Member]:
        if self.field and "*" in self.field:
            return list(map(_as_text, at_path(text, self.field.replace("*", self.name))))
        found = []
        for whole in at_path(text, self.field) if self.field else [Member("", text, 0, True)]:
            within = self._places(whole.text, states)
            found += [one._replace(start=whole.start + one.start) for one in within]
        # In a pair, a 2 names the second answer. Twice over it is each answer's score.
        if self.pairs and sum(one.text.rstrip("*. \n")[-1:].isdigit() for one in found) > 1:
            return []
        return found

    def _places(self, text: str, states: States) -> list[Member]:
        found: list[Member] = []
        prose = text
        for one in json_objects(text):
            found += self._in_object(one.members, 0)
            prose = prose[: one.start] + "\n" * (one.end - one.start) + prose[one.end :]
        found += self._in_prose(prose, states)
        # Reasons may stand under the criterion's name too, before or beside its grade.
        return [
            one
            for one in found
            if _OPENS_WITH_VALUE.match(one.text.removeprefix(_STAND_IN)) or states(one.text)
        ]

    def _in_object(self, members: list[Member], depth: int) -> Iterator[Member]:
        key = field_name(self.name)
        if depth > _DEEPEST:
            return
        if any(one.name in _NAMING and field_name(one.text) == key for one in members):
            yield from (one for one in members if re.fullmatch(f"{_VALUES}|value", one.name))
            return
        if scored := _scored(members, lambda side: next(self._in_object(side.members, 1), None)):
            yield scored
            return
        for one in members:
            if self._field.fullmatch(one.name):
                value = next((inner for inner in one.members if inner.name == "value"), one)
                yield _scored(one.members, lambda side: side) or _as_text(value)
            elif not (_ASIDE.fullmatch(one.name) or one.name in map(field_name, self.among)):
                yield from self._in_object(one.members, depth + 1)

    @cached_property
    def _field(self) -> re.Pattern[str]:
        key = re.escape(field_name(self.name))
        return re.compile(rf"{key}(?:_(?:{_VALUES}))?|(?:{_VALUES}|is)_{key}")

    @cached_property
    def _heading(self) -> re.Pattern[str]:
        names = (re.escape(field_name(name)).replace("_", "[ _-]?") for name in self.among)
        named = "|".join(f"({name})" for name in names)
        return re.compile(rf"{_LEADS}(?:{named})(?:[ _](?:{_VALUES}))?{_FOLLOWS}", re.I | re.M)

    def _in_prose(self, text: str, states: States) -> Iterator[Member]:
        headings = list(self._heading.finditer(text))
        ends = [*(heading.start() for heading in headings[1:]), len(text)]
        # Whether the section before this one gave its grade below its heading.
        below = len(self.among) == 1
        for heading, end in zip(headings, ends, strict=False):
            other = _OTHER.search(text, heading.end(), end)
            section = text[heading.end() : other.start() if other else end]
            section = re.sub(r"\A>\s*+", lambda tag: ":".ljust(len(tag[0])), section)
            line, _, rest = section.partition("\n")
            if self.among[(heading.lastindex or 1) - 1] == self.name:
                # After the last criterion, a grade on a line of its own may be that of the whole.
                own = section if below or end < len(text) else line
                yield self._stated(own.rstrip(" ,;|\n"), heading.end())
            below = states(rest)

    def _stated(self, section: str, start: int) -> Member:
        line = section.partition("\n")[0]
        if scores := _TWO_SCORES.fullmatch(line):
            return Member("", f"[[{scores[1]}, {scores[2]}]]", start, True)
        if (self.pairs and _BOTH_SIDES.search(line)) or not any(map(str.isalnum, line)):
            return Member("", section, start, True)
        return Member("", _STAND_IN + section, start - len(_STAND_IN), True)


def _as_text(member: Member) -> Member:
    """An object is read as a reply of its own would be."""
    return member._replace(is_string=member.is_string or member.text.startswith("{"))


def _scored(members: list[Member], score: Callable[[Member], Member | None]) -> Member | None:
    """A verdict from the two answers' scores, if these members are the two answers."""
    sides = {m[1] or "ab"[m[2] == "2"]: one for one in members if (m := _SIDE.fullmatch(one.name))}
    if len(sides) < 2 or not ((first := score(sides["a"])) and (second := score(sides["b"]))):
        return None
    if not (first.text[:1].isdigit() and second.text[:1].isdigit()):
        return None
    return Member("", f"[[{first.text}, {second.text}]]", first.start, True)


# Where in a reply its value stands: at a path, under a criterion, or wherever it is stated.
Place = str | Criterion | None


def members_at(text: str, place: str | Criterion, states: States) -> list[Member]:
    return at_path(text, place) if isinstance(place, str) else place.places(text, states)
