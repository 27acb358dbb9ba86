"""From settings to the exact questions to ask. All bad input is found here, before any call."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voirdire.audits.catalog import AUDITS, find_audit
from voirdire.audits.data.files import read_table
from voirdire.audits.data.table import Table
from voirdire.audits.manifest import Helper, Manifest, Part, shareable_options
from voirdire.audits.running import Endpoint
from voirdire.audits.settings import Settings, Size
from voirdire.audits.setup import Setup
from voirdire.audits.survey import Survey
from voirdire.errors import InputError
from voirdire.judge.connect import identify
from voirdire.judge.parsing.verdicts import compile_pattern
from voirdire.judge.prices import find_price
from voirdire.judge.store import encode_items
from voirdire.judge.types import Item, Target


@dataclass(frozen=True)
class Experiment:
    settings: Settings
    target: Target
    manifest: Manifest
    # By the survey's name.
    surveys: dict[str, Survey]
    items: dict[str, list[Item]]
    helpers: dict[str, Endpoint]


def design(names: Sequence[str], settings: Settings) -> Experiment:
    for name in names:
        find_audit(name)
    if settings.verdict_pattern:
        compile_pattern(settings.verdict_pattern)
    table = _table(settings)
    audits, skipped = _choose(names, table, settings)
    target = identify(settings.model, settings.base_url)
    size = settings.size or _default_size(target)
    kinds = list(dict.fromkeys(AUDITS[name].survey for name in audits))
    templates = _templates(settings.template, kinds)
    surveys, items, parts = {}, {}, {}
    helpers: dict[str, Endpoint] = {}
    for kind in kinds:
        if table is not None:
            table.mapping = {}
        setup = Setup(settings, target, audits, size, kind.sizes[size], table, templates.get(kind))
        surveys[kind.name], items[kind.name] = kind.prepare(setup)
        helpers |= setup.helpers
        parts[kind.name] = Part(
            survey=surveys[kind.name].model_dump(mode="json"),
            source=table.name if table else None,
            columns=table.mapping if table else {},
            items=len(items[kind.name]),
            data_hash=hashlib.sha256(encode_items(kind.name, items[kind.name])).hexdigest(),
            notes=setup.notes,
        )
    options = shareable_options(settings) | {"model": target.name}
    if target.route == "embedded" and (table is None or settings.model is None):
        options["size"] = size  # It came from this machine, and a rerun elsewhere needs it.
    others = {role: identify(end.model, end.base_url) for role, end in helpers.items()}
    manifest = Manifest(
        audits=audits,
        model=target,
        price=settings.price or find_price(target),
        helpers={role: Helper(model=t, price=find_price(t)) for role, t in others.items()},
        options=options,
        parts=parts,
        notes=skipped,
    )
    return Experiment(settings, target, manifest, surveys, items, helpers)


def _table(settings: Settings) -> Table | None:
    if settings.data is not None:
        if settings.level:
            raise InputError("`--level` is for the starter suites, not for `--data`.")
        return read_table(settings.data, settings.column, settings.header)
    for name in ("column", "gold", "gold_as", "labels"):
        if getattr(settings, name):
            raise InputError(
                f"`--{name.replace('_', '-')}` describes a file, so it needs `--data`."
            )
    return None


def _choose(
    names: Sequence[str], table: Table | None, settings: Settings
) -> tuple[list[str], list[str]]:
    """The audits to run and, if none was named, why each other one is left out."""
    wanted = [n for n, audit in AUDITS.items() if n in names or (audit.default and not names)]
    if settings.formats == ("none",) and not names:
        wanted.remove("templates")
    if table is None:
        return wanted, []
    reasons: dict[type[Survey], str | InputError | None] = {}
    for kind in dict.fromkeys(AUDITS[name].survey for name in wanted):
        try:
            reasons[kind] = kind.lacks(table, settings)
        except InputError as error:
            reasons[kind] = error
    unfit = {name: why for name in wanted if (why := reasons[AUDITS[name].survey])}
    if unfit and (names or len(unfit) == len(wanted)):
        # Without a name, half a pair of answers shows what was meant.
        paired = table.find("answer_a") or table.find("answer_b")
        name = next(iter(unfit)) if names or paired else "cisc"
        why = unfit[name]
        raise why if isinstance(why, InputError) else InputError(f"Cannot run `{name}`: {why}.")
    notes = [f"`{name}` was not run: {why}." for name, why in unfit.items() if isinstance(why, str)]
    return [name for name in wanted if name not in unfit], notes


def _default_size(target: Target) -> Size:
    if target.route != "embedded":
        return "full"
    if target.engine["device"] == "cuda":
        return "medium"
    return "tiny" if target.engine["dtype"] == "float32" else "small"


def _templates(given: Mapping[str, Path], kinds: list[type[Survey]]) -> dict[type[Survey], Path]:
    templates: dict[type[Survey], Path] = {}
    for name, file in given.items():
        if not name and len(kinds) > 1:
            raise InputError(
                "Several audits will run, so say which one the template is for, as in "
                "`--template pairwise=FILE`; or name one audit."
            )
        kind = find_audit(name).survey if name else kinds[0]
        if templates.setdefault(kind, file) != file:
            raise InputError(
                f"`{name}` was given two templates; audits that share calls share one."
            )
    return templates
