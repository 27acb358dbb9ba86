import base64
import json
import re
import shlex
import shutil
from html.parser import HTMLParser
from pathlib import Path

import fake_models
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import voirdire
from voirdire.audits.base.result import Chart, Grid, Series
from voirdire.reports import figures
from voirdire.reports.escaping import code_block, inline
from voirdire.stats.estimate import Estimate

MARKDOWN = MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"])
HOSTILE = "SECRET ```\n# Title ![x](http://e.test/x) <img src=x> \x1b[31m [red]a[/b] | $x$"


@pytest.mark.figures
def test_report_rebuilds_everything_from_a_moved_folder_with_no_model(server):
    server.model = fake_models.everything(fake_models.judge(first_bias=0.5))
    first = voirdire.audit(
        model="fake", base_url=server.url, limit=25, samples=3, subsample=5, out="run"
    )
    text, calls = first.path.read_text(), len(server.calls)
    shutil.move("run", "moved")
    shutil.rmtree("moved/figures")
    rebuilt = voirdire.report("moved")
    assert (rebuilt.summary, rebuilt.path.read_text()) == (first.summary, text)
    assert len(server.calls) == calls
    assert text.splitlines()[2] == "**3 problems found.**"
    figures = re.findall(r"\]\((figures/.*?)\)", text)
    assert len(figures) >= 3
    assert all(Path("moved", figure).read_bytes().startswith(b"\x89PNG") for figure in figures)
    for found in first.summary["audits"].values():
        for metric in found["metrics"].values():
            assert metric.get("reason") or metric["low"] <= metric["value"] <= metric["high"]


def test_the_appendix_command_reproduces_the_run(server, cli):
    server.model = fake_models.judge()
    options = {"limit": 8, "system": "It's fair.", "seed": 0, "tolerance": {"position": 0.2}}
    first = voirdire.audit("pairwise", model="fake", base_url=server.url, **options)
    command = re.search(r"```sh\n(.*)\n```", first.path.read_text())[1]
    assert json.loads(cli(*shlex.split(command)[1:], "--json").stdout) == first.summary


def hostile_run(server, cli, jsonl, *more):
    server.model = lambda call: f"{HOSTILE} [[A]]" if call.number else HOSTILE
    data = jsonl([dict.fromkeys(("question", "answer_a", "answer_b"), HOSTILE)] * 6, "SECRET.jsonl")
    where = ["--model", "<b>[red]m", "--base-url", server.url, "--system", HOSTILE]
    return cli("audit", *where, "--data", data, "--out", "run", *more)


def test_foreign_text_stays_text(server, cli, jsonl):
    done = hostile_run(server, cli, jsonl)
    text = Path("run/report.md").read_text()
    html = MARKDOWN.render(text)
    assert "![x](http://e.test/x)" in html
    assert (html.count("<img"), html.count("<h1"), html.count("<a "), html.count("<b>")) == (
        len(list(Path("run/figures").iterdir())),
        1,
        0,
        0,
    )
    assert "\x1b" not in text + done.output
    assert "<b>[red]m" in done.output


def test_hide_text_leaves_out_the_users_words(server, cli, jsonl):
    hostile_run(server, cli, jsonl)
    assert cli("report", "run", "--hide-text", "--out", "shared").exit_code == 0
    assert {path.name for path in Path("shared").iterdir()} == {
        ".voirdire.json",
        "report.html",
        "report.md",
        "summary.json",
        "figures",
    }
    for name in ("report.md", "report.html", "summary.json"):
        assert "SECRET" in Path("run", name).read_text()
        assert "SECRET" not in Path("shared", name).read_text()


@given(st.text(st.sampled_from("`*_[]()<>!#~&\\ \nax:/.1")))
def test_no_text_becomes_markup(text):
    [line] = MARKDOWN.parseInline(f"x {inline(text)} x")
    assert {token.type for token in line.children} <= {"text", "code_inline"}
    assert [token.type for token in MARKDOWN.parse(code_block(text))] == ["fence"]


def test_hide_text_keeps_prompts_out_of_the_files_saved_for_reuse(server, audit):
    server.model = lambda call: "Answer: 1"
    audit("cisc", limit=5, samples=4, system="SECRET", out="run")
    assert "SECRET" in Path("run/ask.json").read_text()
    voirdire.report("run", out="shared", hide_text=True)
    assert not any(b"SECRET" in file.read_bytes() for file in Path("shared").rglob("*.*"))


class _Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += f"{data} "


@pytest.mark.figures
def test_the_webpage_is_one_inert_file_that_says_what_the_markdown_says(server, cli, jsonl):
    hostile_run(server, cli, jsonl)
    page = _Tags(Path("run/report.html").read_text("utf-8"))
    assert "![x](http://e.test/x) <img src=x>" in page.text and "<b>[red]m" in page.text
    assert not {"script", "a", "link", "b"} & {tag for tag, _ in page.tags}
    sources = [attrs["src"] for _, attrs in page.tags if "src" in attrs]
    images = {base64.b64decode(one.removeprefix("data:image/png;base64,")) for one in sources}
    assert images == {file.read_bytes() for file in Path("run/figures").iterdir()}
    rendered = _Tags(MARKDOWN.render(Path("run/report.md").read_text("utf-8")))
    words = [re.findall(r"\w+", one.text) for one in (page, rendered)]
    assert words[0][-len(words[1]) :] == words[1]


def test_an_axis_does_not_magnify_noise():
    near = [Estimate(value, value - 0.002, value + 0.002, 900) for value in (0.99, 0.995)]
    for style, limits in (("rows", "get_xlim"), ("lines", "get_ylim")):
        figure = Figure()
        series = [Series.of("Accuracy", near)]
        table = Grid("", (), [])
        chart = Chart(
            name="", title="", series=series, table=table, categories=["a", "b"], style=style
        )
        figures._plotted(figure, chart)
        low, high = getattr(figure.axes[0], limits)()
        assert high - low > 0.199 and 0.997 < high < 1.02
