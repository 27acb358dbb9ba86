"""A night's decisions, in words."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from voirdire.audits.base.checks import times_needed
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import Finding, Grid, Metric, Result, Status, Unit
from voirdire.audits.catalog import survey_of
from voirdire.stats.estimate import Estimate, bounded, undefined
from voirdire.stats.gate import Worsening
from voirdire.stats.paired import Scores, difference, level
from voirdire.wording import counted, first_few
from voirdire.workflows.nightly.flips import PLURALS, flips
from voirdire.workflows.nightly.gate import Watch, verdict
from voirdire.workflows.nightly.night import Night
from voirdire.workflows.nightly.sides import TWO_SIDED, folded
from voirdire.workflows.nightly.watches import RATES, SAME
from voirdire.workflows.run.subsets import Kind

STOPPED_EARLY = "the night stopped once it could decide, so this leans toward that decision"
_STATUS: dict[str | None, Status] = {"pass": "pass", "regression": "fail", None: "inconclusive"}
_IF_EXPECTED = "Read the flipped items. If the change is expected, run `--accept`."


def described(result: Result, metric: str) -> tuple[str, Unit]:
    """A watched metric's label and unit."""
    if metric in result.scores:
        return result.describe(metric)
    if metric in result.metrics and metric not in RATES:
        return result.metrics[metric].label, result.metrics[metric].unit
    kind, _, criterion = metric.partition(".")
    label = {**RATES, SAME: "Verdicts as in the baseline"}.get(kind, kind)
    return f"{label} ({criterion})" if criterion else label, "share"


def size(value: float, unit: Unit) -> str:
    return f"{value:.2f}" if unit == "score" else f"{100 * value:g} points"


def change(watch: Watch, scores: Scores | None) -> Estimate:
    if scores is None:
        return undefined("it was not measured alike")
    now, before = watch.baseline.paired(scores)
    moved = difference([now], before)
    if moved.value is None or moved.low is None or moved.high is None:
        return moved
    # A baseline of 92% cannot rise by more than 8 points.
    fall, rise = (limit - watch.baseline.value for limit in now.limits)
    limits = min(fall, moved.value), max(rise, moved.value)
    low, high = _not_ruled_out(watch, scores, moved.low, moved.high)
    return bounded(moved.value, low, high, moved.n, limits)


def _not_ruled_out(watch: Watch, scores: Scores, low: float, high: float) -> tuple[float, float]:
    """The night's one-sided test is sharper than an interval, which must not contradict it."""
    two_sided = watch.metric in TWO_SIDED
    falls = scores.higher_is_better
    if watch.decision == "pass":
        return (
            max(low, -watch.margin) if falls or two_sided else low,
            min(high, watch.margin) if not falls or two_sided else high,
        )
    if watch.decision == "regression" and scores is (watch.lasting or watch.tonight):
        fell = low + high < 0 if two_sided else falls
        return (low, min(high, 0)) if fell else (max(low, 0), high)
    return low, high


def named(watch: Watch) -> str:
    where = f" in {watch.subset.title}" if watch.subset and not watch.own else ""
    return f"`{watch.name}`{where}"


def drift(watch: Watch) -> str:
    """Which way a rate that is watched from both sides went, and where."""
    where = f" in {watch.subset.title}" if watch.subset and not watch.own else ""
    return f"the {TWO_SIDED[watch.metric]}{where} {_moved(watch, 'share')}"


def regressions(watched: Sequence[Watch], say: Callable[[Watch], str] = named) -> str:
    failed = [watch for watch in watched if watch.decision == "regression"]
    return first_few([drift(w) if w.metric in TWO_SIDED else say(w) for w in failed])


def only_drifted(watched: Sequence[Watch]) -> bool:
    """Whether all that regressed are rates with no better side."""
    return all(w.metric in TWO_SIDED for w in watched if w.decision == "regression")


def left_open(watched: Sequence[Watch], results: dict[str, Result]) -> list[str]:
    """What each undecided watch does not rule out. A class or group is named once, at its worst."""
    undecided = [watch for watch in watched if not watch.decision]
    whole = {watch.name for watch in undecided if watch.own}
    found: dict[object, str] = {}
    for watch in sorted(undecided, key=lambda one: (not one.own, -_reach(one))):
        reach = "any amount"
        if watch.worst:
            reach = size(_reach(watch), described(results[watch.audit], watch.metric)[1])
        phrase = f"{named(watch)} by {reach}"
        if watch.metric in TWO_SIDED:
            phrase += ", up or down"
        if watch.subset:
            phrase += f" ({counted(watch.baseline.items, 'item')})"
        if watch.own or watch.name not in whole:
            found.setdefault((watch.audit, watch.subset or watch.name), phrase)
    return list(found.values())


