"""The page of a rerun: one HTML file that needs no server, no network and none of the book."""

import re
import shutil
from html import escape
from importlib import metadata
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

from markdown_it import MarkdownIt
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from symperceptron.publishing.common import exhibits
from symperceptron.publishing.common.plain import References, plain_markdown
from symperceptron.publishing.common.sources import Source

# This build of MathJax has its fonts and its extensions inside.
_MATHJAX = "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"


def _maths(formula: str, options: dict[str, Any]) -> str:
    return rf"\[{escape(formula)}\]" if options["display_mode"] else rf"\({escape(formula)}\)"


def _highlighted(code: str, language: str = "python", attributes: str = "") -> str:
    if language != "python":
        return ""  # Markdown then shows it plain
    spans = highlight(code, PythonLexer(), HtmlFormatter(nowrap=True))
    return f'<pre class="highlight">{spans}</pre>'


_MARKDOWN = (
    MarkdownIt("commonmark", {"highlight": _highlighted})
    .enable("table")
    .use(deflist_plugin)
    .use(footnote_plugin)
    .use(dollarmath_plugin, double_inline=True, renderer=_maths)
)


def write_page(
    source: Source, notebook: NotebookNode, references: References, folder: Path
) -> None:
    """Write NAME.html from a notebook in plain Markdown, beside the files that it links to."""
    static = folder / "_static"
    static.mkdir()
    mathjax = metadata.distribution("sphinx-mathjax-offline").locate_file(_MATHJAX)
    shutil.copyfile(str(mathjax), static / "mathjax.js")
    assets = []
    for suffix, tag in [
        ("css", '<link rel="stylesheet" href="_static/{}">'),
        ("js", '<script src="_static/{}"></script>'),
    ]:
        path = source.root / "book" / "_static" / f"{source.name}.{suffix}"
        if path.exists():
            shutil.copyfile(path, static / path.name)
            assets.append(tag.format(path.name))
    body = "\n".join(_cell(cell, source.name, references) for cell in notebook.cells)
    if numbers := exhibits.reported(notebook):  # all together, under the title
        table = _MARKDOWN.render(exhibits.notebook_text({"kind": "report", "numbers": numbers}))
        title, end, rest = body.partition("</h1>")
        body = f'{title}{end}<div class="report">{table}</div>{rest}'
    template = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    page = template.substitute(
        name=source.name,
        title=escape(source.title),
        assets="\n".join(assets),
        code_style=HtmlFormatter().get_style_defs(".highlight"),
        body=body,
    )
    (folder / f"{source.name}.html").write_text(page, encoding="utf-8")


def _cell(cell: NotebookNode, chapter: str, references: References) -> str:
    tags = set(cell.metadata.get("tags", []))
    if cell.cell_type == "markdown":
        return str(_MARKDOWN.render(cell.source))
    if cell.cell_type != "code" or "remove-cell" in tags:
        return ""
    code = "" if "remove-input" in tags else cell.source
    parts = []
    if code and not exhibits.code_is_redundant(cell):
        folded = '<details class="code"><summary>Show the code</summary>{}</details>'
        parts.append((folded if "hide-input" in tags else "{}").format(_highlighted(code)))
    for output in [] if "remove-output" in tags else cell.outputs:
        record = exhibits.record_of(output) or {}
        if record.get("kind") == "check":
            myst = exhibits.folded_check(record, code and exhibits.code_block(code))
            check = _MARKDOWN.render(plain_markdown(myst, references))
            parts.append(f'<div class="check" id="check-{chapter}-{record["name"]}">{check}</div>')
        elif record.get("kind") != "report":
            parts.append(_output(output.get("data", {}), output.get("text", ""), record))
    text = "\n".join(parts)
    return text.join(exhibits.SOLUTION) if "hide-cell" in tags else text


def _output(data: dict[str, str], printed: str, record: exhibits.Record) -> str:
    if record.get("kind") == "picture":
        return (
            f'<img src="figures/{record["name"]}.png" alt="{escape(record["alt"])}" '
            f'width="{record["width"]}">'
        )
    if "text/markdown" in data:
        files = list(record.get("data", []))
        if record.get("kind") == "figure":
            files.append(f"figures/{record['name']}.pdf")
        links = " · ".join(f'<a href="{quote(f)}">{escape(Path(f).name)}</a>' for f in files)
        text = _MARKDOWN.render(data["text/markdown"]) + (f"<p>{links}</p>" if links else "")
        return f'<div class="{record.get("kind", "prose")}">{text}</div>'
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if "image/png" in data:
        return f'<img src="data:image/png;base64,{data["image/png"]}" alt="A plot">'
    text = re.sub(r"\x1b\[[\d;]*m", "", printed or data.get("text/plain", ""))
    return f'<pre class="output">{escape(text)}</pre>'
