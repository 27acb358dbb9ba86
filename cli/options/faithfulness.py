"""The options of `cct`."""

from voirdire.cli.options.declare import Group, Panel

_cct = Panel("Faithfulness (cct)")

EDITING = {
    "edits": _cct(int, "Words inserted for each item. Default: 4.", "N"),
    "edit_fields": _cct(list[str], "Where words go: question, context, choices, a column.", "NAME"),
    "edits_file": _cct(str, "Your own edits, or the edits.jsonl of an earlier run.", "FILE"),
    "filter": _cct(
        bool,
        "Keep only edits that a model rates natural. Default: on, unless the run is small.",
        "",
        "--filter/--no-filter",
    ),
    "filter_model": _cct(str, "The model that rates. Default: the audited one.", "NAME"),
    "filter_base_url": _cct(str, "That model's server.", "URL"),
    "filter_api_key_env": _cct(str, "The variable that holds that model's key.", "VAR"),
    "candidates": _cct(int, "Edits rated for each item. Default: 4 times --edits.", "N"),
    "prompt_order": _cct(str, "predict-first (default), explain-first or both.", "ORDER"),
    "lengths": _cct(list[str], "Also ask for explanations of so many words, for F-AUROC.", "N,N"),
    "label_samples": _cct(int, "Take label probabilities from so many sampled replies.", "N"),
    "noise_floor": _cct(
        bool,
        "Ask 50 unedited items twice. Default: on, unless the run is small.",
        "",
        "--noise-floor/--no-noise-floor",
    ),
}
# These cost no calls, so `analyze` and `report` take them too.
MENTIONS: Group = {
    "mention_rule": _cct(str, "words (default: whole words and stems) or substring.", "RULE"),
    "mention_language": _cct(str, "The language of the stemmer. Default: english.", "NAME"),
}
