"""Analyzing a stored run again, whether it called a model or read recorded outputs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voirdire.client.resolve import given, validated
from voirdire.client.store import RunFolder
from voirdire.errors import InputError
from voirdire.workflows.run.conclude import Outcome, conclude
from voirdire.workflows.run.manifest import load_manifest, shareable_options
from voirdire.workflows.run.recorded import analyze_again
from voirdire.workflows.run.settings import Reanalysis


def reanalysis(stored: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """A run's options, with those of `options` that cost no calls in place of its own."""
    own, chosen = (
        {k: side[k] for k in side.keys() & Reanalysis.model_fields}
        for side in (stored, given(options))
    )
    return {**stored, **shareable_options(validated(Reanalysis, own, chosen, frozenset()))}


def reopen(path: Path, options: Mapping[str, Any]) -> Outcome:
    """`options` are those that cost no calls; they override the run's own."""
    folder = RunFolder(path.expanduser())
    manifest = load_manifest(folder)
    if manifest.runs:
        raise InputError(f"`{path}` holds several runs. Name those in its `runs` folder.")
    manifest.options = reanalysis(manifest.options, options)
    if manifest.model is None:
        return analyze_again(folder, manifest)
    folder.read_records()
    return conclude(folder, manifest, folder.read_items())


def uses_of(folder: RunFolder) -> list[str]:
    """What an option may have an effect on in a run, or in any run of a comparison."""
    manifest = load_manifest(folder)
    runs = (RunFolder(folder.path / paths[0]) for paths in manifest.runs.values())
    return list(dict.fromkeys([*manifest.uses, *(use for run in runs for use in uses_of(run))]))
