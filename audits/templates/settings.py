"""The setting of `templates`."""

from typing import Annotated

from voirdire.options import Group, Names, Option


class Formats(Group):
    panel = "Fairness"
    serves = "templates"

    formats: Annotated[
        Names, Option("For templates: built-in names or your files; or none.", "A,B", private=True)
    ] = ()
