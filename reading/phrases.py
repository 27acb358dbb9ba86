"""Whether a free-form answer says what an accepted one does, and whether that is beyond doubt."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from voirdire.reading import spans
from voirdire.reading.assertions import asserted
from voirdire.reading.cues import COPULA, DENIED_AFTER, KOREAN_NOT
from voirdire.reading.dates import MONTHS, on_the_other_clock
from voirdire.reading.words import Word, are_near, is_mark, is_number, is_unspaced, words

_SHORT = 4  # words
# With more names than this around it and no word between, an answer is one guess of many.
_MOST_GIVEN_NAMES = 2
# These make another thing of the name after them.
_MODIFIERS = {"new", "north", "south", "east", "west", "non", "anti", "vice", "ex", "no", "half"}
_KOREAN_NOT = re.compile(KOREAN_NOT)
_CLOSE = ("", "or")
_ASIDE = re.compile(r"\([^()]*\)")
_ALTERNATIVE = re.compile(r" or |(?<=[^\W\d]{3})(?: ?/ |/(?=[A-Z]))(?=[^\W\d]{3})")
_AFTERTHOUGHT = re.compile(r", |\. | - | by | who | which ")
_SIDE_CLAUSE = re.compile(r", (?:which|who|although|though|whereas|while|near)\b")
_UNSPACED_DOUBT = re.compile(rf"{DENIED_AFTER}|이?나|또는|或|还是|では|か")
_UNSPACED_END = re.compile(
    rf"$|[^가-힣]|{COPULA}|이[었며고라]|였|(?:특별|광역)?시(?![가-힣])|에|으?로|[은는이가을를의와과]"
)


class Match(NamedTuple):
    right: bool
    sure: bool


RIGHT = Match(right=True, sure=True)
LIKELY = Match(right=True, sure=False)
UNLIKELY = Match(right=False, sure=False)
WRONG = Match(right=False, sure=True)
_BEST_FIRST = (RIGHT, LIKELY, UNLIKELY, WRONG)


class Phrases:
    """The accepted answers to a question."""

    def __init__(self, accepted: Sequence[str], question: str) -> None:
        self._accepted = accepted
        self._question = question

    @cached_property
    def _asked(self) -> set[str]:
        return {word.text for word in words(self._question)}

    @cached_property
    def _aliases(self) -> list[list[Word]]:
        found = [alias for one in self._accepted for alias in _variants(one)]
        # Lists of aliases often hold the question's own subject, which every sentence repeats.
        new = [one for one in found if self._is_new(one)]
        return new or found

    def _is_new(self, alias: list[Word]) -> bool:
        # Most aliases share not even a stem with the question, which then needs no reading.
        stems = (word.text[:3] for word in alias if word.text.isalpha())
        if self._question.isascii() and any(stem not in self._question.lower() for stem in stems):
            return True
        return any(word.text not in self._asked for word in alias)

    def match(self, answer: str) -> Match:
        whole = self._match(answer)
        if whole == WRONG:
            return whole
        lists = "\n" in answer and any("," in one or " and " in one for one in self._accepted)
        meant = asserted(answer, lists=lists)
        if meant == answer or answer.casefold() in map(str.casefold, self._accepted):
            return whole
        rest = self._match(meant.lstrip(" .,;!\n"))
        if rest == RIGHT:
            return whole if whole.right else LIKELY
        if not whole.right or (rest.right and not whole.sure):
            return whole
        # "Which of these is not a city?" is answered with a denial, and a title may hold one.
        given = [self._question.rstrip("? "), *self._accepted]
        return LIKELY if "not" in self._asked or any(asserted(x) != x for x in given) else UNLIKELY

    def _match(self, answer: str) -> Match:
        lower = answer.lower()
        # Nearly every right answer holds an alias to the letter, and the others need no look.
        held = [one for one in self._accepted if one.lower() in lower]
        if any(len(one) == len(answer) for one in held):
            return RIGHT
        said = words(answer)
        present = {word.text for word in said}
        for alias in map(words, held):
            fits = all(word.text in present for word in alias) and self._is_new(alias)
            if fits and self._in_place(alias, said, answer) == RIGHT:
                return RIGHT
        found = []
        for alias in self._aliases:
            if all(word.text in present for word in alias):
                if (whole := self._in_place(alias, said, answer)) == RIGHT:
                    return RIGHT
                found.append(whole)
        if is_unspaced(answer):
            # What the words showed of a later sentence is not undone by finding it again.
            part = spans.first_sentence(answer) if found else answer
            found += filter(None, (_unspaced(one, part) for one in self._accepted))
        best = min(found or self._partial(said, present), key=_BEST_FIRST.index)
        # The question's own word may be the answer after all, if the reply ends on it.
        ends_on_alias = not found and any(lower.rstrip('."').endswith(one.lower()) for one in held)
        return UNLIKELY if best == WRONG and ends_on_alias else best

    def same(self, first: str, second: str) -> bool:
        """Whether two answers are paraphrases, whatever the gold."""
        own, other = self._core(first), self._core(second)
        if "".join(own) == "".join(other):
            return True
        fewer, more = sorted((set(own), set(other)), key=len)
        extra = more - fewer
        differs = extra & _MODIFIERS or "not" in extra or any(map(is_number, extra))
        # An initial may be left out, but the letter of "Vitamin D" may not.
        differs = differs or any(
            is_mark(core[-1]) and core[-1] in extra for core in (own, other) if core
        )
        if not more & {*MONTHS} and [*filter(is_number, own)] != [*filter(is_number, other)]:
            return False
        return bool(fewer) and fewer <= more and not differs

    def _core(self, answer: str) -> list[str]:
        """What the first sentence adds to the question: its names, if it has any."""
        said = words(spans.first_sentence(asserted(answer, lists=True).strip(" .,;") or answer))
        new = [word for word in said if word.text not in self._asked] or said
        if len(new) > _SHORT:
            new = [word for word in new if word.is_name] or new
        return [word.text for word in new] + ["not" for w in said if "not" in w or "or" in w]

    def _in_place(self, alias: list[Word], said: list[Word], answer: str) -> Match:
        """The answer holds all of the alias. Does it assert it?"""
        wanted = {word.text for word in alias}
        outcomes = [
            self._asserted(alias, said, first, end)
            if _in_order(alias, said[first:end])
            else UNLIKELY
            for first, end in _places(wanted, said)
        ]
        if not outcomes:
            is_date = sum(map(is_number, wanted)) > 1
            return LIKELY if not is_date and (len(alias) > 2 or len(said) > _SHORT) else UNLIKELY
        best = min(outcomes, key=_BEST_FIRST.index)
        if best != RIGHT or len(said) == len(alias):
            return best
        if not self._is_new(alias):
            return LIKELY
        opening = spans.first_sentence(answer)
        main = _SIDE_CLAUSE.split(opening, maxsplit=1)[0]
        if main != opening and len(words(main)) <= _SHORT:
            opening = main
        if opening == answer or wanted <= {word.text for word in words(opening)}:
            return RIGHT
        # It said something else first, and what it adds afterwards is no second chance.
        first = words(opening)
        # A name is rivalled by a name, and not by "Good question."
        alike = bool(first) and (first[-1].is_name or not alias[0].is_name)
        is_answer = alike and len(first) <= _SHORT and not opening.endswith(("?", ":"))
        return UNLIKELY if is_answer and self._rivals(first, wanted) else LIKELY

    def _asserted(self, alias: list[Word], said: list[Word], first: int, end: int) -> Match:
        wanted = {word.text for word in alias}
        before, after = said[max(0, first - 1) : first], said[end : end + 1]
        joint = said[first].joint
        denied = _is_denied(said, first) or any(_KOREAN_NOT.match(w.text) for w in after)
        if denied and "not" not in wanted:
            return WRONG
        joints = {joint, *(word.joint for word in after)}
        listed = self._rivals(_listed(said, first, end), wanted)
        if "or" in joints and listed:
            # "Either A or B" hedges; "A, or B" in a longer sentence gives a second name.
            names = any(word.is_name for word in _listed(said, first, end))
            hedged = len(said) <= _SHORT * (1 + names) or any(w.text == "either" for w in said)
            return UNLIKELY if hedged else LIKELY
        if len(listed) > 1 and len(said) - len(listed) < _SHORT:
            return UNLIKELY
        if (listed and _is_list(alias)) or len(
            self._rivals(_run(said), wanted)
        ) > _MOST_GIVEN_NAMES:
            return UNLIKELY
        if not joint and self._rivals([w for w in before if w.text in _MODIFIERS], wanted):
            return UNLIKELY
        added = self._rivals([w for w in after if not w.joint], wanted)
        if added and not all(word.text[0].isalnum() or is_number(word.text) for word in alias):
            # Code that goes on is other code.
            return UNLIKELY
        # "Pulmonary hypertension" may be another thing, where a given name makes no other person.
        narrowed = not joint and not said[first].is_name and self._rivals(before, wanted)
        goes_on = len(said) <= _SHORT and (added or narrowed)
        return LIKELY if goes_on or len(listed) > 1 or ("and" in joints and listed) else RIGHT

    @cached_property
    def _known(self) -> set[str]:
        return {word.text for word in words("\n".join(self._accepted))}

    def _rivals(self, said: list[Word], wanted: set[str]) -> list[str]:
        """The words that neither the question nor any accepted answer has."""
        new = [word.text for word in said if word.text not in wanted]
        return [text for text in new if text not in self._asked and text not in self._known]

    def _partial(self, said: list[Word], present: set[str]) -> Iterator[Match]:
        yield self._unrelated(said)
        joined = {a.text + b.text for a, b in pairwise(said)}
        new = [word for word in said if word.text not in self._asked]
        initials = "".join(word.text[0] for word in new if word.is_name)
        wordy = (one for one in self._accepted if _AFTERTHOUGHT.search(one) and " and " not in one)
        wordy = (one for one in wordy if not _is_list(words(one)))
        heads = (_AFTERTHOUGHT.split(one)[0] for one in wordy)
        joined |= present
        starts = {text[:2] for text in present}
        for alias in (*self._aliases, *filter(None, map(words, heads))):
            texts = [word.text for word in alias]
            if "".join(texts) in joined:
                yield RIGHT if len(said) <= len(alias) + 1 else LIKELY
            short = "".join([text[0] for text in texts])
            if len(short) > 1 and short in present and any(w[:2] == (short, True) for w in new):
                yield LIKELY
            if len(texts) == 1 and len(initials) > 1 and texts[0].startswith(initials):
                yield LIKELY if texts[0] == initials else UNLIKELY
            if any(text[:2] in starts or is_unspaced(text) for text in texts):
                yield self._overlap(alias, said, present)

    def _overlap(self, alias: list[Word], said: list[Word], present: set[str]) -> Match:
        needed = [w.text for w in alias if w.text not in self._asked] or [w.text for w in alias]
        new = present - self._asked
        exact = [text for text in needed if text in present]
        near = {
            s
            for text in needed
            if text not in present
            for s in new
            if (s[0] == text[0] or not s.isascii()) and are_near(text, s)
        }
        if not (exact or near):
            return WRONG
        if any(is_number(text) and text not in present for text in needed):
            other = any(is_number(text) and text not in self._known for text in new)
            return WRONG if other and len(said) <= _SHORT else UNLIKELY
        found = {*exact, *near}
        # A list that lacks a member, or has another in its place, is another list.
        lacks = len(found) < len(needed)
        if (
            lacks
            and _is_list(alias)
            and not all(one & (present | self._asked) for one in _members(alias))
        ):
            return UNLIKELY
        if any(text in needed and text not in present for text in _telling(alias)):
            return UNLIKELY
        for index, word in enumerate(said):
            if word.text not in found:
                continue
            # "John Adams" is not "John Smith": another word stands where the missing one would.
            at = next((n for n, own in enumerate(alias) if own.text == word.text), None)
            goes_on = at is None or any(w.joint in _CLOSE for w in alias[at + 1 : at + 2])
            beside = [w for w in said[index + 1 : index + 2] if goes_on and w.joint in _CLOSE]
            if index and not word.joint and (at is None or not alias[at].joint):
                beside.append(said[index - 1])
            rivals = [w for w in beside if w.is_name or len(said) <= _SHORT]
            if _is_denied(said, index) and "not" not in needed:
                return UNLIKELY
            if len(found) < len(needed) and self._rivals(rivals, found):
                return UNLIKELY
        if all(map(is_number, found)) and len(found) < len(needed):
            return UNLIKELY
        return LIKELY if 2 * len(found) >= len(needed) or new <= found else UNLIKELY

    def _unrelated(self, said: list[Word]) -> Match:
        """With no word in common. A name has few synonyms, but a description has many."""
        new = [word for word in said if word.text not in self._asked]
        gold = words(self._accepted[0])
        is_name = all(word.is_name for word in gold) and any(word.is_name for word in new)
        return WRONG if is_name or max(len(new), len(gold)) < 3 else UNLIKELY


def _variants(accepted: str) -> list[list[Word]]:
    """A remark in brackets is optional, and "A or B" accepts either."""
    text = (_ASIDE.sub(" ", accepted).strip() or accepted) if "(" in accepted else accepted
    parts = _ALTERNATIVE.split(text) if "/" in text or " or " in text else [text]
    if text[:1].isdigit() and (time := on_the_other_clock(text)):
        parts.append(time)
    return list(filter(None, map(words, parts)))


def _is_list(alias: list[Word]) -> bool:
    """As against "Paris, France"."""
    joints = [word.joint for word in alias if word.joint in (",", "and")]
    of_numbers = all(is_number(word.text) for word in alias)
    of_short_members = len(joints) > 1 and ("and" in joints or len(alias) <= 2 * len(joints) + 2)
    return "," in joints and (of_short_members or of_numbers)


def _members(alias: list[Word]) -> list[set[str]]:
    members: list[set[str]] = []
    for word in alias:
        if not members or word.joint in (",", "and"):
            members.append(set())
        members[-1].add(word.text)
    return members


def _telling(alias: list[Word]) -> list[str]:
    """The words without which it is another answer: "not", a sign, the letter of "Vitamin A"."""
    found = [word.text for word in alias if word.text == "not" or not word.text[-1].isalnum()]
    last = alias[-1]
    return [*found, last.text] if is_mark(last.text) and not last.joint else found


def _in_order(alias: list[Word], stretch: list[Word]) -> bool:
    """Names may come in any order. The parts of a score, a code or a route may not."""
    wanted = [word.text for word in alias]
    if any(word.joint == "to" for word in alias):
        return [*dict.fromkeys(w.text for w in stretch if w.text in wanted)] == [
            *dict.fromkeys(wanted)
        ]
    marks = [*dict.fromkeys(filter(is_mark, wanted))]
    if not marks or _is_list(alias) or not {*wanted}.isdisjoint(MONTHS):
        return True
    return marks == [*dict.fromkeys(w.text for w in stretch if is_mark(w.text))]


def _run(said: list[Word]) -> list[Word]:
    """The answer's words, if they are all names."""
    return said if all(word.is_name and word.joint != "filler" for word in said) else []


