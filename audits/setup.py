"""What a survey draws on to prepare itself: the data, the template and the defaults."""

import random
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from voirdire.audits.data.table import ROLES, Table
from voirdire.audits.data.text import read_text
from voirdire.audits.running import Endpoint
from voirdire.audits.settings import Settings, Size, suggestion
from voirdire.audits.starters.levels import LEVELS, Maker, generate
from voirdire.audits.wording import counted, quoted
from voirdire.errors import InputError
from voirdire.judge.connect import DEFAULT_MODEL
from voirdire.judge.types import Decoding, Item, Target, derive_seed
from voirdire.prompts.template import builtin, from_user, variable_name, variables

Loader = Callable[[Table, Settings, Collection[str]], list[Item]]

TEXT_ROLES = ("question", "context", "answer_a", "answer_b", "candidate", "reference", "rubric")
_SHOWN = ("question", "context", "answer_a", "answer_b", "choices")
# In other data these roles' usual names mean something else, such as the gold answer.
_GRADING = ("candidate", "reference", "rubric")
_CHOICE_NAMES = {
    "labels",
    "label_forms",
    "lettered_options",
    *(f"choice_{letter}" for letter in ascii_lowercase),
}
_STARTER_COLUMNS = ("level",)
# Room for a reasoning model, within what the route's smaller models accept.
MAX_TOKENS = {"openai": 4096, "litellm": 4096, "server": 2048, "embedded": 512, "function": 4096}


def rank(seed: int, item: Item) -> int:
    """A seeded place in line. Subsamples take the front, so a smaller lies within a larger."""
    return derive_seed(seed, "subsample", item.id)


