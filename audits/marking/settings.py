"""The setting that names a grader."""

from typing import Annotated

from voirdire.options import Group, Option


class Marking(Group):
    panel = "Reading replies"

    grader: Annotated[
        str | None,
        Option(
            "Settles unsure free-form answers: NAME, NAME@URL or none. Default: the model.",
            "MODEL",
            audits="templates cisc calibration",
        ),
    ] = None
