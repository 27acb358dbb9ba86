"""Drawing in a second process, which loads matplotlib on another core while the command works."""

import gc
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voirdire.audits.base.result import Chart

_helpers: list["subprocess.Popen[bytes]"] = []


@contextmanager
def in_parallel() -> Iterator[None]:
    # In a session of its own, so that it outlives a Ctrl-C and draws the partial report.
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as helper:
        _helpers.append(helper)
        try:
            yield
        finally:
            _helpers.pop().kill()


def draw(chart: "Chart") -> bytes:
    from voirdire.reports import figures

    for helper in _helpers:
        assert helper.stdin and helper.stdout
        with suppress(OSError, EOFError):
            helper.stdin.write(pickle.dumps(chart))
            helper.stdin.flush()
            return bytes(pickle.load(helper.stdout))
    return figures.draw(chart)


def _serve() -> None:
    # What loading makes is never garbage, and to search it again would hold up a chart.
    gc.disable()
    from voirdire.audits.base.result import Chart, Grid
    from voirdire.reports import figures

    figures.draw(Chart(name="", title="Loads the fonts", series=[], table=Grid("", (), [])))
    gc.freeze()
    gc.enable()
    # The pipe closes when the command ends, however it ends.
    with suppress(EOFError, BrokenPipeError):
        while True:
            sys.stdout.buffer.write(pickle.dumps(figures.draw(pickle.load(sys.stdin.buffer))))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
