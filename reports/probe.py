"""The result of `voirdire probe`."""

from collections.abc import Mapping

from rich.console import Console
from rich.table import Table
from rich.text import Text

from voirdire.reports.terminal import sentence
from voirdire.wording import counted, dollars, quoted
from voirdire.workflows.probe import Probe

_STYLES: Mapping[str, str] = {"yes": "green", "unclear": "yellow"}


def show_probe(console: Console, probe: Probe) -> None:
    served = ", ".join(map(quoted, probe.served_models)) or "a model that gives no id"
    marks = "".join(f", fingerprint {quoted(mark)}" for mark in probe.fingerprints[:3])
    console.print(sentence(f"{quoted(probe.model)} is served by {served}{marks}.\n"))
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for name, found in probe.capabilities.items():
        status = Text(found.status, _STYLES.get(found.status, "bold"))
        grid.add_row(Text(name.replace("_", " ")), status, sentence(found.detail, "dim"))
    console.print(grid)
    ending = {
        "yes": "Audits will read confidence as P(True).",
        "unclear": "Audits will try P(True), and fall back to a stated 0-100 score.",
    }
    advice = "Audits will read confidence from a stated 0-100 score."
    advice = ending.get(probe.capabilities["logprobs"].status, advice)
    console.print(Text(f"\n{advice} {counted(probe.calls, 'call')}, {dollars(probe.cost)}."))
