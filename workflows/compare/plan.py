"""A plan, locked before any result is seen, and whether a comparison kept to it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from voirdire.audits.catalog import survey_of
from voirdire.changes import changes
from voirdire.data.stored import load_stored
from voirdire.errors import InputError
from voirdire.wording import quoted
from voirdire.workflows.compare.conditions import planned
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.run.manifest import Manifest, Plan


def terms(
    arms: Sequence[Sequence[Manifest]], audits: Sequence[str], settings: CompareSettings
) -> dict[str, Any]:
    surveys = sorted({survey_of(audit) for audit in audits})
    found: dict[str, Any] = {
        "audits": ", ".join(sorted(audits)),
        "variables": ", ".join(sorted(settings.vary)),
        "tolerances": settings.tolerance.model_dump(),
        "arms": len(arms),
    }
    for number, runs in enumerate(arms, 1):
        first = runs[0]
        parts = {name: first.parts[name] for name in surveys if name in first.parts}
        found[f"arm {number}"] = {
            "model": first.model and first.model.name,
            "seed": sorted({part.survey.seed for part in parts.values()}),
            "draws": sorted(run.draw for run in runs),
            "data": {name: part.drawn_from or part.data_hash for name, part in parts.items()},
            **planned(first, audits),
        }
    return found


def lock(path: Path, planned_terms: dict[str, Any], time: str) -> Plan:
    plan = Plan(locked=time, terms=planned_terms)
    plan.digest = plan.true_digest
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(plan.model_dump_json(indent=2) + "\n")
    except FileExistsError:
        raise InputError(
            f"{quoted(path, 200)} exists, and a locked plan is not replaced."
        ) from None
    return plan


def load_plan(path: Path) -> Plan:
    return load_stored(Plan, path, "a plan from `compare --lock`")


def departures(plan: Plan, kept: Mapping[str, Any], began: str) -> Iterator[str]:
    if plan.digest != plan.true_digest:
        yield "the plan's file was changed after it was locked"
    if began < plan.locked:
        yield f"a run began at {began}, before the plan was locked"
    yield from changes(plan.terms, kept)
