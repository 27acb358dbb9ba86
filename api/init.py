"""`voirdire init` as a function."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Unpack

from voirdire.api.schedule import secret_variables
from voirdire.api.settings import InitSettings
from voirdire.client.providers.credentials import may_hold_secret
from voirdire.client.resolve import CONFIG_FILE, checked, refuse_code, validated
from voirdire.errors import InputError
from voirdire.keywords import InitOptions
from voirdire.options import offered
from voirdire.wording import quoted

_HEAD = """\
# Settings for voirdire. Remove the "# " before a line to use it.
# Any option works here under its own name, and a flag beats this file.
# Paths are relative to this file. Keys never go here: name the variable that holds one.
"""
_TAIL = """
## The audits to run where a command names none.
# audits = ["pairwise", "calibration"]

## Several models, for compare and nightly. Each may have any setting of its own.
# [[models]]
# model = "anthropic/claude-haiku-4-5"
# [[models]]
# name = "ours"
# model = "Qwen/Qwen3-8B"
# base_url = "http://localhost:8000/v1"
"""


def init(path: str | Path | None = None, **options: Unpack[InitOptions]) -> Path:
    """Write a commented settings file, with the options given filled in. It replaces nothing."""
    chosen = checked(InitSettings, options)
    settings = validated(InitSettings, {}, chosen, frozenset())
    file = Path(path or settings.config or CONFIG_FILE).expanduser()
    if settings.base_url and may_hold_secret(settings.base_url):
        raise InputError(
            "That URL may hold a secret. Name the key's variable with `--api-key-env`."
        )
    secret_variables(settings)  # Refuses a key given in place of its variable.
    values = settings.model_dump(exclude_unset=True)
    refuse_code(values)
    try:
        with file.open("x", encoding="utf-8") as new:
            new.write("".join([_HEAD, *_lines(values, file.parent), _TAIL]))
    except FileExistsError:
        message = f"{quoted(file, 200)} exists. Edit it, or name another with `--config`."
        raise InputError(message) from None
    return file


def _lines(values: dict[str, Any], home: Path) -> Iterator[str]:
    for name, option in offered(InitSettings).items():
        if option.example is not None:
            line = f"{name} = {_toml(values.get(name, option.example), home)}"
            yield f"\n## {option.help}\n{line if name in values else f'# {line}'}\n"


def _toml(value: object, home: Path) -> str:
    if isinstance(value, dict):
        entries = (f"{_toml(key, home)} = {_toml(part, home)}" for key, part in value.items())
        return f"{{ {', '.join(entries)} }}"
    if isinstance(value, Path):
        value = Path(os.path.relpath(value.expanduser(), home)).as_posix()
    return json.dumps(value, ensure_ascii=False)
