"""Label probabilities, read from the logprobs at the label's tokens."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from voirdire.reading.patterns import regex
from voirdire.types import NO_LOGPROB, Token

# With less than this on the labels, the model was about to say something else.
LEAST_MASS = 0.5
# A logprob may round to just above 0.
_ROUNDING = 1e-4
# A model that is this sure may list nothing else.
_SURE = math.log(0.98)

_DRESS = regex(r"[\W_Ġ▁]+")
# These begin too many sentences to stand for a longer label that the model did not write.
_WORDS = ("a", "i")


class LabelShares(NamedTuple):
    shares: list[float]
    # The probability on the labels, before the shares were scaled to sum to 1.
    mass: float
    # How much of the shares the logprobs leave open: what lies on a beginning that several labels
    # have, and the most that labels outside the top list could hold.
    doubt: float


def impossible(token: Token) -> bool:
    """Some servers put a probability or a logit where the logprob belongs."""
    return token.logprob > _ROUNDING or any(logprob > _ROUNDING for _, logprob in token.top)


def _bare(text: str) -> str:
    return _DRESS.sub("", text).casefold()


def keep_label_alternatives(tokens: Sequence[Token], labels: Sequence[str]) -> tuple[Token, ...]:
    """Drop the top lists where no label is chosen; they are nine tenths of a long record."""
    bare = {_bare(label) for label in labels}
    kept, undecided = [], set[str]()
    for token in tokens:
        text = _bare(token.text)
        begins = bool(text) and any(label.startswith(text) for label in bare)
        kept.append(token if begins or undecided else token._replace(top=()))
        written = {start + text for start in (*undecided, "")} - {""}
        undecided = {w for w in written if sum(label.startswith(w) for label in bare) > 1}
    return tuple(kept)


def tokens_from(tokens: Sequence[Token], text: str, offset: int) -> Sequence[Token]:
    """From the token that wrote `text[offset]` on. Tokens may also cover reasoning before it."""
    written = "".join(token.text for token in tokens)
    # A character split over tokens is garbled, so a part of the text may have to do.
    line = text.rfind("\n", 0, offset) + 1
    if (start := written.rfind(text)) >= 0:
        position = start + offset
    elif written.lstrip().startswith(text[: offset + 1]):
        position = len(written) - len(written.lstrip()) + offset
    elif line and (start := written.rfind(text[line:])) >= 0:
        position = start + offset - line
    elif written.rstrip().endswith(text[offset:]):
        position = len(written.rstrip()) - len(text[offset:])
    else:
        return ()
    for index, token in enumerate(tokens):
        position -= len(token.text)
        if position < 0:
            return tokens[index:]
    return ()


def token_at(tokens: Sequence[Token], text: str, offset: int) -> Token | None:
    return next(iter(tokens_from(tokens, text, offset)), None)


def label_probabilities(token: Token, labels: Sequence[str]) -> tuple[list[float], float] | None:
    """Each label's share and the labels' mass, where one token tells them apart."""
    reading = read_labels([token], labels)
    return (reading.shares, reading.mass) if reading else None


def read_labels(tokens: Sequence[Token], labels: Sequence[str]) -> LabelShares | None:
    """Each label's share, with its spellings summed. None when the reading cannot be trusted.

    While the written tokens still fit several labels, the next token divides their probability.
    Where the reply went another way, no later token does, and those labels share it equally.
    """
    bare = [_bare(label) for label in labels]
    shares, doubt = [0.0] * len(labels), 0.0
    written, reach = "", 1.0
    # The end of the reply completes a label that begins a longer one.
    for token in (*tokens, Token("", 0.0)) if tokens else ():
        top = _alternatives(token)
        sure = len(token.top) == 1 and _SURE < token.top[0][1] < 0
        if not written and len(top) < 2 and not sure:
            return None  # An exact 0 is the placeholder of a server that has no logprobs.
        if not top or impossible(token) or sum(top.values()) > 1.05:
            return None
        own, onward, named = _bare(token.text), 0.0, set[int]()
        goes_on = token.text and len(_fitting(bare, written + own)) > 1
        for text, probability in top.items():
            if goes_on and _bare(text) == own:
                onward += probability
                named.update(_fitting(bare, written + own))
                continue
            owners = _owners(bare, written, _bare(text), chosen=text == token.text)
            if len(owners) > 1 and text == token.text:
                return None
            named.update(owners)
            for owner in owners:
                shares[owner] += reach * probability / len(owners)
            doubt += reach * probability * (len(owners) > 1)
        absent = len({*_fitting(bare, written)} - named)
        doubt += reach * min(absent * min(top.values()), max(0, 1 - sum(top.values())))
        if not goes_on:
            break
        written, reach = written + own, reach * onward
    mass = sum(shares)
    if mass < LEAST_MASS:
        return None
    return LabelShares([share / mass for share in shares], min(mass, 1.0), min(doubt / mass, 1.0))


def _alternatives(token: Token) -> dict[str, float]:
    """Two tokens can decode to one text. The written one may be missing from the top list."""
    listed = any(text == token.text for text, _ in token.top)
    found: dict[str, float] = {}
    for text, logprob in token.top if listed else (*token.top, (token.text, token.logprob)):
        if logprob > NO_LOGPROB:
            found[text] = found.get(text, 0) + math.exp(min(logprob, 1))
    return found


def _fitting(bare: Sequence[str], start: str) -> list[int]:
    return [index for index, label in enumerate(bare) if label.startswith(start)]


def _owners(bare: Sequence[str], written: str, text: str, *, chosen: bool) -> list[int]:
    """The labels that a token would lead to, after what is written."""
    return next(filter(None, _readings(bare, written, text, chosen)), [])


def _readings(bare: Sequence[str], written: str, text: str, chosen: bool) -> Iterator[list[int]]:
    if text:
        yield [index for index, label in enumerate(bare) if label == written + text]
        if written or chosen or text not in _WORDS:
            yield _fitting(bare, written + text)
    if written:
        yield [index for index, label in enumerate(bare) if label == written]
        if not text:
            yield _fitting(bare, written)
