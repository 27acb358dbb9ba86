"""The samples of an Inspect AI log, one at a time: their transcripts would not fit in memory."""

import json
import re
import sys
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from voirdire.data.logs.format import Row
from voirdire.data.logs.streaming import fields
from voirdire.data.objects import from_rows
from voirdire.data.table import Table
from voirdire.data.text import check_size
from voirdire.errors import InputError
from voirdire.wording import counted, quoted

_OPENING = re.compile(rb'[^\w\[]*\{(?=.*"(?:status|run_id)").{0,200}?"eval"\s*:\s*\{.*"task"', re.S)
_KEPT = ("id", "epoch", "input", "choices", "target", "output", "scores", "metadata", "error")
# A log that is still being written has only the second.
_HEADERS = ("header.json", "_journal/start.json")
# A sample is one member, or a folder of them in a chunked log.
_SAMPLE = re.compile(r"(samples/.*_epoch_\d+)(?:/sample)?\.json", re.S)
_ATTACHED = re.compile(r'"attachment://(\d+)"')
_VALUES = {"c": 1, "yes": 1, "true": 1, "p": 0.5, "i": 0, "n": 0, "no": 0, "false": 0}


def is_log(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix == ".json" and path.expanduser().is_file():
        with path.expanduser().open("rb") as file:
            return bool(_OPENING.match(file.read(8192)))
    return suffix == ".eval"


def read_log(path: Path, named: Collection[str]) -> Table:
    """Of a sample's bulky fields, such as `messages`, only those that the user `named` are kept."""
    kept = {*_KEPT, *(re.split(r"[.\[]", name)[0] for name in named)}
    header: Row = {}
    samples = []
    try:
        for name, value in _archived(path) if path.suffix.lower() == ".eval" else _written(path):
            if name != "samples":
                header[name] = value
            elif value:
                samples.append(_slim(value, kept))
        about = {"task": header["eval"]["task"], "model": header["eval"].get("model")}
    except OSError as error:
        raise InputError(f"Cannot read {quoted(path, 200)}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{quoted(path, 200)} is not a whole Inspect AI log.") from None
    if not samples:
        raise InputError(f"{quoted(path, 200)} is an Inspect AI log that holds no samples.")
    # An archive has them in the order in which they finished.
    samples.sort(key=_place)
    table = from_rows(path.name, enumerate((one | about for one in samples), 1), "sample")
    if header.get("status") != "success":
        table.notes.append(
            f"The eval in {quoted(path.name, 200)} did not finish. Every figure is of the "
            f"{counted(len(samples), 'sample')} that it logged."
        )
    return table


def _place(sample: Row) -> tuple[str, str]:
    return str(sample.get("id")).zfill(20), str(sample.get("epoch")).zfill(20)


def _written(path: Path) -> Iterator[tuple[str, Any]]:
    with path.expanduser().open(encoding="utf-8-sig") as file:
        yield from fields(file, "samples")


def _archived(path: Path) -> Iterator[tuple[str, Any]]:
    # Newer logs are compressed with Zstandard.
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    def member(name: str) -> Any:
        check_size(path, archive.getinfo(name).file_size, " once unpacked")
        return json.loads(archive.read(name))

    try:
        with zipfile.ZipFile(path.expanduser()) as archive:
            # A sample that was tried again is written twice, and its name gives the last.
            names = dict.fromkeys(archive.namelist())
            yield from member(_HEADERS[_HEADERS[0] not in names]).items()
            for name in names:
                if found := _SAMPLE.fullmatch(name):
                    yield "samples", _whole(member(name), found[1], names, member)
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError from error


def _whole(sample: Row, folder: str, names: Collection[str], member: Callable[[str], Any]) -> Row:
    """A chunked sample keeps its metadata apart, and the long texts of its input."""
    if f"{folder}/metadata.json" in names:
        sample["metadata"] = member(f"{folder}/metadata.json")
    if "message_refs" in sample and _ATTACHED.search(asked := json.dumps(sample["input"])):
        texts: list[str] = []
        # Each chunk is named for the index of its first text.
        while (chunk := f"{folder}/attachments/{len(texts)}.json") in names:
            texts += member(chunk) or [""]
        sample["input"] = json.loads(_ATTACHED.sub(lambda n: json.dumps(texts[int(n[1])]), asked))
    return sample


def _slim(sample: Row, kept: Collection[str]) -> Row:
    slim = {name: value for name, value in sample.items() if name in kept}
    if error := slim.get("error"):
        slim["error"] = error["message"]
    slim["scores"] = slim.get("scores") or {}
    for score in slim["scores"].values():
        score["value"] = _number(score.get("value"))
        if talk := (score.get("metadata") or {}).pop("grading", None):
            score["grader"] = talk[-1].get("model") or "a model"
    return slim


def _number(value: object) -> object:
    """Inspect's own reading of a score, so that `--column grade=scores.NAME.value` works too."""
    if isinstance(value, dict):
        return {name: _number(one) for name, one in value.items()}
    return _VALUES.get(str(value).lower(), value)
