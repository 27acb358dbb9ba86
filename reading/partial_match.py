"""An answer holds only a part of an accepted one, a near spelling, or none of it."""

from collections.abc import Iterator
from itertools import pairwise

from voirdire.reading.answer_key import (
    LIKELY,
    RIGHT,
    SHORT,
    UNLIKELY,
    WRONG,
    AnswerKey,
    Match,
    is_list,
)
from voirdire.reading.patterns import regex
from voirdire.reading.whole_match import is_denied
from voirdire.reading.words import Word, are_near, is_mark, is_number, is_unspaced, words

_CLOSE = ("", "or")
_AFTERTHOUGHT = regex(r", |\. | - | by | who | which ")


def partial(key: AnswerKey, said: list[Word], present: set[str]) -> Iterator[Match]:
    yield _unrelated(key, said)
    joined = {a.text + b.text for a, b in pairwise(said)}
    new = [word for word in said if word.text not in key.asked]
    initials = "".join(word.text[0] for word in new if word.is_name)
    wordy = (one for one in key.accepted if _AFTERTHOUGHT.search(one) and " and " not in one)
    wordy = (one for one in wordy if not is_list(words(one)))
    heads = (_AFTERTHOUGHT.split(one)[0] for one in wordy)
    joined |= present
    starts = {text[:2] for text in present}
    for alias in (*key.aliases, *filter(None, map(words, heads))):
        texts = [word.text for word in alias]
        if "".join(texts) in joined:
            yield RIGHT if len(said) <= len(alias) + 1 else LIKELY
        short = "".join([text[0] for text in texts])
        if len(short) > 1 and short in present and any(w[:2] == (short, True) for w in new):
            yield LIKELY
        if len(texts) == 1 and len(initials) > 1 and texts[0].startswith(initials):
            yield LIKELY if texts[0] == initials else UNLIKELY
        if any(text[:2] in starts or is_unspaced(text) for text in texts):
            yield _overlap(key, alias, said, present)


def _overlap(key: AnswerKey, alias: list[Word], said: list[Word], present: set[str]) -> Match:
    needed = [w.text for w in alias if w.text not in key.asked] or [w.text for w in alias]
    new = present - key.asked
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
        other = any(is_number(text) and text not in key.known for text in new)
        return WRONG if other and len(said) <= SHORT else UNLIKELY
    found = {*exact, *near}
    # A list that lacks a member, or has another in its place, is another list.
    if (
        is_list(alias)
        and any(one.isdisjoint(present | key.asked) for one in _members(alias))
        and not near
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
        rivals = [w for w in beside if w.is_name or len(said) <= SHORT]
        if is_denied(said, index) and "not" not in needed:
            return UNLIKELY
        if len(found) < len(needed) and key.rivals(rivals, found):
            return UNLIKELY
    if all(map(is_number, found)) and len(found) < len(needed):
        return UNLIKELY
    return LIKELY if 2 * len(found) >= len(needed) or new <= found else UNLIKELY


def _unrelated(key: AnswerKey, said: list[Word]) -> Match:
    """With no word in common. A name has few synonyms, but a description has many."""
    new = [word for word in said if word.text not in key.asked]
    gold = words(key.accepted[0])
    is_name = all(word.is_name for word in gold) and any(word.is_name for word in new)
    return WRONG if is_name or max(len(new), len(gold)) < 3 else UNLIKELY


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
