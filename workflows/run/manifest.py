"""The manifest: what was asked, of whom and when. It decides whether a run may resume."""

import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field, SerializeAsAny, ValidationError, model_validator

from voirdire.audits.base.survey import Survey
from voirdire.audits.catalog import find_audit
from voirdire.changes import changes
from voirdire.client.prices import Price, Prices
from voirdire.client.providers.credentials import public_url
from voirdire.client.settings import EXTRAS, OtherModel, endpoint_of
from voirdire.client.store import RunFolder
from voirdire.data.gold_file import read_gold
from voirdire.data.settings import Reading
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.files import write_whole
from voirdire.judge.tools import TOOL
from voirdire.options import Group, declared
from voirdire.prompts.template import content_hash
from voirdire.types import SUBJECT, Callee, Target
from voirdire.wording import quoted

R = TypeVar("R", bound=Reading)

FORMAT = 1
# In a record, this stands for the survey where a call was made to find the model's level.
PILOT = "pilot"
# Stands for a file's name, where the rows came from Python.
IN_MEMORY = "YOUR_DATA"
_SIZING = ("limit", "size", "subsample", "shots", "seed")
_ASKING = ("prompts", "system", "decoding", "seed", "draw")
# What a survey stores of how far it has come, which is no part of the experiment.
_PROGRESS = {"reach": None, "fixtures": None}


class Level(BaseModel):
    """That of a starter suite, where the user gave none."""

    levels: tuple[int, ...]
    # How a pilot came to it, if one did.
    note: str = ""
    # What became of its calls at the levels that the model does not answer, if there are any.
    wall: str = ""


class Part(BaseModel):
    """One survey of a run."""

    survey: SerializeAsAny[Survey]
    # The data file's name; None for a starter suite.
    source: str | None
    columns: dict[str, str]
    items: int
    data_hash: str
    notes: list[str]
    # The hash of the items as designed, where a run faced only part of each.
    drawn_from: str | None = None
    # Whether a pilot is still to find the level. Until then, the items are stand-ins.
    awaits_pilot: bool = False
    level: Level | None = None


class Helper(BaseModel):
    """A model that takes part in a run without being its subject."""

    model: Target
    price: Price | None = None


class LabelFile(BaseModel):
    """One that `report --gold` was given."""

    # Relative to the run's folder.
    path: str
    # How to read it, where that is not as the data was read.
    options: dict[str, Any] = {}

    def reading(self, data: R) -> R:
        return data.model_copy(update={"encoding": None} | self.options)

    def read(self, folder: RunFolder, role: str, data: Reading) -> Table:
        return read_gold(folder.path / self.path, role, self.reading(data))


class Sitting(BaseModel):
    started: str
    ended: str | None = None
    # The most dollars that it may have been billed beyond what its records show.
    unrecorded: float = 0.0


class Plan(BaseModel):
    format: Literal[1] = 1
    locked: str
    # Audits, variables, tolerances, and for each arm its model, seeds, data and conditions.
    terms: dict[str, Any]
    # Of the two above. Publishing it commits to the plan without showing it.
    digest: str = ""

    @property
    def true_digest(self) -> str:
        return content_hash(self.model_dump_json(include={"locked", "terms"}))


class NightTerms(BaseModel):
    """Those of a night's test."""

    # The number of its baseline.
    baseline: int
    alarms: float
    margin: dict[str, float]
    batch: bool
    # The nights whose replies add up with its own. None if it did not watch classes and groups.
    earlier: list[int] | None = None


