"""The settings of `voirdire rank`."""

from typing import ClassVar

from voirdire.audits.ranking.settings import Entrants
from voirdire.options import Command, declared
from voirdire.workflows.run.settings import RunSettings


class RankSettings(Entrants, RunSettings):
    command: ClassVar[Command] = Command(
        without=(
            *(
                name
                for name, option in declared(RunSettings).items()
                if not option.serves(["rank", "judge"])
            ),
            *("data", "size", "level", "draw", "audits", "systems", "guarantee"),
        ),
        helps={
            "model": "The judge, named as for audit. Without one, the files hold its verdicts.",
            "limit": "The most questions to judge: a seeded sample.",
        },
    )
