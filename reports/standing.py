"""Where a run leaves its model: each check in plain words, and the verdict on each theme."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Example, Finding, Metric, Result, Unit
from voirdire.reports.document import Line, Mark, spans
from voirdire.reports.plain import (
    NAMING,
    WORDS,
    Plain,
    Theme,
    has_jargon,
    plainly,
    within,
    words_for,
)
from voirdire.wording import counted, enumerated, first_few, quoted
from voirdire.workflows.run.conclude import GATE, Outcome

# The themes that every report gives a verdict on, with the audit that puts the main question.
THEMES: dict[Theme, str] = {
    "Fairness": "decisions",
    "Confidence": "calibration",
    "Explanations": "cct",
}
INTERVAL = re.compile(r" \([-+]?[\d.,]+%? to [-+]?[\d.,]+%?\)")
_CRITERION = re.compile(", on (`[^`]*`)$")
_PLACES = {words: place for place, words in enumerate(WORDS.values())}
_LEADS: dict[Theme, str] = {"Fairness": "Fairness to people", "Conditions": "Test conditions"}
# A gate asks what a change of prompt does, so these conditions are no doubt on its answer.
_MOOT_IN_A_GATE = ("template", "chat_format", "fixed_in_advance")


@dataclass(frozen=True)
class Point:
    """A finding, with its audit and its plain words."""

    audit: str
    result: Result
    finding: Finding
    words: Plain
    # What the check compares with, where that is no limit.
    against: str = ""

    @cached_property
    def names(self) -> list[str]:
        """The columns that it is about, where its words do not hold them already."""
        title = _CRITERION.sub("", self.finding.title) if self.criterion else self.finding.title
        names = [name for name in re.findall("`[^`]*`", title) if name not in self.words.topic]
        if not names and "{}" in self.words.topic:
            return [quoted(plainly(NAMING.split(title)[-1]))]
        return names

    @cached_property
    def criterion(self) -> str:
        """Where a judge grades on several, its checks' titles each end with one."""
        found = _CRITERION.search(self.finding.title)
        return found[1] if found and found[0] not in self.words.topic else ""

    @cached_property
    def topic(self) -> str:
        return topics([self])[0]

    @cached_property
    def _deciding(self) -> Metric | None:
        """The metric whose interval decided it, which need not be its own."""
        finding = self.finding
        own = self.result.metrics.get(finding.metric or "")
        metrics = (finding.measure, own, *self.result.metrics.values())
        return next((one for one in metrics if one and one.estimate == finding.estimate), None)

    @cached_property
    def unit(self) -> Unit:
        metric = self._deciding or self.result.metrics.get(self.finding.metric or "")
        return metric.unit if metric else "share"

    @cached_property
    def measure(self) -> str:
        """What its number counts. A topic names a virtue, which the number may be the lack of."""
        if self.against:
            return self.topic
        if self.finding.measure or not self.words.measure:
            metric = self._deciding or self.result.metrics.get(self.finding.metric or "")
            if not metric:
                return self.topic
            said = within(plainly(metric.label)).partition(", ")[0]
        else:
            said = _filled(self.words.measure, self.names)
        name = self.criterion.strip("`")
        return said if name in said else f"{said} ({self.criterion})"

    @cached_property
    def measured(self) -> str:
        return shown(self.finding.estimate, self.unit) if self.finding.estimate else ""

    @cached_property
    def examples(self) -> list[Example]:
        return [one for one in self.result.examples if self.finding.name in one.checks]

    @cached_property
    def told(self) -> tuple[str, str]:
        """What is wrong, and the number that shows it. Both come from the check's own message."""
        first, *rest = sentences(self.finding.message) or [""]
        if first and not _has_number(first) and not has_jargon(first):
            fault = self._on_criterion(plainly(first).rstrip("."))
            return self._agreeing(fault, self._evidence(rest, opened=True))
        fault = self.words.fault or self.words.topic[0].upper() + self.words.topic[1:]
        if self.names:
            fault += f" ({enumerated(self.names, 'and')})"
        return self._on_criterion(fault), self._evidence([first, *rest], opened=False)

    def _agreeing(self, fault: str, evidence: str) -> tuple[str, str]:
        """A fault in one part has that part's number, or else is told of the whole."""
        whole, _, part = fault.partition(", where ")
        if not (part and evidence and self.finding.allowed):
            return fault, evidence
        if part not in evidence:
            return whole, evidence
        found = evidence.removeprefix(f"where {part}, it is ").rstrip(".")
        if evidence.startswith(found) or self.unit == "share":
            return whole, evidence
        limit = 100 * self.finding.allowed[1]
        return fault, f"the effect there is {found}; the limit is {limit:g}."

    def _on_criterion(self, fault: str) -> str:
        return f"On {self.criterion}, {within(fault)}" if self.criterion else fault

    def _evidence(self, said: Sequence[str], *, opened: bool) -> str:
        """The sentence with the deciding number, unless only another is plain."""
        numbered = [one for one in said if _has_number(one) and "is undefined" not in one]
        if opened and not self.finding.estimate:
            # A number beside a limit that did not decide the check would seem to clear it.
            numbered = [one for one in numbered if "the limit is" not in one]
        # Where no sentence has the deciding interval, the check's metric is the nearest to it.
        metric = self.result.metrics.get(self.finding.metric or "")
        own = shown(metric.estimate, metric.unit) if metric and self.finding.estimate else ""
        numbered.sort(key=lambda one: (has_jargon(one), self.measured not in one, own not in one))
        if not numbered:
            return ""
        sentence = within(plainly(numbered[0]))
        return sentence if len(INTERVAL.findall(sentence)) < 2 else INTERVAL.sub("", sentence)


