"""Which folder a run goes in, and whether what lies there may be resumed."""

from datetime import datetime
from pathlib import Path
from secrets import token_hex

from voirdire.client.settings import Located
from voirdire.client.store import RunFolder
from voirdire.errors import InputError
from voirdire.output import Output
from voirdire.workflows.run.manifest import Manifest, is_edited, load_manifest, refuse_changes

_DECIDING = ("tolerance", "group_by", "all_pairs")
_RUN_FILES = ("records.jsonl", "items.jsonl", "item_columns.json", "summary.json", "report.md")


def claim(folder: RunFolder, wanted: Manifest) -> bool:
    """Load what the folder holds of the same run, and refuse to overwrite anything else.

    True if the data was edited since, so that the records loaded may be to other prompts.
    """
    Output(folder.path).refuse_taken(() if folder.manifest.exists() else _RUN_FILES)
    if not folder.manifest.exists():
        return False
    stored = load_manifest(folder)
    folder.read_records()
    if stored.model is None and wanted.model is None:
        return False  # An analysis of recorded files costs nothing to repeat.
    # With no reply there is nothing to mix up, so a mistyped model name can be corrected.
    if stored.model and not (folder.has_replies or folder.pending):
        folder.forget_records()
        return False
    edited = is_edited(stored, wanted)
    refuse_changes(wanted, folder, edited=edited)
    wanted.sittings = stored.sittings
    wanted.label_files = stored.label_files
    folder.finished = not edited and _is_finished(folder, stored, wanted)
    return edited


def _is_finished(folder: RunFolder, stored: Manifest, wanted: Manifest) -> bool:
    ended = stored.sittings and not stored.stopped and stored.voirdire == wanted.voirdire
    whole = all(record.reply for record in folder.all_records())
    # Under other limits or groups, a check that was decided may need more calls.
    same = all(stored.options.get(name) == wanted.options.get(name) for name in _DECIDING)
    same &= all(
        part.survey.reach == stored.parts[name].survey.reach for name, part in wanted.parts.items()
    )
    return bool(ended and whole and same and stored.records == folder.count)


def run_folder(settings: Located) -> RunFolder:
    fresh = Path("runs") / f"{datetime.now():%Y%m%d-%H%M%S}-{token_hex(2)}"
    if settings.out and settings.out.is_file():
        raise InputError("`--out` names a file; it takes a folder.")
    return RunFolder(settings.out.expanduser() if settings.out else fresh)
