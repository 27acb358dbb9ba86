"""What a server or a data file says stays text, wherever it is shown."""

from pathlib import Path

import pytest
from fake_server import Say, completion, error
from markdown_it import MarkdownIt

from voirdire import InputError
from voirdire.prompts.template import from_user, render

NASTY = "` ![i](http://a.test/i.png) [l](http://a.test) <b>x</b> [link=http://a.test]y \x1b[31m | `"


def markup(text):
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    everything = [inner for token in tokens for inner in (token, *(token.children or ()))]
    return [
        token
        for token in everything
        if "a.test" in str(token.attrs)
        or (token.type.startswith("html") and "<b>" in token.content)
    ]


@pytest.mark.parametrize("status", [401, 500])
def test_a_servers_words_stay_text(server, cli, status):
    def model(call):
        named = {"model": NASTY, "system_fingerprint": NASTY}
        said = completion(Say(f"{NASTY} [[A]]"), call.body) | named
        return said if call.number < 22 else error(status, NASTY)

    server.model = model
    where = ("--model", "m", "--base-url", server.url)
    done = cli("audit", "pairwise", "--limit", 30, "--out", "run", *where)
    report = Path("run/report.md").read_text()
    assert done.exit_code == 3
    assert "a.test" in report.partition("\n## ")[0]
    assert not markup(report)
    assert "\x1b" not in report + done.output


@pytest.mark.parametrize(
    "template",
    [
        "{{ question.__class__.__mro__ }}",
        "{{ lipsum.__globals__ }}",
        "{% include 'voirdire.toml' %}",
        "{{ question }}{{ 9 ** 9 ** 9 }}",
        "{{ question }}{{ question * 10000000000 }}",
    ],
)
def test_a_template_stays_in_its_sandbox(template):
    with pytest.raises(InputError):
        render(from_user(template, ["question"]), {"question": "x"})


def test_data_is_never_read_as_a_template(server, audit, jsonl):
    text = "{{ 6 * 7 }} {answer_b} {% raw %}"
    Path("own.txt").write_text("{question}\n{answer_a}\n{{ answer_b }}")
    data = jsonl([{"question": text, "answer_a": "x", "answer_b": "y"}])
    audit("pairwise", data=data, template="own.txt")
    assert all(call.prompt.startswith(text + "\n") for call in server.calls)
