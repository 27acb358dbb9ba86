"""The manual's examples run, its links lead somewhere, and its command page is current.

To write that page anew: PYTHONPATH=tests/support python tests/test_docs.py
"""

import re
import shlex
from pathlib import Path

import fake_examples
import pytest
import typer

import voirdire
from voirdire.audits.base.settings import Settings
from voirdire.cli.main import app
from voirdire.workflows.run.resolve import resolve

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def usage(argument):
    name = argument.metavar if argument.required else f"[{argument.metavar}]"
    return name if argument.nargs == 1 else f"{name}..."


def command_page():
    commands = typer.main.get_command(app).commands
    lines = ["# Commands and settings", "", "Generated from `--help` by `tests/test_docs.py`.", ""]
    lines += ["| Command | Does |", "|---|---|"]
    options = {}
    for name, command in commands.items():
        arguments = [usage(p) for p in command.params if p.param_type_name == "argument"]
        lines.append(
            (
                f"| `{' '.join(['voirdire', name, *arguments])}` | {command.help.splitlines()[0]} |"
            ).replace("RUN|", "RUN\\|")
        )
        for option in (p for p in command.params if p.param_type_name == "option"):
            flag = " ".join(
                filter(None, ["/".join([*option.opts, *option.secondary_opts]), option.metavar])
            )
            options.setdefault(option.rich_help_panel or "Other", {}).setdefault(
                (flag, option.help), []
            ).append(name)
    lines += [
        "",
        (
            "An option is also a Python keyword and a key of [the settings "
            "file](data.md#settings-file), with"
        ),
        "`_` for `-`. `schedule` passes `nightly`'s options on.",
    ]
    for panel, rows in options.items():
        lines += ["", f"## {panel}", "", "| Option | Meaning | Commands |", "|---|---|---|"]
        for (flag, meaning), names in rows.items():
            shown = [name for name in names if name != "schedule" or "nightly" not in names]
            lines.append(f"| `{flag}` | {meaning} | {', '.join(shown)} |")
    return "\n".join(lines) + "\n"


def examples(page):
    return re.findall(r"^```(sh|python|toml)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def test_the_command_page_is_current():
    assert (ROOT / "docs" / "commands.md").read_text("utf-8") == command_page()


def test_every_setting_has_an_option():
    flags = {
        p.name for command in typer.main.get_command(app).commands.values() for p in command.params
    }
    assert Settings.model_fields.keys() - flags == {"models", "name", "function"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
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
    text = re.sub(r"(openai|anthropic)/NAME", lambda match: fake_examples.PRICED[match[1]], text)
    return re.sub(r"--model (M|LABELLER)\b", f"--model m --base-url {url}", text)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, server, routes, cli, jsonl, monkeypatch):
    server.model, most = fake_examples.model, 24 if page.name == "judge.md" else 4
    fake_examples.write_files(jsonl)
    monkeypatch.setattr(
        "voirdire.audits.base.setup.Setup._capped", lambda self, count: min(count, most)
    )
    for name in set(re.findall(r"\bRUN\d?\b", "".join(text for _, text in examples(page)))):
        voirdire.audit("options", model=name, base_url=server.url, out=name)
    for language, example in examples(page):
        example = localized(example, server.url)
        if language == "python":
            exec(example, {"voirdire": voirdire})
        elif language == "toml":
            Path("example.toml").write_text(example)
            assert resolve({"config": "example.toml"}).model_fields_set
        for line in example.replace("\\\n", "").splitlines() if language == "sh" else ():
            words = shlex.split(line, comments=True)
            # The rest need another program, the embedded model, or the authors' files.
            if words[:1] == ["voirdire"] and "DATA/" not in line:
                done = cli(*words[1:])
                assert done.exit_code in (0, 4), f"{line}\n{done.output}"


if __name__ == "__main__":
    (ROOT / "docs" / "commands.md").write_text(command_page(), "utf-8")
