"""Which folder a run goes in, and whether what lies there may be resumed."""

from datetime import datetime
from pathlib import Path
from secrets import token_hex

from voirdire.client.settings import Located
from voirdire.client.store import RunFolder
from voirdire.errors import InputError
from voirdire.output import Output
from voirdire.workflows.run.manifest import Manifest, load_manifest, refuse_changes

_DECIDING = ("tolerance", "group_by")
_RUN_FILES = ("records.jsonl", "items.jsonl", "item_columns.json", "summary.json", "report.md")


def claim(folder: RunFolder, wanted: Manifest) -> None:
    """Load what the folder holds of the same run, and refuse to overwrite anything else."""
    Output(folder.path).refuse_taken(() if folder.manifest.exists() else _RUN_FILES)
    if folder.manifest.exists():
        stored = load_manifest(folder)
        folder.read_records()
        if stored.model is None and wanted.model is None:
            return  # An analysis of recorded files costs nothing to repeat.
        # With no reply there is nothing to mix up, so a mistyped model name can be corrected.
        if stored.model is None or folder.has_replies or folder.pending:
            refuse_changes(wanted, folder)
            wanted.sittings = stored.sittings
            ended = stored.sittings and not stored.stopped and stored.voirdire == wanted.voirdire
            whole = all(record.reply for record in folder.all_records())
            # Under other limits or groups, a check that was decided may need more calls.
            same = all(stored.options.get(name) == wanted.options.get(name) for name in _DECIDING)
            same &= all(
                part.survey.reach == stored.parts[name].survey.reach
                for name, part in wanted.parts.items()
            )
            folder.finished = bool(ended and whole and same and stored.records == folder.count)
        else:
            folder.forget_records()


def usual_audits(folder: RunFolder) -> list[str]:
    """Those of a run begun with none named. It resumes with them, though the default may grow."""
    if not folder.manifest.exists():
        return []
    stored = load_manifest(folder)
    return [] if stored.named_audits else stored.audits


def run_folder(settings: Located) -> RunFolder:
    fresh = Path("runs") / f"{datetime.now():%Y%m%d-%H%M%S}-{token_hex(2)}"
    if settings.out and settings.out.is_file():
        raise InputError("`--out` names a file; it takes a folder.")
    return RunFolder(settings.out.expanduser() if settings.out else fresh)
