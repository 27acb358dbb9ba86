"""`voirdire report` as a function."""

from pathlib import Path
from typing import Any

from voirdire.audits.manifest import load_manifest
from voirdire.audits.outcome import conclude
from voirdire.audits.recorded import analyze_again
from voirdire.audits.settings import reanalysis
from voirdire.judge.store import RunFolder
from voirdire.reports.files import Report, write_report


def report(run: str | Path, out: str | Path | None = None, **options: Any) -> Report:
    """Analyze and render a stored run again, with no model.

    The options are those that cost no calls, such as `tolerance` and `hide_text`; they override
    the run's own for this report only. `out` is another folder to write the report to.
    """
    folder = RunFolder(Path(run).expanduser())
    manifest = load_manifest(folder)
    manifest.options = reanalysis(manifest.options, options)
    if manifest.model is None:
        outcome = analyze_again(folder, manifest)
    else:
        folder.read_records()
        outcome = conclude(folder, manifest, folder.read_items())
    return write_report(outcome, Path(out).expanduser() if out else folder.path)
