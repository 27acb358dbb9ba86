"""A document as markdown, in the dialect that GitHub renders."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import assert_never

from voirdire.audits.base.result import Chart
from voirdire.reports import document as doc
from voirdire.reports.escaping import as_html, code_block, inline, printable


def figure_file(chart: Chart) -> str:
    return f"figures/{chart.name}.png"


def render(blocks: Iterable[doc.Block], places: Mapping[str, str] | None = None) -> str:
    """`places` has the name that a figure's file took, where its own was not free."""
    parts = (_block(block, places or {}) for block in blocks)
    return printable("\n\n".join(filter(None, parts))) + "\n"


def _block(block: doc.Block, places: Mapping[str, str]) -> str:
    match block:
        case doc.Heading(level, text):
            return f"{'#' * level} {_sentence(text)}"
        case doc.Line():
            return _line(block)
        case doc.Bullets(lines, numbered):
            starts = (f"{n}. " if numbered else "- " for n in range(1, len(lines) + 1))
            return "\n".join(map(_item, starts, lines))
        case doc.Cells():
            return _table(block)
        case doc.Figure(chart, description):
            file = figure_file(chart)
            return f"![{_sentence(description)}]({places.get(file, file)})"
        case doc.Code(text, language, wrap):
            return code_block(_wrapped(text) if wrap else text, language)
        case doc.Fold(title, blocks):
            inside = render(blocks, places)
            return f"<details>\n<summary>{as_html(title)}</summary>\n\n{inside}\n</details>"
        case doc.PageBreak():
            return "---"
        case _:
            assert_never(block)


def _sentence(text: str) -> str:
    parts = doc.spans(" ".join(text.split()))
    return "".join(f"`{p}`" if code else re.sub(r"[\\<\[*]", r"\\\g<0>", p) for p, code in parts)


def _line(line: doc.Line) -> str:
    text = _sentence(line.text)
    parts = (
        doc.SIGNS[line.mark] if line.mark else "",
        f"**{_sentence(line.lead)}**" if line.lead else "",
        f"*{text}*" if line.aside else text,
        f"`{line.command}`" if line.command else "",
    )
    # Two spaces end a line within a paragraph.
    return "  \n".join([" ".join(filter(None, parts)), *map(_line, line.more)])


def _item(start: str, line: doc.Line) -> str:
    return start + textwrap.indent(_line(line), " " * len(start)).lstrip()


def _wrapped(text: str) -> str:
    """A code block does not wrap by itself."""
    lines = []
    for line in text.splitlines():
        indent = line[: min(len(line) - len(line.lstrip(" ")), 8)]
        lines.append(textwrap.fill(line, 96, subsequent_indent=indent, break_on_hyphens=False))
    return "\n".join(lines)


def _table(table: doc.Cells) -> str:
    def line(cells: Sequence[str]) -> str:
        safe = map(_sentence if table.worded else inline, cells)
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in safe) + " |"

    return "\n".join([line(table.header), "|" + "---|" * len(table.header), *map(line, table.rows)])
