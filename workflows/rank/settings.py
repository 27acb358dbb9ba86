"""The settings of `voirdire rank`."""

from typing import ClassVar

from voirdire.audits.ranking.settings import Entrants
from voirdire.options import Command
from voirdire.workflows.run.settings import RunSettings, idle_on


class RankSettings(Entrants, RunSettings):
    command: ClassVar[Command] = Command(
        without=(*idle_on("rank", "judge"), "systems", "guarantee"),
        helps={
            "model": "The judge, named as for audit. Without one, the files hold its verdicts.",
            "limit": "The most questions to judge: a seeded sample.",
        },
    )
