"""A run that stops early, on evidence that was drawn in advance for its largest size."""

from collections.abc import Callable

from voirdire.audits.base.result import Result
from voirdire.audits.base.strands import Ladder
from voirdire.audits.base.survey import Survey
from voirdire.stats.looks import widened


def stopped(survey: Survey, most: int, look: Callable[[Survey], Result]) -> Result:
    """`look` analyzes as much as the survey has reached. An item's rank is its row."""
    ladder = Ladder(survey.strands(), range(most))
    reach = ladder.start({})
    while True:
        survey = survey.reaching(reach)
        with widened(survey.looks()):
            result = look(survey)
        if (further := ladder.climb(reach, result.checks)) == reach:
            return result
        reach = further
