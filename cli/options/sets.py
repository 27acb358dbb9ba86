"""The groups that several commands take together."""

from voirdire.cli.options import analysis, asking, data, fairness, faithfulness, judging, running

REPORTING = {**analysis.ANALYSIS, **faithfulness.MENTIONS, **analysis.FAIL_ON, **analysis.JSON}
AUDITING = {
    **running.MODEL,
    **data.SOURCE,
    **data.READING,
    **asking.PROMPTS,
    **asking.DECODING,
    **asking.PATHS,
    **fairness.FAIRNESS,
    **faithfulness.EDITING,
    **judging.GRADES,
    **judging.RUBRIC,
    **judging.JUDGING,
    **running.OUT,
    **running.SPENDING,
    **running.CALLING,
    **running.CONFIG,
    **analysis.PRICE,
    **REPORTING,
}
