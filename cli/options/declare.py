"""Declaring an option, and giving a command whole groups of them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import typer

Group = Mapping[str, Any]
Command = TypeVar("Command", bound=Callable[..., None])


@dataclass(frozen=True)
class Panel:
    """A heading in `--help`. An option that was not given is None. A flag's metavar is empty."""

    title: str

    def __call__(self, kind: Any, text: str, metavar: str, *names: str) -> Any:
        option = typer.Option(
            *names, help=text, metavar=metavar, rich_help_panel=self.title, show_default=False
        )
        return Annotated[kind | None, option]


def takes(*groups: Group) -> Callable[[Command], Command]:
    """Add the groups' options to a command that ends in `**options`. Its own come first."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        names = {parameter.name for parameter in own}
        added = {
            name: kind for group in groups for name, kind in group.items() if name not in names
        }
        more = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in added.items()
        ]
        command.__signature__ = inspect.Signature([*own, *more])  # type: ignore[attr-defined]
        command.__annotations__ |= added
        return command

    return extend
