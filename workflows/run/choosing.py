"""What the user's data and options call for: its table, the audits that fit, their templates."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from voirdire.audits.base.setup import TEXT_ROLES
from voirdire.audits.base.survey import Survey
from voirdire.audits.catalog import AUDITS, find_audit
from voirdire.audits.cct.korean import NoAnalyserError
from voirdire.audits.judging.survey import JudgeSurvey
from voirdire.data import skipping
from voirdire.data.nested import steps_of
from voirdire.data.roles import header_key
from voirdire.data.table import Table
from voirdire.errors import InputError
from voirdire.prompts.template import variables
from voirdire.types import Target
from voirdire.wording import enumerated
from voirdire.workflows.run.manifest import uses
from voirdire.workflows.run.settings import RunSettings


def columns_used(table: Table, survey: Survey, settings: RunSettings) -> set[str]:
    """Those that its prompts show, and those that serve it otherwise, as the gold answer does."""
    names = {name for prompt in survey.prompts.values() for name in variables(prompt)}
    shown = {survey.aliases.get(name, name) for name in names}
    # A template may leave these out, though they were read.
    left_out = {"reference", "rubric"} - shown
    served = [columns for role, columns in table.mapping.items() if role not in left_out]
    if settings.shots:
        served.append(table.find("rationale") or "")
    own = shown - set(TEXT_ROLES)
    return {*",".join(served).split(","), *own, *map(header_key, settings.group_by)}


def table_of(settings: RunSettings) -> Table | None:
    if settings.data is not None:
        if settings.level is not None:
            raise InputError("`--level` is for the starter suites, not for `--data`.")
        table = skipping.read_sources([settings.data], settings)
        # Items keep the columns that there are, so a nested field to group by must be one.
        for name in settings.group_by:
            if steps_of(name, table.columns):
                table.column(name)
        return table
    settings.refuse("header", why="it describes a file, so it needs `--data`")
    of_any_file = () if settings.edits_file else ("encoding", "skip_bad_rows")
    for name in ("column", "gold", "gold_as", "labels", *of_any_file):
        if getattr(settings, name):
            raise InputError(
                f"`--{name.replace('_', '-')}` describes a file, so it needs `--data`."
            )
    return None


def choose_audits(
    names: Sequence[str],
    usual: Collection[str],
    table: Table | None,
    settings: RunSettings,
    target: Target,
) -> tuple[list[str], list[str]]:
    """The audits to run and, if none was named, why each other one is left out."""
    # An audit is imported only when it is looked up.
    surveys = {name: find_audit(name).survey for name in (() if names else AUDITS)}
    if table is not None or target.route == "function":
        names = names or [name for name, kind in surveys.items() if kind.called_for(settings)]
    if table is not None and not names:
        names = [name for name, kind in surveys.items() if kind.claims(table)]
    if target.route == "function":
        usual = [name for name in AUDITS if find_audit(name).survey.takes_functions]
        if unfit := [name for name in names if name not in usual]:
            raise InputError(
                f"`{unfit[0]}` needs a model. A function can take {enumerated(usual, 'and')}."
            )
        # Unless the user says otherwise, a function is taken for a judge.
        usual = [name for name in usual if not find_audit(name).survey.takes_rows]
    if JudgeSurvey.name in names and len(set(names)) > 1:
        raise InputError("`judge` is a command of its own: `voirdire judge FILE`.")
    audits, notes = _supported(names, usual, table, settings)
    refuse_idle(settings, audits)
    if audits == ["judge"] and (table is None or table.find("answer_a")):
        settings.refuse("grades", why="the cases are pairs, which get no grade")
    return audits, notes


def _supported(
    names: Sequence[str], usual: Collection[str], table: Table | None, settings: RunSettings
) -> tuple[list[str], list[str]]:
    if names:
        wanted = [name for name in AUDITS if name in names]
    else:
        wanted = [name for name, one in AUDITS.items() if one.default and name in (usual or AUDITS)]
        if settings.formats == ("none",) and "templates" in wanted:
            wanted.remove("templates")
    if table is None:
        return wanted, []
    reasons: dict[type[Survey], str | InputError | None] = {}
    for kind in dict.fromkeys(find_audit(name).survey for name in wanted):
        try:
            reasons[kind] = kind.lacks(table, settings)
        except InputError as error:
            # Such an error does not mean that the data is of another kind.
            if table.faults or isinstance(error, NoAnalyserError):
                raise
            reasons[kind] = error
    unfit = {name: why for name in wanted if (why := reasons[find_audit(name).survey])}
    if unfit and (names or len(unfit) == len(wanted)):
        # Without a name, half a pair of answers shows what was meant.
        paired = table.find("answer_a") or table.find("answer_b")
        name = next(iter(unfit))
        if "calibration" in unfit and not (names or paired):
            name = "calibration"
        why = unfit[name]
        raise why if isinstance(why, InputError) else InputError(f"Cannot run `{name}`: {why}.")
    notes = [f"`{name}` was not run: {why}." for name, why in unfit.items() if isinstance(why, str)]
    return [name for name in wanted if name not in unfit], notes


def refuse_idle(settings: RunSettings, audits: Sequence[str]) -> None:
    served = uses(audits, settings.model)
    # Turning the formats off is how a bare run leaves that audit out.
    settings.refuse_idle([*served, "templates"] if settings.formats == ("none",) else served)
    surveys = {find_audit(name).survey for name in served if ":" not in name}
    for name in filter(None, settings.template if "template" in settings.given else ()):
        if find_audit(name).survey not in surveys:
            raise InputError(f"`--template {name}=` has no effect, since `{name}` does not run.")


def templates_of(
    given: Mapping[str, Path | str], kinds: list[type[Survey]]
) -> dict[type[Survey], Path | str]:
    templates: dict[type[Survey], Path | str] = {}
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
