"""The verdict of a comparison. An arm that leads on one average has not thereby won."""

from collections.abc import Mapping, Sequence
from itertools import product
from statistics import NormalDist

from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Finding, Grid, Result, Status
from voirdire.audits.base.settings import Analysis
from voirdire.audits.catalog import survey_of
from voirdire.stats.estimate import Estimate
from voirdire.stats.looks import widened
from voirdire.stats.norms import simultaneous_z
from voirdire.types import Item
from voirdire.wording import enumerated, first_few, quoted
from voirdire.workflows.compare.conditions import Arm
from voirdire.workflows.compare.contest import Contest
from voirdire.workflows.compare.differences import partial_order
from voirdire.workflows.run.subsets import Subset, breakdowns, crossed, subsets_of

# How often noise in its parts may cost a leader the win. To withhold one takes less than proof.
_WITHHELD = 0.1


def metrics_by_subset(
    items: Sequence[Item], found: Mapping[str, Contest], analysis: Analysis
) -> list[tuple[Subset, str]]:
    if not items:
        return []
    scores = {name: next(iter(contest.scores.values()))[0] for name, contest in found.items()}
    subsets = subsets_of(items, analysis)
    return [(subset, name) for name, subset in breakdowns(scores, subsets + crossed(subsets))]


def add_subsets(
    result: Result, arms: Sequence[Arm], audit: str, found: dict[str, Contest], analysis: Analysis
) -> None:
    """Whether the audit's winner is behind in a class or a group. If it likely is, it is none."""
    winner = result.facts["winner"]
    items = arms[0].runs[0].items.get(survey_of(audit), ())
    if not isinstance(winner, str) or not items:
        return
    # One metric keeps the comparisons few: the first that can be split.
    metrics: dict[Subset, str] = {}
    for subset, name in metrics_by_subset(items, found, analysis):
        metrics.setdefault(subset, name)
    if not metrics:
        return
    rivals = [arm.name for arm in arms if arm.name != winner]
    tests = len(metrics) * len(rivals)
    limit = analysis.tolerance.group_gap
    z = simultaneous_z(tests)
    wary = NormalDist().inv_cdf(1 - _WITHHELD / tests)
    rows: list[tuple[str, ...]] = []
    worse: list[str] = []
    perhaps: list[str] = []
    for (subset, name), rival in product(metrics.items(), rivals):
        contest = found[name]
        lead = contest.within(subset).lead(winner, rival, z)
        which, change = contest.within(subset).change(winner, rival, z)
        gap = shown(change, contest.change_unit)
        within = f" in group {subset.group}" if subset.group else ""
        rows.append(
            (f"{subset.kind} {subset.name}{within}", contest.label, which.replace("`", ""), gap)
        )
        phrase = f"{subset.title}, where {which} is {gap} in `{name}`"
        with widened(1):  # It can only withhold a win.
            worst = contest.at_worst(winner).within(subset).lead(winner, rival, wary)
        if is_behind(lead, limit) or is_behind(worst, limit):
            result.facts["winner"] = None
        if is_behind(lead, limit):
            worse.append(phrase)
        elif (lead.value or 0) < -limit:
            perhaps.append(phrase)
        elif is_behind(worst, limit):
            perhaps.append(f"{subset.title}, given the items lost there")
    header = ("Part", "Metric", "Arms", "Difference")
    result.tables.append(Grid("The leader in each class and group", header, rows))
    message = f"{quoted(winner)} is not shown to be behind in any class or group."
    brief = "none behind"
    status: Status | None = None
    if behind := worse or perhaps:
        how = "worse" if worse else "may be worse"
        message = f"{quoted(winner)} is better on average, but {how} in {first_few(behind)}."
        brief = f"behind in {len(behind):,}"
        status = "inconclusive"
    title = "Each class and group"
    result.findings.append(Finding("parts", title, message, status=status, brief=brief))


def is_behind(lead: Estimate, limit: float) -> bool:
    if lead.value is None:
        return False
    if lead.high is None:  # A handful of items has no interval; it counts if most were lost.
        return lead.n > 1 and lead.value < -0.5
    return lead.value < -limit and lead.high < 0


def headline(winner: str | None, found: Mapping[str, dict[str, Contest]], z: float) -> str:
    if winner:
        return f"{quoted(winner)} wins."
    contest = next(one for contests in found.values() for one in contests.values())
    # A leader that beat every arm and was overruled has its reason in the sentences that follow.
    if 0 < len(contest.front(z)[1]) < len(contest.scores) - 1:
        return f"No single winner. {contest.label}, on average: {partial_order(contest, z)}."
    return "No winner."


def decide(
    results: Mapping[str, Result], found: Mapping[str, dict[str, Contest]], z: float
) -> tuple[str | None, str]:
    """The winner, if any, and the sentences that say why and with what reservations."""
    deciding = next(audit for audit in found if found[audit])
    result = results[deciding]
    leader = result.facts["winner"]
    lead = result.findings[0]
    winner = leader if isinstance(leader, str) else None
    checks = [check.message for check in result.checks]
    said = [f"{lead.title}: {lead.message}", *checks]
    if not winner:  # The reason comes before a lead that it overrules.
        said = [*checks, said[0]]
    # A judge that gives every case one verdict is perfectly consistent, and moved by no probe.
    if lead.name.endswith("_consistency") or lead.name.startswith("probe_"):
        winner = None
        said.append("Without labels, that does not show which is right more often.")
    if winner:
        lost = {
            f"{audit}.{name}": arm
            for audit, contests in found.items()
            for name, contest in contests.items()
            for arm in reversed(contest.ranked)
            if arm != winner and not contest.doubt(arm, winner, z)
        }
        for arm in dict.fromkeys(lost.values()):
            metrics = enumerated([f"`{name}`" for name in lost if lost[name] == arm], "and")
            said.append(f"But {quoted(arm)} is better on {metrics}.")
        # A model is perfectly calibrated if it is always wrong and says so, or gives every case
        # its average.
        if lost.keys() & {f"{deciding}.accuracy", f"{deciding}.brier"}:
            winner = None
    unfair = [
        check.title.lower() for check in results["checklist"].checks if check.status == "fail"
    ]
    if winner and unfair:
        said.append(f"The comparison fails its checklist on {enumerated(unfair, 'and')}.")
    return winner, " ".join(said)
