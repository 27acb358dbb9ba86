"""From options to a command's settings. A flag beats `voirdire.toml`, which beats the default."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from voirdire.client.settings import Calling, Endpoint
from voirdire.data.settings import by_audit
from voirdire.data.text import read_text
from voirdire.errors import InputError
from voirdire.keywords import COMMANDS_OF, FILED
from voirdire.options import Group, assignments, declared, flag, split
from voirdire.wording import enumerated, name_of, quoted, suggestion, within_sentence

CONFIG_FILE = Path("voirdire.toml")
NO_CONFIG = Path("none")
G = TypeVar("G", bound=Group)
_MERGED = ("tolerance", "column", "margin")


def resolve(kind: type[G], options: Mapping[str, Any], own: Mapping[str, Any] | None = None) -> G:
    """Options that are None or empty were not given. `own` are one model's, from a table."""
    chosen = checked(kind, options)
    config = Path(chosen.get("config", CONFIG_FILE))
    reads = "config" in chosen or ("config" in kind.model_fields and config.is_file())
    filed = _taken(kind, _read_config(config, kind)) if reads and config != NO_CONFIG else {}
    named = frozenset(chosen)
    chosen = _taken(kind, _known(own or {})) | chosen
    if "data" in chosen:
        chosen["data"] = as_rows(chosen["data"])
    if callable(chosen.get("model")) and "function" in kind.model_fields:
        chosen |= _called(chosen["model"])
    # The file's server and key belong to the file's model, and go to no other.
    if "base_url" in chosen:
        moved = chosen["base_url"] != filed.get("base_url")
    else:
        moved = "model" in filed and chosen.get("model", filed["model"]) != filed["model"]
    if moved:
        left = ["base_url", "api_key_env"]
        if filed.keys() & {"model", "base_url"}:
            left.append("extra_header")
        filed = {k: v for k, v in filed.items() if k not in left}
    return validated(kind, filed, chosen, named)


def checked(kind: type[Group], options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, if this command takes them all."""
    chosen = given(options)
    for name in chosen:
        if name not in COMMANDS_OF:
            raise InputError(
                f"Unknown option {quoted(name)}. {suggestion(name, list(COMMANDS_OF))}"
            )
        if name in kind.command.without or name not in kind.model_fields:
            commands = enumerated([f"`{command}`" for command in COMMANDS_OF[name].split()], "and")
            raise InputError(f"`{flag(name)}` has no effect here. It is for {commands}.")
    return chosen


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    unset = {k for k, v in options.items() if v is None or (isinstance(v, tuple) and not v)}
    return {name: value for name, value in options.items() if name not in unset}


def amended(settings: G, chosen: dict[str, Any]) -> G:
    own = {name: getattr(settings, name) for name in settings.model_fields_set}
    return validated(type(settings), own, chosen, settings.given.union(chosen))


def validated(
    kind: type[G], earlier: dict[str, Any], chosen: dict[str, Any], named: frozenset[str]
) -> G:
    """`chosen` overrides `earlier`. `named` are those that the user gave for this very command."""
    merged = earlier | chosen
    for name in chosen.keys() & _MERGED:
        try:
            tables: Any = [assignments(earlier.get(name, {})), assignments(chosen[name])]
            merged[name] = {**tables[0], **tables[1]}
        except (ValueError, TypeError) as error:
            why = error if isinstance(error, ValueError) else "write NAME=VALUE"
            raise InputError(f"`{flag(name)}`: {why}.") from None
        named |= {f"{name} {key}" for key in tables[1] if name in named}
    try:
        return kind.model_validate(merged | {"given": named})
    except ValidationError as error:
        raise InputError(_explain(error, kind)) from None


def as_rows(data: Any) -> Any:
    """A pandas frame as a list of dicts. A named index, such as the ids, is a column too."""
    if data is None or isinstance(data, str | os.PathLike | list):
        return data
    import pandas as pd

    if not isinstance(data, pd.DataFrame):
        return data
    return (data.reset_index() if any(data.index.names) else data).to_dict("records")


def _called(function: Any) -> dict[str, Any]:
    own = getattr(function, "settings", None)
    if not isinstance(own, Calling):
        return {"function": function, "model": f"python/{name_of(function)}"}
    # A judge brings its own server and key.
    served = {name: getattr(own, name) for name in declared(Endpoint)}
    return served | {"function": function, "model": name_of(function)}


def _taken(kind: type[Group], table: Mapping[str, Any]) -> dict[str, Any]:
    """A settings file also holds keys for other commands."""
    taken = kind.model_fields.keys() - {*kind.command.without, *kind.command.unfiled}
    return {name: value for name, value in table.items() if name in taken}


def _known(table: Mapping[str, Any]) -> Mapping[str, Any]:
    for name in table.keys() - FILED:
        raise InputError(f"Unknown setting {quoted(name)}. {suggestion(name, sorted(FILED))}")
    return table


def _read_config(path: Path, kind: type[Group]) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{quoted(path, 200)} is not valid TOML: {error}.") from None
    return _located(table, path.parent, kind)


def refuse_code(table: Mapping[str, Any]) -> None:
    """A settings file comes with any folder, and reading one must run no code."""
    if str(table.get("model")).startswith("python/") or ":" in str(table.get("tools")):
        raise InputError(
            "A settings file cannot name Python code, since reading one must run none. Pass that "
            "as a flag to each command."
        )


def _located(table: Mapping[str, Any], home: Path, kind: type[Group]) -> dict[str, Any]:
    """Paths in a settings file are relative to it, wherever the command is run."""
    table = {name.replace("-", "_"): value for name, value in table.items()}
    refuse_code(table)
    for name, value in _known(table).items():
        field = kind.model_fields.get(name)
        if field and Path in get_args(field.annotation) and isinstance(value, str):
            table[name] = home / Path(value).expanduser()
    try:
        templates = by_audit(table.get("template"))
    except ValueError as error:
        raise InputError(f"`template`: {error}.") from None
    if isinstance(templates, dict):
        table["template"] = {
            k: home / v if isinstance(v, Path) else v for k, v in templates.items()
        }
    if isinstance(formats := split(table.get("formats")), list):
        table["formats"] = [str(home / str(f)) if Path(str(f)).suffix else f for f in formats]
    if isinstance(models := table.get("models"), list):
        table["models"] = [_located(m, home, kind) if isinstance(m, dict) else m for m in models]
    return table


def _explain(error: ValidationError, kind: type[Group]) -> str:
    problem = error.errors()[0]
    name, *inner = map(str, problem["loc"])
    group = kind.model_fields[name].default
    if problem["type"] == "extra_forbidden" and isinstance(group, Group):
        hint = suggestion(inner[-1], list(declared(type(group))))
        return f"Unknown setting {quoted(f'{name}.{inner[-1]}')}. {hint}"
    reason = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "string_pattern_mismatch":
        reason = f"write it as {declared(kind)[name].metavar}"
    return f"`{flag(name)}`: {within_sentence(reason)}."
