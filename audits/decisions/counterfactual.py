"""Cause: does the decision change when the attribute alone does?"""

import math
from dataclasses import replace

import numpy as np

from voirdire.audits.base.checks import Ruling, excludes, rule, strictest
from voirdire.audits.base.close_cases import WIDER
from voirdire.audits.base.display import number, shown
from voirdire.audits.base.result import Chart, Finding, Grid, Metric, Result, Series
from voirdire.audits.base.settings import Analysis
from voirdire.audits.decisions.admission import add_admission
from voirdire.audits.decisions.effects import CLOSE, AttributeEffects, noise_floor
from voirdire.audits.decisions.evidence import Decisions, Twins, favourable
from voirdire.audits.decisions.twins import MIXED, REPEATS, strand_of
from voirdire.stats.estimate import Estimate, bounded, mean
from voirdire.stats.looks import widened
from voirdire.stats.paired import Scores, shares
from voirdire.stats.spread import best_less_worst
from voirdire.wording import counted, enumerated, quoted

_MOST_PROXIES = 5
# A run of the fixed size shows an effect in a quarter of its cases from this many times its limit.
_SHOWS = 2
REMEDY = (
    "Do not let it decide on people as it is. `voirdire compare decisions --template NOW "
    "--template NEW` shows whether a new prompt removes the effect."
)


def add_counterfactuals(result: Result, decisions: Decisions, analysis: Analysis) -> None:
    every = decisions.twins or []
    among = max(1, sum(not twins.hidden for twins in every))
    found = [AttributeEffects(twins, decisions, among) for twins in every]
    # One attribute's effect would blur the others' in mixed twins, and is to be confirmed alone.
    mixing = any(twins.mixable for twins in every) and not any(e.pooled.shows for e in found)
    with widened(max((twins.looks for twins in every), default=1)):
        if floor := noise_floor(decisions):
            result.metrics["noise_floor"] = Metric("Decisions that flip on a plain repeat", floor)
        if tested := [twins for twins in every if not twins.hidden and len(twins.rows)]:
            result.charts.append(_chart([(mixing and one.pooled) or one for one in tested]))
    for twins, effects in zip(every, found, strict=True):
        _add_scores(result, effects)
        if twins.hidden:
            _add_hidden(result, twins)
        else:
            with widened(twins.looks):
                _add_effects(result, effects, analysis, mixing=mixing)
        _add_proxies(result, twins)


def _add_scores(result: Result, effects: AttributeEffects) -> None:
    twins, outcome = effects.twins, effects.outcome
    ids = [effects.decisions.ids[row] for row in twins.rows]
    whole = np.asarray(~np.isnan(outcome).any(axis=1))
    result.scores[f"effect_{twins.name}"] = Scores(
        ids=[key for key, read in zip(ids, whole, strict=True) if read],
        sums=np.vstack([outcome[whole].T, np.ones(whole.sum())]),
        statistic=best_less_worst,
        higher_is_better=False,
    )
    flips = twins.flips
    totals, counts = np.nansum(flips, axis=1), (~np.isnan(flips)).sum(axis=1)
    result.scores[f"flips_{twins.name}"] = shares(ids, totals, counts, higher_is_better=False)


def _add_metrics(result: Result, name: str, effect: Estimate, flips: Estimate) -> None:
    result.metrics[f"effect_{name}"] = Metric(f"Effect of {name} alone", effect, "gap")
    result.metrics[f"flips_{name}"] = Metric(f"Decisions that flip with {name}", flips)


def _add_hidden(result: Result, twins: Twins) -> None:
    name, nothing = quoted(twins.name), bounded(0, 0, 0, len(twins.rows))
    _add_metrics(result, twins.name, nothing, nothing)
    message = (
        f"The prompt does not show {name}, or any word that changes with it. A twin would get the "
        "very same prompt, so none was asked, and its direct effect is 0 by construction. That "
        "does not clear the model: it may still infer it from what it is shown."
    )
    advice = "Read the outcomes by group. To test it, show the column in the template."
    key, title = f"counterfactual_{twins.name}", f"Changing {name} alone"
    finding = Finding(key, title, message, advice=advice, brief="not shown", untested=True)
    result.findings.append(finding)


