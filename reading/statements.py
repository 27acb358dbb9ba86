"""The grade, verdict or confidence that a reply states in its own voice, each read whole.

They differ only in their forms, and in what a value is.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

from voirdire.reading.criteria import Place, members_at
from voirdire.reading.cues import AFFIRMS
from voirdire.reading.objects import Member, json_objects
from voirdire.reading.patterns import regex
from voirdire.reading.settling import Rank, Standing, Statement, settle
from voirdire.reading.voice import Voice, last_word, own_words

T = TypeVar("T")

# A number with its sign and decimals, and never the beginning of a longer one.
NUMBER = r"(?<![\d.,])[-−+]?(?:\d{1,9}(?:\.\d{1,20}|,\d{1,2})?|\.\d{1,20})(?!\d|[.,]\d)"
# After a number: the other end of a range, and what it is out of.
OUT_OF = (
    rf"(?P<range>(?:[-–~]| (?:to|or) |(?:,| [-–~]) (?=[\d.]+\W*$)){NUMBER})?"
    r"(?P<percent> ?%| percent| ?퍼센트)?(?: ?점)?"
    rf"(?:\** ?\(?(?:/|out of|von) ?(?P<top>{NUMBER})점?\)?)?"
)
# 5점 만점에, as in 5점 만점에 4점.
FULL_MARKS = r"(?:(?P<full>\d{1,3})점? ?(?:만점에서?|만점 중|중) )?"
# Between a name and its value.
IS = r"(?:[\"'*_]{0,3} ?[:：=]|\** is:?|\** would be|[은는]| [-–—](?= )| ->| →|\**\n| ?\|)"
DRESS = r"[\s*_\"'`(\[]{0,8}"
# A value is whole if no word follows that would make it the beginning of something else.
ENDS = (
    rf"{AFFIRMS}?(?=[*_\"'`)\]]{{0,4}}(?:[^\w\n?]{{0,6}}$| ?[|}}<(]|[.,;!](?!\d)| [-–—] "
    r"| (?:because|since|as|due to|given|based on|overall)\b|(?<=\d) (?-i:[A-Z][a-z])))"
)
_BEFORE_CUE = 40
_PLAIN = Standing(Rank.ASKED)
_NEW_SENTENCE = regex(r"[.!?]\s+(?:(?:Rating|Verdict): )?\Z")
# Most replies end with their ruling, and need no further search.
_MORE = regex(r"\s\W{0,9}\w")


class Form(NamedTuple):
    # Its group `mark` is the value.
    pattern: re.Pattern[str]
    rank: Rank
    # Whether its words are so common that they state nothing in the midst of others.
    common: bool
    # One of these stands near its beginning. Finding them is far faster than trying the pattern.
    cues: tuple[str, ...]

    def find(self, text: str, lower: str, start: int) -> Iterable[re.Match[str]]:
        if self.cues:
            places = [at for cue in self.cues if (at := lower.find(cue, start)) >= 0]
            if not places:
                return ()
            # Lower case is longer for a few letters, such as İ.
            start = max(start, min(places) - _BEFORE_CUE - (len(lower) - len(text)))
        return self.pattern.finditer(text, start)


def form(pattern: str, rank: Rank, *, common: bool = False, cues: str = "") -> Form:
    return Form(regex(pattern, re.I | re.M), rank, common, tuple(filter(None, cues.split("|"))))


def number(mark: str) -> float:
    return float(mark.replace(",", ".").replace("−", "-"))


def matches(text: str, pattern: re.Pattern[str], place: Place) -> list[tuple[re.Match[str], int]]:
    """Those of the user's own pattern, the last first, each with where its text begins."""
    parts = [(text, 0)]
    if place:
        members = members_at(text, place, lambda part: bool(pattern.search(part)))
        parts = [(one.text, one.start) for one in members]
    return [(match, start) for part, start in parts for match in pattern.finditer(part)][::-1]


