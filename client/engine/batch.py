"""Continuous batching: requests join and leave between any two tokens."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import torch

from voirdire.client.engine.chat import prompt_of, with_tool_calls
from voirdire.client.engine.network import Network
from voirdire.client.engine.trie import Node
from voirdire.types import NO_LOGPROB, Decoding, Failure, Reply, Request, Token, Usage

# Cache slots set aside for what a job will write. Most end sooner than their limit.
_HEADROOM = 32


@dataclass(eq=False)
class Generation:
    prompt: list[int]
    decoding: Decoding
    max_tokens: int
    # Each job draws from its own stream, so its text does not depend on its neighbours.
    random: random.Random
    # Whether the template has opened `<think>`, and whether it offers tools.
    thinking: bool = False
    tools: bool = False
    cached: int = 0
    path: list[Node] = field(default_factory=list)
    written: list[int] = field(default_factory=list)
    logprobs: list[tuple[float, list[tuple[int, float]]]] = field(default_factory=list)


class Batch:
    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        name: str,
        capacity: int,
        options: dict[str, Any] | None = None,
    ) -> None:
        """`options` are for the chat template."""
        self._options = options or {}
        self.network = Network(model, capacity)
        self.waiting: list[Generation] = []
        self.running: list[Generation] = []
        self._tokenizer, self._name = tokenizer, name
        self._context: int = model.config.get_text_config().max_position_embeddings
        ends = model.generation_config.eos_token_id
        self._ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}

    def job(self, request: Request) -> Generation | Failure:
        text = prompt_of(self._tokenizer, request, self._options)
        prompt = self._tokenizer.encode(text, add_special_tokens=False)
        room = self._context - len(prompt)
        if room <= 0:
            message = f"The prompt has {len(prompt)} tokens; the model takes {self._context}."
            return Failure("rejected", message)
        decoding = request.decoding
        return Generation(
            prompt,
            decoding,
            min(decoding.max_tokens, room),
            random.Random(request.seed),
            thinking=text.rstrip().endswith("<think>"),
            tools=bool(request.tools),
        )

    def step(self) -> dict[Generation, Reply]:
        """Write one more token of every running job; return the jobs that ended."""
        self._make_room()
        self._admit()
        logprobs = self.network.next_logprobs([job.path for job in self.running])
        if logprobs[:, 0].isnan().any():  # One NaN spreads over its whole row.
            raise FloatingPointError("the model computed NaN, as some do in float16")
        picks = _sample(logprobs, self.running)
        own = logprobs.gather(1, picks[:, None])[:, 0].tolist()
        most = max(job.decoding.top_logprobs or 0 for job in self.running)
        values, ids = (t.tolist() for t in logprobs.clamp(min=NO_LOGPROB).topk(most))
        ended = {}
        for i, (job, token) in enumerate(zip(self.running, picks.tolist(), strict=True)):
            job.written.append(token)
            if (count := job.decoding.top_logprobs) is not None:
                job.logprobs.append((own[i], list(zip(ids[i], values[i], strict=True))[:count]))
            if reply := self._finish(job):
                ended[job] = reply
                self.network.trie.release(job.path)
            else:
                self.network.trie.extend(job.path, [token])
        self.running = [job for job in self.running if job not in ended]
        return ended

    def _admit(self) -> None:
        largest = max((len(job.prompt) + job.max_tokens for job in self.waiting), default=0)
        if not self.running and largest + _HEADROOM > self.network.trie.capacity:
            self.network.resize(2 * largest + _HEADROOM)
        trie = self.network.trie
        # Longest known prefix first: a rating runs while its path is still in the cache.
        for job in sorted(self.waiting, key=lambda job: -len(trie.match(job.prompt))):
            tokens = job.prompt + job.written
            known = trie.match(tokens)
            needed = len(tokens) - sum(node.users > 0 for node in known)
            growth = sum(
                min(_HEADROOM, j.max_tokens - len(j.written)) for j in (*self.running, job)
            )
            too_long = len(job.prompt) + job.max_tokens > trie.capacity
            if too_long or trie.pinned + needed + growth > trie.capacity:
                break
            job.cached = job.cached if job.written else len(known)
            trie.extend(job.path, tokens)
            self.waiting.remove(job)
            self.running.append(job)

    def _make_room(self) -> None:
        """Send the newest jobs back to wait until each of the rest can write a token."""
        trie = self.network.trie
        while trie.pinned + len(self.running) > trie.capacity:
            job = self.running.pop()
            trie.release(job.path)
            job.path = []
            self.waiting.append(job)

    def _finish(self, job: Generation) -> Reply | None:
        stops = job.decoding.stop
        ended = job.written[-1] in self._ends
        if not (ended or stops or len(job.written) >= job.max_tokens):
            return None
        decode = self._tokenizer.decode
        written = job.written[:-1] if ended else job.written
        text: str = decode(written, skip_special_tokens=True)
        cuts = [text.index(stop) for stop in stops if stop in text]
        if not (ended or cuts or len(job.written) >= job.max_tokens):
            return None
        finish: Literal["stop", "truncated"] = "stop" if ended or cuts else "truncated"
        tokens = tuple(
            Token(decode([token]), logprob, tuple((decode([t]), p) for t, p in top))
            for token, (logprob, top) in zip(written, job.logprobs, strict=False)
        )
        opened = "<think>" if job.thinking else ""
        reply = Reply(
            opened + text[: min(cuts, default=len(text))],
            finish,
            tokens,
            usage=Usage(len(job.prompt), len(job.written), job.cached),
            served_model=self._name,
        )
        return with_tool_calls(reply) if job.tools else reply


def _sample(logprobs: torch.Tensor, jobs: Sequence[Generation]) -> torch.Tensor:
    picks = logprobs.argmax(-1)
    rows = [i for i, job in enumerate(jobs) if job.decoding.temperature > 0]
    if not rows:
        return picks
    settings = [
        (jobs[i].decoding.temperature, jobs[i].decoding.top_p or 1.0, jobs[i].random.random())
        for i in rows
    ]
    temperature, top_p, draw = torch.tensor(settings, device=logprobs.device).T[:, :, None]
    probs = (logprobs[rows] / temperature).softmax(-1)
    if (top_p < 1).any():
        ranked, order = probs.sort(descending=True)
        outside = (ranked.cumsum(-1) - ranked >= top_p) & (top_p < 1)
        probs = probs.scatter(1, order, ranked.masked_fill(outside, 0))
    totals = probs.cumsum(-1)
    picks[rows] = torch.searchsorted(totals, (1 - draw) * totals[:, -1:])[:, 0]
    return picks
