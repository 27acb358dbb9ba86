"""Which model is called, and how a run is carried out."""

from voirdire.cli.options.declare import Panel

_model, _run = Panel("Model"), Panel("Running")

MODEL = {
    "model": _model(
        str,
        "openai/NAME, anthropic/NAME, another litellm name, or local/HUB_ID. "
        "Default: the embedded SmolLM2-1.7B-Instruct.",
        "NAME",
    ),
    "base_url": _model(str, "An OpenAI-compatible server, usually ending in /v1.", "URL"),
    "api_key_env": _model(
        str, "The variable that holds the key. Without it, --base-url gets none.", "VAR"
    ),
}
CALLING = {
    "concurrency": _run(int, "Calls in flight.", "N"),
    "timeout": _run(float, "Seconds to wait for one reply. Default: 300.", "SECONDS"),
}
SPENDING = {
    "dry_run": _run(
        bool, "Show the calls, the cost and a prompt; send nothing.", None, "--dry-run"
    ),
    "yes": _run(bool, "Agree to a cost above $5, or unknown.", None, "--yes", "-y"),
    "max_calls": _run(int, "Stop after this many calls; the run can be resumed.", "N"),
}
OUT = {"out": _run(str, "The folder to write to. An unfinished run in it is resumed.", "DIR")}
CONFIG = {"config": _run(str, "A settings file. Default: voirdire.toml, if present.", "FILE")}
