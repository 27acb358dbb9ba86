"""The folder of a comparison, whether it called the models or read stored runs."""

import os
from collections.abc import Sequence

from voirdire.client.runner import now
from voirdire.client.store import RunFolder
from voirdire.workflows.compare.analysis import conclude_comparison
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.plan import load_plan
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.run.carrying import W, Write
from voirdire.workflows.run.conclude import Outcome
from voirdire.workflows.run.folders import claim
from voirdire.workflows.run.manifest import Manifest, Sitting


def comparison_of(
    arms: Sequence[Arm], settings: CompareSettings, folder: RunFolder, manifest: Manifest
) -> Outcome:
    """With all in its manifest that a later report needs."""
    if settings.vary:
        manifest.options["vary"] = list(settings.vary)
    if settings.margin:
        manifest.options["margin"] = settings.margin
    if settings.fail_on == "worse":  # It asks for the gate, which a later report is to show too.
        manifest.options["fail_on"] = settings.fail_on
    if settings.plan:
        manifest.plan = load_plan(settings.plan)
        manifest.options["plan"] = str(settings.plan)
    manifest.sittings = [Sitting(started=now(), ended=now())]
    manifest.runs = {a.name: [os.path.relpath(r.folder, folder.path) for r in a.runs] for a in arms}
    return conclude_comparison(arms, manifest, folder.path, settings)


def store_comparison(outcome: Outcome, write: Write[W]) -> W:
    folder = RunFolder(outcome.folder)
    with folder.locked():
        claim(folder, outcome.manifest)
        outcome.manifest.store(folder)
        return write(outcome, None)