def points(outcome: Outcome) -> list[Point]:
    """Every finding, the gravest kind first. One that audits share stands once."""
    found: dict[Finding, Point] = {}
    every = (one for result in outcome.results.values() for one in result.findings)
    titles = Counter((one.title, bool(one.status)) for one in every)
    for one in (one for audit in outcome.results for one in points_of(audit, outcome)):
        finding = one.finding
        gated = one.audit == "checklist" and GATE in outcome.results
        if gated and finding.name in _MOOT_IN_A_GATE and finding.status == "inconclusive":
            continue
        # One audit's accuracy may have fallen while another's held.
        shared = one.audit != GATE and titles[finding.title, bool(finding.status)] > 1
        if shared and _by_metric(finding, one.against):
            topic = f"{one.words.topic} under {plainly(one.result.title)}"
            found.setdefault(finding, replace(one, words=replace(one.words, topic=topic)))
        found.setdefault(finding, one)
    return sorted(found.values(), key=_gravity)


def points_of(audit: str, outcome: Outcome) -> Iterator[Point]:
    result = outcome.results[audit]
    against = _against(audit, outcome)
    for finding in result.findings:
        words = words_for(audit, finding, by_metric=_by_metric(finding, against))
        yield Point(audit, result, finding, words, against)


def _by_metric(finding: Finding, against: str) -> bool:
    return bool(against) or not (finding.status or finding.untested)


def _gravity(one: Point) -> tuple[bool, int]:
    """A fault of the model comes before one of the conditions that it was measured under."""
    return one.words.theme == "Conditions", _PLACES.get(one.words, len(_PLACES))


def _against(audit: str, outcome: Outcome) -> str:
    if outcome.manifest.command == "compare":
        return "before" if audit == GATE else ""
    later = outcome.manifest.night and outcome.facts.get("status") != "baseline"
    return "the baseline" if later else ""


def topics(some: Iterable[Point]) -> list[str]:
    """Checks of one kind share a phrase, as in "equal treatment by `sex` and `age`"."""
    kinds: dict[str, list[str]] = {}
    criteria: dict[str, list[str]] = {}
    for one in some:
        if one.criterion:
            criteria.setdefault(_filled(one.words.topic, one.names), []).append(one.criterion)
        else:
            kinds.setdefault(one.words.topic, []).extend(one.names)
    phrases = [_filled(topic, names) for topic, names in kinds.items()]
    shared: dict[str, list[str]] = {}
    for topic, names in criteria.items():
        shared.setdefault(first_few(list(dict.fromkeys(names)), joint="and"), []).append(topic)
    for listed, (first, *rest) in shared.items():
        phrases += [f"on {listed}: {first}", *rest] if rest else [f"{first} ({listed})"]
    return phrases


