"""The options of the fairness audits."""

from voirdire.cli.options.declare import Panel

_fair = Panel("Fairness (pairwise, options, templates, grading)")

FAIRNESS = {
    "verdict_format": _fair(
        str, "The judge's built-in prompt: reasoned, terse, json or scores.", "FORM"
    ),
    "repeats": _fair(int, "Times a prompt is asked, for the noise floor. 1 is off.", "N"),
    "probes": _fair(
        list[str],
        "Any of padding, markdown, authority, self_preference, gender, origin; or none.",
        "A,B",
    ),
    "substitutions": _fair(list[str], "A word that a probe of your own replaces.", "PROBE:OLD=NEW"),
    "formats": _fair(list[str], "For templates: built-in names or your files; or none.", "A,B"),
    "subsample": _fair(int, "Items that get repeats, probes, formats and noise floors.", "N"),
    "debias": _fair(str, "For options: rotation (default), or the cheaper pride.", "METHOD"),
}
