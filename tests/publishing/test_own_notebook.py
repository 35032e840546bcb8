"""What a rerun says of its parameters, a reader's own notebook, and a handout."""

import json
import shlex
import shutil

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from symperceptron.cli import main
from symperceptron.publishing.common import parameters
from symperceptron.publishing.common.plain import References, plain_notebook
from symperceptron.publishing.common.sources import (
    read_chapter,
    read_notebook,
    tagged,
    without_solutions,
)
from symperceptron.publishing.rerun.parameter_file import read_parameter_file

CHAPTER = "notebooks/squares.md"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def run(*words):
    return main(["run", *map(str, words)])


def article(path):
    return BeautifulSoup(path.read_bytes(), "html.parser").select_one("article")


def write(path, *cells):
    nbformat.write(new_notebook(cells=list(cells)), path)
    return path


def parameter_cell(code):
    return new_code_cell(code, metadata={"tags": ["parameters"]})


@pytest.mark.slow
def test_a_rerun_names_its_values_and_can_be_edited_and_run_again(tiny_book, tmp_path):
    tiny_book.edit(CHAPTER, 'line", data=odd)', 'line", data=odd, depends_on=[])')
    first, second = tmp_path / "first", tmp_path / "second"
    assert run("squares", "-p", "kappa", 0.8, "-o", first) == 0
    page = article(first / "squares.html")
    assert page.h1.text.endswith("Sums of odd numbers (kappa = 0.8)#")
    assert "kappa: float = 0.8  # a scale κ" in page.text and "float = 1.0" not in page.text
    assert "Run with kappa = 0.8" in (first / "figures/growth.svg").read_text("utf-8")
    growth, answer = (command.text.strip() for command in page.select(".redraw pre"))
    values = "-p kappa 0.8 -p potential constant -p sizes '[2, 4]' -p seed 0"
    assert growth == f"symperceptron run squares {values} -o redrawn/squares"
    assert answer == "symperceptron run squares -o redrawn/squares"
    assert "kappa" not in (first / "figures/answer.svg").read_text("utf-8")

    notebook = nbformat.read(first / "squares.ipynb", 4)
    (cell,) = (cell for cell in notebook.cells if "kappa: float =" in cell.source)
    cell.source = cell.source.replace("[2, 4]", "[3]")
    mine = tmp_path / "my copy (1).ipynb"
    nbformat.write(notebook, mine)
    before = mine.read_bytes()
    assert run(mine, "-p", "kappa", 2, "--no-solutions", "-o", second) == 0
    assert mine.read_bytes() == before
    assert list(pd.read_csv(second / "data/sums.csv").total) == [18]
    assert len(json.loads((second / "checks.json").read_bytes())) == 3
    page = article(second / "my copy (1).html")
    assert page.h1.text.endswith("Sums of odd numbers (kappa = 2, sizes = [3])#")
    assert "Is the sum of the first ten" in page.text
    assert page.select_one("p a[href='#equation-odd-sum']").text == "(1.1)"
    assert "symperceptron run 'my copy (1).ipynb' -p NAME" in page.text
    assert shlex.split(page.select_one(".redraw pre").text)[-1] == "redrawn/my copy (1)"
    assert not read_parameter_file(second / "run.yaml", mine.stem).solutions
    for text in (page.text, (second / mine.name).read_text("utf-8")):
        assert "Solution" not in text and "the answer is" not in text
    assert not (second / "figures/answer.png").exists()
    assert "run 'my copy (1).ipynb' -f run.yaml" in (second / "run.yaml").read_text("utf-8")


