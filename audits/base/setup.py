"""What a survey draws on to prepare itself: the data, the template and the defaults."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from voirdire.audits.base.draws import Draws
from voirdire.audits.base.settings import Settings, Size
from voirdire.client.connect import target_of
from voirdire.client.prompting import prompting_fields, rank, token_limit
from voirdire.client.settings import Endpoint
from voirdire.data.starters.levels import ENDLESS, LEVELS, Maker, generate, mix
from voirdire.data.table import Table
from voirdire.data.template import UserTemplate
from voirdire.errors import InputError
from voirdire.types import Callee, Item, Target
from voirdire.wording import counted

Loader = Callable[[Table, Settings, Collection[str]], list[Item]]

TEXT_ROLES = ("question", "context", "answer_a", "answer_b", "candidate", "reference", "rubric")


@dataclass
class Setup:
    settings: Settings
    target: Target
    audits: Sequence[str]
    size: Size
    # The default number of items at this size.
    count: int
    table: Table | None
    template: UserTemplate
    # This survey as the run in `--out` has it, if there is one.
    resumed: object = None
    # What that run drew from the user's rows, what this one draws, and the items that it takes.
    drawn_before: Draws = field(default_factory=Draws)
    draws: Draws = field(default_factory=Draws)
    sampled: Sequence[Item] = ()
    # Whether the run stops when its checks are decided. `count` is then the most it may take.
    stops: bool = False
    # By starter suite, the levels that were found for the model.
    found: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    # The starter suite that the survey took, and its token limit on a first run.
    suite: str = ""
    make: Maker | None = None
    short: int = 0
    notes: list[str] = field(default_factory=list)
    spare: list[Item] = field(default_factory=list)
    # A survey names here, by role, the other models that its requests go to.
    helpers: dict[Callee, Endpoint] = field(default_factory=dict)
    # Whether the survey took a subsample, without which `--subsample` has no effect.
    subsampled: bool = False
    # The most of the user's rows to use, where an audit takes a subsample of them.
    most: int | None = None
    # Columns that further templates show.
    also_shown: set[str] = field(default_factory=set)

    @property
    def embedded(self) -> bool:
        return "device" in self.target.engine

    @property
    def levels(self) -> tuple[int, ...]:
        if self.table is not None:
            return ()
        if (level := self.settings.level) is not None:
            return mix(level if self.suite in ENDLESS else min(max(level, LEVELS[0]), LEVELS[-1]))
        # A mix has items within reach of most hosted models, and items beyond them.
        return self.found.get(self.suite, LEVELS[:1] if self.embedded else LEVELS)

    def token_limit(self, levels: tuple[int, ...]) -> int:
        return token_limit(self.settings, self.target, levels, self.short)

    def items(
        self,
        name: str,
        make: Maker,
        load: Loader,
        keep: Callable[[Item], bool] = bool,
        spare: int = 0,
    ) -> list[Item]:
        """The starter suite, or those of the user's rows that `keep` accepts.

        `spare` more are put in `self.spare`, to serve as examples without being scored.
        """
        settings = self.settings
        if self.table is None:
            self.suite = name
            self.make = make
            count = self._capped(settings.limit or self.count)
            items = generate(name, make, count + spare, self.levels, settings.seed)
            self.spare = items[count:]
            return items[:count]
        loaded = load(self.table, settings, self.template.own_columns(self.also_shown))
        items = [item for item in loaded if keep(item)]
        if len(items) < len(loaded):
            left = counted(len(loaded) - len(items), "row")
            self.notes.append(f"{left} of the data lacked what this audit needs and went unused.")
        return self.sample(items, spare)

    def sample(self, items: list[Item], spare: int = 0) -> list[Item]:
        settings = self.settings
        # Files are often sorted, so their first rows are no sample.
        order = self.drawn_before.shuffled([item.id for item in items], settings.seed, spare)
        in_order = [items[row].id for row in order]
        self.spare = [items[row] for row in order[:spare]]
        order = order[spare:]
        if spare:
            self.notes.append(f"{counted(spare, 'row')} served as examples and went unscored.")
        sized = settings.size or settings.model is None
        limit = self._capped(settings.limit or (self.count if sized else len(order)))
        if limit < len(order):
            self.notes.append(f"A random {limit:,} of the data's {len(items):,} items were used.")
        if spare or limit < len(order):
            self.draws.order = in_order
        self.sampled = taken = [items[row] for row in sorted(order[:limit])]
        return taken

    def _capped(self, count: int) -> int:
        return min(count, self.most or count)

    def cutoff(
        self, items: Sequence[Item], sizes: Mapping[Size, int], what: str, largest: int = 0
    ) -> int:
        """For `Survey.drawn`: picks the seeded subsample that gets `what`.

        `largest` is for a strand that stops early: the most that it takes of a hosted run.
        """
        self.subsampled = True
        ranks = sorted(rank(self.settings.seed, item) for item in items)
        stops = largest and self.stops and self.size == "full" and not self.settings.subsample
        count = min(largest if stops else self.settings.subsample or sizes[self.size], len(ranks))
        # Where rows are gone, no other is paid for to take their place.
        count = min(
            count, bisect_left(ranks, self.drawn_before.cutoffs.get(what, math.inf)) or count
        )
        if count < len(ranks) and self.table is not None:
            self.draws.cutoffs[what] = ranks[count - 1] + 1
        if count < len(ranks) and not stops:
            self.notes.append(f"A random {count:,} of the {len(ranks):,} items got the {what}.")
        return ranks[count - 1] + 1

    def add_helper(self, role: Callee, end: Endpoint) -> Target:
        # A name with no provider can only be another model of the same server.
        if not (end.base_url or "/" in (end.model or "")):
            key = end.api_key_env or self.settings.api_key_env
            end = end.model_copy(update={"base_url": self.settings.base_url, "api_key_env": key})
        self.helpers[role] = end.helping(self.settings)
        return target_of(self.helpers[role])

    def for_grading(self) -> None:
        self.template = replace(self.template, grades=True)

    def fields(
        self,
        items: Sequence[Item],
        template: str | Sequence[str],
        temperature: float,
        short: int,
        top_logprobs: int | None = None,
        **more_prompts: str,
    ) -> dict[str, Any]:
        """The fields that every survey has. `short` is the token limit on a first run.

        `template` names a built-in one, or its parts.
        """
        if not items:
            raise InputError(
                " ".join(["No row of the data has what this audit needs.", *self.notes])
            )
        self.template.check(items)
        self.short = short
        fields = prompting_fields(
            self.settings,
            self.target,
            self.template,
            parts=[template] if isinstance(template, str) else template,
            temperature=temperature,
            short=short,
            top_logprobs=top_logprobs,
            levels=self.levels,
        )
        fields["prompts"] |= more_prompts
        return fields
