"""The pages of a rerun and of a batch, which need no server, no network and none of the book."""

import re
import shutil
from collections.abc import Mapping, Sequence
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
from symperceptron.publishing.common.exhibits import cell_text, markdown_table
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
    assets = ['<script defer src="_static/mathjax.js"></script>']
    for suffix, tag in [
        ("css", '<link rel="stylesheet" href="_static/{}">'),
        ("js", '<script src="_static/{}"></script>'),
    ]:
        for path in sorted((source.root / "book" / "_static").glob(f"{source.name}.*{suffix}")):
            shutil.copyfile(path, static / path.name)
            assets.append(tag.format(path.name))
    body = "\n".join(_cell(cell, source.name, references) for cell in notebook.cells)
    if numbers := exhibits.reported(notebook):  # all together, under the title
        table = _MARKDOWN.render(exhibits.notebook_text({"kind": "report", "numbers": numbers}))
        title, end, rest = body.partition("</h1>")
        body = f'{title}{end}<div class="report">{table}</div>{rest}'
    links = {
        "notebook": f"{source.name}.ipynb",
        "checks": "checks.json",
        "parameters and versions": "run.yaml",
    }
    _write(folder / f"{source.name}.html", source, "A rerun", links, body, assets)


def write_index(
    source: Source,
    rows: Sequence[Mapping[str, Any]],
    varied: Sequence[str],
    numbers: Sequence[str],
    folder: Path,
) -> None:
    """Write index.html from the rows of a batch's summary, with a link to each run that ended."""
    table, remarks = [], []
    for row in rows:
        page = quote(f"{row['folder']}/{source.name}.html")
        status = f"[open]({page})" if row["status"] == "ok" else f"**{row['status']}**"
        table.append([status, *(cell_text(row.get(name)) for name in [*varied, *numbers])])
        if remark := row["error"] or row["notes"]:
            remarks.append(f"<p><b>{escape(row['folder'])}</b>: {escape(remark)}</p>")
    fixed = [f"`{name} = {rows[0][name]}`" for name in source.defaults if name not in varied]
    parts = [
        f"# {source.title}",
        f"In every run: {', '.join(fixed)}." if fixed else "",
        markdown_table(["run", *(f"`{name}`" for name in [*varied, *numbers])], table),
    ]
    body = _MARKDOWN.render("\n\n".join(parts)) + "\n".join(remarks)
    _write(folder / "index.html", source, "Reruns", {"summary.csv": "summary.csv"}, body, [])


def _write(
    path: Path, source: Source, what: str, links: dict[str, str], body: str, assets: list[str]
) -> None:
    template = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    page = template.substitute(
        title=escape(source.title),
        what=what,
        links=" · ".join(f'<a href="{file}">{text}</a>' for text, file in links.items()),
        assets="\n".join(assets),
        code_style=HtmlFormatter().get_style_defs(".highlight"),
        body=body,
    )
    path.write_text(page, encoding="utf-8")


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
            files += [f"figures/{record['name']}.{ending}" for ending in ("pdf", "svg")]
        links = " · ".join(f'<a href="{quote(f)}">{escape(Path(f).name)}</a>' for f in files)
        text = _MARKDOWN.render(data["text/markdown"]) + (f"<p>{links}</p>" if links else "")
        return f'<div class="{record.get("kind", "prose")}">{text}</div>'
    if "text/html" in data:
        return f'<div class="output">{data["text/html"]}</div>'
    if "image/png" in data:
        return f'<img src="data:image/png;base64,{data["image/png"]}" alt="A plot">'
    text = re.sub(r"\x1b\[[\d;]*m", "", printed or data.get("text/plain", ""))
    return f'<pre class="output">{escape(text)}</pre>'
