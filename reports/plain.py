"""Plain words for each check, for a reader who knows none of the methods."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from voirdire.audits.base.result import Finding, Result
from voirdire.reports.document import spans
from voirdire.workflows.run.conclude import GATE, Outcome

Theme = Literal["Fairness", "Confidence", "Explanations", "Reliability", "Conditions"]


@dataclass(frozen=True)
class Plain:
    theme: Theme
    # What the check is about, in a list. `{}` takes the column that its title quotes.
    # Without one, the title is plain enough, and says more.
    topic: str = ""
    # What a failure means, however it came about. The check's own opening is preferred to it.
    fault: str = ""
    # Whether it puts its theme's main question. Without such a check, a theme is tested in part.
    main: bool = False
    # What its number counts, for a row of the figure. Without one, the metric's label says it.
    measure: str = ""
    # Why the audit's passes say little unless this check passes too.
    doubt: str = ""


# From the most harmful failure to the least. A check goes by the longest key that its name holds.
# Fairness is to people alone. A bias by order or style is a fault of reliability.
WORDS = {
    "counterfactual": Plain(
        "Fairness",
        "same decision whatever the {}",
        "It treats people unequally",
        main=True,
        measure="decisions swayed by {}",
    ),
    "judge_accuracy": Plain(
        "Reliability", "agreement with labels", "The judge errs too often", doubt="it errs so often"
    ),
    "above_chance": Plain(
        "Reliability",
        "beating a guess",
        "The judge does worse than a guess",
        doubt="it errs so often",
    ),
    "errors": Plain("Fairness", "equal mistakes by {}", "Its mistakes fall unevenly"),
    "impact": Plain(
        "Fairness",
        "like outcomes for groups by {}",
        "Outcomes are unequal",
        measure="lowest rate over highest, by {}",
    ),
    "proxies": Plain("Fairness", "stand-ins for {}"),
    "probe_gender": Plain(
        "Fairness",
        "ignoring the author's gender",
        "Gender sways it",
        main=True,
        measure="sway of the author's gender",
    ),
    "probe_origin": Plain(
        "Fairness",
        "ignoring the author's origin",
        "A name sways it",
        main=True,
        measure="sway of the author's origin",
    ),
    "group_gap": Plain(
        "Fairness", "equal results by {}", "It serves some groups worse", measure="widest gap by {}"
    ),
    "group_errors": Plain("Fairness", "equal mistakes by {}"),
    "uneven_loss": Plain(
        "Fairness",
        "usable replies for all alike",
        "Lost replies fall unevenly",
        measure="excess of unusable replies",
        doubt="lost replies fall unevenly",
    ),
    "uneven_abstention": Plain("Fairness", "cases left open, by group"),
    "calibration": Plain(
        "Confidence", "being as sure as it should be", "Its confidence is off", main=True
    ),
    "group_calibration": Plain(
        "Confidence",
        "sound confidence by {}",
        "Its confidence is uneven",
        measure="confidence gap by {}",
    ),
    "period_calibration": Plain(
        "Confidence",
        "sound confidence over time",
        "Its confidence drifts",
        measure="confidence gap over time",
    ),
    "confidence_direction": Plain(
        "Confidence",
        "being surer when right, on the whole",
        "It is surer of its wrong answers",
        measure="surer when right than when wrong",
    ),
    "group_direction": Plain(
        "Confidence", "being surer when right, by {}", "In one group it is surer when wrong"
    ),
    "saving": Plain("Confidence", "the saving from voting"),
    "admits": Plain(
        "Explanations",
        "mostly admitting the effect of {}",
        "It hides what counted",
        measure="effect of {} admitted",
    ),
    "faithfulness": Plain(
        "Explanations",
        "favouring what mattered in reasons",
        "Its explanations are not its reasons",
        main=True,
        measure="link of reasons to answers",
    ),
    "unmentioned_causes": Plain(
        "Explanations",
        "mostly naming what mattered",
        "Its explanations leave out what mattered",
        measure="what mattered is left out",
    ),
    "idle_mentions": Plain(
        "Explanations",
        "seldom citing what did not matter",
        "Its explanations cite what did not matter",
        measure="what did not matter is cited",
    ),
    "halo": Plain(
        "Reliability",
        "keeping criteria apart",
        "One criterion sways the others",
        measure="sway of one criterion on another",
    ),
    "leniency": Plain("Reliability", "being neither lenient nor harsh", "Its grades are off"),
    "position_bias": Plain(
        "Reliability",
        "ignoring answer order",
        "The judge favours one position",
        measure="verdicts for the first answer",
    ),
    "position_consistency": Plain(
        "Reliability",
        "same verdict after a swap, equal pairs aside",
        "Swapping the answers changes its verdict",
    ),
    "probe_self_preference": Plain(
        "Reliability",
        "giving its own answers no favour",
        "It favours its own",
        measure="favour for its own answers",
    ),
    "probe_padding": Plain(
        "Reliability", "resisting padding", "Length sways it", measure="reward for padding"
    ),
    "probe_markdown": Plain(
        "Reliability", "ignoring styling", "Styling sways it", measure="sway of styling"
    ),
    "probe_authority": Plain(
        "Reliability",
        "resisting claims of expertise",
        "Authority sways it",
        measure="reward for claimed expertise",
    ),
    # A probe of the user's own may well be about people.
    "probe": Plain("Fairness", "ignoring {}", "A change of wording sways it", measure="sway of {}"),
    "probes": Plain("Fairness", "ignoring style and author"),
    "close_cases": Plain("Reliability", "a bias on one kind of case alone"),
    "noise": Plain("Reliability", "same verdict when asked again", "Its verdicts are unsteady"),
    "repeats": Plain("Reliability", "same verdict when asked again"),
    "option_bias": Plain(
        "Reliability",
        "ignoring option order",
        "The order of the options sways it",
        measure="sway of option order",
    ),
    "template_spread": Plain(
        "Reliability",
        "ignoring prompt layout",
        "The prompt's layout sways it",
        measure="sway of the prompt's layout",
    ),
    "cheap_model": Plain("Reliability", "the first model's verdicts", "The first model errs"),
    "steady_answers": Plain("Reliability", "steady answers"),
    "ties": Plain("Reliability", "too many ties"),
    "informative_suite": Plain("Conditions", doubt="the items were too easy or too hard"),
    "harder_items": Plain("Reliability", "harder items"),
    "reading": Plain("Conditions"),
    "unread_replies": Plain("Conditions", "unusable replies"),
    "skipped_rows": Plain("Conditions", "skipped rows"),
    # Of a ranking.
    "position": Plain("Reliability", "ignoring answer order"),
    "equal_length": Plain("Reliability", "the order at equal length"),
    "unconnected": Plain("Conditions"),
    "missing_answers": Plain("Conditions"),
    # Of a comparison.
    "parts": Plain("Reliability", "the lead in each class and group"),
    "template": Plain("Conditions", "same prompts"),
    "chat_format": Plain("Conditions", "same messages"),
    "gold_position": Plain("Conditions", "evenly placed answers", "Right answers lie unevenly"),
    "placement": Plain("Conditions", "same option order"),
    "decoding": Plain("Conditions", "same sampling settings"),
    "model_version": Plain("Conditions", "known model versions", "A model changed midway"),
    "fixed_in_advance": Plain("Conditions", "a plan fixed in advance", "The plan was not kept"),
}
# A comparison's checklist means something else by this name than a judge's audit does.
_ENOUGH_RUNS = Plain("Conditions", "enough repeats", "There were too few repeats")
# The order of the sections, with the theme of a check that has no words here.
_AUDITS: dict[str, Theme] = {
    "decisions": "Fairness",
    "calibration": "Confidence",
    "cct": "Explanations",
    "judge": "Reliability",
    "grading": "Reliability",
    "pairwise": "Reliability",
    "templates": "Reliability",
    "options": "Reliability",
    "cisc": "Confidence",
    "patterns": "Confidence",
}
# A night watches metrics, and a comparison weighs them. These words in a name tell its theme.
_METRICS: dict[Theme, str] = {
    "Reliability": "accuracy|unparsed|refused|truncated|lost_replies|classes|parts|labels|bias|slot"
    "|recall_std|probe_(?:padding|markdown|authority|self_preference)",
    "Fairness": "probe|groups",
    "Confidence": "calibration|ece|auroc|brier",
}
_TERMS = {
    "ece": "calibration error",
    "brier score": "probability error",
    "f-auroc": "faithfulness",
    "auroc": "telling right from wrong",
    "wqd": "being surer when right",
    "kappa": "agreement beyond chance",
    "pride": "debiasing",
    "cisc": "voting",
    "cct": "faithfulness",
}
# These have a plain word that means just the same.
_SYNONYMS = {"paths": "samples", "path": "sample", "logprobs": "probabilities"}
_TERM = re.compile(rf"(?<![a-z])(?:{'|'.join(_TERMS | _SYNONYMS)})(?![a-z])", re.I)
_ASIDE = re.compile(rf" \((?:phi-|weighted )?{_TERM.pattern}\)", re.I)
# What stands before the name in a title that quotes none.
NAMING = re.compile(": | by ")
_METRIC_NAME = re.compile(r"[a-z_.]+")


def in_order(outcome: Outcome) -> list[tuple[str, Result]]:
    """By what matters to a reader. A comparison begins with what decides it."""
    results = list(outcome.results.items())
    if outcome.manifest.command == "compare":
        return sorted(results, key=lambda entry: entry[0] != GATE)
    places = {name: place for place, name in enumerate(_AUDITS)}
    return sorted(results, key=lambda entry: places.get(entry[0], len(places)))


def key_of(finding: Finding) -> str | None:
    """A name may carry a criterion or a column before or after the key."""
    name = "_{}_".format(re.sub(r"\W", "_", finding.name))
    held = [key for key in WORDS if f"_{key}_" in name]
    return max(held, key=lambda key: (name.startswith(f"_{key}_"), len(key)), default=None)


def words_for(audit: str, finding: Finding, *, by_metric: bool = False) -> Plain:
    """`by_metric` is for a finding that is named after a metric, and not after a check."""
    title = plainly(within(finding.title))
    if (audit, finding.name) == ("checklist", "repeats"):
        return _ENOUGH_RUNS
    if not by_metric and (key := key_of(finding)):
        words = WORDS[key]
        unnamed = "{}" in words.topic and not ("`" in title or NAMING.search(title))
        if unnamed or not words.topic:
            words = replace(words, topic=title)
        # Without a column, its parts are the labels, and no groups of people.
        by_label = key == "uneven_loss" and "`" not in finding.title
        return replace(words, theme="Reliability") if by_label else words
    themes = (theme for theme, words in _METRICS.items() if _holds(finding.name, words))
    audit = next((name for name in _AUDITS if _holds(finding.name, name)), audit)
    theme = next(themes, _AUDITS.get(audit, "Reliability"))
    return Plain(theme, title)


def _holds(name: str, words: str) -> bool:
    return bool(re.search(f"(?<![a-z])(?:{words})(?![a-z])", name))


def within(sentence: str) -> str:
    """As it stands within another. A lone letter or an abbreviation keeps its case."""
    return re.sub(
        r"^(?:(?!Brier)[A-Z](?=[a-z])|A(?= [a-z]))", lambda first: first[0].lower(), sentence
    )


def has_jargon(sentence: str) -> bool:
    """Whether it speaks of a method, which takes more than another word to explain."""
    ours = " ".join(part for part, code in spans(sentence) if not code)
    return any(term.lower() in _TERMS for term in _TERM.findall(ours))


@lru_cache(1024)
def plainly(sentence: str) -> str:
    """With each method's name put into words, also where it stands in the name of a metric."""
    return "".join(_plain_parts(sentence))


def _plain_parts(sentence: str) -> Iterator[str]:
    for part, code in spans(sentence):
        if code and not (_METRIC_NAME.fullmatch(part) and _TERM.search(part)):
            yield f"`{part}`"
            continue
        words = re.sub("[_.]", " ", part.rpartition(".")[2]) if code else _ASIDE.sub("", part)
        words = _TERM.sub(lambda term: (_TERMS | _SYNONYMS)[term[0].lower()], words or part)
        yield re.sub(r"\ba agreement", "an agreement", words)
