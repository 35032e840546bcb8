"""`symperceptron run`, with real kernels."""

import json
import os
import signal
import subprocess
import sys
import time

import nbformat
import pandas as pd
import psutil
import pytest
import yaml
from playwright.sync_api import expect

from symperceptron.cli import main
from symperceptron.publishing.execution import kernel

pytestmark = pytest.mark.slow
CHAPTER = "notebooks/squares.md"
ANCHOR = 'print("between two exhibits")'


def run(output, *options):
    return main(["run", "squares", *map(str, options), "-o", str(output)])


def start(output, *options, **keywords):
    command = [sys.executable, "-m", "symperceptron", "run", "squares", "-o", output, *options]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **keywords)


def results(folder):
    paths = (path for path in folder.rglob("*") if ".symperceptron" not in path.parts)
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_writes_everything_and_its_record_repeats_it(tiny_book, tmp_path, monkeypatch):
    first, second = tmp_path / "a {résumé}", tmp_path / "again"
    assert run(first, "-p", "kappa", "1.5", "-p", "sizes", "[2,10]", "-p", "seed", "7") == 0
    assert {name for name in results(first) if not name.startswith("_")} == {
        *("squares.html", "squares.ipynb", "checks.json", "run.yaml", "squares-data.js"),
        *("search.html", "searchindex.js"),
        *("figures/growth.png", "figures/growth.pdf", "data/growth.csv", "data/sums.csv"),
        *("figures/answer.png", "figures/answer.pdf", "data/answer.csv"),
        *("figures/growth.svg", "figures/answer.svg", "report.json"),
    }
    numbers = json.loads((first / "report.json").read_bytes())
    assert numbers == {"largest": 150, "smallest_large": 150, "totals": [6, 150]}
    assert list(pd.read_csv(first / "data/growth.csv").total) == [6, 150]
    checks = json.loads((first / "checks.json").read_bytes())
    assert [c["name"] for c in checks if c["passed"]] == ["square", "noise", "ten", "no_cube"]
    assert list(checks[0]) == [
        *("kind", "name", "text", "equations", "relation", "passed", "value", "expected"),
        *("difference", "tolerance", "entries", "independent", "rivals"),
    ]
    record = yaml.safe_load((first / "run.yaml").read_bytes())
    assert (record["format"], record["parameters"]["seed"]) == (1, 7)
    assert record["versions"]["pandas"] == pd.__version__

    # Nothing of the user's own set-up reaches the results.
    (tmp_path / "matplotlibrc").write_text("lines.linewidth: 9\naxes.facecolor: red\n")
    (tmp_path / "numpy.py").write_text("raise ImportError")
    other = tmp_path / "kernels" / "python3"
    other.mkdir(parents=True)
    (other / "kernel.json").write_text('{"argv": ["false"], "language": "python"}')
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("MATPLOTLIBRC", str(tmp_path / "matplotlibrc"))
    monkeypatch.setenv("MPLBACKEND", "Agg")
    monkeypatch.chdir(tmp_path)
    assert run("again", "-f", first / "run.yaml") == 0
    for name in results(first).keys() - {"squares.ipynb", "_articles/squares.ipynb.js"}:  # timed
        assert (first / name).read_bytes() == (second / name).read_bytes(), name


@pytest.mark.long
def test_a_failure_leaves_earlier_results_whole_and_a_success_replaces_them(
    tiny_book, tmp_path, capsys
):
    output = tmp_path / "out"
    tiny_book.edit(CHAPTER, ANCHOR, 'chapter.check_below("small", "", kappa, 2)')
    assert run(output) == 0
    (output / "notes.txt").write_text("mine")
    earlier = results(output)

    assert run(output, "-p", "kappa", 3) == 1
    assert "check squares/small failed: value 3 · at most 2" in capsys.readouterr().err
    after = results(output)
    assert b"AssertionError" in after.pop("squares.failed.ipynb")
    assert after == earlier

    assert run(output, "-p", "kappa", 2) == 0
    assert results(output).keys() == earlier.keys()
    assert list(pd.read_csv(output / "data/sums.csv").total) == [8, 32]


@pytest.mark.parametrize(
    ("code", "options", "message"),
    [
        ("raise SystemExit(0)", [], "called exit()"),
        ("import os; os._exit(0)", [], "kernel died"),
        ("while True: pass", ["--timeout", 3], "time limit of 3 s"),
    ],
)
def test_a_chapter_that_stops_short_fails(tiny_book, tmp_path, capsys, code, options, message):
    tiny_book.edit(CHAPTER, ANCHOR, code)
    children = set(psutil.Process().children())
    assert run(tmp_path / "out", *options) == 1
    assert message in capsys.readouterr().err
    assert list(results(tmp_path / "out")) == ["squares.failed.ipynb"]
    assert set(psutil.Process().children()) <= children