@pytest.mark.slow
def test_a_plain_notebook_runs_beside_its_data_in_a_batch(tiny_book, tmp_path, capsys):
    (tmp_path / "factor.txt").write_text("10")
    prose = new_markdown_cell("### Notes\n```sh\n# a comment\n```\n![A dot](attachment:dot.png)")
    prose.attachments = {"dot.png": {"image/png": PIXEL}}
    mine = write(
        tmp_path / "mine.ipynb",
        prose,
        parameter_cell("%matplotlib inline\nkappa = 1\nlabel = 'a/b'"),
        new_code_cell("from glob import glob"),
        new_code_cell("print('product', kappa * sum(int(open(x).read()) for x in glob('*.txt')))"),
    )
    command = [mine, "--each", "kappa", 1.5, "--each", "label", "../c", "-o", tmp_path / "out"]
    assert run(*command) == 0
    assert "runs with notes: 0" in capsys.readouterr().out
    (folder,) = (tmp_path / "out").glob("kappa=*")
    page = article(folder / "mine.html")
    assert "product 15.0" in page.text and page.img["src"].endswith(PIXEL)
    assert page.h1.text.endswith("mine (kappa = 1.5, label = ../c)#")
    assert run(*command) == 0
    assert "0 to run" in capsys.readouterr().err
    (tmp_path / "more.txt").write_text("10")
    assert run(*command) == 0
    assert "product 30.0" in article(folder / "mine.html").text


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ([new_code_cell("x = 1")], ["-p", "x", "2"], "in a cell with the tag 'parameters'"),
        ([parameter_cell("x = 1.0")], ["-p", "x", "big"], "x must be a number"),
        ([parameter_cell("error = 1")], ["--each", "error", "2"], "has a column 'error'"),
        ([parameter_cell("x = 1"), parameter_cell("y = 1")], [], "only one cell"),
        ([new_markdown_cell("Words.")], [], "no cell of code"),
        ([new_code_cell("x = 1")], [], "the result would replace"),
    ],
)
def test_what_cannot_run_is_refused(tmp_path, capsys, cells, options, message):
    assert run(write(tmp_path / "mine.ipynb", *cells), *options, "-o", tmp_path) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["mine.ipynb"]


@pytest.mark.parametrize(
    ("name", "message"), [("lost.ipynb", "cannot read"), ("a/b.py", "ends in .ipynb or .md")]
)
def test_a_wrong_path_is_named(tmp_path, capsys, name, message):
    assert run(name, "-o", tmp_path) == 2
    assert message in capsys.readouterr().err


def test_the_values_that_papermill_added_move_into_the_one_cell(tmp_path):
    added = new_code_cell("# Parameters\nx = 2\n", metadata={"tags": ["injected-parameters"]})
    source = read_notebook(tmp_path, write(tmp_path / "a.ipynb", parameter_cell("x = 1"), added))
    assert [cell.source for cell in source.notebook.cells] == ["# a", "x = 2"]


def test_a_chapters_markdown_runs_under_any_name(tiny_book, tmp_path):
    source = read_notebook(tiny_book.root, shutil.copy(tiny_book.root / CHAPTER, tmp_path / "a.md"))
    assert (source.name, source.chapter, source.defaults["kappa"]) == ("a", "squares", 1)


def test_a_cell_keeps_its_types_and_comments():
    code = 'κ: str = "é"; b = 1  # one\nc: list[int] = [\n    1,  # many\n]\nd = len(c)'
    assert parameters.read_cell("if 1:\n    %time f()\na = 1") == {"a": (1, "")}
    new = parameters.write_cell(code, {"κ": "x'\ny", "b": 2.5, "c": [3]})
    assert new == 'κ: str = "x\'\\ny"; b = 2.5  # one\nc: list[int] = [3]\nd = len(c)'
    assert parameters.read_cell(code)["c"] == ([1], "many")


def test_a_handout_has_no_solution_in_myst_or_in_plain_markdown(tiny_book, tmp_path):
    source = read_chapter(tiny_book.root, "squares")
    plain = plain_notebook(source.notebook, References(tiny_book.root, "squares"))
    nbformat.write(plain, tmp_path / "a.ipynb")
    for whole in (source, read_notebook(tiny_book.root, tmp_path / "a.ipynb")):
        assert "Solution for" in json.dumps(whole.to_run(whole.defaults))
        handout = whole.to_run(whole.defaults, solutions=False)
        assert "Solution" not in json.dumps(handout) and "## Exercise" in json.dumps(handout)
        assert not any(tagged(cell, "hide-cell") for cell in handout.cells)


@pytest.mark.parametrize(
    "solution",
    [
        "<details><summary><b>Solution</b></summary>42</details>",
        '<details markdown="1">\n<summary>Solutions</summary>\n<details></details>42</details>',
        ":::{admonition} **Solution**\n:class: dropdown\n```python\n42\n```\n:::",
        "```{solution} first\n42\n```",
    ],
)
def test_a_solution_goes_whole_and_a_hint_stays(solution):
    hint = "<details><summary>Hint</summary>Think.</details>"
    assert without_solutions(f"Ask.\n{solution}\n{hint}") == f"Ask.\n\n{hint}"
