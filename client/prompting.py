"""How an item is put to a model: the templates, the examples and the decoding."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from statistics import fmean
from typing import Any, ClassVar, Self

from pydantic import Field

from voirdire.client.connect import DEFAULT_MODEL
from voirdire.client.settings import Sampling
from voirdire.data.settings import Wording
from voirdire.data.starters.levels import working
from voirdire.data.template import CHOICE_FIELDS, UserTemplate
from voirdire.options import Strict
from voirdire.prompts.template import builtin, render
from voirdire.reading.criteria import Criterion, Place
from voirdire.reading.settings import ReplyForm
from voirdire.types import CODES, Decoding, Item, Message, Request, Target, derive_seed
from voirdire.wording import enumerated

# Room for a reasoning model, within what the route's smaller models accept.
MAX_TOKENS = {"openai": 4096, "litellm": 4096, "server": 2048, "embedded": 512, "function": 4096}
# The limit grows with a starter suite's level, up to what the longest-winded models accept.
_MOST_TOKENS = 64_000


def rank(seed: int, item: Item) -> int:
    """A seeded place in line. Subsamples take the front, so a smaller lies within a larger."""
    return _rank(seed, item.id)


# Every plan and every look asks for it, several times an item.
@lru_cache(2**14)
def _rank(seed: int, item: str) -> int:
    return derive_seed(seed, "subsample", item)


class Prompter(Strict):
    name: ClassVar[str]
    # The usual length of a reply, for the estimate of cost.
    reply_tokens: ClassVar[int]

    # Templates by purpose; `ask` is the one that `--template` replaces.
    prompts: dict[str, str]
    # The field of an item that each other name in a template stands for.
    aliases: dict[str, str]
    # What templates may use beside an item's own fields, which override these.
    constants: dict[str, Any] = {}
    system: str | None = None
    # Worked examples that precede every question: a prompt and its reply.
    shots: tuple[tuple[str, str], ...] = ()
    decoding: Decoding
    seed: int
    # Another draw asks the same with other sampling seeds.
    draw: int = 0
    # Of the starter suite; empty for the user's data.
    levels: tuple[int, ...] = ()

    # For planning alone. It is not stored, since another reading is no other experiment.
    reply_field: str | None = Field(None, exclude=True)

    # What one reply of a judge rules on, and the one that is being read. Stored only when set.
    criteria: tuple[str, ...] = Field((), exclude_if=lambda names: not names)
    criterion: str = Field("", exclude=True)

    def on(self, criterion: str) -> Self:
        """As if it had asked for this criterion alone."""
        return self.model_copy(update={"criterion": criterion})

    @property
    def is_joint(self) -> bool:
        """Whether it stands for all its criteria at once."""
        return bool(self.criteria) and not self.criterion

    def each_criterion(self) -> list[Self]:
        return list(map(self.on, self.criteria)) if self.is_joint else [self]

    def place(self, field: str | None, *, pairs: bool) -> Place:
        return Criterion(self.criterion, self.criteria, field, pairs) if self.criterion else field

    def usual_reply(self, request: Request) -> int:
        usual = self.reply_tokens * _mean_working(self.levels)
        # Each further criterion has reasons of its own, but shorter ones.
        usual *= (1 + max(len(self.criteria), 1)) / 2
        return min(round(usual), request.decoding.max_tokens)

    def rank(self, item: Item) -> int:
        return rank(self.seed, item)

    def prompt(self, item: Item, name: str = "ask", /, **changed: str) -> str:
        values: dict[str, Any] = dict.fromkeys(("context", "question", "rubric", "reference"), "")
        values |= item.fields | changed | _choice_values(item)
        values |= {name: value for name, value in self.constants.items() if not values.get(name)}
        values |= {alias: values[field] for alias, field in self.aliases.items() if field in values}
        return render(self.prompts[name], values)

    def framed(self, prompt: str, shots: Iterable[tuple[str, str]]) -> tuple[Message, ...]:
        system = [Message("system", self.system)] if self.system else []
        turns = [
            turn
            for question, reply in shots
            for turn in (Message("user", question), Message("assistant", reply))
        ]
        return (*system, *turns, Message("user", prompt))

    def messages(self, item: Item, /, **changed: str) -> tuple[Message, ...]:
        return self.framed(self.prompt(item, **changed), self.shots)


def prompting_fields(
    settings: Sampling,
    target: Target,
    template: UserTemplate,
    *,
    parts: Sequence[str],
    temperature: float,
    short: int,
    top_logprobs: int | None,
    levels: tuple[int, ...],
) -> dict[str, Any]:
    """`parts` name the built-in template. `short` is the token limit on a first run."""
    rubric = settings.part(Wording).rubric
    return {
        "prompts": {"ask": template.text or "\n\n".join(map(builtin, parts))},
        "aliases": template.aliases,
        "constants": {"rubric": rubric} if rubric else {},
        "system": settings.system,
        "decoding": Decoding(
            temperature=temperature if settings.temperature is None else settings.temperature,
            max_tokens=token_limit(settings, target, levels, short),
            top_p=settings.top_p,
            stop=settings.stop,
            top_logprobs=top_logprobs,
        ),
        "reply_field": settings.part(ReplyForm).reply_field,
        "seed": settings.seed,
        "draw": settings.draw,
        "levels": levels,
    }


def token_limit(settings: Sampling, target: Target, levels: tuple[int, ...], short: int) -> int:
    """It keeps up with the level, or a reply that was cut off would pass for a wrong one."""
    if settings.max_tokens and "max_tokens" in settings.model_fields_set:
        return settings.max_tokens
    easiest = levels and min(levels) <= 1 and max(levels) <= 2
    usual = short if target.name == DEFAULT_MODEL and easiest else MAX_TOKENS[target.route]
    grown = (settings.max_tokens or usual) * working(max(levels, default=0))
    return min(round(grown), _MOST_TOKENS)


@cache
def _mean_working(levels: tuple[int, ...]) -> float:
    return fmean(map(working, levels or (0,)))


def lettered(choices: Sequence[str]) -> str:
    return "\n".join(f"{a}. {c}" for a, c in zip(CODES, choices, strict=False))


def _choice_values(item: Item) -> dict[str, object]:
    if not item.choices:
        return dict.fromkeys(("choices", "lettered_options", "labels", "label_forms"), "")
    forms = [f'"{choice}, because ..."' for choice in item.choices]
    return {
        "choices": lettered(item.choices) if item.lettered else "\n".join(item.choices),
        "lettered_options": list(zip(CODES, item.choices, strict=False)),
        "labels": ", ".join(item.choices),
        "label_forms": enumerated(forms, "or"),
        **dict(zip(CHOICE_FIELDS, item.choices, strict=False)),
    }
