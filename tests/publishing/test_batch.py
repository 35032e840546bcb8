"""`symperceptron run --each`, with real kernels."""

import gc
import json
import signal
import subprocess
import sys
from itertools import count
from unittest.mock import Mock

import pandas as pd
import pytest
from playwright.sync_api import expect

from symperceptron.cli import main
from symperceptron.publishing.execution.jobs import Outcome
from symperceptron.publishing.rerun import batch

CHAPTER = "notebooks/squares.md"
ANCHOR = 'print("between two exhibits")'


def run(output, options):
    return main(["run", "squares", *options, "-o", str(output)])


def summary(folder):
    return pd.read_csv(folder / "summary.csv")


@pytest.mark.long
def test_a_grid_survives_a_failure_and_resumes(tiny_book, tmp_path, capsys, page, monkeypatch):
    monkeypatch.setenv("FRAGILE", "yes")
    fault = "assert kappa == 1 or sizes == [2] or 'FRAGILE' not in os.environ, '<i>$a$'"
    tiny_book.edit(CHAPTER, ANCHOR, f"import os\n{fault}")
    out, options = tmp_path / "a batch", ["--each", "kappa", "1", "2", "-p", "seed", "3"]
    options += ["--each", "sizes", "[3, 5]", "2"]
    assert run(out, options) == 1
    table = summary(out)
    assert list(table.columns) == [
        *("kappa", "sizes", "potential", "seed", "status"),
        *("largest", "smallest_large", "totals", "error", "notes", "folder"),
    ]
    assert list(table.status) == ["ok", "ok", "failed", "ok"]
    assert list(table.largest.fillna(0)) == [25, 4, 0, 8]
    assert list(table.smallest_large.notna()) == [True, False, False, False]
    assert json.loads(table.totals[0]) == [9, 25]
    assert "<i>$a$" in table.error[2]
    assert (out / "kappa=2.0,sizes=3+5" / "squares.failed.ipynb").exists()
    assert "[4/4]" in capsys.readouterr().err

    page.goto((out / "index.html").as_uri())
    assert "AssertionError: <i>$a$" in page.inner_text("main")
    assert page.get_by_role("link", name="open").count() == 3
    page.get_by_role("link", name="open").last.click()
    expect(page.locator("main")).to_contain_text("largest sum is")

    monkeypatch.delenv("FRAGILE")
    assert run(out, options) == 0
    assert "1 to run, 3 done before" in capsys.readouterr().err
    assert list(summary(out).largest) == [25, 4, 50, 8]


@pytest.mark.long
def test_a_run_is_not_kept_if_its_values_or_its_code_differ(tiny_book, tmp_path, capsys):
    out = tmp_path / "out"
    assert run(out, ["--each", "kappa", "2"]) == 0
    assert run(out, ["--each", "kappa", "2", "-p", "sizes", "3"]) == 0
    assert list(summary(out).largest) == [18]
    tiny_book.edit(CHAPTER, "largest=sums.total.max()", "largest=-sums.total.max()")
    assert run(out, ["--each", "kappa", "2", "-p", "sizes", "3"]) == 0
    assert list(summary(out).largest) == [-18]
    assert run(out, []) == 2
    assert "holds a batch of squares" in capsys.readouterr().err


@pytest.mark.slow
def test_an_interrupted_batch_keeps_what_ended(tiny_book, tmp_path):
    tiny_book.edit(CHAPTER, ANCHOR, "import time\ntime.sleep(0 if kappa == 1 else 200)")
    command = [sys.executable, "-m", "symperceptron", "run", "squares", "-o", tmp_path / "out"]
    command += ["--each", "kappa", "1", "2", "3", "4"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as batch:
        assert any(line.startswith("[1/4]") for line in batch.stderr)
        batch.send_signal(signal.SIGINT)
        assert batch.wait(60) == 130
    assert list(summary(tmp_path / "out").status) == ["ok", "pending", "pending", "pending"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-p", "kappa", "[0.8, 1]"], "use --each kappa 0.8 1.0"),
        (["-p", "kappa", "0.8 1"], "use --each kappa 0.8 1.0"),
        (["-p", "kappa", "0.8", "1"], "or --each NAME"),
        (["-p", "potential", "constant, linear"], "use --each potential constant linear"),
        (["-p", "kappa", "1", "-p", "kappa", "2"], "--each kappa"),
        (["--each", "kappa", "[0.8, 1]"], "use --each kappa 0.8 1.0"),
        (["--each", "kappa", "1", "-p", "kappa", "2"], "kappa is given twice"),
        (["--each", "kappa"], "needs values"),
        (["--each", "kapa", "1"], "did you mean 'kappa'"),
        (["--each", "kappa", "1", "1.0"], "has 1.0 twice"),
        (["--each", "kappa", "1", "9"], "kappa = 9 is out of range"),
        (["--each", "kappa", "0,8"], "decimal comma"),
        (
            ["--each", "seed", *map(str, range(200)), "--each", "sizes", *map(str, range(1, 99))],
            "takes up to 10000",
        ),
    ],
)
def test_bad_values_are_refused_before_any_run(tiny_book, tmp_path, capsys, options, message):
    assert run(tmp_path / "out", options) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.long
def test_a_batch_leaves_nothing_open(tiny_book, tmp_path):
    assert main(["run", "squares", "--each", "kappa", "1", "1.5", "-o", str(tmp_path / "o")]) == 0
    gc.collect()  # which warns of an open socket or event loop


@pytest.mark.long
def test_the_summary_lists_every_run_that_the_folder_holds(tiny_book, tmp_path):
    tiny_book.edit(CHAPTER, ANCHOR, "assert kappa != 3, 'no luck'")
    out = tmp_path / "out"
    assert run(out, ["--each", "kappa", "0.03", "3"]) == 1
    assert run(out, ["--each", "seed", "5"]) == 0
    table = summary(out)
    assert table[["seed", "kappa", "status"]].values.tolist() == [
        [0, 0.03, "ok"],
        [0, 3, "failed"],
        [5, 1, "ok"],
    ]
    assert "cannot tell the result" in table.notes[0] and "no luck" in table.error[1]
    assert "changed" not in table.notes[0]
    assert (out / "index.html").read_text("utf-8").count(">open</a>") == 2

    tiny_book.edit(CHAPTER, "assert kappa != 3", "assert seed != 5")
    assert run(out, ["--each", "seed", "5"]) == 1
    assert str(tmp_path) not in (out / "summary.csv").read_text("utf-8")
    assert run(out, ["--each", "kappa", "3"]) == 0
    table = summary(out).set_index("folder")
    assert table.status.to_dict() == {"kappa=0.03": "ok", "seed=5": "failed", "kappa=3.0": "ok"}
    assert "changed since it ran" in table.notes["kappa=0.03"]


def test_the_summary_is_not_written_again_after_each_run(tiny_book, tmp_path, monkeypatch):
    def fail_at_once(jobs, *, timeout, ended):
        for job in jobs:
            ended(Outcome(job, RuntimeError("no luck"), ""))

    monkeypatch.setattr(batch, "run_jobs", fail_at_once)
    monkeypatch.setattr(batch, "_write_summary", writes := Mock(wraps=batch._write_summary))
    monkeypatch.setattr(batch, "time", Mock(monotonic=count().__next__))  # a step for each look
    assert run(tmp_path / "out", ["--each", "seed", *map(str, range(500))]) == 1
    assert list(summary(tmp_path / "out").status) == ["failed"] * 500
    assert 2 < writes.call_count < 10
