"""What the model is shown, and how it replies."""

from voirdire.cli.options.declare import Panel

_prompt = Panel("Prompts and decoding")

DECODING = {
    "system": _prompt(str, "A system message. Default: none.", "TEXT"),
    "temperature": _prompt(float, "Default: 0.7 for sampled paths, else 0.", "X"),
    "top_p": _prompt(float, "Default: not sent.", "X"),
    "max_tokens": _prompt(
        int, "The longest reply. Unless given, it is raised for a model that reasons.", "N"
    ),
    "stop": _prompt(list[str], "A text that ends a reply.", "TEXT"),
    "seed": _prompt(int, "For items, edits and sampling. Default: 0.", "N"),
}
PROMPTS = {
    "template": _prompt(list[str], "Your own prompt, as FILE or AUDIT=FILE.", "FILE"),
    "draw": _prompt(int, "Sample anew on the same items, for `compare`. Default: 0.", "N"),
    "shots": _prompt(int, "Worked examples before each question.", "N"),
    "balance": _prompt(
        bool, "Spread the right options evenly over the positions.", "", "--balance"
    ),
}
PATHS = {
    "samples": _prompt(int, "Reasoning paths for each question.", "N"),
    "confidence": _prompt(
        list[str],
        "p_true (default), verbal_100, verbal_binary, response_probability. Repeat to compare.",
        "METHOD",
    ),
    "grader": _prompt(
        str,
        "Settles unsure free-form answers: NAME, NAME@URL or none. Default: the model.",
        "MODEL",
    ),
    "rating_form": _prompt(str, "follow_up (default), or same_turn.", "FORM"),
}
