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
    "concurrency": _run(int, "The most calls in flight. It falls by itself on a 429.", "N"),
    "timeout": _run(float, "Seconds to wait for one reply. Default: 300.", "SECONDS"),
    "requests_per_minute": _run(float, "The most requests to send in a minute.", "N"),
    "tokens_per_minute": _run(int, "The most tokens to use in a minute.", "N"),
}
CAPS = {
    "dry_run": _run(bool, "Show the calls, the cost and a prompt; send nothing.", "", "--dry-run"),
    "yes": _run(bool, "Agree to a cost above $5, or unknown.", "", "--yes", "-y"),
    "max_calls": _run(int, "Never make more calls; the run can be resumed.", "N"),
    "max_cost": _run(float, "Never spend more; the run can be resumed.", "DOLLARS"),
}
SPENDING = {
    **CAPS,
    "batch": _run(
        bool, "Use OpenAI's or Anthropic's batch API: half price, slower.", "", "--batch"
    ),
}
BATCH_FILES = {
    "export_batch": _run(str, "Write the next requests for vLLM's run-batch; send none.", "FILE"),
    "import_batch": _run(list[str], "Read the results of exported requests.", "FILE"),
}
OUT = {"out": _run(str, "The folder to write to. An unfinished run in it is resumed.", "DIR")}
CONFIG = {"config": _run(str, "A settings file. Default: voirdire.toml, if present.", "FILE")}
