"""The page of a rerun. Jupyter Book makes it, as it makes the book's.

Beside it, _book/ has the text of the other chapters, so that its references lead somewhere with no
network and no built book.
"""

import base64
import json
import re
import shutil
import tempfile
from functools import partial
from mimetypes import guess_type
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import yaml
from nbformat import NotebookNode

from symperceptron.publishing.common import records
from symperceptron.publishing.common.sources import (
    OWN_BOOK,
    Source,
    after_title,
    title_cell,
    without_solutions,
)
from symperceptron.publishing.execution.destination import files_in
from symperceptron.publishing.site import pages, store
from symperceptron.publishing.site.standalone import make_pages

_CELL = re.compile(r"\A---\n.*?\n---\n|^(`{3,})\{code-cell\}.*?^\1$", re.M | re.S)
_PICTURE = re.compile(r"""(!\[[^]]*\]\(|<img [^>]*src=")([^)"\s]+)""")
_ONLY_TEXT = """
```{{note}}
This is the text of the chapter. For its code, figures and results, open the book, or run
`symperceptron run {name} -o DIR`.
```"""
_CONTENTS = """# The text of the book
```{tableofcontents}
```
## Bibliography
```{bibliography}
```"""
_ALSO_SHOWN = ("notation", "glossary")  # the book's pages that need no results
_UNUSED = re.compile(  # of what Sphinx, the theme and MathJax write
    r".*\.(map|ttf)|_static/(locales|images)/.*|objects\.inv|\.buildinfo"
    r"|_static/mathjax/(?!tex-chtml\.js|output/chtml/|input/tex/extensions/).*"
)


def write_page(source: Source, notebook: NotebookNode, stage: Path) -> list[str]:
    """Write NAME.html among the run's files in `stage`, and return what Sphinx warned of."""
    with tempfile.TemporaryDirectory(prefix="page-") as scratch:
        book = Path(scratch, "book")
        results = shutil.copytree(stage, book / store.EXECUTED / source.chapter)
        (results / "executed.json").write_text(json.dumps(notebook), encoding="utf-8")
        results.with_name(f"{source.chapter}.ipynb").touch()
        _write_sources(source, notebook, book)
        warnings = make_pages(book)
        _collect(Path(scratch, "_build", "html"), source, stage)
    return re.findall(r"^(?!.*/_book/).*?(?:WARNING|ERROR): ([^\x1b\n]*)", warnings, re.M)


def _write_sources(source: Source, notebook: NotebookNode, book: Path) -> None:
    root = source.root if (source.root / "_config.yml").exists() else OWN_BOOK
    static = {f"_static/{name}": path for name, path in files_in(root / "book/_static").items()}
    for name, path in (static | {"references.bib": root / "book" / "references.bib"}).items():
        (book / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, book / name)  # copytree would keep an installation's permissions
    texts = {"index": _CONTENTS}
    contents = yaml.safe_load((root / "_toc.yml").read_bytes()) | {"root": "_book/index"}
    parts = contents.get("parts", [contents])
    for part in parts:  # in the book's order, so that every number is the book's
        names = [Path(entry["file"]).name for entry in part["chapters"]]
        texts |= {name: text for name in names if (text := _text_of(root, name))}
        homes = [source.name if x == source.chapter else f"_book/{x}" for x in names if x in texts]
        part["chapters"] = [{"file": home} for home in homes]
    if not texts.pop(source.chapter, None):
        parts[0]["chapters"].insert(0, {"file": source.name})
    parts[:] = [part for part in parts if part["chapters"]]
    (book / "_book").mkdir()
    for name, text in texts.items():
        (book / "_book" / f"{name}.md").write_text(text, encoding="utf-8")
    page = pages.page_notebook(source.chapter, _with_header(source, notebook))
    (book / f"{source.name}.ipynb").write_text(json.dumps(page), encoding="utf-8")
    (book / "_toc.yml").write_text(yaml.safe_dump(contents), encoding="utf-8")
    config = yaml.safe_load((root / "_config.yml").read_bytes())
    _configure(config, source, root)
    book.with_name("_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")


