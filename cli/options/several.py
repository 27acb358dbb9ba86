"""The options of the commands that take several models."""

from voirdire.cli.options.declare import Panel

_model, _compare = Panel("Model"), Panel("Comparing")
_night, _schedule = Panel("Nightly"), Panel("Schedule")

MODELS = {
    "model": _model(
        list[str],
        "As for audit, or NAME@URL. Repeat it. Default: the settings file's models.",
        "NAME",
    ),
    "base_url": _model(list[str], "One server for all models, or one for each.", "URL"),
    "api_key_env": _model(list[str], "One key's variable for all, or one for each.", "VAR"),
}
COMPARING = {
    "seeds": _compare(int, "Runs of each model. Default: 3.", "N"),
    "vary": _compare(
        list[str], "Let arms differ in template, system, placement, decoding or confidence.", "A,B"
    ),
    "lock": _compare(str, "Write the plan to this file, and run nothing.", "FILE"),
    "plan": _compare(str, "A locked plan. The report says whether it was kept.", "FILE"),
}
WATCHING = {
    "history": _night(str, "The folder of the baseline and all nights.", "DIR"),
    "margin": _night(list[str], "The drop that a pass rules out. Default: 0.05.", "METRIC=X"),
    "false_alarms": _night(float, "The share of quiet nights that may fail. Default: 0.01.", "X"),
    "junit": _night(str, "Also write JUnit XML for all models here.", "FILE"),
    "webhook_env": _night(str, "The variable that holds a Slack-compatible webhook's URL.", "VAR"),
    "out": _night(str, "Also write tonight's report here.", "DIR"),
}
ONE_NIGHT = {
    "accept": _night(bool, "Run in full, and make that the baseline.", "", "--accept"),
    "needs_baseline": _night(bool, "Refuse to start a history.", "", "--needs-baseline"),
    "pinned": _night(str, "Refuse to run as any other version.", "VERSION"),
}
SCHEDULING = {
    "at": _schedule(str, "Local time; UTC for github. Default: 03:17.", "HH:MM"),
    "env_file": _schedule(str, "Where the keys are. Default: ~/.config/voirdire/env.", "FILE"),
    "requirement": _schedule(str, "What a workflow installs. Default: this version.", "SPEC"),
    "out": _schedule(str, "Write the files here, and print none.", "DIR"),
}