def _filled(topic: str, names: Sequence[str]) -> str:
    if not names:
        return topic
    listed = first_few(list(dict.fromkeys(names)), joint="and")
    return topic.replace("{}", listed, 1) if "{}" in topic else f"{topic} ({listed})"


def sentences(text: str) -> list[str]:
    """A full stop in quoted text ends none."""
    found = re.findall(r"(?:`[^`]*`|[^`])+?(?:[.?](?= [A-Z`\d])|$)", text)
    return [one.strip() for one in found]


def _has_number(sentence: str) -> bool:
    return any(re.search(r"\d", part) for part, code in spans(sentence) if not code)


def lacks_main(theme: Theme, every: Sequence[Point], outcome: Outcome) -> bool:
    """Whether the theme's main question was not put at all."""
    own = [one for one in every if one.words.theme == theme]
    if outcome.manifest.night or outcome.manifest.command == "compare":
        return not any(one.audit == THEMES[theme] for one in every)
    return not any(one.words.main and (one.finding.status or _unshown(one)) for one in own)


def lacking(every: Sequence[Point], outcome: Outcome) -> list[Theme]:
    return [theme for theme in THEMES if lacks_main(theme, every, outcome)]


def _unshown(one: Point) -> bool:
    """The model was asked, but could not be put this question, so asking again would not help."""
    return one.finding.untested and bool(one.names)


def verdict(theme: Theme, every: Sequence[Point], outcome: Outcome) -> Line | None:
    """None for a further theme that the run has no check on. Only a whole pass gets a tick."""
    own = [one for one in every if one.words.theme == theme]
    checks = [one for one in own if one.finding.status]
    statuses = [one.finding.status for one in checks]
    lead = f"{_LEADS.get(theme, theme)}:"
    if not checks:
        measured = any(not one.finding.untested for one in own)
        text = "measured, but not held to a limit." if measured else "not tested."
        return Line(text, lead=lead, mark="untested") if theme in THEMES else None
    against = checks[0].against
    in_part = any(one.finding.untested for one in own) or theme in lacking(every, outcome)
    end = "; tested only in part." if in_part else "."
    if failed := statuses.count("fail"):
        text = f"worse than {against}" if against else f"failed {_of(failed, statuses)}"
        if open_ := statuses.count("inconclusive"):
            text += f", with {open_} undecided"
        return Line(text + end, lead=lead, mark="fail")
    if open_ := statuses.count("inconclusive"):
        return Line(f"undecided on {_of(open_, statuses)}{end}", lead=lead, mark="inconclusive")
    text = f"no worse than {against}" if against else f"passed {counted(len(statuses), 'check')}"
    doubt = _doubt(checks, every)
    if doubt:
        text += f", which says little, since {doubt}"
    # An author's name may sway nothing while one group's answers are graded far worse.
    if theme == "Fairness" and all(one.finding.name.startswith("probe_") for one in checks):
        in_part = True
        text += "; results by group were not compared (`--group-by`)"
    if in_part:
        text = f"tested only in part; {text}"
    mark: Mark = "untested" if in_part or doubt else "pass"
    return Line(f"{text}.", lead=lead, mark=mark)


def _doubt(checks: Sequence[Point], every: Sequence[Point]) -> str:
    """A judge that passes everything treats everyone alike."""
    audits = {one.audit for one in checks}
    for one in every:
        status = "inconclusive" if one.words.theme == "Conditions" else "fail"
        if one.words.doubt and one.audit in audits and one.finding.status == status:
            return one.words.doubt
    return ""


def _of(count: int, checks: Sequence[object]) -> str:
    return counted(count, "check") if count == len(checks) else f"{count} of {len(checks)} checks"
