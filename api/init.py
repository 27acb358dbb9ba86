"""`voirdire init` as a function."""

import json
import os
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from voirdire.api.schedule import secret_variables
from voirdire.audits.base.settings import Settings
from voirdire.client.providers.credentials import may_hold_secret
from voirdire.errors import InputError
from voirdire.wording import quoted
from voirdire.workflows.run.resolve import CONFIG_FILE, given


def init(path: str | Path = CONFIG_FILE, **options: Any) -> Path:
    """Write a commented settings file, with the options given filled in. It replaces nothing."""
    file, chosen = Path(path).expanduser(), given(options)
    settings = Settings.model_validate(
        {k: v for k, v in chosen.items() if k in Settings.model_fields}
    )
    if settings.base_url and may_hold_secret(settings.base_url):
        raise InputError(
            "That URL may hold a secret. Name the key's variable with `--api-key-env`."
        )
    secret_variables(settings)  # Refuses a key given in place of its variable.
    text = files("voirdire.reports").joinpath("settings.toml").read_text("utf-8")
    for name, value in chosen.items():
        if isinstance(getattr(settings, name, None), Path):
            value = Path(os.path.relpath(Path(value).expanduser(), file.parent)).as_posix()
        line = f"{name} = {json.dumps(value, ensure_ascii=False)}"
        text, found = re.subn(
            rf"^# {re.escape(name)} = .*", line.replace("\\", r"\\"), text, count=1, flags=re.M
        )
        if not found:
            raise InputError(f"`init` does not fill in {quoted(name)}. Add it to the file.")
    try:
        with file.open("x", encoding="utf-8") as new:
            new.write(text)
    except FileExistsError:
        raise InputError(
            f"{quoted(file, 200)} exists. Edit it, or name another with `--config`."
        ) from None
    return file