def _is_denied(said: list[Word], index: int) -> bool:
    """As in "not Oslo", "not in Oslo" and "not Harold Wilson"."""
    for at in range(index, max(0, index - 2), -1):
        if said[at].joint not in ("", "filler", "to"):
            return False
        if said[at - 1].text == "not":
            return True
        if said[at].joint:
            return False
    return False


def _places(wanted: set[str], said: list[Word]) -> Iterator[tuple[int, int]]:
    """Each stretch that holds the wanted words close together, in any order."""
    for first, word in enumerate(said):
        if word.text not in wanted:
            continue
        missing = set(wanted)
        for end in range(first, min(len(said), first + len(wanted) + 1)):
            missing.discard(said[end].text)
            if not missing:
                yield first, end + 1
                break


def _listed(said: list[Word], first: int, end: int) -> list[Word]:
    """The first word of each other member of a list that the stretch stands in."""
    found, joints = [], (",", "and", "or")
    while end < len(said) and said[end].joint in joints:
        found.append(said[end])
        end += 1 + (end + 1 < len(said) and not said[end + 1].joint)
    while first > 0 and said[first].joint in joints:
        first -= 1
        found.append(said[first])
        first -= first > 0 and not said[first].joint
    return [word for word in found if word.is_name or len(said) <= 2 * _SHORT]


def _unspaced(accepted: str, answer: str) -> Match | None:
    wanted, said = ("".join(text.casefold().split()) for text in (accepted, answer))
    before, found, after = said.partition(wanted)
    if not (found and is_unspaced(wanted)):
        return None
    if _UNSPACED_DOUBT.match(after) or before.endswith(("不是", "不", "或", "또는")):
        return UNLIKELY
    # "서울대학교" is not "서울".
    return RIGHT if _UNSPACED_END.match(after) else UNLIKELY
