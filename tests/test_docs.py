"""The manual's examples run, its links lead somewhere, and what is generated is current."""

import re
import shlex
from pathlib import Path

import fake_examples
import pytest
from generate import GENERATED, TUTORIALS

import voirdire
from voirdire.client.resolve import resolve
from voirdire.workflows.nightly.settings import NightlySettings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LINKED = [*PAGES, *TUTORIALS, ROOT / "CHANGELOG.md"]


def examples(page):
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.pilot
@pytest.mark.parametrize("file", GENERATED)
def test_what_follows_from_the_code_is_current(file):
    """For a tutorial, this runs its commands."""
    advice = f"Run `python tests/support/generate.py {file}`."
    assert (ROOT / file).read_text("utf-8") == GENERATED[file](), advice


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [p for p in [*PAGES[1:], *TUTORIALS] if f"({p.relative_to(ROOT)})" not in readme] == []


@pytest.mark.parametrize("page", LINKED, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
            ], anchor


def localized(text, url):
    """With the fake server behind every name."""
    text = re.sub(r"http://(?:localhost|127\.0\.0\.1):\d+/v1", url, text)
    return re.sub(r"(openai|anthropic)/NAME", lambda match: fake_examples.PRICED[match[1]], text)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, server, routes, cli, jsonl, monkeypatch):
    server.model = fake_examples.model
    fake_examples.write_files(jsonl)
    monkeypatch.setattr(
        "voirdire.audits.base.setup.Setup._capped", lambda self, count: min(count, 4)
    )
    for name in set(re.findall(r"\bRUN\d?\b", "".join(text for _, text in examples(page)))):
        voirdire.audit("options", model=name, base_url=server.url, out=name)
    for language, example in examples(page):
        example = localized(example, server.url)
        if language == "python":
            exec(example, {"voirdire": voirdire})
        elif language == "toml":
            Path("example.toml").write_text(example)
            assert resolve(NightlySettings, {"config": "example.toml"}).model_fields_set
        for line in example.replace("\\\n", "").splitlines() if language == "sh" else ():
            words = shlex.split(line, comments=True)
            # The rest need another program, the embedded model, or the authors' files.
            if words[:1] == ["voirdire"] and "DATA/" not in line:
                done = cli(*words[1:])
                assert done.exit_code in (0, 4), f"{line}\n{done.output}"
