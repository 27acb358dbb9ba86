"""Who is to hear of a night. That must be known even when its other settings are at fault."""

import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voirdire.client.resolve import CONFIG_FILE, given
from voirdire.data.text import read_text
from voirdire.errors import InputError
from voirdire.workflows.nightly.settings import NightlySettings
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.manifest import Manifest
from voirdire.workflows.run.models import each_model, folder_name, label_of


@dataclass(frozen=True)
class Recipients:
    junit: Path | None
    webhook_env: str | None
    hide_text: bool
    # By the model's name, where its report is copied to, if anywhere.
    outs: dict[str, Path | None]

    def unfinished(self, name: str, headline: str, cause: str) -> Outcome:
        """What stands for a night that has no result."""
        manifest = Manifest(command="nightly", options={}, stopped=cause)
        if self.hide_text:
            manifest.options["hide_text"] = True
        return Outcome(
            folder=Path(os.devnull),
            manifest=manifest,
            results={},
            subject=name,
            headline=(headline, "It is neither a pass nor a regression."),
            facts={"status": "incomplete"},
        )


def recipients(options: Mapping[str, Any]) -> Recipients:
    config = Path(options.get("config") or CONFIG_FILE)
    filed: dict[str, Any] = {}
    with suppress(InputError, tomllib.TOMLDecodeError):
        filed = {k.replace("-", "_"): v for k, v in tomllib.loads(read_text(config)).items()}
    chosen = given(options)

    def path(name: str) -> Path | None:
        value, home = (chosen[name], Path()) if name in chosen else (filed.get(name), config.parent)
        return home / Path(value).expanduser() if isinstance(value, str | Path) else None

    every: list[tuple[str, Path | None]] = [("the model", path("out"))]
    with suppress(InputError):
        every = [(label_of(one), one.out) for one in each_model(NightlySettings, options)]
    outs = {name: out and out.expanduser() for name, out in every}
    if len(outs) > 1:
        outs = {name: out and out / folder_name(name) for name, out in outs.items()}
    variable = (filed | chosen).get("webhook_env")
    return Recipients(
        junit=path("junit"),
        webhook_env=str(variable) if variable else None,
        hide_text=bool((filed | chosen).get("hide_text")),
        outs=outs,
    )