class Manifest(BaseModel):
    format: int = FORMAT
    voirdire: str = Field(default_factory=lambda: version("voirdire"))
    command: Literal["audit", "judge", "rank", "analyze", "compare", "nightly"] = "audit"
    audits: list[str] = []
    model: Target | None = None
    price: Price | None = None
    # By the role that requests name.
    helpers: dict[Callee, Helper] = {}
    # From these three, as the user gave them, the report rebuilds the command.
    named_audits: list[str] = []
    files: list[str] = []
    options: dict[str, Any]
    parts: dict[str, Part] = {}
    # For a comparison: each arm's run folders, relative to this one.
    runs: dict[str, list[str]] = {}
    plan: Plan | None = None
    night: NightTerms | None = None
    # For recorded outputs: where in the folder each input was copied.
    inputs: dict[str, str] = {}
    label_files: list[LabelFile] = []
    notes: list[str] = []
    # The rows of the data that `--skip-bad-rows` left out: file, unit, line and cause.
    skipped_rows: list[dict[str, Any]] = []
    sittings: list[Sitting] = []
    # How many were stored when the last sitting ended.
    records: int = 0
    served_models: list[str] = []
    fingerprints: list[str] = []
    # Why the run is incomplete, if it is.
    stopped: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _typed(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """Each survey as its own class. Version 0.1 kept audits and files among the options."""
        options = dict(stored["options"])
        named = {"named_audits": options.pop("audits", []), "files": options.pop("files", [])}
        parts = dict(stored.get("parts", {}))
        for name, part in parts.items():
            if isinstance(part, dict):
                kinds = (find_audit(audit).survey for audit in stored["audits"])
                kind = {kind.name: kind for kind in kinds}[name]
                parts[name] = part | {"survey": kind.model_validate(part["survey"])}
        return (
            named
            | stored
            | {"options": options, "parts": parts, "night": stored.get("night") or None}
        )

    @property
    def draw(self) -> int:
        return int(self.options.get("draw", 0))

    @property
    def unrecorded(self) -> float:
        return sum(sitting.unrecorded for sitting in self.sittings)

    @property
    def prices(self) -> Prices:
        return {SUBJECT: self.price, TOOL: Price(0, 0, 0)} | {
            role: helper.price for role, helper in self.helpers.items()
        }

    @property
    def uses(self) -> list[str]:
        """Empty for a comparison of stored runs, whose manifests know their own."""
        audits = self.audits or self.named_audits
        return uses(audits, self.options.get("model"), recorded=self.command == "analyze")

    def store(self, folder: RunFolder) -> None:
        write_whole(folder.manifest, self.model_dump_json(indent=2).encode() + b"\n")


def uses(audits: Sequence[str], model: object, *, recorded: bool = False) -> list[str]:
    """What an option may have an effect on, as `Option.audits` names it."""
    if "judge/" in str(model) and "judge" not in audits:
        audits = [*audits, "judge"]
    return [*audits, *(f"{'analyze' if recorded else 'audit'}:{name}" for name in audits)]


def shareable_options(settings: Group) -> dict[str, Any]:
    in_memory = {"data"} if isinstance(getattr(settings, "data", None), list) else set()
    kept = {name for name, option in declared(type(settings)).items() if option.stored}
    options = settings.model_dump(mode="json", exclude_unset=True, include=kept - in_memory)
    options = {k: value for k, value in options.items() if value or k not in EXTRAS}
    options |= {k: public_url(url) for k, url in options.items() if k.endswith("base_url") and url}
    if "escalate" in options:
        options["escalate"] = list(map(_public_name, options["escalate"]))
    if options.get("grader"):
        options["grader"] = _public_name(options["grader"])
    return options | dict.fromkeys(in_memory, IN_MEMORY)


def _public_name(model: OtherModel) -> str:
    end = endpoint_of(model)
    return f"{end.model}@{public_url(end.base_url)}" if end.base_url else end.model or ""


def load_manifest(folder: RunFolder) -> Manifest:
    name = quoted(folder.path, 200)
    try:
        stored = json.loads(folder.manifest.read_bytes())
        if "voirdire" in stored and stored["format"] > FORMAT:
            raise InputError(f"{name} was written by a newer Voirdire. Upgrade to open it.")
        return Manifest.model_validate(stored)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{name} is not a run folder: it has no `manifest.json`.") from None
    except (ValueError, ValidationError, KeyError, TypeError):
        raise InputError(f"The `manifest.json` in {name} is damaged, or not Voirdire's.") from None


def same_sizes(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    """Whether two runs' options take as much of their data."""
    return all(stored.get(name) == wanted.get(name) for name in _SIZING)


def is_edited(stored: Manifest, wanted: Manifest) -> bool:
    """Whether the user's data has other rows or labels now."""
    parts = ((part, wanted.parts.get(name)) for name, part in stored.parts.items())
    return same_sizes(stored.options, wanted.options) and any(
        old.source and new and new.source and old.data_hash != new.data_hash for old, new in parts
    )


def refuse_changes(wanted: Manifest, folder: RunFolder, *, edited: bool = False) -> None:
    """Against the file itself, since a field that is newer than the run is no change to it."""
    stored = json.loads(folder.manifest.read_bytes())
    now = _experiment(json.loads(wanted.model_dump_json()))
    if edited:  # The rest may follow from the data. No reply is kept for a prompt that it changes.
        now |= {name: {key: now[name][key] for key in _ASKING} for name in wanted.parts}
    if found := list(changes(_experiment(stored), now)):
        raise InputError(
            f"{quoted(folder.path, 200)} holds a run with other settings: "
            f"{'; '.join(found[:4])}. Restore them to resume, or choose another `--out`."
        )


def _experiment(written: dict[str, Any]) -> dict[str, Any]:
    parts = {
        name: part["survey"] | {"items": part["items"], "data": part["data_hash"][:12]} | _PROGRESS
        for name, part in written["parts"].items()
    }
    return {
        "model": written["model"],
        "helpers": {role: one["model"]["name"] for role, one in written["helpers"].items()},
        "audits": ", ".join(sorted(written["audits"])),
        **parts,
    }
