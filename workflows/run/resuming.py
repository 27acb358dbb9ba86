"""Taking up the run that a folder holds, also after rows or labels of its data have changed."""

from voirdire.client.store import RunFolder
from voirdire.errors import InputError
from voirdire.files import write_whole
from voirdire.wording import counted, quoted
from voirdire.workflows.run.earlier import DRAWS
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.folders import claim
from voirdire.workflows.run.manifest import load_manifest
from voirdire.workflows.run.salvage import Salvage, salvage


def take_up(folder: RunFolder, experiment: Experiment) -> Salvage | None:
    """Load the replies that serve this experiment. Nothing is written until `settle`."""
    if not claim(folder, experiment.manifest):
        return None
    name = quoted(folder.path, 200)
    if folder.pending:
        raise InputError(
            f"The run in {name} is waiting for a batch. Let it end on the data as it was, and "
            "then repeat the command on the edited data."
        )
    salvaged = salvage(folder, experiment.surveys, experiment.items)
    if not salvaged.replies:
        raise InputError(
            f"{name} holds a run on other data: none of its replies is to these prompts. Restore "
            "the data to resume, or choose another `--out`."
        )
    if salvaged.set_aside:
        experiment.manifest.notes.append(
            f"The data was edited, so {counted(salvaged.set_aside, 'reply', 'replies')} no longer "
            "counted, in the figures or the cost. They are in `set_aside.jsonl`."
        )
    return salvaged


def settle(folder: RunFolder, experiment: Experiment, salvaged: Salvage | None) -> None:
    """Once the calls are agreed to."""
    if salvaged:
        # After a crash from here on, no data matches, so the records are sorted out again.
        stored = load_manifest(folder)
        stored.stopped = "The run was cut off while taking up its edited data."
        for part in stored.parts.values():
            part.data_hash = ""
        stored.store(folder)
        folder.reassign(salvaged.owners)
    if any(draws.order or draws.cutoffs for draws in experiment.draws.values()):
        write_whole(folder.draws, DRAWS.dump_json(dict(experiment.draws)))
    else:
        folder.draws.unlink(missing_ok=True)
