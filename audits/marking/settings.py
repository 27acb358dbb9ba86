"""The setting that names a grader."""

from typing import Annotated

from voirdire.client.settings import OtherModel
from voirdire.options import Group, Option


class Marking(Group):
    panel = "Reading replies"

    grader: Annotated[
        OtherModel | None,
        Option(
            "Settles unsure free-form answers: NAME, NAME@URL or none. Default: the model.",
            "MODEL",
            audits="templates cisc calibration",
            keyword="str | Mapping[str, str]",
        ),
    ] = None
