"""A model's history: its baselines and its nights. Every file is replaced whole, under a lock."""

import hashlib
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from voirdire.changes import changed
from voirdire.client.store import RunFolder, held
from voirdire.data.template import template_text
from voirdire.data.text import read_bytes
from voirdire.errors import InputError, ProviderError
from voirdire.files import write_whole
from voirdire.judge.fit import load_fit
from voirdire.options import declared
from voirdire.prompts.template import content_hash
from voirdire.stats.estimate import Estimate
from voirdire.wording import quoted
from voirdire.workflows.nightly.columns import cells_of, data_hash
from voirdire.workflows.nightly.gate import adding_up
from voirdire.workflows.nightly.settings import NightlySettings
from voirdire.workflows.run.manifest import shareable_options
from voirdire.workflows.run.settings import Reanalysis

Status = Literal["baseline", "pass", "regression", "inconclusive", "incomplete"]
# Twice: that measures the noise, and halves the luck that every later night is compared with.
BASELINE_RUNS = 2
M = TypeVar("M", bound=BaseModel)


class Accepted(BaseModel):
    format: Literal[1] = 1
    # The folder under `baselines`.
    number: int
    # What the user asked for, with each file as a hash of its content.
    asked: dict[str, Any]


class Entry(BaseModel):
    """What the trend needs of a night."""

    format: Literal[1] = 1
    time: str
    baseline: int
    status: Status
    # By `audit.metric`: the baseline's value plus the night's paired change.
    levels: dict[str, Estimate] = {}
    stopped_early: list[str] = []


class History:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._accepted = path / "baseline.json"

    def locked(self) -> AbstractContextManager[None]:
        busy = ProviderError(f"Another night is still running in {quoted(self.path, 200)}.")
        return held(self.path, busy)

    @property
    def accepted(self) -> Accepted | None:
        return _load(self._accepted, Accepted) if self._accepted.exists() else None

    def accept(self, accepted: Accepted) -> None:
        write_whole(self._accepted, accepted.model_dump_json(indent=2).encode(), durable=True)

    def baseline(self, number: int) -> list[RunFolder]:
        home = self.path / "baselines" / f"{number:03}"
        first = RunFolder(home / "run-1")
        return [first, *(RunFolder(home / f"run-{n}", first) for n in range(2, BASELINE_RUNS + 1))]

    def night(self, number: int) -> RunFolder:
        return RunFolder(self.path / "nights" / f"{number:05}")

    def last(self, kind: Literal["baselines", "nights"]) -> int:
        return max(
            (int(p.name) for p in self.path.glob(f"{kind}/*") if p.name.isdecimal()), default=0
        )

    def entry(self, number: int) -> Entry | None:
        file = self.night(number).path / "night.json"
        return _load(file, Entry) if file.exists() else None

    def entries(self, before: int) -> list[Entry]:
        return [entry for number in range(1, before) if (entry := self.entry(number))]

    def earlier(self, number: int, baseline: int) -> list[int]:
        """The nights before this one whose evidence adds up with its own."""
        statuses = {
            night: entry.status
            for night in range(1, number)
            if (entry := self.entry(night))
            and entry.baseline == baseline
            and entry.status != "baseline"
            and self.night(night).manifest.exists()
        }
        nights = list(statuses)
        return [nights[index] for index in adding_up(list(statuses.values()))]

    def record(self, number: int, entry: Entry) -> None:
        self.night(number).path.mkdir(parents=True, exist_ok=True)
        write_whole(
            self.night(number).path / "night.json", entry.model_dump_json(indent=2).encode()
        )


def _load(file: Path, kind: type[M]) -> M:
    try:
        return kind.model_validate_json(file.read_bytes())
    except ValidationError:
        raise InputError(f"{quoted(file, 200)} is damaged, or from a newer Voirdire.") from None


def asked(audits: list[str], settings: NightlySettings) -> dict[str, Any]:
    """The user's own choices. Built-in prompts may change, since the baseline keeps its own."""
    chosen = settings.model_dump(exclude_defaults=True).keys() - Reanalysis.model_fields.keys()
    found = {
        k: v for k, v in shareable_options(settings).items() if k in chosen and "key_env" not in k
    }
    for name in found:
        if name == "data" and settings.data is not None:
            found[name] = data_hash(cells_of(settings))
        elif name == "extra_header":
            found[name] = sorted(map(str.lower, settings.extra_header))
        elif name == "template":
            found[name] = {audit: _text_hash(file) for audit, file in settings.template.items()}
        elif name == "formats":
            found[name] = [
                _text_hash(Path(f)) if Path(f).is_file() else f for f in settings.formats
            ]
        elif name == "fit" and settings.fit:
            found[name] = content_hash(load_fit(settings.fit).model_dump_json())
        elif Path in get_args(NightlySettings.model_fields[name].annotation):
            found[name] = hashlib.sha256(read_bytes(getattr(settings, name))).hexdigest()[:12]
    return found | {"audits": ", ".join(sorted(set(audits))) or "the default ones"}


def _text_hash(file: Path | str) -> str:
    return content_hash(template_text(file).replace("\r\n", "\n").removesuffix("\n"))


def refuse_changes(accepted: Accepted, now: dict[str, Any], uses: list[str]) -> None:
    found = []
    idle = {name for name, option in declared(NightlySettings).items() if not option.serves(uses)}
    for name in sorted((accepted.asked.keys() | now.keys()) - idle):
        old, new = (side.get(name, "not set") for side in (accepted.asked, now))
        if old != new and name in ("data", "template", "formats", "system"):
            found.append(f"the `{name}` changed")
        elif old != new:
            found.append(changed(name, old, new))
    if found:
        raise InputError(
            f"This is not what the baseline was asked: {'; '.join(found[:6])}. Restore that, or "
            "record a new baseline with `--accept`."
        )
