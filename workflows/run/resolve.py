"""From options to `Settings`. A flag beats `voirdire.toml`, which beats the default."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError

from voirdire.audits.base.settings import Analysis, Settings, by_audit
from voirdire.audits.base.tolerances import Tolerances
from voirdire.client.functions import name_of
from voirdire.data.text import read_text
from voirdire.errors import InputError
from voirdire.options import assignments, split
from voirdire.wording import quoted, suggestion

CONFIG_FILE = Path("voirdire.toml")
A = TypeVar("A", bound=Analysis)


def resolve(options: Mapping[str, Any]) -> Settings:
    """Options that are None or empty were not given. `config` names the settings file."""
    chosen = given(options)
    config = Path(chosen.pop("config")) if "config" in chosen else None
    stored = _read_config(config or CONFIG_FILE) if config or CONFIG_FILE.is_file() else {}
    if "data" in chosen:
        chosen["data"] = as_rows(chosen["data"])
    if callable(function := chosen.get("model")):
        # A judge brings its own server and key.
        own = getattr(function, "settings", None)
        chosen["function"] = function
        if isinstance(own, Settings):
            chosen["model"] = name_of(function)
            chosen |= {"base_url": own.base_url, "api_key_env": own.api_key_env}
        else:
            chosen["model"] = f"python/{name_of(function)}"
    # The file's server and key belong to the file's model, and go to no other.
    if "base_url" in chosen:
        moved = chosen["base_url"] != stored.get("base_url")
    else:
        moved = "model" in stored and chosen.get("model", stored["model"]) != stored["model"]
    if moved:
        stored = {k: v for k, v in stored.items() if k not in ("base_url", "api_key_env")}
    return _validate(Settings, stored, chosen)


def amended(settings: Settings, options: Mapping[str, Any]) -> Settings:
    own = {name: getattr(settings, name) for name in settings.model_fields_set}
    return _validate(Settings, own, given(options))


def as_rows(data: Any) -> Any:
    """A pandas frame as a list of dicts. A named index, such as the ids, is a column too."""
    if not hasattr(data, "to_dict"):
        return data
    return (data.reset_index() if any(data.index.names) else data).to_dict("records")


def reanalysis(stored: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """A run's options, with those that cost no calls overridden."""
    own = {name: stored[name] for name in Analysis.model_fields if name in stored}
    analysis = _validate(Analysis, own, given(options))
    return {**stored, **analysis.model_dump(mode="json", exclude_unset=True)}


def _validate(kind: type[A], stored: dict[str, Any], chosen: dict[str, Any]) -> A:
    merged = stored | chosen
    try:
        for name in {"tolerance", "column", "margin"} & stored.keys() & chosen.keys():
            both: Any = [assignments(stored[name]), assignments(chosen[name])]
            merged[name] = both[0] | both[1]
        return kind(**merged)
    except ValidationError as error:
        raise InputError(_explain(error, kind)) from None
    except (ValueError, TypeError):
        raise InputError("`--column` and `--tolerance` take NAME=VALUE.") from None


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    unset = {k for k, v in options.items() if v is None or (isinstance(v, tuple) and not v)}
    return {name: value for name, value in options.items() if name not in unset}


def _read_config(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{quoted(path, 200)} is not valid TOML: {error}.") from None
    return _located(table, path.parent)


def _located(table: Mapping[str, Any], home: Path) -> dict[str, Any]:
    """Paths in a settings file are relative to it, wherever the command is run."""
    table = {name.replace("-", "_"): value for name, value in table.items()}
    # A settings file comes with any folder, and reading one must run no code.
    if (
        str(table.get("model")).startswith("python/")
        or ":" in str(table.get("tools"))
        or "function" in table
    ):
        raise InputError("A settings file cannot name Python code. Pass that as a flag.")
    for name, field in Settings.model_fields.items():
        is_file = Path in get_args(field.annotation) and name != "template"
        if is_file and isinstance(table.get(name), str):
            table[name] = home / Path(table[name]).expanduser()
    if isinstance(templates := by_audit(table.get("template")), dict):
        table["template"] = {audit: home / str(file) for audit, file in templates.items()}
    if isinstance(formats := split(table.get("formats")), list):
        table["formats"] = [str(home / str(f)) if Path(str(f)).suffix else f for f in formats]
    if isinstance(models := table.get("models"), list):
        table["models"] = [_located(one, home) if isinstance(one, dict) else one for one in models]
    return table


def _explain(error: ValidationError, kind: type[Analysis]) -> str:
    problem = error.errors()[0]
    place = [str(part) for part in problem["loc"]]
    if problem["type"] == "extra_forbidden":
        known = list((Tolerances if len(place) > 1 else kind).model_fields)
        return f"Unknown setting {quoted('.'.join(place))}. {suggestion(place[-1], known)}"
    reason = problem["msg"].removeprefix("Value error, ")
    return f"`--{place[0].replace('_', '-')}`: {reason[0].lower()}{reason[1:]}."