def test_output_that_comes_too_late_is_not_called_a_slow_cell(
    tiny_book, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(kernel, "OUTPUT_TIMEOUT", 0)
    tiny_book.edit(CHAPTER, ANCHOR, "for n in range(500): display(n)")
    assert run(tmp_path / "out") == 1
    assert "a cell's output had not all arrived 0 s after it ended" in capsys.readouterr().err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.long
def test_an_interrupted_run_leaves_no_kernel(tiny_book, tmp_path, number):
    mark, output = tmp_path / "pid", tmp_path / "out"
    hang = f"import os, time; print(os.getpid(), file=open({str(mark)!r}, 'w')); time.sleep(200)"
    tiny_book.edit(CHAPTER, ANCHOR, hang)
    with start(output) as process:
        wait_until(lambda: mark.exists() and mark.read_text())
        process.send_signal(number)
        wait_until(lambda: process.poll() is not None)
        wait_until(lambda: has_ended(int(mark.read_text())))
        errors = process.stderr.read()
    if number == signal.SIGKILL:  # nothing could be saved, and the folder is free again
        tiny_book.edit(CHAPTER, hang, "pass")
        assert run(output) == 0
    else:
        assert process.returncode == 130
        assert "Traceback" not in errors
        assert "Sums of odd numbers" in (output / "squares.failed.ipynb").read_text()


@pytest.mark.long
def test_two_runs_at_once(tiny_book, tmp_path):
    runs = {kappa: start(tmp_path / kappa, "-p", "kappa", kappa) for kappa in ("2", "3")}
    for kappa, process in runs.items():
        assert (process.communicate()[1], process.returncode) == ("", 0)
        assert pd.read_csv(tmp_path / kappa / "data/sums.csv").total[0] == 4 * int(kappa)


def test_the_page_reads_offline_and_owns_up_to_a_rival(tiny_book, tmp_path, page, capsys):
    assert run(tmp_path / "out", "-p", "kappa", 0.03) == 0
    assert "check ten cannot tell the result from the cube" in capsys.readouterr().err
    page.goto((tmp_path / "out" / "squares.html").as_uri() + "#check-squares-ten")
    page.evaluate("MathJax.startup.promise")
    assert page.locator("mjx-container").count() == page.locator(".math").count() > 5
    assert page.locator("[data-mjx-error]").count() == 0
    assert page.get_by_alt_text('A "rising" line: up').evaluate("img => img.naturalWidth") > 0
    assert page.locator("td", has_text="<b>a | b</b> *c*").count() == 2
    check = page.locator("#check-squares-ten").inner_text()
    assert "but a rival passes too" in check
    assert "sum(range(1, 20, 2))" in check
    assert page.get_by_text("Show the code").count() == 2  # of the set-up and of the figure

    answers = [
        ".output:has-text('answer is 100')",
        "[alt='A bent line']",
        "#check-squares-no-cube",
    ]
    assert not any(map(page.is_visible, answers))
    page.click(".tag_hide-cell > details > summary")
    for answer in answers:
        expect(page.locator(answer).first).to_be_visible()
    page.click("a[href='#equation-odd-sum']:visible")
    assert page.inner_text("#equation-odd-sum .eqno").startswith("(1.1)")


def papermill(tiny_site, folder, *options):
    built = tiny_site.root / "book" / "chapters" / "squares.ipynb"
    command = [sys.executable, "-m", "papermill", built, "out.ipynb", *options]
    environment = os.environ | {"MPLBACKEND": "Agg"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_plain_papermill_reruns_a_built_chapter(tiny_site, tmp_path):
    result = papermill(tiny_site, tmp_path, "-p", "kappa", "2", "-p", "sizes", "[4,8]")
    assert result.returncode == 0, result.stderr
    cells = nbformat.read(tmp_path / "out.ipynb", as_version=4).cells
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    assert any("the largest sum is $128$" in data.get("text/markdown", "") for data in outputs)
    assert sum("image/png" in data for data in outputs) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["out.ipynb"]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("kapa", "2", "did you mean 'kappa'"), ("kappa", "0,8", "decimal comma")],
)
def test_plain_papermill_is_refused_bad_input(tiny_site, tmp_path, name, value, message):
    result = papermill(tiny_site, tmp_path, "-p", name, value)
    assert result.returncode != 0
    assert message in result.stderr
