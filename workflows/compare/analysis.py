"""From the runs of several arms to one comparison."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from voirdire.audits.base.result import Counts, Grid, Result
from voirdire.client.prices import sum_costs, total_range
from voirdire.errors import InputError
from voirdire.stats.looks import widened
from voirdire.stats.norms import simultaneous_z
from voirdire.wording import counted, quoted
from voirdire.workflows.compare import conditions, products, remedies
from voirdire.workflows.compare.checklist import Checklist
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.contest import contests
from voirdire.workflows.compare.differences import compare_audit
from voirdire.workflows.compare.gate import gate, gate_verdict, leave_to_the_gate
from voirdire.workflows.compare.plan import departures, terms
from voirdire.workflows.compare.settings import CompareSettings
from voirdire.workflows.compare.verdict import add_subsets, decide, headline
from voirdire.workflows.run.conclude import GATE, Outcome
from voirdire.workflows.run.manifest import Manifest
from voirdire.workflows.run.models import labels
from voirdire.workflows.run.sheets import HOW_TO_LABEL, SHEET_FILE

# The audit whose first metric gives the verdict, if it was run.
_DECIDING = ("templates", "pairwise", "grading", "options", "calibration", "cisc", "cct")


def arms_of(runs: Sequence[Outcome]) -> list[Arm]:
    """Runs of one model that differ only in `--draw` are one arm. Any others are an arm each."""
    audits = shared_audits(runs)
    groups: list[list[Outcome]] = []
    for run in runs:
        home = next((group for group in groups if _is_repeat(run, group, audits)), None)
        if home is None:
            groups.append(home := [])
        home.append(run)
    groups = groups if len(groups) > 1 else [[run] for run in runs]
    models = [target.name if (target := group[0].manifest.model) else "" for group in groups]
    names = [
        model.removeprefix("local/")
        if model and models.count(model) == 1
        else group[0].folder.resolve().name
        for model, group in zip(models, groups, strict=True)
    ]
    return [Arm(name, group) for name, group in zip(labels(names), groups, strict=True)]


def _is_repeat(run: Outcome, group: list[Outcome], audits: list[str]) -> bool:
    draws = [other.manifest.draw for other in (run, *group)]
    same = run.manifest.model is not None and run.manifest.model == group[0].manifest.model
    planned = [conditions.planned(one.manifest, audits) for one in (run, group[0])]
    return same and len(set(draws)) == len(draws) and planned[0] == planned[1]


def shared_audits(runs: Sequence[Outcome]) -> list[str]:
    scored = [name for name, result in runs[0].results.items() if result.scores]
    audits = [
        a for a in dict.fromkeys([*_DECIDING, *scored]) if all(a in run.results for run in runs)
    ]
    if not audits:
        raise InputError("The runs have no audit in common that can be compared.")
    return audits


def _shared_notes(runs: Sequence[Outcome]) -> list[str]:
    """Such as the rows of the data that were skipped."""
    return list(dict.fromkeys(note for run in runs for note in run.notes))


def _unnamed(arm: Arm, number: int) -> Arm:
    """A stored run that its model does not tell apart is named after its folder."""
    model = arm.runs[0].manifest.model
    by_model = model and arm.name == model.name.removeprefix("local/")
    return arm if by_model else Arm(f"run {number}", arm.runs)


def conclude_comparison(
    arms: Sequence[Arm],
    manifest: Manifest,
    folder: Path,
    settings: CompareSettings,
) -> Outcome:
    parts = [part for arm in arms for run in arm.runs for part in run.manifest.parts.values()]
    # Any run that stopped early chose its size by its own replies.
    with widened(max((part.survey.looks() for part in parts), default=1)):
        return _conclude(arms, manifest, folder, settings)


def _conclude(
    arms: Sequence[Arm], manifest: Manifest, folder: Path, settings: CompareSettings
) -> Outcome:
    plan = manifest.plan
    if settings.hide_text and manifest.files:
        arms = [_unnamed(arm, number) for number, arm in enumerate(arms, 1)]
    elif settings.hide_text and isinstance(manifest.options.get("template"), list):
        arms = [Arm(f"template {number}", arm.runs) for number, arm in enumerate(arms, 1)]
    versions = products.as_products(arms)
    arms = versions or arms
    runs = [run for arm in arms for run in arm.runs]
    audits = manifest.audits = shared_audits(runs)
    varied = _varied(arms, audits, settings, same_items=not versions)
    found = {a: contests(arms, a, any_basis="confidence" in varied) for a in audits}
    if not any(result.scores for run in runs for result in run.results.values()):
        raise InputError(
            "The runs have no metric to compare. Grades need labels, or probes; or, to compare "
            "a product's versions, answers whose texts differ."
        )
    prompts = _one_model(arms) and bool({"template", "system"} & {*settings.vary})
    if not (gated := prompts or bool(versions) or settings.fail_on == "worse"):
        settings.refuse("margin", why="it is for two templates, or `--fail-on worse`")
    # A gate still has something to say of an arm that gave no readable reply.
    if not (shared := any(found.values())) and not gated:
        raise InputError("The runs share no item that was scored in all of them.")
    comparisons = sum(map(len, found.values())) * math.comb(len(arms), 2)
    z = simultaneous_z(comparisons or 1)
    one_template = not versions and "template" not in varied.keys() & settings.vary
    results = {a: compare_audit(arms, a, found[a], z, one_template=one_template) for a in audits}
    for audit, result in results.items():
        _offer_sheet(result, runs[0].results[audit])
        add_subsets(result, arms, audit, found[audit], runs[0].analysis)
    began = min(sitting.started for run in runs for sitting in run.manifest.sittings)
    kept = terms([[run.manifest for run in arm.runs] for arm in arms], audits, settings)
    checklist = Checklist(
        arms=arms,
        audits=audits,
        varied=varied,
        plan=plan,
        departures=list(departures(plan, kept, began)) if plan else [],
        gated=gated,
    )
    results["checklist"] = Result(
        "Was the comparison fair?",
        "Were the arms measured under the same conditions?",
        Counts(0, 0),
        findings=[] if versions and not runs[0].manifest.model else checklist.findings(),
        tables=[_arms_table(arms, audits)],
    )
    winner, reasons = decide(results, found, z) if shared else (None, "")
    varied = {condition: how for condition, how in varied.items() if condition in settings.vary}
    question = products.QUESTION if versions else _question(arms, varied)
    verdict = headline(winner, found, z) if shared else ""
    tried = varied and _one_model(arms) and audits[0] == remedies.AUDIT
    if answer := tried and remedies.remedies(arms, found[remedies.AUDIT], z):
        verdict = f"{verdict} {answer}" if winner else answer
    if gated:
        results = {GATE: gate(arms, found, settings), **results}
        if len(arms) == 2:
            for audit in audits:
                leave_to_the_gate(results[audit])
        ruled, why = gate_verdict(results[GATE], arms, winner)
        if not answer:
            verdict, reasons = ruled, why
        elif settings.fail_on or results[GATE].facts["status"] == "fail":
            verdict = f"{ruled} {verdict}"
    manifest.parts = {k: v for k, v in runs[0].manifest.parts.items() if k in kept["arm 1"]["data"]}
    return Outcome(
        folder,
        manifest,
        results,
        sum(run.calls for run in runs),
        sum_costs(run.cost for run in runs),
        [f"The question answered: {question}", *manifest.notes, *_shared_notes(runs)],
        cost_range=total_range(run.cost_range for run in runs),
        subject=" against ".join(arm.name for arm in arms),
        headline=(verdict, reasons),
        facts={"winner": winner, "question": question, "variables": sorted(varied)},
        methods=_methods(arms, results, comparisons),
    )


def _offer_sheet(result: Result, of_a_run: Result) -> None:
    """Labels serve all the arms, so one sample of the cases does."""
    if sheet := of_a_run.files.get(SHEET_FILE):
        result.files[SHEET_FILE] = sheet
        result.notes.append(f"Some cases have no label. {HOW_TO_LABEL}")


def _varied(
    arms: Sequence[Arm], audits: list[str], settings: CompareSettings, *, same_items: bool
) -> dict[str, str]:
    named = {
        arm.name if not number else f"{arm.name}, run {number + 1}": run
        for arm in arms
        for number, run in enumerate(arm.runs)
    }
    for run in named.values():
        if run.manifest.stopped:
            raise InputError(
                f"The run in {quoted(run.folder, 200)} is incomplete. Resume it first."
            )
    found = conditions.differences({k: conditions.actual(run, audits) for k, run in named.items()})
    if same_items:
        found |= conditions.placement({k: run.items for k, run in named.items()}, audits)
    declared = (*settings.vary, "placement") if _dealt_apart(arms) else settings.vary
    conditions.refuse_undeclared(found, declared)
    if "template" in found and _one_model(arms):
        templates = {repr(conditions.planned(a.runs[0].manifest, audits)["template"]) for a in arms}
        return found | {"template": f"{len(templates)} templates were compared on one model"}
    models = {arm.name: arm.runs[0].manifest.model for arm in arms}
    if own := [quoted(name) for name, one in models.items() if one and one.route == "function"]:
        why = f"a function or a whole judge has prompts and decoding of its own: {', '.join(own)}"
        found |= dict.fromkeys(("template", "decoding"), why)
    return found


def _one_model(arms: Sequence[Arm]) -> bool:
    return len({repr(arm.runs[0].manifest.model) for arm in arms}) == 1


def _dealt_apart(arms: Sequence[Arm]) -> bool:
    """An even deal depends on which items there are, so one seed may give two placements."""
    runs = [run for arm in arms for run in arm.runs]
    seeds = {part.survey.seed for run in runs for part in run.manifest.parts.values()}
    ids = {frozenset(item.id for items in run.items.values() for item in items) for run in runs}
    return len(seeds) == 1 and len(ids) > 1


def _question(arms: Sequence[Arm], varied: Mapping[str, str]) -> str:
    what = " and ".join(varied)
    if not varied:
        return "which arm does better on the same items under the same conditions?"
    if _one_model(arms):
        return f"does the {what} change how this one model does?"
    return (
        f"which pairing of a model with its own {what} does better? That is not which model is "
        f"better, since any difference may come from the {what}."
    )


def _arms_table(arms: Sequence[Arm], audits: list[str]) -> Grid:
    columns = []
    for arm in arms:
        manifests = [run.manifest for run in arm.runs]
        times = sorted(t for m in manifests for s in m.sittings for t in (s.started, s.ended) if t)
        model = manifests[0].model
        served = {s for m in manifests for s in m.served_models}
        cells = {
            "Model asked for": model.name if model else "recorded outputs",
            "Model that answered": ", ".join(sorted(served)),
            "Runs": str(len(manifests)),
            "Time": f"{times[0]} to {times[-1]}",
        }
        for condition, places in conditions.actual(arm.runs[0], audits).items():
            shown = {k: v for k, v in places.items() if not k.endswith(".stop") and v is not None}
            cells |= {f"{condition.capitalize()}: {k}": str(v) for k, v in sorted(shown.items())}
        columns.append(cells)
    names = dict.fromkeys(name for cells in columns for name in cells)
    rows = [(name, *(cells.get(name, "") for cells in columns)) for name in names]
    return Grid("The conditions of each arm", ("Condition", *(arm.name for arm in arms)), rows)


def _methods(arms: Sequence[Arm], results: Mapping[str, Result], comparisons: int) -> str:
    sizes = ", ".join(
        f"{counted(result.counts.items, 'item')} for `{name}`"
        for name, result in results.items()
        if result.counts.items
    )
    runs = ", ".join(f"{quoted(arm.name)} ({counted(len(arm.runs), 'run')})" for arm in arms)
    return (
        f"We compared {runs} on the same items: {sizes}. An arm's score is the mean over its runs, "
        "which differ only in their sampling seeds. Differences are paired by item. Their 95% "
        "intervals use the delta method with the item as the unit, and are Bonferroni-corrected "
        f"for {counted(comparisons, 'comparison')}. An arm is called better only if the interval "
        "excludes 0, the difference exceeds each arm's range across seeds and, where several "
        "templates were used, it exceeds each arm's range across them and has one sign under all. "
        "Accuracy counts a reply with no readable answer as wrong, except in `calibration` and "
        "`cct`, which leave it out; an item with a failed call is left out of every arm. A "
        "lead must also hold with every lost reply going against the leader, and a winner must not "
        "be clearly behind in a class or group. The decoding, templates and data hashes follow."
    )
