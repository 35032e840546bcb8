"""One notebook with a reader's parameters, and the files that it leaves in its folder."""

import json
import shutil
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from symperceptron.publishing.common import records
from symperceptron.publishing.common.plain import References, plain_notebook
from symperceptron.publishing.execution.inputs import versions
from symperceptron.publishing.execution.jobs import Job
from symperceptron.publishing.rerun.page import write_page
from symperceptron.publishing.rerun.parameter_file import record_text
from symperceptron.publishing.site.rendering import write_as_script


class Rerun(Job):
    def results(self) -> list[str]:
        name = self.source.name
        return [f"{name}.ipynb", f"{name}.html", "checks.json", "report.json", "run.yaml"]

    def publish(self, notebook: NotebookNode, stage: Path) -> None:
        source = self.source
        if (stage / "files").is_dir():
            shutil.copytree(stage / "files", stage, dirs_exist_ok=True)
            shutil.rmtree(stage / "files")
        notebook.metadata[records.KEY]["page_warnings"] = write_page(source, notebook, stage)
        plain = nbformat.writes(plain_notebook(notebook, References(source.root, source.chapter)))
        checks, numbers = records.of_kind(notebook, "check"), records.reported(notebook)
        record = record_text(source.name, self.values, versions(), solutions=self.solutions)
        command = f"symperceptron run {source.typed} -f run.yaml -o DIR"
        for file, text in {
            f"{source.name}.ipynb": plain,
            "checks.json": json.dumps(checks, indent=1, ensure_ascii=False),
            "report.json": json.dumps(numbers, indent=1, ensure_ascii=False),
            "run.yaml": f"# To repeat this run, seeds included: {command}\n{record}",
        }.items():
            (stage / file).write_text(text, encoding="utf-8")
        write_as_script(stage, f"{source.name}.ipynb", plain)


def notes(notebook: NotebookNode) -> list[str]:
    """What a reader should know about a run that succeeded."""
    on_page = notebook.metadata.get(records.KEY, {}).get("page_warnings", [])
    return [*records.doubts(notebook), *(f"on its page, {warning}" for warning in on_page)]
