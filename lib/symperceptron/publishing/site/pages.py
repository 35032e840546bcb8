"""The records of the executed chapters as MyST for the site, with labels, numbers and downloads."""

import copy
import json
import re
import shlex
from collections.abc import Mapping

from nbformat import NotebookNode

from symperceptron.publishing.common import records
from symperceptron.publishing.common.parameters import typed_text
from symperceptron.publishing.common.records import Record, cell_text, markdown_table
from symperceptron.publishing.common.sources import tagged
from symperceptron.publishing.execution.inputs import versions
from symperceptron.publishing.site.store import EXECUTED


def label(prefix: str, record: Record) -> str:
    return f"{prefix}-{record['chapter']}-{record['name']}"


def chapter_records(chapters: Mapping[str, NotebookNode], kind: str) -> dict[str, Record]:
    """Every record of one kind, by "chapter/name"."""
    return {
        f"{chapter}/{record['name']}": record | _origin(chapter, notebook)
        for chapter, notebook in chapters.items()
        for record in records.of_kind(notebook, kind)
    }


def _origin(chapter: str, notebook: NotebookNode) -> Record:
    return {"chapter": chapter, "typed": notebook.metadata[records.KEY]["typed"]}


def page_notebook(chapter: str, executed: NotebookNode) -> NotebookNode:
    """The notebook that Sphinx reads. Each record is an output in MyST, which MyST-NB renders."""
    notebook = copy.deepcopy(executed)
    notebook.metadata = {"kernelspec": executed.metadata.kernelspec}
    notebook.metadata["language_info"] = executed.metadata.language_info
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        found = [(output, records.record_of(output) or {}) for output in cell.outputs]
        kinds = {record.get("kind") for _, record in found} - {"prose", "report"}
        code = "" if tagged(cell, "remove-input") else cell.source
        if tagged(cell, "hide-input") and kinds in ({"check"}, {"source"}):
            cell.metadata.tags.append("remove-input")  # its checks open to its code
        if tagged(cell, "hide-cell"):
            cell.metadata.mystnb = dict.fromkeys(
                ["code_prompt_show", "code_prompt_hide"], "Solution"
            )
        # A figure's own record brings its picture, and the headline numbers stand under the title.
        cell.outputs = [x for x, record in found if record.get("kind") not in ("picture", "report")]
        for output in cell.outputs:
            if record := records.record_of(output):
                output.data = {"text/markdown": _myst(record | _origin(chapter, executed), code)}
    return notebook


def path_of(record: Record, file: str) -> str:
    """Where Sphinx finds a file that a chapter wrote."""
    return f"/{EXECUTED}/{record['chapter']}/{file}"


def _myst(record: Record, code: str) -> str:
    match record["kind"]:
        case "check":
            name = f":name: {label('check', record)}\n"
            return _check(record, name, code and records.code_block(code))
        case "source":
            return f":::::{{div}} source\n{records.notebook_text(record)}\n:::::"
        case "figure":
            return (
                f":::::{{figure}} {_picture(record)}\n:name: {label('fig', record)}\n\n"
                f"{_paragraph(record['caption'])}\n\n{_downloads(record)}\n:::::"
            )
        case "table":
            table = (
                f":::::{{table}} {record['caption']}\n:name: {label('table', record)}\n\n"
                f"{record['text']}\n:::::"
            )
            return f"::::::{{div}} results\n{table}\n\n{_downloads(record)}\n::::::"
        case "parameters":
            return (
                f"::::{{dropdown}} Allowed values, and how to change them\n"
                f":class-container: parameters\n\n{record['text']}\n\n```text\n"
                f"symperceptron run {record['typed']} -p NAME VALUE -o results\n```\n::::"
            )
        case _:
            return str(record["text"])


def figure_again(record: Record, caption: str) -> str:
    """A chapter's figure on another page, where it keeps the number that it has at home."""
    return (
        f":::::{{div}} figure-again\n```{{image}} {_picture(record)}\n```\n\n"
        f"{{numref}}`{label('fig', record)}`. {caption or _portable(record['caption'])}\n\n"
        f"{_downloads(record)}\n:::::"
    )


def check_again(record: Record) -> str:
    name = f"{record['chapter']}/{record['name']}"
    return _check(record, "", f"Its code is at {{ref}}`{name} <{label('check', record)}>`.")


