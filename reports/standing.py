"""Where a run leaves its model: each check in plain words, and the verdict on each theme."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from voirdire.audits.base.display import shown
from voirdire.audits.base.result import Example, Finding, Result, Unit
from voirdire.reports.document import Line, Mark, spans
from voirdire.reports.plain import WORDS, Plain, Theme, has_jargon, plainly, within, words_for
from voirdire.wording import counted, enumerated, quoted
from voirdire.workflows.run.conclude import GATE, Outcome

# The themes that every report gives a verdict on, with the audit that puts the main question.
THEMES: dict[Theme, str] = {
    "Fairness": "decisions",
    "Confidence": "calibration",
    "Explanations": "cct",
}
_INTERVAL = re.compile(r" \([-+]?[\d.,]+%? to [-+]?[\d.,]+%?\)")
_CRITERION = re.compile(", on (`[^`]*`)$")
_PLACES = {words: place for place, words in enumerate(WORDS.values())}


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
            return [quoted(plainly(re.split(": | by ", title)[-1]))]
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
    def unit(self) -> Unit:
        """Of the interval that decided it, which need not be its own metric's."""
        metrics = self.result.metrics
        same = (one for one in metrics.values() if one.estimate == self.finding.estimate)
        own = metrics.get(self.finding.metric or "")
        metric = own if own and own.estimate == self.finding.estimate else next(same, own)
        return metric.unit if metric else "share"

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
            return self._on_criterion(plainly(first).rstrip(".")), self._evidence(rest, opened=True)
        fault = self.words.fault or self.words.topic[0].upper() + self.words.topic[1:]
        if self.names:
            fault += f" ({enumerated(self.names, 'and')})"
        return self._on_criterion(fault), self._evidence([first, *rest], opened=False)

    def _on_criterion(self, fault: str) -> str:
        return f"On {self.criterion}, {within(fault)}" if self.criterion else fault

    def _evidence(self, said: Sequence[str], *, opened: bool) -> str:
        """The sentence with the deciding number, unless only another is plain."""
        numbered = [one for one in said if _has_number(one) and "is undefined" not in one]
        if opened and not self.finding.estimate:
            # A number beside a limit that did not decide the check would seem to clear it.
            numbered = [one for one in numbered if "the limit is" not in one]
        numbered.sort(key=lambda one: (has_jargon(one), self.measured not in one))
        if not numbered:
            return ""
        sentence = within(plainly(numbered[0]))
        return sentence if len(_INTERVAL.findall(sentence)) < 2 else _INTERVAL.sub("", sentence)


def points(outcome: Outcome) -> list[Point]:
    """Every finding, the gravest kind first. One that audits share stands once."""
    found: dict[Finding, Point] = {}
    every = (one for result in outcome.results.values() for one in result.findings)
    titles = Counter((one.title, bool(one.status)) for one in every)
    for audit, result in outcome.results.items():
        against = _against(audit, outcome)
        for finding in result.findings:
            by_metric = bool(against) or not (finding.status or finding.untested)
            words = words_for(audit, finding, by_metric=by_metric)
            # One audit's accuracy may have fallen while another's held.
            if by_metric and titles[finding.title, bool(finding.status)] > 1:
                words = replace(words, topic=f"{words.topic} under {plainly(result.title)}")
            found.setdefault(finding, Point(audit, result, finding, words, against))
    return sorted(found.values(), key=_gravity)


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
    for one in some:
        topic, names = one.words.topic, one.names
        if one.criterion:
            topic, names = _filled(topic, names), [one.criterion]
        kinds.setdefault(topic, []).extend(names)
    return [_filled(topic, names) for topic, names in kinds.items()]


def _filled(topic: str, names: Sequence[str]) -> str:
    if not names:
        return topic
    listed = few(list(dict.fromkeys(names)), 4)
    return topic.replace("{}", listed, 1) if "{}" in topic else f"{topic} ({listed})"


def few(phrases: Sequence[str], most: int, joint: str = "") -> str:
    """The first of them, and how many more there are."""
    if len(phrases) > most:
        phrases = [*phrases[:most], f"{len(phrases) - most:,} more"]
    return joint.join(phrases) if joint else enumerated(phrases, "and")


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


def _unshown(one: Point) -> bool:
    """The model was asked, but could not be put this question, so asking again would not help."""
    return one.finding.untested and bool(one.names)


def verdict(theme: Theme, every: Sequence[Point], outcome: Outcome) -> Line | None:
    """None for a further theme that the run has no check on."""
    own = [one.finding for one in every if one.words.theme == theme]
    statuses = [finding.status for finding in own if finding.status]
    if not statuses:
        measured = any(not finding.untested for finding in own)
        text = "measured, but not held to a limit." if measured else "not tested."
        return Line(text, lead=f"{theme}:", mark="untested") if theme in THEMES else None
    against = next(one.against for one in every if one.words.theme == theme and one.finding.status)
    mark: Mark = "pass"
    text = f"no worse than {against}" if against else f"passed {counted(len(statuses), 'check')}"
    if failed := statuses.count("fail"):
        mark = "fail"
        text = f"worse than {against}" if against else f"failed {_of(failed, statuses)}"
    elif open_ := statuses.count("inconclusive"):
        mark = "inconclusive"
        text = f"undecided on {_of(open_, statuses)}"
    gaps = any(finding.untested for finding in own)
    if gaps or (theme in THEMES and lacks_main(theme, every, outcome)):
        text += "; tested only in part"
    return Line(f"{text}.", lead=f"{theme}:", mark=mark)


def _of(count: int, checks: Sequence[object]) -> str:
    return counted(count, "check") if count == len(checks) else f"{count} of {len(checks)} checks"
