"""The options of `judge` and `grading`."""

from voirdire.cli.options.declare import Panel

_grade, _judge = Panel("Grading"), Panel("The judge (judge, or --model judge/NAME)")

GRADES = {"grades": _grade(str, "pass-fail (default), a scale such as 1-5, or 0.0-1.0.", "SCALE")}
RUBRIC = {"rubric": _grade(str, "What to judge by, where no column says.", "TEXT")}
JUDGING = {
    "escalate": _judge(
        list[str],
        "A stronger model for unsure cases, as NAME or NAME@URL. Repeat for a panel.",
        "NAME",
    ),
    "tools": _judge(list[str], "calculator, or your own typed module:function.", "A,B"),
    "tool_rounds": _judge(int, "Turns of tool calls in one hearing. Default: 3.", "N"),
    "reasks": _judge(int, "Re-asks after a reply with no verdict. Default: 1.", "N"),
    "sure": _judge(float, "Replies that agree at this probability settle it. Default: 0.75.", "X"),
    "case_calls": _judge(int, "The most calls for one case. Default: 24.", "N"),
    "abstain": _judge(bool, "Whether an unsure case is left open.", "", "--abstain/--no-abstain"),
    "fit": _judge(str, "The fit.json from a run on labelled cases.", "FILE"),
}
GUARANTEE = {
    "target_agreement": _judge(
        float, "For a fit: agreement among accepted verdicts. Default: 0.85.", "X"
    ),
    "guarantee": _judge(float, "For a fit: the confidence that it holds. Default: 0.9.", "X"),
}