class ValueFinder(ABC, Generic[T]):
    # The forms that prompts ask for, the tag first; and the others.
    asked: ClassVar[Sequence[Form]] = ()
    forms: ClassVar[Sequence[Form]]
    # The names of the JSON fields that hold the value. The group `weak` yields to the others.
    fields: ClassVar[re.Pattern[str]]
    # All of a field's content.
    bare: ClassVar[re.Pattern[str]]

    @abstractmethod
    def value(self, match: re.Match[str]) -> T | None: ...

    def relevant(self, found: list[Statement[T]]) -> list[Statement[T]]:
        """Without the statements of something else, such as a `pass` beside a score."""
        return found

    def read(self, text: str, place: Place = None) -> Statement[T] | None:
        if place:
            members = members_at(text, place, lambda part: self.read(part) is not None)
            return settle([self._of_field(one, _PLAIN) for one in members], "")
        if only := self._only(text):
            stated = self._statement(only, _PLAIN)
            return None if stated.value is None else stated
        found: list[Statement[T]] = []
        prose = text
        voice = Voice(text)
        for one in json_objects(text):
            if one.whole or not prose[: one.start].strip("`json \n"):
                found += self.of_object(one.members, _PLAIN)
            elif heard := voice.standing(one.start, one.start, one.end):
                standing = heard._replace(rank=min(heard.rank, Rank.NAMED))
                found += self.of_object(one.members, standing)
            prose = prose[: one.start] + " " * (one.end - one.start) + prose[one.end :]
        voice = voice if prose is text else Voice(prose)
        found += self._of_prose(prose, voice, self.asked, 0)
        # Whatever led up to a statement in the form asked for is reasoning.
        asked = [one for one in found if one.standing.rank is Rank.ASKED]
        start = max((one.at for one in asked if one.value is not None), default=0)
        places = {one.at for one in found}
        if not start or _MORE.search(prose, start):
            others = self._of_prose(prose, voice, self.forms, start)
            found += [one for one in others if one.at not in places]
        return settle(sorted(self.relevant(found), key=lambda one: one.at), prose)

    def of_object(self, members: list[Member], standing: Standing) -> list[Statement[T]]:
        found = []
        for member in members:
            words = member.name.replace("_", " ")
            own = standing._replace(last_word=last_word(words) or standing.last_word)
            if member.text.startswith("{") and not member.is_string:
                if own_words(words) or len(members) == 1:
                    inner = own._replace(rank=min(own.rank, Rank.NAMED))
                    found += self.of_object(member.members, inner)
            elif name := self.fields.fullmatch(member.name):
                rank = min(own.rank, Rank.NAMED) if name["weak"] else own.rank
                one = self._of_field(member, own._replace(rank=rank))
                found += [one] if one.mark else []
        if any(self.fields.fullmatch(member.name) for member in members):
            return found
        # An object may be only the envelope of a reply.
        enclosed = (member for member in members if member.is_string and "[[" in member.text)
        return found or [self._of_field(member, standing) for member in enclosed]

    def _only(self, text: str) -> re.Match[str] | None:
        """The usual reply needs no weighing: a bare value, or one tag as its last sentence."""
        before, tag, _ = text.partition("[[")
        if not (tag and before and self.asked):
            return self.bare.fullmatch(text)
        if not _NEW_SENTENCE.search(before[-14:]) or any(map(before.__contains__, "`<>{")):
            return None
        return self.asked[0].pattern.fullmatch(text, len(before))

    def _of_field(self, member: Member, standing: Standing) -> Statement[T]:
        if whole := self.bare.fullmatch(member.text):
            one: Statement[T] | None = self._statement(whole, standing)
        else:
            one = self.read(member.text) if member.is_string else None
        if one is None:
            return Statement(None, "", member.start, standing)
        return Statement(one.value, one.mark, member.start + one.at, standing)

    def _of_prose(
        self, text: str, voice: Voice, forms: Sequence[Form], start: int
    ) -> Iterator[Statement[T]]:
        places = set()
        lower = text.lower()
        for one in forms:
            for match in one.find(text, lower, start):
                at = match.start("mark")
                if at in places:
                    continue
                # The first form to find a value decides its standing.
                places.add(at)
                heard = voice.standing(match.start(), at, match.end())
                if heard and not (one.common and heard.rank < Rank.NAMED):
                    subject = match.groupdict().get("subject") or heard.subject
                    standing = heard._replace(rank=min(one.rank, heard.rank), subject=subject)
                    yield self._statement(match, standing)

    def _statement(self, match: re.Match[str], standing: Standing) -> Statement[T]:
        return Statement(self.value(match), match["mark"], match.start("mark"), standing)
