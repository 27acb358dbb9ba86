"""Declaring an option. Its flag, help, keyword, line in a settings file and refusal follow."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from voirdire.errors import InputError
from voirdire.wording import enumerated

G = TypeVar("G", bound="Group")
# The headings that come first. Those of single audits and commands follow.
_PANELS = ("Model", "Items", "Data", "Prompts and decoding", "Reading replies", "Running")


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


@dataclass(frozen=True)
class Option:
    """Stands in a field's `Annotated`. The field gives the type, the default and the bounds."""

    help: str
    metavar: str = ""
    # The audits on which it has an effect, if not all. `analyze:cisc` and `audit:cisc` tell
    # recorded rows from a live run.
    audits: str = ""
    # Whether `--help` shows it first.
    common: bool = False
    # Whether it holds the user's words or names their files, which `--hide-text` leaves out.
    private: bool = False
    # Whether a run keeps it. Those that have no bearing on results are not kept.
    stored: bool = True
    # With one, `voirdire init` lists it.
    example: object = None
    short: str = ""
    # The type of its Python keyword, where that takes more than the field's type suggests.
    keyword: str = ""
    # Its stored value as flags give it, where that is not the value itself.
    spell: Callable[[Any], object] | None = None
    panel: str = ""

    def serves(self, audits: Collection[str]) -> bool:
        return not self.audits or not set(self.audits.split()).isdisjoint(audits)


@dataclass(frozen=True)
class Command:
    """How a command departs from the groups that its settings inherit."""

    without: Collection[str] = ()
    # The options that it takes from no settings file.
    unfiled: Collection[str] = ()
    # Those that it takes once for each model.
    repeated: Collection[str] = ()
    helps: Mapping[str, str] = field(default_factory=dict)


class Group(Strict):
    """Options that belong together. A command's settings inherit the groups that it takes."""

    # Its heading in `--help`, and what holds for each option that it declares.
    panel: ClassVar[str] = ""
    serves: ClassVar[str] = ""
    stored: ClassVar[bool] = True

    command: ClassVar[Command] = Command()

    # The options given as flags or keywords. A settings file may serve other audits too.
    given: frozenset[str] = Field(default=frozenset(), exclude=True)

    def part(self, group: type[G]) -> G:
        """These settings as another group, with its defaults for the options that they lack."""
        if isinstance(self, group):
            return self
        shared = self.model_fields_set & group.model_fields.keys()
        return group.model_construct(shared, **{name: getattr(self, name) for name in shared})

    def with_defaults(self, **defaults: Any) -> Self:
        """For settings not given. They do not count as chosen, so a model may refuse them."""
        unset = {k: v for k, v in defaults.items() if k not in self.model_fields_set}
        chosen = self.model_fields_set | unset.keys() - {"temperature", "top_p", "max_tokens"}
        return self.model_construct(chosen, **(dict(self) | unset))

    def refuse_idle(self, audits: Collection[str]) -> None:
        """An option that changes nothing would look, in the report, as if it had been applied."""
        for name, option in self._given():
            if not option.serves(audits):
                ran = [f"`{audit}`" for audit in audits if ":" not in audit]
                uses = [f"`{use.replace(':', ' ')}`" for use in option.audits.split()]
                raise InputError(
                    f"`{flag(name)}` has no effect on {enumerated(ran, 'or')}. "
                    f"It is for {enumerated(uses, 'and')}."
                )

    def refuse(self, *names: str, why: str) -> None:
        """For options that these very data leave no use for."""
        for name in filter(self.given.__contains__, names):
            raise InputError(f"`{flag(name)}` has no effect here: {why}.")

    def _given(self) -> Iterator[tuple[str, Option]]:
        for name, option in declared(type(self)).items():
            if name in self.given:
                yield name, option
            if isinstance(inner := getattr(self, name), Group):
                parts = declared(type(inner)).items()
                yield from ((f"{name} {k}", o) for k, o in parts if f"{name} {k}" in self.given)


@cache
def declared(kind: type[Group]) -> dict[str, Option]:
    """Every option of these settings."""
    found = {}
    for group in reversed([one for one in kind.__mro__ if issubclass(one, Group)]):
        own = vars(group)
        for name in filter(kind.model_fields.__contains__, own.get("__annotations__", ())):
            for option in kind.model_fields[name].metadata:
                if isinstance(option, Option):
                    found[name] = replace(
                        option,
                        help=kind.command.helps.get(name, option.help),
                        audits=option.audits or own.get("serves", ""),
                        stored=option.stored and own.get("stored", True),
                        panel=option.panel or own.get("panel", ""),
                    )
    return found


def offered(kind: type[Group]) -> dict[str, Option]:
    """Those that a command takes, in the order in which they are shown."""
    taken = [entry for entry in declared(kind).items() if entry[0] not in kind.command.without]
    places = {panel: place - len(_PANELS) for place, panel in enumerate(_PANELS)}
    return dict(sorted(taken, key=lambda entry: places.get(entry[1].panel, 0)))


def flag(name: str) -> str:
    first, space, rest = name.partition(" ")
    return f"--{first.replace('_', '-')}{space}{rest}"


def flags(name: str, value: Any, option: Option) -> list[str]:
    """The words that give an option its value."""
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    if option.spell and not isinstance(value, str):
        value = option.spell(value)
    if isinstance(value, Mapping):
        value = [f"{key}={part}" if key else part for key, part in value.items()]
    values = value if isinstance(value, list | tuple) else [value]
    return [word for part in values for word in (flag(name), str(part))]


def listed(value: object) -> object:
    return [value] if isinstance(value, str | Path) else value


def split(value: object) -> object:
    """`a,b`, a repeated flag, or a list whose entries are taken whole."""
    if isinstance(value, list | tuple) and len(value) == 1 and isinstance(value[0], str):
        value = value[0]
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


def assignments(value: object) -> object:
    """`["role=header"]`, as flags give it, or a mapping."""
    value = listed(value)
    if not isinstance(value, list | tuple):
        return value
    if not all("=" in str(entry) for entry in value):
        raise ValueError("write NAME=VALUE")
    parts = (str(entry).partition("=") for entry in value)
    return one_each([(name.strip(), given.strip()) for name, _, given in parts])


def one_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if found.setdefault(name, value) != value:
            what = f"`{name}`" if name else "it"
            raise ValueError(f"{what} is given twice, and the second would replace the first")
    return found


Names = Annotated[tuple[str, ...], BeforeValidator(split)]
Share = Annotated[float, Field(gt=0, lt=1)]
