"""Every setting, validated once. A flag beats `voirdire.toml`, which beats the default."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import BeforeValidator, Field, ValidationError

from voirdire.audits.cct.settings import Editing, Mentions
from voirdire.audits.compare.settings import Comparing
from voirdire.audits.data.settings import Reading
from voirdire.audits.data.text import read_text
from voirdire.audits.fairness_settings import Fairness
from voirdire.audits.fields import PRIVATE, Names, Share, Strict, assignments, listed, split
from voirdire.audits.judging.settings import Guarantee, Judging
from voirdire.audits.nightly.settings import Watching
from voirdire.audits.running import Endpoint, Running
from voirdire.audits.wording import quoted
from voirdire.errors import InputError
from voirdire.judge.confidence import Form, Method
from voirdire.judge.functions import name_of
from voirdire.judge.prices import Price

Size = Literal["tiny", "small", "medium", "full"]

CONFIG_FILE = Path("voirdire.toml")
_Stop = Annotated[str, Field(min_length=1)]


def _price(value: object) -> object:
    """`3,15`: dollars a million tokens in and out, and perhaps for cached ones."""
    parts = split(value)
    if not isinstance(parts, list | tuple):
        return value
    if len(parts) not in (2, 3) or not all(0 <= float(part) < 1e6 for part in parts):
        raise ValueError("write dollars a million tokens as IN,OUT")
    sent, written, *cached = map(float, parts)
    return Price(sent, written, cached[0] if cached else sent)


def _templates(value: object) -> object:
    value = listed(value)
    if not isinstance(value, list | tuple):
        return value
    files: dict[str, str] = {}
    for entry in map(str, value):
        audit, sign, file = entry.partition("=")
        files |= {audit: file} if sign and audit.isalpha() else {"": entry}
    return files


class Tolerances(Strict):
    ece: Share = 0.05
    position: Share = 0.05
    wqd: Share = 0.05
    cct: Share = 0.1
    group_gap: Share = 0.05
    probe: Share = 0.05
    leniency: Share = 0.05
    template: Share = 0.05
    # From here up a model counts as accurate. It places the model in a quadrant, and is no check.
    accuracy: Share = 0.8


class Analysis(Mentions, Guarantee):
    """Settings that change how stored replies are read and shown. They cost no calls."""

    tolerance: Annotated[Tolerances, BeforeValidator(assignments)] = Tolerances()
    verdict_pattern: Annotated[str | None, PRIVATE] = None
    group_by: Names = ()
    binning: Literal["equal-width", "equal-mass"] = "equal-width"
    target_error: Share = 0.1
    price: Annotated[Price, BeforeValidator(_price)] | None = None
    hide_text: bool = False


class Settings(
    Comparing, Judging, Watching, Editing, Fairness, Running, Reading, Endpoint, Analysis
):
    data: Annotated[Path | list[dict[str, Any]] | None, PRIVATE] = None
    level: Annotated[int, Field(ge=1, le=5)] | None = None
    size: Size | None = None
    limit: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    template: Annotated[dict[str, Path], BeforeValidator(_templates), PRIVATE] = {}
    system: Annotated[str | None, PRIVATE] = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    stop: Annotated[tuple[_Stop, ...], BeforeValidator(listed), PRIVATE] = ()
    samples: Annotated[int, Field(ge=1, le=256)] | None = None
    confidence: Annotated[tuple[Method, ...], BeforeValidator(split)] = ()
    rating_form: Form = "follow_up"
    shots: Annotated[int, Field(ge=0, le=50)] = 0
    seed: int = 0
    draw: Annotated[int, Field(ge=0)] = 0
    balance: bool = False
    # Those to run when the command names none.
    audits: Names = ()

    def with_defaults(self, **defaults: Any) -> Self:
        """For settings not given. They do not count as chosen, so a model may refuse them."""
        unset = {k: v for k, v in defaults.items() if k not in self.model_fields_set}
        chosen = self.model_fields_set | unset.keys() - {"temperature", "top_p", "max_tokens"}
        return self.model_construct(chosen, **(dict(self) | unset))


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


def suggestion(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name, known, 1)
    return f"Did you mean {quoted(close[0])}?" if close else f"Known: {', '.join(known)}."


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
    if isinstance(templates := _templates(table.get("template")), dict):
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
