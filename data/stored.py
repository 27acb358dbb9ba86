"""Reading what an earlier command stored: a calibrator, a fit, a plan or a setting."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from voirdire.data.text import read_text
from voirdire.errors import InputError
from voirdire.wording import quoted

M = TypeVar("M", bound=BaseModel)


def located(path: Path, name: str) -> Path:
    """The user may name the file, or the run folder that holds it."""
    return path / name if path.is_dir() else path


def load_stored(kind: type[M], file: Path, what: str) -> M:
    try:
        return kind.model_validate_json(read_text(file))
    except ValidationError:
        raise InputError(f"{quoted(file, 200)} is not {what}.") from None
