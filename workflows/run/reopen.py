"""Analyzing a stored run again, whether it called a model or read recorded outputs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voirdire.client.store import RunFolder
from voirdire.errors import InputError
from voirdire.workflows.run.conclude import Outcome, conclude
from voirdire.workflows.run.manifest import load_manifest
from voirdire.workflows.run.recorded import analyze_again
from voirdire.workflows.run.resolve import reanalysis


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