def _configure(config: dict[str, Any], source: Source, root: Path) -> None:
    sphinx = config["sphinx"]
    extensions = [name for name in sphinx["extra_extensions"] if "symperceptron" not in name]
    sphinx["extra_extensions"] = [*extensions, f"{__package__}.references"]
    config["parse"]["myst_enable_extensions"].append("amsmath")  # which JupyterLab shows too
    config["execute"]["stderr_output"] = "show"
    sphinx["config"].pop("slowest_chapters", None)
    sphinx["config"]["html_theme_options"]["use_download_button"] = False
    sphinx["config"] |= {
        "rerun": {"root": str(root), "chapter": source.chapter, "page": source.name},
        "exclude_patterns": ["chapters"],
        "suppress_warnings": ["myst.header", "myst.domains", "book.unknown"],
        "myst_dmath_double_inline": True,
        "html_copy_source": False,
        "html_use_index": False,
    }


def _text_of(root: Path, name: str) -> str:
    """A chapter without its cells and its solutions, or a page that has no need of results."""
    if (path := root / "notebooks" / f"{name}.md").exists():
        text = without_solutions(_CELL.sub("", path.read_text(encoding="utf-8-sig")))
        return after_title(text, _ONLY_TEXT.format(name=name))
    return (root / "book" / f"{name}.md").read_text("utf-8-sig") if name in _ALSO_SHOWN else ""


def _with_header(source: Source, notebook: NotebookNode) -> NotebookNode:
    """With links to the run's files, and all its headline numbers, under the title."""
    files = {"Notebook": f"{source.name}.ipynb", "Checks": "checks.json", "Record": "run.yaml"}
    links = " ".join(
        f'<a class="download" href="{quote(x)}">{text}</a>' for text, x in files.items()
    )
    header = f"\n\n:::{{div}} downloads\n{links}\n:::\n"
    if numbers := records.reported(notebook):
        header += f"\n{records.notebook_text({'kind': 'report', 'numbers': numbers})}\n"
    shown = NotebookNode(notebook, cells=[NotebookNode(cell) for cell in notebook.cells])
    for cell in (cell for cell in shown.cells if cell.cell_type == "markdown"):
        cell.source = _PICTURE.sub(partial(_embedded, source.path.parent, cell), cell.source)
    cell = title_cell(shown)
    cell.source = after_title(cell.source, header)
    return shown


def _embedded(folder: Path, cell: NotebookNode, link: re.Match[str]) -> str:
    """The address of a picture in the prose, with the picture in it if that is at hand."""
    name = unquote(link[2]).removeprefix("attachment:")
    pasted = cell.get("attachments", {}).get(name, {})
    if not pasted and (folder / name[:200]).is_file():
        pasted = {guess_type(name)[0]: base64.b64encode((folder / name).read_bytes()).decode()}
    return next((f"{link[1]}data:{kind};base64,{data}" for kind, data in pasted.items()), link[0])


def _collect(site: Path, source: Source, stage: Path) -> None:
    """Move the site into `stage`. Where it has a copy of a file of the run, link to the file."""
    own = {path.name: name for name, path in files_in(stage).items()}
    own[f"{source.chapter}.ipynb"] = f"{source.name}.ipynb"
    copy = re.compile(r"\b_(?:images|downloads/\w+)/([^/\"\\]+)")
    if source.name != "index":
        (site / "index.html").unlink(missing_ok=True)  # it would only lead to _book/
    for name, path in files_in(site).items():
        if path.suffix == ".html" or name.startswith("_articles/"):
            text = path.read_text(encoding="utf-8")
            text = copy.sub(lambda link: quote(own[link[1]]) if link[1] in own else link[0], text)
            path.write_text(text, encoding="utf-8")
        if not (_UNUSED.fullmatch(name) or (copy.fullmatch(name) and path.name in own)):
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, stage / name)
