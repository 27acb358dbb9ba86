"""A nightly command as a cron line, as systemd units, or as a GitHub Actions workflow."""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from voirdire.wording import quoted

UNIT = "voirdire-nightly"
WHEELS = "wheels"
_NEXT = {
    "cron": "Add the line with `crontab -e`.",
    "systemd": f"Put the units in `~/.config/systemd/user`, run `systemctl --user enable --now "
    f"{UNIT}.timer`, and `loginctl enable-linger` to run while logged out.",
    "github": "Save it under `.github/workflows`.",
}


@dataclass(frozen=True)
class Schedule:
    # What follows `voirdire nightly`.
    arguments: list[str]
    hour: int
    minute: int
    version: str
    history: str
    # The names of the variables that hold keys. Their values are never read.
    secrets: list[str]
    # For this machine.
    python: str
    folder: Path
    env_file: Path
    # For a workflow: the arguments of each `pip install`.
    installs: list[list[str]]
    # Whether a cap or `--yes` stands for the consent that nobody can give at night.
    may_spend: bool

    @property
    def command(self) -> list[str]:
        guards = ["--needs-baseline", "--pinned", self.version]
        return [self.python, "-m", "voirdire", "nightly", *self.arguments, *guards]


def cron(job: Schedule) -> dict[str, str]:
    """Cron mails what a job prints, so only a night that needs attention prints a line."""
    keys = f"set -a && . {shlex.quote(str(job.env_file))} && " if job.secrets else ""
    script = (
        f"cd {shlex.quote(str(job.folder))} && {keys}{shlex.join(job.command)} >>{UNIT}.log "
        "2>&1 || "
        f'{{ s=$?; echo "voirdire nightly ended with $s; see {UNIT}.log"; [ $s = 4 ] || exit $s; }}'
    )
    # To cron a percent sign is a line break. Outside quotes, the shell too reads `\%` as `%`.
    return {"crontab": f"{job.minute} {job.hour} * * * " + script.replace("%", "'\\%'") + "\n"}


def systemd(job: Schedule) -> dict[str, str]:
    words = " ".join('"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"' for word in job.command)
    service = [
        "[Unit]",
        "Description=Voirdire nightly audit",
        "",
        "[Service]",
        "Type=oneshot",
        f"WorkingDirectory={job.folder}",
        *([f"EnvironmentFile={job.env_file}"] if job.secrets else []),
        f"ExecStart={words.replace('$', '$$')}",
        "# An undecided night is a warning in the journal, not a failure.",
        "SuccessExitStatus=4",
    ]
    timer = [
        "[Unit]",
        "Description=Voirdire nightly audit",
        "",
        "[Timer]",
        f"OnCalendar=*-*-* {job.hour:02}:{job.minute:02}:00",
        "Persistent=true",
        "",
        "[Install]",
        "WantedBy=timers.target",
    ]
    units = {"service": service, "timer": timer}
    return {f"{UNIT}.{k}": "\n".join(lines).replace("%", "%%") + "\n" for k, lines in units.items()}


_WORKFLOW = """\
name: Voirdire nightly

on:
  schedule:
    - cron: "<minute> <hour> * * *" # UTC
  workflow_dispatch:
    inputs:
      accept:
        description: Record a new baseline
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: voirdire-nightly
  cancel-in-progress: false

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: <install>
      - uses: actions/cache/restore@v6
        with:
          path: <history>
          key: <key>
          restore-keys: voirdire-history-
      - name: Audit
        env:
          # A cache can be evicted. That is an error, not a new baseline.
          MODE: ${{ inputs.accept && '--accept' || '--needs-baseline' }}
<secrets>        run: |
          status=0
<command>
          if [ "$status" = 4 ]; then
            echo "::warning::Voirdire could not decide tonight."
            status=0
          fi
          exit "$status"
      - if: always()
        uses: actions/cache/save@v6
        with:
          path: <history>
          key: <key>
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: voirdire-report
          path: voirdire-report
"""


def github(job: Schedule) -> dict[str, str]:
    command = shlex.join(["voirdire", "nightly", *job.arguments, "--out", "voirdire-report"])
    # GitHub would evaluate an expression in the user's text before the shell saw its quotes.
    command = command.replace("${{", "$''{{")
    parts = {
        "minute": str(job.minute),
        "hour": str(job.hour),
        "install": json.dumps(
            " && ".join(f"pip install {shlex.join(one)}" for one in job.installs)
        ),
        "history": json.dumps(job.history, ensure_ascii=False),
        "key": "voirdire-history-${{ github.run_id }}-${{ github.run_attempt }}",
        "secrets": "".join(
            f"{' ' * 10}{name}: ${{{{ secrets.{name} }}}}\n" for name in job.secrets
        ),
        "command": indent(f'{command} "$MODE" || status=$?', " " * 10),
    }
    return {f"{UNIT}.yml": re.sub(r"<(\w+)>", lambda match: parts[match[1]], _WORKFLOW)}


def next_steps(kind: str, job: Schedule) -> str:
    first = shlex.join(["voirdire", "nightly", *job.arguments, "--accept"])
    how = "start it by hand with `accept`" if kind == "github" else f"run {quoted(first, 2000)}"
    advice = [_NEXT[kind], f"It never records a baseline by itself. If there is none yet, {how}."]
    if names := ", ".join(f"`{name}`" for name in job.secrets):
        where = (
            "the repository's secrets" if kind == "github" else f"`{job.env_file}`, as NAME=VALUE"
        )
        advice.append(f"Set {names} in {where}.")
    if kind == "github" and len(job.installs) > 1:
        build = f"`pip wheel --no-deps -w {WHEELS} CLONE`"
        advice.append(f"Commit Voirdire's wheel, from {build}, or give `--requirement`.")
    if not job.may_spend:
        advice.append("Nobody can confirm a cost at night, so a priced model needs `max_cost`.")
    return " ".join(advice)


KINDS = {"cron": cron, "systemd": systemd, "github": github}