def _reach(watch: Watch) -> float:
    """The largest drop that is possible and not ruled out, to a whole point."""
    bound = max(watch.worst.bound, watch.margin) if watch.worst else 1
    room = watch.baseline.room
    if watch.metric in TWO_SIDED:
        room = max(room, 1 - room)
    return min(math.ceil(100 * bound - 1e-9), math.floor(100 * room + 1e-9)) / 100


def audit_result(night: Night, audit: str) -> Result:
    test = night.test_of(audit)
    found = night.results[audit]
    result = Result(
        found.title, "Is it worse than the baseline?", found.counts, dict(found.metrics)
    )
    result.facts = found.facts | {"stopped_early": test.early}
    result.notes = [note for note in found.notes if not note.startswith("A random ")]
    tested = [watch for watch in test.watched if watch.audit == audit]
    watched = folded(tested)
    own = [watch for watch in watched if watch.own]
    for watch in own:
        label, unit = described(found, watch.metric)
        if watch.tonight and (watch.metric in RATES or watch.subset):
            result.metrics[watch.metric] = Metric(label, level([watch.tonight]), unit)
        moved = Metric("Change from the baseline", change(watch, watch.tonight), _step(unit))
        result.metrics[f"{watch.metric}_change"] = moved
        result.findings.append(_finding(watch, label, unit, stopped=test.regressed))
    result.tables = [_table("What changed", own, found)]
    result.notes.append("The interval of a change leaves out what the night's test has ruled out.")
    result.facts["margins"] = {watch.metric: watch.margin for watch in own}
    for kind in PLURALS:
        if parts := [w for w in watched if w.subset and not w.own and w.subset.kind == kind]:
            _add_subsets(result, kind, parts, found)
    if test.early:
        result.notes.append(
            f"Stopped after {len(test.asked):,} of {len(test.order):,} items. The decisions allow "
            "for that. The estimates and intervals do not, and lean toward the decision."
        )
        for key, one in result.metrics.items():
            marked = replace(one.estimate, reason=one.estimate.reason or STOPPED_EARLY)
            result.metrics[key] = replace(one, estimate=marked)
    if repeats := sum(len(f.records[survey_of(audit)]) for f in night.repeats):
        result.notes.append(f"The items of rare classes got {counted(repeats, 'further ask')}.")
    if worst := max(tested, key=lambda watch: watch.decision == "regression", default=None):
        result.examples = list(flips(night, survey_of(audit), worst))
    return result


def _step(unit: Unit) -> Unit:
    return "score" if unit == "score" else "points"


def _moved(watch: Watch, unit: Unit) -> str:
    tonight = change(watch, watch.tonight)
    moved = f"changed by {shown(tonight, _step(unit))}"
    if watch.metric in TWO_SIDED and tonight.value and watch.lasting is None:
        if tonight.value > 0:
            return f"rose by {shown(tonight, 'gap')}"
        return f"fell by {shown(_negated(tonight), 'gap')}"
    if watch.lasting is None:
        return moved
    lasting = shown(change(watch, watch.lasting), _step(unit))
    return f"{moved} tonight, and by {lasting} over {len(watch.earlier) + 1} nights"


def _negated(estimate: Estimate) -> Estimate:
    parts = (estimate.value, estimate.high, estimate.low)
    value, low, high = (None if part is None else -part for part in parts)
    return replace(estimate, value=value, low=low, high=high)


def _test(watched: Sequence[Watch]) -> str:
    return "a test of each side" if _two_sided(watched) else "a one-sided test"


def _two_sided(watched: Sequence[Watch]) -> bool:
    return all(watch.metric in TWO_SIDED for watch in watched)


def _harm(watched: Sequence[Watch]) -> str:
    return "rise or fall" if _two_sided(watched) else "worsening"


