"""`report --gold`: labels that come after the calls. They are kept with the run."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from voirdire.audits.marking.grader import is_grading
from voirdire.client.store import RunFolder
from voirdire.data.skipping import from_sound_rows, reading_notes
from voirdire.errors import InputError
from voirdire.types import Item
from voirdire.wording import counted
from voirdire.workflows.run.columns import own_columns
from voirdire.workflows.run.kept_labels import KeptLabels
from voirdire.workflows.run.later_labels import label_role, with_labels
from voirdire.workflows.run.manifest import LabelFile, Manifest, load_manifest
from voirdire.workflows.run.recorded import analyze_again
from voirdire.workflows.run.salvage import salvage
from voirdire.workflows.run.settings import AnalyzeSettings


@dataclass
class _Relabelling:
    """To one run. All are worked out before any is stored, so a bad file changes nothing."""

    folder: RunFolder
    manifest: Manifest
    before: Mapping[str, Sequence[Item]]
    after: Mapping[str, Sequence[Item]]
    notes: list[str]


def add_labels(folder: RunFolder, file: Path, options: Mapping[str, Any]) -> None:
    """To a run, or to each run of a comparison. `options` say how to read the file."""
    given = LabelFile(path=str(file.expanduser().resolve()), options=dict(options))
    # Locked before anything is read, or a run that ended meanwhile would be written over.
    with folder.locked(), ExitStack() as locks:
        manifest = load_manifest(folder)
        if manifest.command not in ("audit", "judge", "analyze", "compare"):
            raise InputError(f"`--gold` is not for a `{manifest.command}` folder. Edit its data.")
        runs = [RunFolder(folder.path / path) for paths in manifest.runs.values() for path in paths]
        for run in runs:
            locks.enter_context(run.locked())
        for change in [_change(run, given) for run in runs or [folder]]:
            _store(change, given)


def _change(folder: RunFolder, given: LabelFile) -> _Relabelling:
    manifest = load_manifest(folder)
    if manifest.model is None:
        if "gold_as" in given.options:
            raise InputError("Here the file must name options as the data does: drop `--gold-as`.")
        tried = manifest.model_copy(update={"label_files": [*manifest.label_files, given]})
        analyze_again(folder, tried)
        return _Relabelling(folder, manifest, {}, {}, [])
    if any(part.source is None for part in manifest.parts.values()):
        raise InputError("`--gold` is for a run on your own data. Generated items have answers.")
    if manifest.stopped and folder.pending:
        raise InputError("This run is waiting for a batch. Let it end, then add the labels.")
    known = {k: v for k, v in manifest.options.items() if k in AnalyzeSettings.model_fields}
    settings = AnalyzeSettings.model_validate(known | {"gold": None})
    before = folder.read_items()
    columns = own_columns(folder, {})
    after = {}
    notes = []
    for name, part in manifest.parts.items():
        read = partial(
            with_labels,
            part.survey,
            before[name],
            reading=given.reading(settings),
            data=settings,
            columns=columns,
        )
        after[name], gold = from_sound_rows(given.read(folder, label_role(name), settings), read)
        notes += reading_notes(gold)
    return _Relabelling(folder, manifest, before, after, notes)


def _store(change: _Relabelling, given: LabelFile) -> None:
    folder, manifest = change.folder, change.manifest
    home = next(p for n in count(1) if not (p := folder.label_files / str(n)).exists())
    home.mkdir(parents=True)
    copy = shutil.copyfile(given.path, home / Path(given.path).name)
    stored = given.model_copy(update={"path": copy.relative_to(folder.path).as_posix()})
    manifest.label_files.append(stored)
    if change.after:
        kept = KeptLabels.read(folder)
        for name, items in change.after.items():
            for old, new in zip(change.before[name], items, strict=True):
                if old != new:
                    kept.add(name, old, new)
        kept.store(folder)
        notes = [*manifest.notes, *change.notes, *_without_stale_marks(change)]
        manifest.notes = list(dict.fromkeys(notes))
        folder.write_items(change.after)
    manifest.store(folder)


def _without_stale_marks(change: _Relabelling) -> list[str]:
    """A grader was shown the old answer, so its word does not hold for the new."""
    folder = change.folder
    folder.read_records()
    if not any(is_grading(record.request.key) for record in folder.all_records()):
        return []
    surveys = {name: part.survey for name, part in change.manifest.parts.items()}
    salvaged = salvage(folder, surveys, change.after)
    folder.reassign(salvaged.owners)
    if not salvaged.set_aside:
        return []
    return [
        f"The grader had made {counted(salvaged.set_aside, 'mark')} against answers that are now "
        "corrected. The rule marks those replies until the run's command is repeated with the same "
        "`--out`."
    ]
