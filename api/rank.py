"""`voirdire rank` as a function."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from voirdire.api.analyze import analyze_async, source_of
from voirdire.api.audit import run_alone
from voirdire.audits.ranking.columns import systems_of
from voirdire.audits.ranking.recorded import judged_in
from voirdire.client.loops import run_blocking
from voirdire.client.resolve import resolve
from voirdire.errors import InputError
from voirdire.keywords import RankOptions, Rows
from voirdire.options import offered
from voirdire.reports.files import Report
from voirdire.workflows.rank.live import designed, portions, read_systems
from voirdire.workflows.rank.settings import RankSettings
from voirdire.workflows.run.collect import Watcher
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.folders import run_folder
from voirdire.workflows.run.settings import AnalyzeSettings
from voirdire.workflows.run.workload import Workload, foresee


def rank(*data: Rows, **options: Unpack[RankOptions]) -> Report:
    """Rank several systems, and write a run folder.

    Each of `data` is a file, a list of dicts or a pandas frame. With a `model`, they hold the
    systems' answers, which it judges. Without, they hold recorded verdicts or grades.
    """
    return run_blocking(rank_async(*data, **options))


async def rank_async(*data: Rows, **options: Unpack[RankOptions]) -> Report:
    """`rank`, for async code."""
    if experiment := experiment_for(data, options):
        return await judge_answers(experiment, Watcher())
    given: dict[str, Any] = dict(options)
    return await analyze_async("rank", *data, **given)


def experiment_for(data: Sequence[Rows], options: Mapping[str, Any]) -> Experiment | None:
    """None where there is no judge to call. A settings file's model judges only the unjudged."""
    settings = resolve(RankSettings, options)
    sources = list(map(source_of, data))
    if not sources:
        raise InputError("Name at least one file to rank.")
    if settings.model or len(set(map(_name, sources))) < len(sources):
        table = read_systems(sources, settings)
        judged = judged_in(table)
        if "model" in settings.given or (settings.model and not judged):
            return designed(table, sources, settings)
        if judged and judged[0] == "grade" and not systems_of(replace(table, origins=())):
            raise InputError(
                "Files of one name cannot stand for different systems. Rename them, or name the "
                "systems' column with `--column model=HEADER`."
            )
    calling = sorted(offered(RankSettings).keys() - offered(AnalyzeSettings).keys())
    settings.refuse(*calling, why="with no `--model`, the files' own verdicts are ranked")
    return None


def _name(source: object) -> str:
    return "" if isinstance(source, list) else Path(str(source)).name


def workload_of(experiment: Experiment | None) -> Workload:
    if experiment is None:
        raise InputError("`--dry-run` has no effect here: with no `--model`, nothing is called.")
    return foresee(experiment)


async def judge_answers(experiment: Experiment, watcher: Watcher) -> Report:
    folder = run_folder(experiment.settings)
    return await run_alone(experiment, folder, watcher, partial(portions, experiment, folder))
