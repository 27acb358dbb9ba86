"""`voirdire schedule` as a function."""

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, Unpack

from voirdire.api.settings import ScheduleSettings
from voirdire.audits.catalog import AUDITS, find_audit
from voirdire.client.extras import variable_of
from voirdire.client.providers.credentials import VARIABLE, may_hold_secret, public_url
from voirdire.client.resolve import given
from voirdire.client.settings import Endpoint, endpoint_of
from voirdire.errors import InputError
from voirdire.keywords import ScheduleOptions
from voirdire.options import declared, flags
from voirdire.reports.schedules import KINDS, UNIT, WHEELS, Schedule
from voirdire.wording import quoted, suggestion
from voirdire.workflows.nightly.settings import NightlySettings
from voirdire.workflows.run.choosing import refuse_idle
from voirdire.workflows.run.models import each_model

_HISTORY = "voirdire-history"


def schedule(
    kind: str = "cron", *audits: str, **options: Unpack[ScheduleOptions]
) -> dict[str, str]:
    """By file name, the text that runs `nightly` with these options: cron, systemd or github."""
    if kind not in KINDS:
        raise InputError(f"There is no schedule {quoted(kind)}. {suggestion(kind, list(KINDS))}")
    texts = KINDS[kind](job_of(kind, audits, options))
    if out := options.get("out"):
        Path(out).mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            file = Path(out, name)
            # The other files bear Voirdire's name.
            if name == "crontab" and file.exists() and not _is_ours(file):
                raise InputError(f"{quoted(file, 200)} has other lines. Choose another `--out`.")
            file.write_text(text, "utf-8")
    return texts


def _is_ours(crontab: Path) -> bool:
    return all(UNIT.encode() in line for line in crontab.read_bytes().splitlines() if line.strip())


def job_of(kind: str, audits: Sequence[str], options: Mapping[str, Any]) -> Schedule:
    every = each_model(ScheduleSettings, options)
    first = every[0]
    for name in audits:
        find_audit(name)
    # Which audits the data supports is not known before the night.
    refuse_idle(first, audits or first.audits or list(AUDITS))
    passed = {k: v for k, v in given(options).items() if k not in ScheduleSettings.command.unfiled}
    if not first.history:
        passed["history"] = _HISTORY
    if "extra_header" in passed and not all(map(variable_of, first.extra_header.values())):
        raise InputError(
            "A schedule cannot hold a header's value. Write `--extra-header 'NAME=$VAR'`."
        )
    known = declared(ScheduleSettings)
    words = [*audits, *(word for k, value in passed.items() for word in flags(k, value, known[k]))]
    for word in words:
        if (url := re.search(r"https?://\S+$", word)) and may_hold_secret(url[0]):
            raise InputError(
                "A URL here may hold a secret. Put its key in `--api-key-env`, or the URL "
                "in the settings file."
            )
    if kind == "github":
        words = [os.path.relpath(w) if Path(w).is_relative_to(Path.cwd()) else w for w in words]
    if not all(text.isprintable() for text in (*words, str(Path.cwd()), str(first.env_file))):
        raise InputError(
            "A schedule cannot hold a line break. Put that setting in the settings file."
        )
    local = any(
        (settings.model or "local/").removeprefix("judge/").startswith("local/")
        for settings in every
    )
    hour, minute = map(int, first.at.split(":"))
    return Schedule(
        arguments=words,
        hour=hour,
        minute=minute,
        version=distribution("voirdire").version,
        history=os.path.relpath(first.history or _HISTORY),
        secrets=sorted({name for settings in every for name in secret_variables(settings)}),
        python=sys.executable,
        folder=Path.cwd(),
        env_file=first.env_file.expanduser().absolute(),
        installs=[[first.requirement]]
        if first.requirement
        else _installs("[local]" if local else ""),
        may_spend=bool(first.max_cost or first.max_calls or first.yes),
    )


def secret_variables(settings: NightlySettings) -> list[str]:
    named = [settings.webhook_env] if settings.webhook_env else []
    filtering = Endpoint(
        model=settings.filter_model,
        base_url=settings.filter_base_url,
        api_key_env=settings.filter_api_key_env,
    )
    grading = endpoint_of(settings.grader or "none")
    # A name with no provider is another model of the same server.
    grading = grading if grading.api_key_env or "/" in str(grading.model) else settings
    for end in (settings, filtering, grading, *settings.panel_models.values()):
        provider = (end.model or "local").removeprefix("judge/").partition("/")[0]
        if end.api_key_env or not (end.base_url or provider in ("local", "python")):
            named.append(end.api_key_env or f"{provider.upper()}_API_KEY")
        named += filter(None, map(variable_of, end.extra_header.values()))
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
