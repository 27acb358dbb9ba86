"""A command's flags, from the options that its settings declare."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from voirdire.api.settings import COMMANDS
from voirdire.options import Group, Option, flag, offered
from voirdire.wording import enumerated


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command that ends in `**options` the flags of its settings. One not given is None."""
    kind = COMMANDS[command.__name__]
    *own, _ = inspect.signature(command).parameters.values()
    keyword = inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter(name, keyword, default=None, annotation=_flag(kind, name, option))
        for name, option in offered(kind).items()
    ]
    arguments = [one for one in own if one.kind != keyword]
    flagged = update_wrapper(lambda **values: command(**values), command)
    flagged.__signature__ = inspect.Signature([*arguments, *added, *own[len(arguments) :]])  # type: ignore[attr-defined]
    return flagged


def _flag(kind: type[Group], name: str, option: Option) -> Any:
    field = kind.model_fields[name]
    parts = leaves(field.annotation)
    many = name in kind.command.repeated or ... in parts or get_origin(field.annotation) is dict
    plain = next((one for one in (bool, int, float) if parts == [one]), str)
    names = [f"{flag(name)}/{flag(f'no_{name}')}" if plain is bool else flag(name)]
    if option.short:
        names = [flag(name), option.short]
    declared = typer.Option(
        *names,
        help=_help(option, field),
        metavar=option.metavar,
        rich_help_panel=None if option.common else option.panel or None,
        show_default=False,
    )
    return Annotated[(list[str] if many else plain) | None, declared]


def leaves(annotation: Any) -> list[Any]:
    """The plain types and literal values that a type is made of."""
    inner = (
        get_args(annotation)[:1] if get_origin(annotation) is Annotated else get_args(annotation)
    )
    if get_origin(annotation) is Literal:
        return list(inner)
    found = [leaf for one in inner for leaf in leaves(one)] if inner else [annotation]
    return [leaf for leaf in found if leaf is not type(None)]


def _help(option: Option, field: FieldInfo) -> str:
    """With the choices, the bounds and the default that the field has."""
    words = [leaf for leaf in leaves(field.annotation) if isinstance(leaf, str)]
    bounds = {k: getattr(one, k) for one in field.metadata for k in ("ge", "le") if hasattr(one, k)}
    sentences = [option.help]
    if len(words) > 1:
        sentences.append(f"Takes {enumerated(words, 'or')}.")
    if len(bounds) == 2:
        sentences.append(f"From {bounds['ge']:,} to {bounds['le']:,}.")
    if field.default is True:
        sentences.append("Default: on.")
    elif option.metavar and not isinstance(field.default, Group | tuple | dict | None):
        sentences.append(f"Default: {field.default}.")
    return " ".join(sentences)