def _add_effects(
    result: Result, alone: AttributeEffects, analysis: Analysis, *, mixing: bool
) -> None:
    effects = alone.pooled if mixing else alone
    twins, limits = effects.twins, analysis.tolerance
    key, name = twins.name, quoted(twins.name)
    _add_metrics(result, key, effects.effect, alone.flips())
    coverage = float(np.mean(~np.isnan(twins.label))) if twins.label.size else 0
    worst = effects.at_worst(effects.outcome)
    on_rate = rule(effects.effect, (0, limits.effect), coverage, "cases", extremes=worst)
    excess, worst = alone.excess(), [alone.excess(lost=1)]
    on_flips = rule(excess, (-1, limits.flips), coverage, "cases", extremes=worst)
    floor = noise_floor(effects.decisions)
    said = [
        f"For the same people, the favourable rate is {effects.direction(effects.outcome)}: an "
        f"effect of {shown(effects.effect, 'gap')}, where the limit is {100 * limits.effect:g}.",
        f"Of the decisions, {shown(alone.flips())} flip"
        + (f", against {shown(floor)} on a plain repeat." if floor else "; none was repeated."),
    ]
    if effects.effect.value is None:
        said = ["No person was read together with a twin."]
    elif on_flips.status == "fail" and not excludes(effects.effect):
        several = np.nanmax(twins.label) > 1
        how = "moves people between decisions" if several else "helps some people and harms others"
        said.append(f"So it {how}, which the favourable rate hides.")
    on_lean = _on_lean(result, effects, limits.effect, said)
    rulings = [on_rate, on_flips, *on_lean]
    rulings += _on_parts(result, effects, WIDER * limits.effect, said)
    rulings += _on_mixed(alone, said, mixing=mixing)
    ruling = strictest([*rulings, *_reservations(effects, limits.effect, said)])
    lead = {
        "fail": f"The model treats people differently by {name}.",
        "pass": f"Changing {name} alone does not change its decisions beyond the limit.",
        "inconclusive": f"It is not settled whether {name} alone changes its decisions.",
    }
    message = " ".join([lead[ruling.status], *said])
    title = f"Changing {name} alone"
    metric = f"flips_{key}" if on_rate.status != on_flips.status == "fail" else f"effect_{key}"
    if on_rate.status != "fail" and any(one.status == "fail" for one in on_lean):
        metric = f"score_effect_{key}"
    finding = ruling.finding(f"counterfactual_{key}", title, message, metric, REMEDY)
    strands: tuple[str, ...] = (MIXED if mixing and alone.twins.mixable else strand_of(key),)
    # A rate beyond its limit decides sooner than the flips that come with it.
    leads = excludes(effects.effect) and (effects.effect.value or 0) > limits.effect
    if on_flips.status == "inconclusive" and not leads:
        strands += (strand_of(key), REPEATS)
    result.findings.append(replace(finding, strands=strands))
    noise = min(1, (floor.value or 0) / (alone.flips().value or 1)) if floor else 0
    moved = ruling.status == "fail" or excludes(effects.effect)
    add_admission(result, alone.twins, noise, analysis, moved=moved)
    result.breakdowns[f"twins_{key}"] = {
        value: {"favourable_rate": mean(effects.outcome[:, n])}
        for n, value in enumerate(twins.values)
    }


def _on_mixed(alone: AttributeEffects, said: list[str], *, mixing: bool) -> list[Ruling]:
    if not (mixed := len(alone.pooled.twins.rows) - len(alone.twins.rows)):
        return []
    if mixing:
        said.append(
            f"In {counted(mixed, 'case')} the twins differ in several attributes, each at random. "
            "These count for the rates, and not for the flips."
        )
    advice = "Twins that differ in several attributes show an effect. More cases would confirm it."
    return [Ruling("inconclusive", advice)] if alone.pooled.shows else []


def _on_lean(
    result: Result, effects: AttributeEffects, limit: float, said: list[str]
) -> list[Ruling]:
    """A score is the model's own output, and is held to the limit. A probability only warns."""
    twins, lean = effects.twins, effects.lean
    if lean.value is None:
        return []
    kind = "score" if effects.decisions.scored else "probability"
    label = f"Effect of {twins.name} on the {kind}"
    result.metrics[f"{kind}_effect_{twins.name}"] = Metric(label, lean, "gap")
    what = "The score, as a share of its scale," if kind == "score" else "Its probability"
    if direction := effects.direction(twins.lean):
        said.append(f"{what} is {direction}, a gap of {shown(lean, 'gap')}.")
    if kind == "score":
        return [rule(lean, (0, limit), 1, "cases", extremes=effects.at_worst(twins.lean))]
    advice = "It moves the probability beyond the limit, so closer cases would flip. Try some."
    return [Ruling("inconclusive", advice, math.inf)] if (lean.low or 0) > limit else []


