"""The options of the commands that take several models."""

from voirdire.cli.options.declare import Panel

_model, _compare = Panel("Model"), Panel("Comparing")

MODELS = {
    "model": _model(
        list[str], "As for audit, or NAME@URL. Repeat it. Default: the file's [[models]].", "NAME"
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
