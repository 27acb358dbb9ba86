"""What it would take to learn more: the cost of deciding a check, and the command for a test."""

import math
import shlex
from collections.abc import Sequence

from voirdire.audits.base.result import Finding
from voirdire.audits.catalog import AUDITS, survey_of
from voirdire.client.resolve import CONFIG_FILE, NO_CONFIG
from voirdire.client.settings import Endpoint
from voirdire.options import declared, flags
from voirdire.reports import provenance
from voirdire.reports.standing import Point
from voirdire.wording import dollars
from voirdire.workflows.run.conclude import Outcome

# Past this many times the items, a check lies too near its limit for a price to mean anything.
_MOST_TIMES = 10
# But a tiny run may grow to this many items.
_USUAL_ITEMS = 2000
_LONGEST_COMMAND = 20


def wants_items(finding: Finding) -> bool:
    """Whether too few items are all that keeps a check undecided."""
    no_interval = finding.estimate is not None and finding.estimate.low is None
    wanting = 0 < finding.needed < math.inf or (no_interval and not finding.needed)
    return finding.status == "inconclusive" and wanting


def price_of_deciding(wanting: Sequence[Point], outcome: Outcome) -> str:
    which = "them" if len(wanting) > 1 else "it"
    known = [one for one in wanting if one.finding.needed]
    priced = [one for one in known if one.finding.needed <= _most_times(one)]
    if not known:
        return "It would take many more items to decide."
    if not priced:
        return f"Deciding {which} would take over {_price(known, outcome)}."
    if len(priced) < len(wanting):
        which = f"{len(priced)} of these {len(wanting)} checks"
    return f"If the values hold, about {_price(priced, outcome)} would decide {which}."


def _most_times(one: Point) -> float:
    return max(_MOST_TIMES, _USUAL_ITEMS / max(one.result.counts.items, 20))


def _price(some: Sequence[Point], outcome: Outcome) -> str:
    """Each survey grows as far as its neediest check asks, and its calls grow with it."""
    sizes: dict[str, float] = {}
    for one in some:
        survey = survey_of(one.audit) if one.audit in AUDITS else one.audit
        counts = one.result.counts
        # A gate has no calls of its own: it weighs those of the whole comparison.
        present = (counts.calls or outcome.calls) if outcome.calls else counts.items
        size = min(one.finding.needed, _most_times(one)) * present
        sizes[survey] = max(size, sizes.get(survey, 0))
    total = max(sum(sizes.values()), 1)
    total = round(total, 1 - int(math.log10(total)))
    price = f"{total:,.0f} {'calls' if outcome.calls else 'items'}"
    if outcome.calls and outcome.cost:
        price += f" ({dollars(outcome.cost * total / outcome.calls)})"
    return price


def command_for(audits: Sequence[str], outcome: Outcome) -> str:
    """On generated items, since the run's own data may lack what these audits need."""
    options = outcome.manifest.options
    models = options.get("model")
    command = "compare" if isinstance(models, list) and len(models) > 1 else "audit"
    start = ["voirdire", command, *audits]
    if CONFIG_FILE.is_file():  # Its data and template would be taken for these audits too.
        start += ["--config", str(NO_CONFIG)]
    unnamed = shlex.join([*start, "--model", "MODEL"])
    # A function or a judge gives verdicts alone, and recorded outputs name no model.
    asked = outcome.calls and not (outcome.manifest.command == "compare" and not models)
    if not asked or "python/" in str(models) or "judge/" in str(models):
        return unnamed
    for name, option in declared(Endpoint).items():
        if name in options:
            start += flags(name, provenance.shareable(name, outcome), option)
    line = shlex.join(start)
    fits = len(line.split()) <= _LONGEST_COMMAND and "`" not in line and line.isprintable()
    return line if fits else unnamed
