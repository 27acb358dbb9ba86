"""`voirdire schedule` as a function."""

import json
import os
import re
import sys
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from voirdire.audits.base.settings import Settings
from voirdire.audits.catalog import find_audit
from voirdire.audits.judging.survey import panel_of
from voirdire.client.providers.credentials import VARIABLE, may_hold_secret, public_url
from voirdire.client.settings import Endpoint
from voirdire.errors import InputError
from voirdire.reports.provenance import flags
from voirdire.reports.schedules import KINDS, Job
from voirdire.wording import quoted, suggestion
from voirdire.workflows.run.models import each_model
from voirdire.workflows.run.resolve import given

ENV_FILE = "~/.config/voirdire/env"
WHEELS = "wheels"
_HISTORY = "voirdire-history"


def schedule(kind: str = "cron", *audits: str, **options: Any) -> dict[str, str]:
    """By file name, the text that runs `nightly` with these options: `cron`, `systemd` or `github`.

    `at` is the time, as in `03:17`; `env_file` holds the keys; `requirement` is what pip installs.
    """
    if kind not in KINDS:
        raise InputError(f"There is no schedule {quoted(kind)}. {suggestion(kind, list(KINDS))}")
    return KINDS[kind](job(audits, portable=kind == "github", **given(options)))


def job(
    audits: Sequence[str],
    *,
    portable: bool,
    at: str = "03:17",
    env_file: str = ENV_FILE,
    requirement: str | None = None,
    **options: Any,
) -> Job:
    if not (time := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", at)):
        raise InputError("`--at` takes a time such as `03:17`.")
    every = each_model(options)
    for name in audits:
        find_audit(name)
    if not every[0].history:
        options["history"] = _HISTORY
    history = options.get("history") or every[0].history or _HISTORY
    words = [*audits, *(word for name, value in options.items() for word in flags(name, value))]
    for word in words:
        if (url := re.search(r"https?://\S+$", word)) and may_hold_secret(url[0]):
            raise InputError(
                "A URL here may hold a secret. Put its key in `--api-key-env`, or the URL "
                "in the settings file."
            )
    if portable:
        words = [os.path.relpath(w) if Path(w).is_relative_to(Path.cwd()) else w for w in words]
    if not all(text.isprintable() for text in (*words, str(Path.cwd()), str(env_file))):
        raise InputError(
            "A schedule cannot hold a line break. Put that setting in the settings file."
        )
    local = any(
        (settings.model or "local/").removeprefix("judge/").startswith("local/")
        for settings in every
    )
    return Job(
        words,
        int(time[1]),
        int(time[2]),
        distribution("voirdire").version,
        os.path.relpath(history),
        sorted({name for settings in every for name in secret_variables(settings)}),
        sys.executable,
        Path.cwd(),
        Path(env_file).expanduser().absolute(),
        [[requirement]] if requirement else _installs("[local]" if local else ""),
    )


def secret_variables(settings: Settings) -> list[str]:
    named = [settings.webhook_env] if settings.webhook_env else []
    filtering = Endpoint(
        model=settings.filter_model,
        base_url=settings.filter_base_url,
        api_key_env=settings.filter_api_key_env,
    )
    for end in (settings, filtering, *panel_of(settings).values()):
        provider = (end.model or "local").removeprefix("judge/").partition("/")[0]
        if end.api_key_env or not (end.base_url or provider in ("local", "python")):
            named.append(end.api_key_env or f"{provider.upper()}_API_KEY")
    if not all(map(VARIABLE.fullmatch, named)):  # It may be a key, so it is not echoed.
        raise InputError("`--api-key-env` and `--webhook-env` take a variable's name, in capitals.")
    return named


def _installs(extras: str) -> list[list[str]]:
    """The workflow holds keys, so it looks in an index only if this copy came from one."""
    installed = distribution("voirdire")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        source = f"{vcs['vcs']}+{public_url(origin['url'])}@{vcs['commit_id']}"
        return [[f"voirdire{extras} @ {source}"]]
    own = ["--no-index", "--no-deps", "--find-links", WHEELS, f"voirdire=={installed.version}"]
    return [*([own] if origin else []), [f"voirdire{extras}=={installed.version}"]]
