import json
import os

# Before NumPy loads: idle threads of one worker would spin on the core of another.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from fake_server import FakeServer
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

import voirdire
from voirdire.cli.main import application
from voirdire.client.providers import retrying
from voirdire.reports import figures
from voirdire.workflows.run.levelling import Pilot

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

KEY = "sk-test-0123456789abcdef"


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's keys or settings, or waits out a real backoff."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.001)
    monkeypatch.setenv("COLUMNS", "200")


@pytest.fixture
def server():
    running = FakeServer()
    yield running
    running.close()


@pytest.fixture
def key():
    return KEY


@pytest.fixture
def routes(server, monkeypatch):
    """The options that reach the fake server by each route."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_BASE", server.root)
    return {
        "server": {"model": "fake", "base_url": server.url},
        "openai": {"model": "openai/fake", "yes": True},
        "anthropic": {"model": "anthropic/claude-haiku-4-5", "yes": True},
    }


@pytest.fixture(params=["openai", "anthropic"])
def vendor(request, routes):
    return routes[request.param]


@pytest.fixture
def audit(server):
    """Audit the fake server, and return the summary of the one audit named."""

    def run(name, **options):
        where = {} if "model" in options else {"model": "fake", "base_url": server.url}
        return voirdire.audit(name, **where, **options).summary["audits"][name]

    return run


@pytest.fixture
def cli():

    def run(*given):
        words = list(map(str, given))
        return CliRunner().invoke(application(words), words, catch_exceptions=False)

    return run


@pytest.fixture
def jsonl(tmp_path):
    def write(rows, name="data.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    return write


@pytest.fixture(autouse=True)
def usual_levels(request, monkeypatch):
    """Most fake models know only the usual starter items, so only tests of the pilot have one."""
    if not request.node.get_closest_marker("pilot"):
        monkeypatch.setattr(Pilot, "of", lambda *_: None)


@pytest.fixture(autouse=True)
def quick_figures(request, monkeypatch):
    """Drawing takes most of a small audit's time, so only tests that look at figures pay it."""
    if not request.node.get_closest_marker("figures"):
        monkeypatch.setattr(figures, "draw", lambda chart: b"")
