"""Label probabilities, read from the logprobs at the label's token."""

import math
import re
from collections.abc import Sequence

from voirdire.judge.types import NO_LOGPROB, Token

# With less than this on the labels, the model was about to say something else.
LEAST_MASS = 0.5

_DRESS = re.compile(r"^[\W_Ġ]+|[\W_]+$")


def _bare(text: str) -> str:
    return _DRESS.sub("", text).casefold()


def keep_label_alternatives(tokens: Sequence[Token], labels: Sequence[str]) -> tuple[Token, ...]:
    """Drop the top lists where no label begins; they are nine tenths of a long record."""
    bare = [_bare(label) for label in labels]

    def begins_label(token: Token) -> bool:
        text = _bare(token.text)
        return bool(text) and any(label.startswith(text) for label in bare)

    return tuple(token if begins_label(token) else token._replace(top=()) for token in tokens)


def token_at(tokens: Sequence[Token], text: str, offset: int) -> Token | None:
    """The token that wrote `text[offset]`. Tokens may also cover reasoning before the text."""
    written = "".join(token.text for token in tokens)
    start = written.rfind(text)
    if start < 0 and written.lstrip().startswith(text[: offset + 1]):
        # A character split over tokens garbles the rest, but the label came before it.
        start = len(written) - len(written.lstrip())
    if start < 0:
        return None
    position = start + offset
    for token in tokens:
        position -= len(token.text)
        if position < 0:
            return token
    return None


def label_probabilities(token: Token, labels: Sequence[str]) -> tuple[list[float], float] | None:
    """Each label's share, with its spellings summed, and the mass that the labels hold.

    None when the reading cannot be trusted.
    """
    top = list(token.top)
    if token.text not in dict(top):
        top.append((token.text, token.logprob))
    real = [(text, math.exp(logprob)) for text, logprob in top if logprob > NO_LOGPROB]
    # One entry is the placeholder of a server that has no logprobs; so is a sum above 1.
    if len(real) < 2 or sum(p for _, p in real) > 1.05:
        return None
    bare = [_bare(label) for label in labels]
    shares = [0.0] * len(labels)
    for text, probability in real:
        start = _bare(text)
        # One letter begins too many words to stand for a label that the model did not write.
        partial = len(start) > 1 or (start and text == token.text)
        owners = [i for i, b in enumerate(bare) if b == start or (partial and b.startswith(start))]
        if len(owners) == 1:
            shares[owners[0]] += probability
        elif owners and probability > 0.01:
            return None
    mass = sum(shares)
    return ([share / mass for share in shares], min(mass, 1.0)) if mass >= LEAST_MASS else None