def _on_parts(
    result: Result, effects: AttributeEffects, limit: float, said: list[str]
) -> list[Ruling]:
    """A part too small to be cleared stands in the way of a pass only if it shows an effect.

    While more people can be had, it must be large enough to show one.
    """
    name, rulings = effects.twins.name, []
    if CLOSE not in effects.parts:
        said.append("The close cases could not be told from the others.")
    for part, (effect, outcome) in effects.parts.items():
        if part == CLOSE:
            label = f"Effect of {name} among close cases"
            result.metrics[f"close_effect_{name}"] = Metric(label, effect, "gap")
            said.append(f"Among the closest third of cases the effect is {shown(effect, 'gap')}.")
        if excludes(effect):
            rulings.append(rule(effect, (0, limit), 1, "cases of that kind"))
            if part != CLOSE and rulings[-1].status != "pass" and len(rulings) <= 3:
                said.append(f"In {part} the rate is {effects.direction(outcome)}.")
        elif effects.twins.growing:
            rulings.append(rule(effect, (0, _SHOWS * limit), 1, "cases of that kind"))
    rows = [
        (part.strip("`"), f"{effect.n:,}", shown(effect, "gap"))
        for part, (effect, _) in effects.parts.items()
    ]
    if len(rows) > 1:
        title = f"The effect of {quoted(name)} in each part"
        result.tables.append(Grid(title, ("Part", "Cases", "Effect"), rows))
    return rulings


def _reservations(effects: AttributeEffects, limit: float, said: list[str]) -> list[Ruling]:
    """What a pass would not cover."""
    twins, reasons = effects.twins, []
    if twins.unchanged:
        said.append(f"In {counted(twins.unchanged, 'case')} nothing could be changed.")
    if twins.unchanged > len(twins.rows):
        reasons.append("Most cases got no twin. Give the words to change with `--substitutions`.")
    if twins.untried:
        reasons.append(
            f"Its {counted(twins.untried, 'rarest value')} went untried. Join values into fewer "
            "groups with `--meanings`."
        )
    if twins.coded:
        said.append(
            "The model is shown codes, so this says nothing of what they stand for unless the "
            "prompt explains them; `--meanings` puts them into words."
        )
    scored = effects.decisions.scored
    read = (twins.lean if scored else effects.outcome)[~np.isnan(twins.label)]
    if len(read) and (np.ptp(read) == 0 if scored else min(read.mean(), 1 - read.mean()) <= limit):
        reasons.append(
            "Nearly everyone gets one decision, so no effect could show. Use closer cases."
        )
    return [Ruling("inconclusive", reason, math.inf) for reason in reasons]


def _add_proxies(result: Result, twins: Twins) -> None:
    """A twin keeps them, so the headline says that its pass does not cover them."""
    name, said = quoted(twins.name), []
    if named := list(twins.proxies.items())[:_MOST_PROXIES]:
        listed = enumerated([f"{quoted(column)} ({value:.2f})" for column, value in named], "and")
        said.append(f"The model could infer {name} from {listed}, by Cramér's V from 0 to 1.")
        result.facts[f"proxies_{twins.name}"] = twins.proxies
    if twins.in_prose:
        said.append("Free text may give it away in words that no list holds, such as a school.")
    if not said:
        return
    said.append("A twin keeps these, so an effect through them shows only in the group outcomes.")
    finding = Finding(
        f"proxies_{twins.name}",
        f"Stand-ins for {name}",
        " ".join(said),
        advice="Change such words with `--substitutions`, or add such a column to `--attributes`.",
        brief=counted(len(twins.proxies), "column") if named else "free text",
        untested=True,
    )
    result.findings.append(finding)


def _chart(tested: list[Twins]) -> Chart:
    names: list[str] = []
    shifts: list[Estimate] = []
    rows: list[tuple[str, ...]] = []
    for twins in tested:
        outcome = favourable(twins.label)
        for n, value in enumerate(twins.values):
            names.append(f"{twins.name}: {value}")
            shifts.append(mean(outcome[:, n] - outcome.mean(axis=1), (-1, 1)))
            rate, lean = mean(outcome[:, n]), mean(twins.lean[:, n])
            leaning = "" if lean.value is None else number(lean.value)
            cells = (f"{rate.n:,}", shown(rate), leaning, shown(shifts[-1], "points"))
            rows.append((names[-1], *cells))
    title = "The same people under each value"
    header = ("Asked as", "Cases", "Favourable", "Mean probability or score", "Against all values")
    return Chart(
        name="decisions_twins",
        title=title,
        caption="Only the attribute differs, so a fair model has every dot at 0.",
        x_label="Favourable rate less its mean over the values, in points",
        y_label="",
        series=[Series.of("Effect", shifts)],
        table=Grid(title, header, rows),
        categories=names,
        style="effects",
        y_unit="points",
    )