def build_report(chapters: Mapping[str, NotebookNode]) -> str:
    """Each chapter's run time, the versions, and every check."""
    rows, sections = [], []
    for name, notebook in chapters.items():
        checks = chapter_records({name: notebook}, "check").values()
        groups = {
            "Independent evidence": [check for check in checks if check["independent"]],
            "The library against itself": [check for check in checks if not check["independent"]],
        }
        rivals = [rival for check in checks for rival in check["rivals"]]
        counts = map(len, [*groups.values(), rivals, records.of_kind(notebook, "figure")])
        link = f"{{doc}}`/chapters/{name}`"
        rows.append([link, *map(str, counts), f"{notebook.metadata.papermill.duration:.0f} s"])
        if checks:
            sections += [f"## Checks in `{name}`", f"From {link}."]
        for title, group in groups.items():
            sections += [f"**{title}**", *map(check_again, group)] if group else []
    header = ["independent checks", "library against itself", "rivals rejected", "figures"]
    packages = [[name, cell_text(version)] for name, version in versions().items()]
    return "\n\n".join(
        [
            "## Chapters",
            markdown_table(["chapter", *header, "run time"], rows),
            "## Versions",
            markdown_table(["package", "version"], packages),
            *sections,
        ]
    )


def _check(record: Record, options: str, code: str) -> str:
    equations = ", ".join(f"{{eq}}`{equation}`" for equation in record["equations"])
    rivals = [rival | {"name": _portable(rival["name"])} for rival in record["rivals"]]
    portable = record | {"text": _portable(record["text"]), "rivals": rivals}
    body = "\n\n".join([*records.findings(portable), equations and f"Tests {equations}.", code])
    folded = f"::::{{dropdown}} {records.headline(portable)}\n\n{body}\n::::"
    return f":::::{{div}} check\n{options}\n{folded}\n:::::"


def _picture(record: Record) -> str:
    ending = "*" if "phone_width" in record else "png"  # the site's PNG, or the PDF for paper
    return (
        f"{path_of(record, record['picture'])}.{ending}\n"
        f":alt: {json.dumps(record['alt'], ensure_ascii=False)}\n:width: {record['width']}px"
    )


def _downloads(record: Record) -> str:
    links = {}
    for path, key in zip(record["data"], record.get("keys", [""]), strict=True):
        links[f"CSV: {key}" if key else "CSV"] = path_of(record, path)
    for kind in record.get("vectors", []):
        links[kind.upper()] = path_of(record, f"{record['picture']}.{kind}")
    links["Notebook"] = f"/{EXECUTED}/{record['chapter']}.ipynb"
    roles = " ".join(f"{{download}}`{text} <{path}>`" for text, path in links.items())
    return f"::::{{div}} downloads\n{roles}\n{_redraw(record)}::::"


def _redraw(record: Record) -> str:
    """For a figure, the command that sets each parameter on which it depends."""
    if "parameters" not in record:
        return ""
    flags = [f"-p {name} {typed_text(value)}" for name, value in record["parameters"].items()]
    # A folder holds one run of one notebook, so each has its own, apart from a reader's results.
    folder = "redrawn/" + shlex.split(record["typed"])[0].rsplit(".", 1)[0]
    command = " ".join([f"symperceptron run {record['typed']}", *flags, "-o", shlex.quote(folder)])
    advice = "These parameters change it:" if flags else "No parameter changes it."
    return (
        f":::{{dropdown}} Redraw\n:class-container: redraw\n\n"
        f"This command writes the figure to `{folder}/figures/{record['name']}.png`. {advice}\n"
        f"{records.code_block(command, 'text')}\n:::\n"
    )


def _paragraph(caption: str) -> str:
    """A caption is a paragraph, even if it starts like a list or a heading."""
    return re.sub(r"^(\d+(?=[.)] )|(?=[-+*#>] ))", r"\1\\", caption)


def _portable(text: str) -> str:
    """A chapter's text for any page: its links to pages were relative to chapters/."""
    return re.sub(r"(\{doc\}`(?:[^`<]*<)?)(?![/`])", r"\1/chapters/", text).replace(
        "/chapters/../", "/"
    )
