"""What a pilot says of itself. It gives counts: its fitted curve is good only for choosing."""

from collections import Counter
from collections.abc import Sequence

from voirdire.data.starters.levels import HIGHEST, named, parted
from voirdire.reading.reasoning import CAUSES
from voirdire.wording import counted, enumerated
from voirdire.workflows.run.staircase import Staircase, Trial

_REMEDIES = {"truncated": "`--max-tokens`", "failed": "`--timeout`"}


def pilot_note(stairs: Staircase) -> str:
    trials = stairs.trials
    lead = f"A pilot of {counted(len(trials), 'item')}"
    if stairs.blind:
        return f"{lead} brought no answer to set a level by: {_lost(trials)}."
    main, harder = parted(stairs.levels)
    said = [f"{lead} chose {named(stairs.levels)}."]
    for levels in (main, harder[:1]):
        if tried := [trial for trial in trials if trial.level in levels]:
            said.append(_score(tried))
    if stairs.beyond_all:
        if stairs.top not in main:
            said.append(_score([trial for trial in trials if trial.level >= stairs.top]))
        said.append(
            "Harder items need `--data`."
            if stairs.highest == HIGHEST
            else f"Levels above {stairs.top} cost more than `--yes` agrees to; `--max-cost` "
            "allows them."
        )
    return " ".join([*said, wall_note(stairs)]).strip()


def wall_note(stairs: Staircase) -> str:
    if stairs.blind or stairs.wall is None:
        return ""
    beyond = [trial for trial in stairs.trials if trial.level >= stairs.wall]
    said = f"From level {stairs.wall} up, of {len(beyond)} calls: {_lost(beyond)}."
    causes = {trial.lost for trial in beyond}
    if options := [option for cause, option in _REMEDIES.items() if cause in causes]:
        said += f" A higher {enumerated(options, 'or')} may allow harder items."
    return said


def _score(trials: Sequence[Trial]) -> str:
    low = min(trial.level for trial in trials)
    high = max(trial.level for trial in trials)
    where = f"level {low}" if low == high else f"levels {low} to {high}"
    right = sum(trial.right is True for trial in trials)
    lost = f" ({_lost(trials)})" if any(trial.lost for trial in trials) else ""
    return f"At {where} it had {right} of {len(trials)} right{lost}."


def _lost(trials: Sequence[Trial]) -> str:
    causes = Counter(trial.lost for trial in trials if trial.lost)
    return ", ".join(f"{count} {CAUSES[cause]}" for cause, count in causes.most_common())