def _finding(watch: Watch, label: str, unit: Unit, *, stopped: bool) -> Finding:
    """`stopped` is whether a regression ended the survey."""
    margin = size(watch.margin, unit)
    moved = _moved(watch, unit)
    advice = ""
    needed = 0.0
    harm = _harm([watch])
    two_sided = watch.metric in TWO_SIDED
    went = f"The {TWO_SIDED[watch.metric]} {moved}." if two_sided else f"It {moved}."
    if watch.decision == "regression":
        message = went if two_sided else f"It {moved}, which is worse than the baseline."
        advice = _IF_EXPECTED
    elif watch.decision == "pass":
        message = f"{went} {_test([watch]).capitalize()} rules out a {harm} by {margin}."
    elif watch.worst is None:
        message = "Tonight's replies do not give it on the baseline's terms."
    else:
        message = f"{went} A {harm} by {margin} is neither shown nor ruled out."
        if watch.hidden >= 0.005:
            hidden = number(watch.hidden, "score" if unit == "score" else "share")
            message += f" The replies that were lost tonight could hide a further {hidden}."
        elif stopped:
            advice = "The night stopped at the regression, before this was settled."
        else:
            needed = _needed(watch.worst, watch.margin)
            if watch.detectable > watch.margin:
                advice = "These items are too few to tell. Use more, or widen `--margin`."
    finding = Finding(
        name=watch.metric,
        title=label,
        message=message,
        metric=f"{watch.metric}_change",
        status=_STATUS[watch.decision],
        advice=advice,
        needed=needed,
    )
    found = change(watch, watch.lasting or watch.tonight)
    if found.low is None:
        return finding
    return replace(finding, estimate=found, allowed=_allowed(watch, found))


def _allowed(watch: Watch, found: Estimate) -> tuple[float, float]:
    """A regression has only to clear no change, and a pass has to clear the margin."""
    regressed = watch.decision == "regression"
    falls = watch.baseline.runs[0].higher_is_better
    if watch.metric in TWO_SIDED:
        if not regressed:
            return -watch.margin, watch.margin
        falls = (found.value or 0) < 0
    limit = 0 if regressed else watch.margin
    return (-limit, math.inf) if falls else (-math.inf, limit)


def _needed(worst: Worsening, margin: float) -> float:
    """To rule the margin out or to show the drop, whichever is nearer, if the change holds."""
    return times_needed(worst.bound - worst.feared, max(margin - worst.feared, worst.worse))


def _add_subsets(result: Result, kind: Kind, watched: Sequence[Watch], found: Result) -> None:
    plural = PLURALS[kind]
    decision = verdict([replace(w, excused=None) for w in watched])
    among = counted(len({watch.subset for watch in watched}), kind, plural)
    advice = ""
    if decision == "regression":
        worse = regressions(
            watched, lambda one: f"{named(one)} {_moved(one, described(found, one.metric)[1])}"
        )
        how = "has moved from" if only_drifted(watched) else "is worse than"
        message = f"It {how} the baseline: {worse}."
        advice = _IF_EXPECTED
    elif decision == "pass":
        widest = size(max(watch.margin for watch in watched), "share")
        message = f"In each of {among}, {_test(watched)} rules out a {_harm(watched)} by {widest}."
    else:
        undecided = left_open(watched, {watched[0].audit: found})
        harm = "change" if _two_sided(watched) else "worsening"
        message = f"Not ruled out: a {harm} of {first_few(undecided)}."
    status = _STATUS[decision]
    result.findings.append(
        Finding(
            name=plural,
            title=f"Each {kind}",
            message=message,
            metric=None,
            status=status,
            advice=advice,
            brief=among,
        )
    )
    result.tables.append(_table(f"What changed, by {kind}", watched, found))
    changes = result.breakdowns.setdefault(plural, {})
    for watch in watched:
        if watch.subset:
            of_subset = changes.setdefault(watch.subset.name, {})
            of_subset[f"{watch.metric}_change"] = change(watch, watch.tonight)


def _table(title: str, watched: Sequence[Watch], found: Result) -> Grid:
    rows: list[tuple[str, ...]] = []
    for watch in watched:
        label, unit = described(found, watch.metric)
        rows.append(
            (
                f"{watch.subset.name}: {label}" if watch.subset and not watch.own else label,
                shown(level(watch.baseline.runs), unit),
                shown(change(watch, watch.tonight), _step(unit)),
                size(watch.margin, unit),
                watch.decision or "inconclusive",
            )
        )
    return Grid(title, ("Metric", "Baseline", "Change tonight", "Margin", "Result"), rows)
