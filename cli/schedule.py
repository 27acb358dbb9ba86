"""`voirdire schedule`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from voirdire.cli.audit import Audits
from voirdire.cli.ending import clear_errors, console, given
from voirdire.cli.options.declare import takes
from voirdire.cli.options.sets import AUDITING
from voirdire.cli.options.several import MODELS, SCHEDULING, WATCHING

_NEXT = {
    "cron": "Add the line with `crontab -e`.",
    "systemd": "Put the units in `~/.config/systemd/user`, run `systemctl --user enable --now "
    "voirdire-nightly.timer`, and `loginctl enable-linger` to run while logged out.",
    "github": "Save it under `.github/workflows`.",
}
_PASSED_ON = {name: option for name, option in AUDITING.items() if name not in ("dry_run", "json")}


@takes(_PASSED_ON, MODELS, WATCHING, SCHEDULING)
def schedule(
    context: typer.Context,
    kind: Annotated[str, typer.Argument(help="cron, systemd or github.", metavar="KIND")] = "cron",
    audits: Audits = None,
    **flags: Any,
) -> None:
    """Print a cron line, systemd units or a GitHub workflow for nightly with these options."""
    with clear_errors():
        from voirdire.api import schedule as scheduling
        from voirdire.reports.terminal import sentence
        from voirdire.workflows.run.resolve import given as chosen

        options = chosen(given(context, "kind", "audits", "out"))
        texts = scheduling.schedule(kind, *audits or (), **options)
        for name, text in texts.items():
            if flags["out"]:
                Path(flags["out"]).mkdir(parents=True, exist_ok=True)
                Path(flags["out"], name).write_text(text, "utf-8")
            else:
                print(f"# {name}\n{text}" if len(texts) > 1 else text.rstrip("\n"))
        job = scheduling.job(audits or (), portable=False, **options)
        advice = [_NEXT[kind]]
        if names := ", ".join(f"`{name}`" for name in job.secrets):
            here = f"`{job.env_file}`, as NAME=VALUE"
            where = "the repository's secrets" if kind == "github" else here
            advice.append(f"Set {names} in {where}.")
        if kind == "github" and len(job.installs) > 1:
            advice.append(
                f"Commit Voirdire's wheel, from `pip wheel --no-deps -w {scheduling.WHEELS} "
                "CLONE`, "
                "or give `--requirement`."
            )
        if not options.keys() & {"max_cost", "max_calls", "yes"}:
            advice.append("Nobody can confirm a cost at night, so a priced model needs `max_cost`.")
        console(stderr=True).print(sentence(" ".join(advice), "dim"), soft_wrap=True)
