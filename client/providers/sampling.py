"""Whether `n` works at an endpoint. Some refuse it, some ignore it, and some copy one sample."""

from collections.abc import Sequence
from dataclasses import replace

from voirdire.types import Adaptation, Reply, also_paying_for

# More would lose much to one failure, and hold back the ratings of the first.
_WIDEST = 32
_APART = "each sample was a call of its own"


class SampleWidth:
    def __init__(self) -> None:
        self.widest = _WIDEST
        # The most samples that one call has been seen to bring.
        self.proven = 1

    def refused(self, asked: int, alone: Reply) -> list[Reply]:
        """A call for several samples failed, and the same call for one went through."""
        # llama.cpp takes as many as it has slots, which is four by default.
        self.widest = max(self.proven, _power_of_two_below(asked))
        then = "fewer were asked for" if self.widest > 1 else _APART
        note = f"The model refused `n` at {asked}, so {then}."
        return _noted(alone, Adaptation(note, "n", "refused"))

    def accept(self, asked: int, replies: Sequence[Reply]) -> Sequence[Reply]:
        """Those of the replies to a trial of `n` that are separate draws."""
        if len(replies) == 1:
            made = Adaptation(f"The model ignored `n`, so {_APART}.", "n", "ignored")
        elif self.proven == 1 and len({(r.text, r.reasoning, r.tool_calls) for r in replies}) == 1:
            made = Adaptation(f"The model gave equal samples for `n`, so {_APART}.", "n")
        else:
            self.proven = len(replies)
            self.widest = self.widest if len(replies) == asked else len(replies)
            return replies
        self.widest = self.proven
        paid = also_paying_for(replies[0], replies[1:])
        return _noted(paid, made)


def _power_of_two_below(number: int) -> int:
    return 1 << ((number - 1).bit_length() - 1)


def _noted(reply: Reply, made: Adaptation) -> list[Reply]:
    return [replace(reply, adaptations=(*reply.adaptations, made))]
