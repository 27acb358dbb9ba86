"""The copies of recorded outputs in a run folder, with which `report` needs nothing else."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from voirdire.audits.calibration.calibrator import CALIBRATOR_FILE
from voirdire.client.store import RunFolder
from voirdire.data.files import Source
from voirdire.data.stored import located
from voirdire.errors import InputError
from voirdire.files import json_lines, write_whole
from voirdire.options import declared
from voirdire.output import Output
from voirdire.workflows.run.manifest import Manifest, load_manifest
from voirdire.workflows.run.settings import AnalyzeSettings

_INPUTS = "inputs"


def keep_inputs(
    folder: RunFolder, manifest: Manifest, sources: Sequence[Source], settings: AnalyzeSettings
) -> None:
    """They replace those of an earlier analysis. Under `--hide-text` none is kept, or named."""
    named = {str(n): source for n, source in enumerate(sources)}
    if settings.gold:
        named["gold"] = settings.gold
    if settings.calibrator:
        named["calibrator"] = located(settings.calibrator, CALIBRATOR_FILE)
    read = {one.expanduser().resolve() for one in named.values() if isinstance(one, Path)}
    earlier = _earlier(folder)
    if settings.hide_text:
        if read & {copy.resolve() for copy in earlier}:
            raise InputError(
                "The folder holds the data, which is not hidden. Choose another `--out`."
            )
        Output(folder.path).refuse_leftovers()
        named = {}
        known = declared(AnalyzeSettings)
        options = {
            name: value for name, value in manifest.options.items() if not known[name].private
        }
        manifest = manifest.model_copy(update={"files": [], "options": options})
    for key, source in named.items():
        name = "data.jsonl" if isinstance(source, list) else source.name
        manifest.inputs[key] = f"{_INPUTS}/{key}/{name}"
    copies = {folder.path / name: name for name in manifest.inputs.values()}
    Output(folder.path).refuse_taken(
        name for copy, name in copies.items() if copy not in earlier and copy.resolve() not in read
    )
    for copy, source in zip(copies, named.values(), strict=True):
        copy.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, list):
            write_whole(copy, json_lines(source))
        elif copy.resolve() != source.expanduser().resolve():
            shutil.copyfile(source.expanduser(), copy)
    manifest.store(folder)
    for copy in earlier - copies.keys():
        if copy.resolve() not in read:
            copy.unlink()
            with suppress(OSError):
                copy.parent.rmdir()
                copy.parent.parent.rmdir()


def _earlier(folder: RunFolder) -> set[Path]:
    """The folder is walked, so that no name in its manifest can lead out of it."""
    listed = load_manifest(folder).inputs.values() if folder.manifest.exists() else ()
    return set(folder.path.glob(f"{_INPUTS}/*/*")) & {folder.path / name for name in listed}