@dataclass
class Setup:
    settings: Settings
    target: Target
    audits: Sequence[str]
    size: Size
    # The default number of items at this size.
    count: int
    table: Table | None
    template_file: Path | None
    notes: list[str] = field(default_factory=list)
    spare: list[Item] = field(default_factory=list)
    # A survey names here, by role, the other models that its requests go to.
    helpers: dict[str, Endpoint] = field(default_factory=dict)
    # The most of the user's rows to use, where an audit takes a subsample of them.
    most: int | None = None
    # Whether the items are single answers to grade.
    grades: bool = False
    # Columns that further templates show.
    also_shown: set[str] = field(default_factory=set)

    @property
    def embedded(self) -> bool:
        return "device" in self.target.engine

    @property
    def levels(self) -> tuple[int, ...]:
        if self.table is not None:
            return ()
        if self.settings.level:
            return (self.settings.level,)
        # A mix has items within reach of any hosted model, and items beyond it.
        return LEVELS[:1] if self.embedded else LEVELS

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
            count = self._capped(settings.limit or self.count)
            items = generate(name, make, count + spare, self.levels, settings.seed)
            self.spare = items[count:]
            return items[:count]
        columns = self.columns_shown | self.also_shown
        loaded = load(self.table, settings, columns & self.table.columns.keys() - {*self._roles})
        items = [item for item in loaded if keep(item)]
        if len(items) < len(loaded):
            left = counted(len(loaded) - len(items), "row")
            self.notes.append(f"{left} of the data lacked what this audit needs and went unused.")
        return self.sample(items, spare)

    def sample(self, items: list[Item], spare: int = 0) -> list[Item]:
        settings = self.settings
        # Files are often sorted, so their first rows are no sample.
        order = random.Random(settings.seed).sample(range(len(items)), len(items))
        self.spare, order = [items[row] for row in order[:spare]], order[spare:]
        if spare:
            self.notes.append(f"{counted(spare, 'row')} served as examples and went unscored.")
        sized = settings.size or settings.model is None
        limit = self._capped(settings.limit or (self.count if sized else len(order)))
        if limit < len(order):
            self.notes.append(f"A random {limit:,} of the data's {len(items):,} items were used.")
        return [items[row] for row in sorted(order[:limit])]

    def _capped(self, count: int) -> int:
        return min(count, self.most or count)

    def cutoff(self, items: Sequence[Item], sizes: Mapping[Size, int], what: str) -> int:
        """For `Survey.drawn`: picks the seeded subsample that gets `what`."""
        ranks = sorted(rank(self.settings.seed, item) for item in items)
        count = min(self.settings.subsample or sizes[self.size], len(ranks))
        if count < len(ranks):
            self.notes.append(f"A random {count:,} of the {len(ranks):,} items got the {what}.")
        return ranks[count - 1] + 1

    def with_template(self, file: Path) -> "Setup":
        return replace(self, template_file=file)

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
            raise InputError("No row of the data has what this audit needs.")
        settings = self.settings
        first_run = self.target.name == DEFAULT_MODEL and self.table is None and self.levels == (1,)
        self._check_template(items)
        parts = [template] if isinstance(template, str) else template
        return {
            "prompts": {"ask": self._user_template or "\n\n".join(map(builtin, parts))}
            | more_prompts,
            "aliases": self._aliases,
            "constants": {"rubric": settings.rubric} if settings.rubric else {},
            "system": settings.system,
            "decoding": Decoding(
                temperature if settings.temperature is None else settings.temperature,
                settings.max_tokens or (short if first_run else MAX_TOKENS[self.target.route]),
                settings.top_p,
                settings.stop,
                top_logprobs,
            ),
            "seed": settings.seed,
            "draw": settings.draw,
            "levels": self.levels,
        }

    @property
    def columns_shown(self) -> set[str]:
        return {self._aliases.get(name, name) for name in self._variables}

    def shows_choices(self, items: Sequence[Item]) -> bool:
        """Whether the template shows the options as they are placed, not as the file has them."""
        most = max(len(item.choices) for item in items)
        ways = ({"choices"}, {"lettered_options"}, {f"choice_{a}" for a in ascii_lowercase[:most]})
        return self._user_template is None or any(way <= self.columns_shown for way in ways)

    def shows(self, role: str) -> bool:
        """Whether the user's template holds the column that plays this role."""
        column = self.table.find(role) if self.table else None
        return column in {variable_name(variable) for variable in self._variables}

    @cached_property
    def _names(self) -> dict[str, str]:
        """Every name that a template may use, and the field that it stands for."""
        names = {name: role for role in reversed(self._roles) for name in ROLES[role].split()}
        names |= {name: name for name in (self.table.columns if self.table else _STARTER_COLUMNS)}
        # A role's own header must follow the role, or a swapped pair would not be swapped.
        for role in self._roles:
            if self.table and role != "choices" and (column := self.table.find(role)):
                names[column] = role
        return names | {name: name for name in (*self._roles, *_CHOICE_NAMES, "rubric")}

    @property
    def _roles(self) -> tuple[str, ...]:
        return (*_SHOWN, *_GRADING) if self.grades else _SHOWN

    @cached_property
    def _user_template(self) -> str | None:
        if self.template_file is None:
            return None
        return from_user(read_text(self.template_file), self._names) or " "

    @cached_property
    def _variables(self) -> set[str]:
        used = variables(self._user_template or "")
        for name in sorted(used):
            if variable_name(name) not in self._names:
                known = sorted(set(self._names.values()) - _CHOICE_NAMES)
                raise InputError(
                    f"The template uses {quoted(name)}, which the data does not have. "
                    + suggestion(name, known)
                )
        return used

    @cached_property
    def _aliases(self) -> dict[str, str]:
        fields = {name: self._names[variable_name(name)] for name in sorted(self._variables)}
        return {name: field for name, field in fields.items() if name != field}

    def _check_template(self, items: Sequence[Item]) -> None:
        filled = {
            role
            for item in items
            for role in (*_SHOWN, *["candidate"] * self.grades)
            if item.fields.get(role)
        }
        if self._user_template is None:
            # A conversation holds its own question, and a rubric may need none.
            talks = self.grades or all(i.fields.get("answer_a", "").startswith("[") for i in items)
            if self.table and "question" not in filled and not talks:
                self.table.require("question")
            return
        needed = filled - self.columns_shown
        own_columns = set(self.table.mapping.get("choices", "").split(",") if self.table else [""])
        # Labels that all items share may be written out in the template itself.
        shared = len({item.choices for item in items}) == 1 and len(items) > 1
        if not (shared or self.shows_choices(items) or own_columns <= self.columns_shown):
            needed.add("choices")
        if needed:
            name = min(needed)
            raise InputError(
                f"The template {quoted(self.template_file, 200)} leaves out `{name}`, so the model "
                f"would never see it. Add `{{{{ {name} }}}}`."
                + (" Or pass `--column context=`." if name == "context" else "")
            )
