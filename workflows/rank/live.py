"""A ranking that calls its judge: an ordinary run, whose looks follow the standings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from voirdire.audits.ranking.contexts import answer_field, context_field
from voirdire.audits.ranking.survey import LABELS, OWING, RankSurvey
from voirdire.client.store import RunFolder
from voirdire.data import skipping
from voirdire.data.addresses import Address
from voirdire.data.files import Source, join
from voirdire.data.table import Table
from voirdire.types import Item
from voirdire.workflows.rank.answers import lineup_of
from voirdire.workflows.rank.settings import RankSettings
from voirdire.workflows.run.design import design
from voirdire.workflows.run.experiment import Experiment
from voirdire.workflows.run.looks import stride_of
from voirdire.workflows.run.manifest import IN_MEMORY, shareable_options


def read_systems(sources: Sequence[Source | Address], settings: RankSettings) -> Table:
    """Files of one name go by their folders too, since each may stand for a system."""
    tables = [skipping.read_sources([source], settings) for source in sources]
    if len({table.name for table in tables}) < len(tables):
        for number, (table, source) in enumerate(zip(tables, sources, strict=True), 1):
            folder = "" if isinstance(source, list) else Path(str(source)).absolute().parent.name
            table.name = f"{folder}/{table.name}" if folder else f"data {number}"
    return join(tables)


def designed(
    table: Table, sources: Sequence[Source | Address], settings: RankSettings
) -> Experiment:
    answers, table = skipping.from_sound_rows(table, partial(lineup_of, settings=settings))
    settings.refuse("grades", why="answers are compared, and get no grade")
    roles = answers.roles | {"id": "id", "label": ""}
    as_read = {"data": answers.rows, "systems": answers.systems, "column": roles}
    unset = {"gold": None, "labels": (), "skip_bad_rows": False}
    experiment = design([RankSurvey.name], settings.model_copy(update=as_read | unset))
    manifest = experiment.manifest
    own = shareable_options(settings)
    manifest.options = {k: v for k, v in manifest.options.items() if k not in as_read | unset}
    manifest.options |= {k: v for k, v in own.items() if k in as_read | unset}
    manifest.command = "rank"
    manifest.files = [IN_MEMORY if isinstance(one, list) else str(one) for one in sources]
    manifest.notes = [*answers.notes, *skipping.reading_notes(table), *manifest.notes]
    if table.skipped:
        manifest.notes.append(skipping.remark(table))
        manifest.skipped_rows = [] if settings.hide_text else skipping.as_records(table.skipped)
    part = manifest.parts[RankSurvey.name]
    part.source = table.name
    part.columns = table.mapping
    assert experiment.columns
    headers = {answer_field(n): name for n, name in enumerate(answers.systems)}
    headers |= {context_field(n): f"{name} context" for n, name in enumerate(answers.systems)}
    own_columns = {
        headers.get(k, k): v
        for k, v in experiment.columns.columns.items()
        if k not in (LABELS, OWING)
    }
    return replace(experiment, columns=replace(experiment.columns, columns=own_columns))


def portions(
    experiment: Experiment, folder: RunFolder, name: str, items: Sequence[Item]
) -> Iterator[Sequence[Item]]:
    """A `Pacing`. The manifest keeps each look as it begins, and a resume takes up from there."""
    settings = experiment.settings
    part = experiment.manifest.parts[name]
    survey = part.survey
    assert isinstance(survey, RankSurvey)
    records = folder.records[name]
    stride = stride_of(settings)
    while True:
        if asked := [item for item in items if next(survey.plan(item, {}), None)]:
            yield asked
        if survey.fixtures.ended:
            return
        part.survey = survey = survey.advanced(survey.read(items, records, settings), stride)
        experiment.manifest.store(folder)
