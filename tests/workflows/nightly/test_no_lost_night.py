import asyncio
import json
import shutil
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import pytest

import voirdire
from voirdire import InputError
from voirdire.reports import notices

PAIRS = [
    {
        "question": f"q{n}",
        "answer_a": "good",
        "answer_b": "bad",
        "label": "a",
        "remark": f"remark {n} " + "long " * 30,
    }
    for n in range(200)
]


@pytest.fixture
def options(server, jsonl):
    server.model = lambda call: "[[A]]" if "<answer_a>\ngood" in call.prompt else "[[B]]"
    return {"model": "m", "base_url": server.url, "data": jsonl(PAIRS), "history": "h"}


@pytest.fixture
def posted(monkeypatch):
    """The text of each message to the webhook."""
    texts = []

    class Opener:
        def open(self, request, timeout):
            texts.append(json.loads(request.data)["text"])
            return Path(__file__).open()

    monkeypatch.setenv("HOOK", "http://127.0.0.1:1/hook")
    monkeypatch.setattr(notices, "build_opener", lambda *_: Opener())
    return texts


def errors(file):
    return [error.get("message") for error in ElementTree.parse(file).iter("error")]


def test_an_interrupted_accept_pays_only_for_what_is_missing(server, options):
    voirdire.nightly(**options)
    server.calls.clear()

    async def interrupt():
        task = asyncio.create_task(voirdire.nightly_async(**options, accept=True, junit="j.xml"))
        while len(server.calls) < 500:
            await asyncio.sleep(0.001)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(interrupt())
    assert errors("j.xml")
    server.calls.clear()
    assert voirdire.nightly(**options, accept=True).status == "baseline"
    assert 0 < len(server.calls) < 400


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"data": "gone.jsonl"}, "gone.jsonl"),
        ({"data": PAIRS[1:]}, "`data` changed"),
        ({"pinned": "0"}, "--pinned"),
        ({"history": "lost", "needs_baseline": True}, "no baseline"),
        ({"limit": -1}, "limit"),
    ],
)
def test_a_night_that_cannot_start_says_so_everywhere(options, posted, fault, cause):
    Path("voirdire.toml").write_text('webhook_env = "HOOK"\njunit = "j.xml"\n')
    voirdire.nightly(**options, limit=4, out="tonight")
    assert not errors("j.xml")
    with pytest.raises(InputError, match=cause):
        voirdire.nightly(**options | {"limit": 4} | fault, out="tonight")
    assert len(posted) == 2
    for said in (posted[1], *errors("j.xml")[:1], *errors("tonight/junit.xml")[:1]):
        assert cause in said
    assert errors("j.xml") and errors("tonight/junit.xml")
    assert json.loads(Path("tonight/summary.json").read_text())["status"] == "incomplete"


def test_a_new_column_stops_a_night_only_if_it_would_be_used(options, jsonl):
    voirdire.nightly(**options)
    jsonl([row | {"seen": "yes", "why": "a long story " * 20} for row in PAIRS])
    assert voirdire.nightly(**options).status == "pass"
    changed = [PAIRS[0] | {"label": "b"}, *PAIRS[1:]]
    for rows in ([r | {"context": "c"} for r in PAIRS], [r | {"seen": "yes"} for r in changed]):
        jsonl(rows)
        with pytest.raises(InputError, match="`data` changed"):
            voirdire.nightly(**options)


def test_a_history_stores_its_items_once_and_can_be_moved(server, options):
    for _ in range(3):
        nights = voirdire.nightly(**options)
    assert len([*Path("h").rglob("items.jsonl"), *Path("h").rglob("item_columns.json")]) == 2
    items = nights.reports["m"].items
    assert 0 < len(items) < len(PAIRS)
    assert set(items["pairwise.verdict"]) == {"a"}
    assert set(items["remark"]) <= {row["remark"].strip() for row in PAIRS}
    shutil.move("h", "moved")
    assert voirdire.report("moved/m/nights/00003").items.equals(items)
    assert len(voirdire.report("moved/m/baselines/001/run-2").items) == len(PAIRS)


@pytest.mark.parametrize("kind", ["cron", "systemd", "github"])
def test_no_schedule_starts_a_history_by_itself(kind):
    text = "".join(voirdire.schedule(kind, model="openai/x").values())
    assert "--needs-baseline" in text
    assert "run_number" not in text
    assert "@v4" not in text


def test_a_line_from_an_earlier_schedule_needs_a_baseline_too(options):
    with pytest.raises(InputError, match="no baseline"):
        voirdire.nightly(**options, pinned=version("voirdire"))


@pytest.mark.parametrize("slip", [("--max-cost", "abc"), ("--max-cots", "3")])
def test_a_mistyped_flag_leaves_no_pass_standing(options, posted, cli, slip):
    voirdire.nightly(**options, limit=4, junit="j.xml", out="tonight")
    told = ("--junit", "j.xml", "--out", "tonight", "--webhook-env", "HOOK")
    assert cli("nightly", "--model", "m", *slip, *told).exit_code == 2
    assert slip[0] in errors("j.xml")[0] and slip[0] in posted[0]
    assert json.loads(Path("tonight/summary.json").read_text())["status"] == "incomplete"


def test_junit_replaces_no_file_of_the_users(options):
    before = Path(options["data"]).read_bytes()
    with pytest.raises(InputError, match="another `--junit`"):
        voirdire.nightly(**options, junit=options["data"])
    assert Path(options["data"]).read_bytes() == before
