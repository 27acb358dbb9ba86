"""Our own event loops end as `asyncio.run` does. litellm leaves a worker on every loop it meets."""

import subprocess
import sys

import pytest
from fake_server import Say

_USES = {
    "judge": """
def use():
    with voirdire.Judge(**where) as judge:
        judge.compare("Q", "good", "bad")
""",
    "notebook": """
async def cell():
    voirdire.probe(**where)
def use():
    asyncio.run(cell())
""",
}


@pytest.mark.parametrize("use", _USES)
def test_a_second_use_prints_no_traceback(server, routes, use):
    server.model = lambda call: Say("[[A]]")
    script = f"import asyncio, gc, voirdire\nwhere = {routes['anthropic']!r}{_USES[use]}"
    done = subprocess.run(
        [sys.executable, "-c", f"{script}use(); use(); gc.collect()"],
        capture_output=True,
        text=True,
    )
    assert server.calls
    assert (done.returncode, done.stderr) == (0, "")
