"""The checks, figures, tables and prose that a chapter shows.

Each travels as a record in the metadata of a cell's output. The notebook, the rerun's page and the
site are all written from these records, so none of them can show what did not run.
"""

import json
import math
import numbers
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nbformat import NotebookNode

KEY = "symperceptron"  # of the record, in an output's metadata
OUTPUT_VARIABLE = "SYMPERCEPTRON_OUTPUT"  # set by the runner: where the kernel writes its files
PURPOSE_VARIABLE = "SYMPERCEPTRON_PURPOSE"  # and whether they are for the "site" or a "rerun"
UNUSUAL_VARIABLE = "SYMPERCEPTRON_UNUSUAL"  # and the words for each parameter that was changed
RUN_COLUMNS = ("status", "error", "notes", "folder")  # of a batch's summary, beside the numbers
Record = dict[str, Any]


def read(path: Path) -> "NotebookNode":
    """A notebook that a run wrote. `nbformat.read` would take long to validate it."""
    import nbformat

    notebook: NotebookNode = nbformat.from_dict(json.loads(path.read_bytes()))
    return notebook


def record_of(output: "NotebookNode") -> Record | None:
    record: Record | None = output.get("metadata", {}).get(KEY)
    return record


def of_kind(notebook: "NotebookNode", kind: str) -> list[Record]:
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [dict(found) for found in map(record_of, outputs) if found and found["kind"] == kind]


def reported(notebook: "NotebookNode") -> dict[str, Any]:
    """The headline numbers of a run, by name."""
    reports = of_kind(notebook, "report")
    return {name: value for report in reports for name, value in report["numbers"].items()}


def number_text(value: float, digits: int = 6) -> str:
    """A number for the eye.

    >>> number_text(-1.5e-9), number_text(2.0)
    ('−1.5e−9', '2')
    """
    text = re.sub(r"e\+?(-?)0*", r"e\1", f"{value + 0.0:.{digits}g}")
    return text.replace("-", "−").replace("inf", "∞")


def entry_text(value: object) -> str:
    """An entry of a table, as plain text."""
    if value is None or (isinstance(value, numbers.Real) and math.isnan(value)):
        return "—"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return str(value).replace("-", "−")
    if isinstance(value, numbers.Real):
        return number_text(float(value))
    if isinstance(value, list | tuple):
        entries = (f"({entry_text(x)})" if isinstance(x, list) else entry_text(x) for x in value)
        return ", ".join(entries) or "—"
    return " ".join(str(value).split())


def cell_text(value: object) -> str:
    """The same as Markdown. Text stays text, but for $maths$ and `code`."""
    pieces = re.split(r"(\$[^$]+\$|`[^`]+`)", entry_text(value))
    pieces[::2] = [re.sub(r"([\\*_\[\]<>&{}$`])", r"\\\1", piece) for piece in pieces[::2]]
    return "".join(pieces)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table whose entries are Markdown already."""

    def line(entries: Sequence[str]) -> str:
        return "| " + " | ".join(entry.replace("|", r"\|") for entry in entries) + " |"

    return "\n".join([line(header), line(["---"] * len(header)), *map(line, rows)])


def code_block(code: str, language: str = "python") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def comparison(check: Record) -> str:
    """Both values of a check, and its tolerance, in one line."""
    value, expected = (
        str(side).lower() if isinstance(side, bool) else number_text(float(side), 10)
        for side in (check["value"], check["expected"])
    )
    if check["relation"] == "below":
        parts = [f"value {value}", f"at most {expected}"]
    else:
        parts = [f"value {value}", f"expected {expected}"]
        if not isinstance(check["value"], bool):
            parts += [f"{key} {_rough(float(check[key]))}" for key in ("difference", "tolerance")]
    if check["entries"] > 1:
        parts.append(f"worst of {check['entries']}")
    return " · ".join(parts)


def doubts(notebook: "NotebookNode") -> list[str]:
    """A sentence for each warning, and for each rival that passes a check as the result does."""
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    errors = ["".join(output.text).strip() for output in outputs if output.get("name") == "stderr"]
    return [f"it warned: {text}" for text in errors] + [
        f"check {check['name']} cannot tell the result from {rival['name']}: {comparison(rival)}"
        for check in of_kind(notebook, "check")
        for rival in check["rivals"]
        if not rival["rejected"]
    ]


def headline(check: Record) -> str:
    """The line that is always in view."""
    if not check["passed"]:
        return f"**✗ Failed check.** {check['text']}"
    decisive = all(rival["rejected"] for rival in check["rivals"])
    return f"**✓ Check{'' if decisive else ', but a rival passes too'}.** {check['text']}"


def findings(check: Record) -> list[str]:
    """A check's numbers, and then each rival's."""
    kind = "Independent evidence" if check["independent"] else "The library against itself"
    lines = [f"{kind}: {comparison(check)}"]
    for rival in check["rivals"]:
        verdict = "Rejects" if rival["rejected"] else "Cannot tell the result from"
        margin = _margin(rival) if rival["rejected"] else ""
        lines.append(f"{verdict} {rival['name']}{margin}: {comparison(rival)}")
    return lines


def _margin(rival: Record) -> str:
    if rival["relation"] == "below":
        return f", by {_rough(float(rival['value']) - float(rival['expected']))}"
    if not rival["tolerance"]:
        return ""
    return f", by {_rough(float(rival['difference']) / rival['tolerance'])} times the tolerance"


def _rough(value: float) -> str:
    return number_text(float(f"{value:.2g}"))  # 900, and not 9e2


def notebook_text(record: Record) -> str:
    """What a notebook shows for a record, as MyST without directives."""
    match record["kind"]:
        case "check":
            return "\n>\n".join(f"> {line}" for line in [headline(record), *findings(record)])
        case "source":
            return f"From the library, `{record['file']}`:\n\n{code_block(record['code'])}"
        case "figure":
            return f"**Figure “{record['name']}”.** {record['caption']}"
        case "table":
            return f"**Table “{record['name']}”.** {record['caption']}\n\n{record['text']}"
        case "report":
            rows = [(f"`{name}`", cell_text(value)) for name, value in record["numbers"].items()]
            return markdown_table(["headline number", "in this run"], rows)
        case _:
            return str(record["text"])
