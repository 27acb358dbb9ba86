"""How replies are read and shown. None of these costs a call."""

from voirdire.cli.options.declare import Panel

_report = Panel("Analysis and report")

ANALYSIS = {
    "group_by": _report(list[str], "Break the results down by these columns' values.", "COLUMN"),
    "binning": _report(str, "equal-width (default) or equal-mass.", "KIND"),
    "target_error": _report(float, "The error that a threshold must keep to. Default: 0.1.", "X"),
    "tolerance": _report(list[str], "A check's limit, such as ece=0.03.", "NAME=X"),
    "verdict_pattern": _report(str, "A regular expression that captures A, B or C.", "REGEX"),
    "reply_field": _report(
        str, "The field of a JSON reply that holds the answer, grade or verdict.", "PATH"
    ),
    "hide_text": _report(
        bool,
        "Leave your data, prompts and the replies out of the report.",
        "",
        "--hide-text/--no-hide-text",
    ),
}
PRICE = {"price": _report(str, "Dollars a million tokens, where none is listed.", "IN,OUT")}
FAIL_ON = {
    "fail_on": _report(
        str, "fail: exit with 1 if a check fails. inconclusive: also if one is undecided.", "STATUS"
    )
}
JSON = {"json": _report(bool, "Print the result as JSON.", "", "--json")}
