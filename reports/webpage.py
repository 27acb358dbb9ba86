"""A document as one HTML file, with its figures inside. It runs nothing and fetches nothing."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import assert_never

from voirdire.reports import document as doc
from voirdire.reports.escaping import as_html, printable

WEBPAGE_FILE = "report.html"
# On paper, a figure of more rows could not be read if it shared a sheet with the first page.
_ROWS_BESIDE_TEXT = 32
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
html { font: 16px/1.5 system-ui, "Segoe UI", Helvetica, Arial, sans-serif; color: #1f2328;
  background: #fff; -webkit-text-size-adjust: 100% }
body { max-width: 50rem; margin: 0 auto; padding: 1.5rem 1rem 4rem; overflow-wrap: break-word }
h1, h2, h3 { line-height: 1.25; margin: 1.5em 0 .5em; break-after: avoid }
h1 { font-size: 1.7rem; margin-top: 0 }
h1 + p > strong { font-size: 1.2rem }
h2 { font-size: 1.3rem; padding-bottom: .2em; border-bottom: 1px solid #d8dee4 }
h3 { font-size: 1.05rem }
p, ul, ol { margin: .6em 0 }
ul, ol { padding-left: 1.5em }
li { margin: .35em 0; break-inside: avoid }
ul:has(> li > .sign) { list-style: none; padding: .4em .9em; background: #f6f8fa;
  border-radius: 6px }
br + strong { font-weight: normal; color: #59636e }
em { color: #59636e }
code, pre { font: .88em/1.45 ui-monospace, Menlo, Consolas, monospace; background: #eff1f3;
  border-radius: 4px }
code { padding: .08em .25em }
pre { padding: .7em; white-space: pre-wrap }
img { display: block; width: 42rem; max-width: 100%; margin: .6em 0 }
hr { margin: 2.5em 0; border: 0; border-top: 3px solid #d8dee4 }
.wide { overflow-x: auto; margin: .6em 0 }
table { border-collapse: collapse; font-size: .88rem }
th, td { padding: .3em .9em .3em 0; border-bottom: 1px solid #d8dee4; text-align: left;
  vertical-align: top; max-width: 24rem }
tr { break-inside: avoid }
details { margin: .5em 0 }
details[open] { padding-left: .8em; border-left: 3px solid #d8dee4 }
summary { color: #0757b5; cursor: pointer; break-after: avoid }
.sign { display: inline-block; width: 1.3em; border-radius: 50%; color: #fff; background: #6e7781;
  font-weight: bold; line-height: 1.3; text-align: center; print-color-adjust: exact }
.pass { background: #007a5a } .fail { background: #c43e00 } .inconclusive { background: #9a6700 }
@media (max-width: 30rem) { h1 { font-size: 1.3rem } }
@page { margin: 15mm }
@media print {
  html { font-size: 8.5pt; line-height: 1.35 }
  body { max-width: none; padding: 0 }
  h2 { margin-top: 1em }
  pre { font-size: .8em; line-height: 1.3 }
  p:has(+ pre), img { break-after: avoid }
  th, td { padding-block: .12em }
  hr { margin: 0; border: 0; break-after: page }
  img { width: auto; max-width: 125mm; max-height: 92mm }
  img.long { max-height: 240mm }
  .wide { overflow: visible }
  td:last-child { overflow-wrap: anywhere }
  details::details-content { content-visibility: visible }
  summary { list-style: none; color: inherit; font-weight: bold }
}
"""
# Plain characters, since not every machine that prints has a font of emoji.
_SIGNS: dict[doc.Mark, str] = {"pass": "✓", "fail": "✗", "inconclusive": "?", "untested": "&ndash;"}


def render(blocks: Sequence[doc.Block], images: Mapping[str, bytes]) -> str:
    """`images` holds each chart as a PNG, by its name."""
    title = next(block.text for block in blocks if isinstance(block, doc.Heading))
    lines = (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title.replace('`', ''))}</title>",
        f"<style>{_STYLE}</style>\n</head>\n<body>",
        _blocks(blocks, images),
        "</body>\n</html>\n",
    )
    return printable("\n".join(lines))


def _blocks(blocks: Iterable[doc.Block], images: Mapping[str, bytes]) -> str:
    return "\n".join(_block(block, images) for block in blocks)


def _block(block: doc.Block, images: Mapping[str, bytes]) -> str:
    match block:
        case doc.Heading(level, text):
            return f"<h{level}>{as_html(text)}</h{level}>"
        case doc.Line():
            return f"<p>{_line(block)}</p>"
        case doc.Bullets(lines, numbered):
            tag = "ol" if numbered else "ul"
            items = "".join(f"<li>{_line(line)}</li>\n" for line in lines)
            return f"<{tag}>\n{items}</{tag}>" if lines else ""
        case doc.Cells():
            return _table(block)
        case doc.Figure(chart, description):
            data = base64.b64encode(images[chart.name]).decode()
            kind = ' class="long"' if len(chart.categories) > _ROWS_BESIDE_TEXT else ""
            return f'<img{kind} alt="{escape(description)}" src="data:image/png;base64,{data}">'
        case doc.Code(text):
            return f"<pre>\n{escape(text)}</pre>"
        case doc.Fold(title, blocks):
            inside = _blocks(blocks, images)
            return f"<details>\n<summary>{as_html(title)}</summary>\n{inside}\n</details>"
        case doc.PageBreak():
            return "<hr>"
        case _:
            assert_never(block)


def _line(line: doc.Line) -> str:
    text = as_html(line.text)
    parts = (
        f'<span class="sign {line.mark}">{_SIGNS[line.mark]}</span>' if line.mark else "",
        f"<strong>{as_html(line.lead)}</strong>" if line.lead else "",
        f"<em>{text}</em>" if line.aside else text,
        f"<code>{escape(line.command)}</code>" if line.command else "",
    )
    return "<br>\n".join([" ".join(filter(None, parts)), *map(_line, line.more)])


def _table(table: doc.Cells) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        safe = map(as_html if table.worded else escape, cells)
        return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in safe) + "</tr>\n"

    body = "".join(row(cells, "td") for cells in table.rows)
    head = f"<thead>{row(table.header, 'th')}</thead>"
    return f'<div class="wide"><table>\n{head}\n{body}</table></div>'
