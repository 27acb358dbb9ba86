"""Whether the server read the whole prompt. Ollama cuts a long one, or drops its first turns.

Only the count of prompt tokens shows it, and another tokenizer or a prefix cache lowers that too.
So a low count is a suspicion, and an experiment decides: the text is sent again with more words
before it, and a count that does not grow has hit the server's context.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from secrets import token_hex

from voirdire.types import Decoding, Failure, Message, Request

CUT = "The server cut the prompt"
# In tokens. No server's context is smaller, and counts this close are the same.
_SMALLEST, _SLACK = 250, 3
_PIECES = re.compile(r"\w+|[^\w\s]+")

# Sends a request, and gives its count of prompt tokens if it is answered with one.
Count = Callable[[Request], Awaitable[int | None]]


class Context:
    def __init__(self) -> None:
        self._tokens: int | None = None
        # In visible bytes: the longest prompt known to fit, and the shortest known not to.
        self._fits = 0
        self._overflows: int | None = None
        # The highest count so far, its prompt's size, and the highest that was seen to grow.
        self._highest = (0, 0)
        self._grew = 0
        self._counts_tokens = True
        # The first two different counts, and whether a prompt too short to cut has come.
        self._counts: set[int] = set()
        self._had_short = False
        self._alone = asyncio.Lock()

    async def cut(self, request: Request, read: int, count: Count) -> Failure | None:
        """`read` is the count that came with the reply."""
        text = "\n\n".join(message.content for message in request.messages)
        turns = sum(message.role != "system" for message in request.messages)
        if not self._counts_tokens:
            return None
        if len(self._counts) < 2:
            self._counts.add(read)
        short = read < _SMALLEST and (turns < 2 or len(text) < 1500)
        size = 0 if short else len("".join(text.split()).encode(errors="replace"))
        # A count above the prompt's bytes includes a gateway's hidden prompt.
        if short or read > size + _SMALLEST:
            self._had_short = True
            return None
        if self._had_short and len(self._counts) == 1:
            return None  # Short and long prompts get one count, so it is a placeholder.
        highest, its_size = self._highest
        self._highest = max(self._highest, (read, size))
        is_round = read >= _SMALLEST and (read + _SLACK) % 256 <= 2 * _SLACK
        stuck = read >= highest and (is_round or (read == highest and size > 1.05 * its_size))
        low = size > self._fits and (5 * read < size or read < len(_PIECES.findall(text)))
        if not (low or (stuck and read > self._grew) or self._is_full(read)):
            return None
        async with self._alone:
            known = self._is_full(read) or (low and size >= (self._overflows or size + 1))
            if not known:
                settled = size <= self._fits and (not stuck or read <= self._grew)
                if settled or not await self._overflowed(request, text, size, read, count):
                    return None
            self._overflows = min(size, self._overflows or size)
        return Failure(
            "rejected",
            f"{CUT} to fit a context of {self._tokens:,} tokens. Raise it: for Ollama, start the "
            "server with OLLAMA_CONTEXT_LENGTH=32768.",
        )

    def _is_full(self, read: int) -> bool:
        return self._tokens is not None and abs(read - self._tokens) <= _SLACK

    async def _overflowed(
        self, request: Request, text: str, size: int, read: int, count: Count
    ) -> bool:
        async def counted(prompt: str) -> int | None:
            # One turn, so that none can be dropped; a new start, so that no cache holds it.
            turn = Message("user", f"{token_hex(2)} {prompt}")
            return await count(replace(request, messages=(turn,), decoding=Decoding(0, 16)))

        if not self._counts_tokens:
            return False
        more = "and so on, " * (16 + size // 40)
        longer = await counted(more + text)
        # A server that refuses the longer prompt does not cut.
        same = longer is not None and abs(longer - read) <= _SLACK
        plain = read if same or longer is None else await counted(text)
        if longer is None or plain is None or longer - plain > _SLACK:
            # Where the added words fitted too, a somewhat longer prompt needs no new experiment.
            spare = longer and plain and longer - plain >= 2 * len(more.split()) / 3
            self._fits = max(self._fits, size * 9 // 8 if spare else size)
            self._grew = max(self._grew, read)
            return False
        if self._tokens is None and await counted("Hello") == longer:
            self._counts_tokens = False  # It gives every prompt the same count.
            return False
        self._tokens = longer
        return True
