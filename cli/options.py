"""Each option, declared once for every command that takes it. `audits.settings` validates them."""

from typing import Annotated, Any

import typer


def _option(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(
        *names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False
    )


def _model(text: str, metavar: str | None = None) -> Any:
    return _option("Model", text, metavar=metavar)


def _data(text: str, metavar: str | None = None) -> Any:
    return _option("Data", text, metavar=metavar)


def _prompt(text: str, metavar: str | None = None) -> Any:
    return _option("Prompts and decoding", text, metavar=metavar)


def _run(text: str, metavar: str | None = None) -> Any:
    return _option("Running", text, metavar=metavar)


def _report(text: str, metavar: str | None = None) -> Any:
    return _option("Analysis and report", text, metavar=metavar)


Text = str | None
Texts = list[str] | None
Whole = int | None
Real = float | None
Switch = bool | None

Model = Annotated[
    Text,
    _model(
        "openai/NAME, anthropic/NAME, another litellm name, or local/HUB_ID. "
        "Default: the embedded SmolLM2-1.7B-Instruct.",
        "NAME",
    ),
]
BaseUrl = Annotated[Text, _model("An OpenAI-compatible server, usually ending in /v1.", "URL")]
ApiKeyEnv = Annotated[
    Text, _model("The variable that holds the key. Without it, --base-url gets none.", "VAR")
]

Data = Annotated[Text, _data("JSONL, JSON or CSV. Default: generated starter suites.", "FILE")]
Column = Annotated[Texts, _data("A role's column, by header or position from 1.", "ROLE=HEADER")]
Header = Annotated[
    Switch, _option("Data", "Whether a CSV's first row is a header.", "--header/--no-header")
]
Gold = Annotated[Text, _data("Gold answers in a second file: id, answer.", "FILE")]
GoldAs = Annotated[Text, _data("letter, text, index0 or index1, where it is ambiguous.", "FORM")]
Labels = Annotated[
    Text, _data("Options shared by all rows; for pairs, the words for a,b,tie.", "A,B")
]
Scale = Annotated[Real, _data("The top of the confidence scale, where it is not 1 or 100.", "X")]
DayFirst = Annotated[
    Switch, _option("Data", "How to read 01/02/2026.", "--day-first/--no-day-first")
]
Calibrator = Annotated[Text, _data("Map confidences through a saved calibrator first.", "FILE")]
Level = Annotated[Whole, _data("Starter difficulty, 1 to 5. Default: a mix; 1 if embedded.", "N")]
Size = Annotated[Text, _data("tiny, small, medium or full. Default: by where it runs.", "SIZE")]
Limit = Annotated[Whole, _data("Items per audit; of your data, a seeded random sample.", "N")]

Template = Annotated[Texts, _prompt("Your own prompt, as FILE or AUDIT=FILE.", "FILE")]
System = Annotated[Text, _prompt("A system message. Default: none.", "TEXT")]
Temperature = Annotated[Real, _prompt("Default: 0.7 for sampled paths, else 0.", "X")]
TopP = Annotated[Real, _prompt("Default: not sent.", "X")]
MaxTokens = Annotated[Whole, _prompt("The longest reply.", "N")]
Stop = Annotated[Texts, _prompt("A text that ends a reply.", "TEXT")]
Samples = Annotated[Whole, _prompt("Reasoning paths a question.", "N")]
Confidence = Annotated[
    Texts,
    _prompt(
        "p_true (default), verbal_100, verbal_binary, response_probability. Repeat to compare.",
        "METHOD",
    ),
]
RatingForm = Annotated[Text, _prompt("follow_up (default), or same_turn.", "FORM")]
Shots = Annotated[Whole, _prompt("Worked examples before each question.", "N")]
Edits = Annotated[Whole, _prompt("Inserted words an item, for cct.", "N")]
Seed = Annotated[Whole, _prompt("For items, edits and sampling. Default: 0.", "N")]

Concurrency = Annotated[Whole, _run("Calls in flight.", "N")]
Timeout = Annotated[Real, _run("Seconds to wait for one reply. Default: 300.", "SECONDS")]
MaxCalls = Annotated[Whole, _run("Stop after this many calls; the run can be resumed.", "N")]
DryRun = Annotated[
    bool, _option("Running", "Show the calls, the cost and a prompt; send nothing.", "--dry-run")
]
Yes = Annotated[Switch, _option("Running", "Agree to a cost above $5, or unknown.", "--yes", "-y")]
Out = Annotated[Text, _run("The folder to write to. An unfinished run in it is resumed.", "DIR")]
Config = Annotated[Text, _run("A settings file. Default: voirdire.toml, if present.", "FILE")]

GroupBy = Annotated[Texts, _report("Compare calibration by these columns' values.", "COLUMN")]
Binning = Annotated[Text, _report("equal-width (default) or equal-mass.", "KIND")]
TargetError = Annotated[
    Real, _report("The error that a threshold must keep to. Default: 0.1.", "X")
]
Price = Annotated[Text, _report("Dollars a million tokens, where none is listed.", "IN,OUT")]
Tolerance = Annotated[Texts, _report("A check's limit, such as ece=0.03.", "NAME=X")]
VerdictPattern = Annotated[Text, _report("A regular expression that captures A, B or C.", "REGEX")]
HideText = Annotated[
    Switch,
    _option(
        "Analysis and report",
        "Leave your data, prompts and the replies out of the report.",
        "--hide-text/--no-hide-text",
    ),
]
FailOn = Annotated[Text, _report("Exit with 1 on a check of: fail, or inconclusive too.", "STATUS")]
Json = Annotated[bool, _option("Analysis and report", "Print the summary as JSON.", "--json")]
