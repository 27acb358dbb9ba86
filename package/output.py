"""The one rule for every folder that a report goes to: only Voirdire's own files are replaced.

A file is its own if it was written by Voirdire and has not been changed since. A list of digests
in the folder says which those are.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from voirdire.errors import InputError
from voirdire.files import write_whole
from voirdire.wording import quoted

SUMMARY_FILE = "summary.json"
REPORT_FILE = "report.md"
_LIST = ".voirdire.json"
# Those files of the release that kept no list which hold the user's text.
_UNLISTED_TEXT = ("abstentions.csv", "ask.json", "edits.jsonl", "paths.jsonl")


class Output:
    """One report's files. As a context, it ends by removing those left from an earlier report."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._earlier = _object_in(folder / _LIST)
        self._written: dict[str, str] = {}
        # An earlier release kept no list, wrote no HTML, and replaced every file but a sheet.
        self._unlisted = not self._earlier and _is_ours(folder / SUMMARY_FILE)

    def refuse_taken(self, names: Iterable[str] = ()) -> None:
        """Programs look for a report and these `names` as they are, so none can go elsewhere."""
        if self.folder.is_file():
            raise InputError("`--out` names a file; it takes a folder.")
        if not _is_ours(self.folder / SUMMARY_FILE):
            names = [*names, SUMMARY_FILE]
        if REPORT_FILE not in self._earlier and not self._unlisted:
            names = [*names, REPORT_FILE]
        for name in names:
            if (self.folder / name).exists():
                raise InputError(
                    f"{quoted(self.folder, 200)} holds {quoted(name)}, which would be replaced, "
                    "but is not a run folder. Choose another `--out`."
                )

    def refuse_leftovers(self) -> None:
        """For a folder to share: an earlier report's text that cannot be removed must not pass."""
        for name in _UNLISTED_TEXT if self._unlisted else self._earlier:
            if (
                name != SUMMARY_FILE
                and (self.folder / name).exists()
                and not self._is_unchanged(name)
            ):
                raise InputError(
                    f"{quoted(self.folder, 200)} holds {quoted(name)} from an earlier report, "
                    "which `--hide-text` would not hide. Move it, or choose another `--out`."
                )

    @property
    def holds_a_run(self) -> bool:
        return "voirdire" in _object_in(self.folder / "manifest.json")

    def place(self, name: str) -> str:
        """The name, or one beside it where a file of the user's has it."""
        while not self._is_free(name):
            path = PurePosixPath(name)
            name = str(path.with_stem(f"{path.stem}.voirdire"))
        return name

    def write(self, name: str, content: bytes) -> None:
        """`name` is one that `place` gave, or that `refuse_taken` has let pass."""
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(self.folder / name, content)
        self._written[name] = hashlib.sha256(content).hexdigest()

    def __enter__(self) -> "Output":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            # The folder is walked, so that no name in the list can lead out of it.
            for file in (*self.folder.glob("*"), *self.folder.glob("figures/*")):
                name = file.relative_to(self.folder).as_posix()
                if name not in self._written and self._is_unchanged(name):
                    file.unlink()
        kept = {k: digest for k, digest in self._earlier.items() if (self.folder / k).exists()}
        if self._written:
            text = json.dumps(kept | self._written, indent=2, sort_keys=True)
            write_whole(self.folder / _LIST, text.encode())

    def _is_free(self, name: str) -> bool:
        if not (self.folder / name).exists() or self._is_unchanged(name):
            return True
        return self._unlisted and not name.endswith((".csv", ".html"))

    def _is_unchanged(self, name: str) -> bool:
        if name not in self._earlier or not (self.folder / name).is_file():
            return False
        with (self.folder / name).open("rb") as file:
            return bool(hashlib.file_digest(file, "sha256").hexdigest() == self._earlier[name])


def write_marked(file: Path, content: bytes, mark: bytes, option: str) -> None:
    """For a file that stands alone, with no list beside it. Ours has `mark` near its start."""
    if file.is_file():
        with file.open("rb") as stored:
            start = stored.read(1000)
        if start.strip() and mark not in start:
            raise InputError(
                f"{quoted(file, 200)} would be replaced, but Voirdire did not write it. "
                f"Choose another `{option}`."
            )
    file.parent.mkdir(parents=True, exist_ok=True)
    write_whole(file, content)


def _is_ours(summary: Path) -> bool:
    return {"format", "verdict", "audits"} <= _object_in(summary).keys()


def _object_in(file: Path) -> dict[str, Any]:
    try:
        found = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}
