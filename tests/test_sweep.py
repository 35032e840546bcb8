import argparse
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import symperceptron
from symperceptron import Model, Potential, simulation, sweep_command
from symperceptron.simulation import Instance, amp, effective_kappa, exact, metropolis
from symperceptron.sweep import runner, sweep, workers
from symperceptron.sweep.ledger import Ledger

SMALL = {"kappas": 1, "sizes": 9, "alphas": [1, 2], "seeds": range(3), "workers": 1}
AMP = {"kappas": 1.5, "temperatures": [0, 0.3], "sizes": 201, "alphas": [1, 3], "seeds": range(3)}
LONG = "metropolis --kappas 1 --temperatures 1 --sizes 201 --alphas 2 --sweeps 5000 --seeds 0:23"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "résultats 1.csv"


@pytest.fixture
def calls(monkeypatch):
    """Count the enumerations, and let a test make some of them raise."""

    class Calls(list):
        raising = None

    def counted(instance, model):
        seen.append(instance.m)
        if seen.raising and instance.m == 18:
            raise seen.raising
        return exact(instance, model)

    seen = Calls()
    monkeypatch.setattr(simulation, "exact", counted)
    return seen


def command(line, *more):
    parser = argparse.ArgumentParser()
    sweep_command.add_arguments(parser)
    return sweep_command.run(parser.parse_args([*shlex.split(line), *map(str, more)]))


def test_a_row_is_what_the_library_gives_for_its_seed(tmp_path):
    stairs = Potential(distances=[0, 1], costs=[0.1, 1])
    grid = {"kappas": 1, "temperatures": 0.5, "potentials": stairs, "sizes": 16, "alphas": 2}
    grid |= {"seeds": 7, "effective_kappa": True}
    model = Model(effective_kappa(1, n=16), temperature=0.5, potential=stairs)
    instance = Instance.sample(model, n=16, alpha=2, rng=7)

    row = sweep("exact", tmp_path / "a.csv", **grid).iloc[0]
    assert (row.simulated_kappa, row.m, row.potential) == (1.25, 32, repr(stairs))
    assert row.free_entropy == exact(instance, model).free_entropy
    row = sweep("amp", tmp_path / "b.csv", damping=0.1, **grid).iloc[0]
    assert row.q == amp(instance, model, damping=0.1, rng=7).q
    row = sweep("metropolis", tmp_path / "c.csv", sweeps=10, anneal_from=2, **grid).iloc[0]
    chain = metropolis(instance, model, schedule=np.linspace(2, 0.5, 10), rng=7)
    assert (row.energy, row.mean_overlap) == (chain.energy, chain.history.overlap[5:].mean())
    assert (row.status, row.format_version) == ("ok", 1)


def test_thresholds_take_a_row_each(output):
    table = sweep("thresholds", output, kappas=1, workers=1).set_index("threshold")
    found = symperceptron.thresholds(Model(1))
    assert table.alpha.to_dict() == {
        "onset": found.onset,
        "first_order": found.first_order[0],
        "fold": found.folds[0],
        "spinodal": found.spinodal,
    }


def test_a_second_run_does_only_what_is_new(output, calls, tmp_path):
    sweep("exact", output, **SMALL)
    output.unlink()
    sweep("exact", output, **SMALL | {"kappas": [1.0, 1]})
    assert len(calls) == 6
    sweep("exact", output, **SMALL | {"seeds": range(4)})
    assert len(calls) == 8
    sweep("exact", tmp_path / "fresh.csv", **SMALL | {"seeds": range(4)})
    assert output.read_bytes() == (tmp_path / "fresh.csv").read_bytes()


def test_a_failed_task_is_reported_and_tried_again(output, calls, capsys):
    line = "exact --kappas 1 --sizes 9 --alphas 1 2 --workers 1 -o"
    calls.raising = ArithmeticError("=1+1,\nno luck")
    assert command(line, output) == 1
    assert "1 × ArithmeticError: =1+1, no luck" in capsys.readouterr().err
    assert pd.read_csv(output).status.tolist() == ["ok", "failed"]
    calls.raising = None
    assert command(line, output) == 0
    assert calls == [9, 18, 18]


def test_an_interrupted_sweep_leaves_a_table(output, calls):
    calls.raising = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        sweep("exact", output, **SMALL)
    assert pd.read_csv(output).status.tolist() == ["ok"] * 3 + ["pending"] * 3


@pytest.mark.parametrize(
    ("method", "change", "message"),
    [
        ("exact", {"temperatures": 0.5}, "temperature = 0.0"),
        ("exact", {"seeds": [0, 1]}, "seed = 2"),
        ("amp", {}, "method = exact"),
    ],
)
def test_other_settings_are_refused_and_nothing_changes(output, method, change, message):
    sweep("exact", output, **SMALL)
    before = {path: path.read_bytes() for path in output.parent.iterdir()}
    with pytest.raises(ValueError, match=message):
        sweep(method, output, **SMALL | change)
    assert {path: path.read_bytes() for path in output.parent.iterdir()} == before


def test_other_code_is_refused_in_the_record_and_on_a_worker(output, monkeypatch, tmp_path):
    sweep("exact", output, **SMALL)
    monkeypatch.setattr(runner, "fingerprint", lambda method: "9.9+abc")
    with pytest.raises(ValueError, match="was made by symperceptron"):
        sweep("exact", output, **SMALL)
    assert sweep("exact", tmp_path / "b.csv", **SMALL).error.str.contains("this worker has").all()


@pytest.mark.parametrize("suffix", ["", ".sqlite"])
def test_a_file_of_the_users_is_never_overwritten(output, suffix):
    theirs = Path(f"{output}{suffix}")
    theirs.write_text("my notes " * 100)
    with pytest.raises(ValueError, match="choose another output"):
        sweep("exact", output, **SMALL)
    assert theirs.read_text() == "my notes " * 100
    assert list(output.parent.iterdir()) == [theirs]


def test_an_edited_table_is_kept(output):
    sweep("exact", output, **SMALL)
    output.write_text(edited := output.read_text() + "a note\n")
    with pytest.raises(ValueError, match="edited"):
        sweep("exact", output, **SMALL)
    assert output.read_text() == edited


@pytest.mark.parametrize(
    ("pragma", "message"), [("user_version", "format version 2"), ("application_id", "not the")]
)
def test_a_record_of_another_format_is_refused(output, pragma, message):
    sweep("exact", output, **SMALL)
    with closing(sqlite3.connect(f"{output}.sqlite")) as database:
        database.execute(f"PRAGMA {pragma} = 2")
    with pytest.raises(ValueError, match=message):
        sweep("exact", output, **SMALL)


def test_two_sweeps_cannot_share_an_output(output):
    with closing(Ledger(output, "")), pytest.raises(ValueError, match="another sweep"):
        sweep("exact", output, **SMALL)


def test_values_as_people_type_them(output):
    line = "Exact --kappa 1 --potential Linear --n 1e1 --alphas 0.1:0.3:0.1 2 --workers 1 -o"
    assert command(line, output) == 0
    assert pd.read_csv(output, dtype=str).alpha.tolist() == ["0.1", "0.2", "0.3", "2.0"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("exact --kappas 1", "needs sizes and alphas"),
        ("thresholds --kappas 0,8", "decimal point"),
        ("thresholds --kappas nan", "finite"),
        ("thresholds --kappas 1e999999999", "finite"),
        ("thresholds --kappas one", "must be a number"),
        ("thresholds --kappas 1 9", "from 0.02 to 5, got 9"),
        ("thresholds --kappas 2:1", "must rise"),
        ("thresholds --kappas 1:2:0.3", "do not land on 2"),
        ("thresholds --kappas 1:2:1e-12", "more than"),
        ("thresholds --kappas 1 --theories 1rsb", "'rs' or 'annealed'"),
        ("thresholds --kappas 1 --potentials square", "potential must be"),
        ("thresholds --kappas 1 --sweeps 5", "no setting sweeps"),
        ("thresholds --kappas 1 --workers 0", "workers must be"),
        ("thresholds --kappas 1 --workers 1 --scheduler x", "not both"),
        ("exact --kappas 1 --sizes 40 --alphas 1", "at most 32"),
        ("exact --kappas 1 --sizes 9.5 --alphas 1", "whole number"),
        ("exact --kappas 4 --sizes 9 --alphas 1 --effective-kappa", "all labels are equal"),
        ("exact --kappas 1 --sizes 9 --alphas 0:2000 --seeds 0:2000", "4004001 tasks"),
        ("amp --kappas 1 --sizes 9 --alphas 1 --starts teacher", "'spectral' or 'random'"),
        ("amp --kappas 1 --sizes 1e6 --alphas 1e4", "GB of memory"),
    ],
)
def test_bad_input_is_refused_in_one_line_before_any_file_is_made(output, line, message):
    with pytest.raises(ValueError, match=message) as refusal:
        command(line, "-o", output)
    assert "\n" not in str(refusal.value)
    assert not list(output.parent.iterdir())


def test_an_output_that_cannot_be_a_file(tmp_path):
    (tmp_path / "file").touch()
    for path, message in [(tmp_path, "is a directory"), (tmp_path / "file/a.csv", "cannot write")]:
        with pytest.raises(ValueError, match=message):
            sweep("exact", path, **SMALL)


def test_without_dask_a_scheduler_says_what_to_install(output, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match="pip install"):
        sweep("amp", output, scheduler="unused", **AMP)


def test_the_arguments_load_no_numerical_library():
    script = "import sys, symperceptron.sweep_command; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.slow
def test_the_examples_in_the_help_and_the_book_run(tmp_path, monkeypatch):
    parser = argparse.ArgumentParser()
    sweep_command.add_arguments(parser)
    page = (Path(__file__).parents[1] / "book/sweeps.md").read_text(encoding="utf-8")
    lines = {
        " ".join(line.split()) for line in (parser.epilog + page).replace("\\\n", "").splitlines()
    }
    examples = [line for line in lines if line.startswith("symperceptron sweep ")]
    local = sorted(line for line in examples if "--scheduler" not in line)
    monkeypatch.chdir(tmp_path)
    assert len(local) >= 4
    for line in local:
        assert command(line.removeprefix("symperceptron sweep"), "--workers", 1) == 0
    exec(page.split("```python")[1].split("```")[0], names := {})
    assert names["table"].status.tolist() == ["ok"] * 12


@pytest.mark.slow
def test_one_worker_two_workers_and_a_cluster_write_the_same_bytes(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    for count in (1, 2):
        assert (sweep("amp", tmp_path / f"{count}.csv", workers=count, **AMP).status == "ok").all()
    monkeypatch.setattr(workers, "_SUBMITTED", 5)
    monkeypatch.setattr(workers, "_SECONDS_TO_CONNECT", 2)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        sweep("amp", tmp_path / "dask.csv", scheduler=address, **AMP)
    assert len({path.read_bytes() for path in tmp_path.glob("*.csv")}) == 1
    with pytest.raises(ValueError, match="no Dask scheduler"):
        sweep("amp", tmp_path / "late.csv", scheduler=address, **AMP)


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["sweep", "worker"])
def test_a_killed_sweep_resumes_and_ends_with_the_same_table(tmp_path, output, victim, capsys):
    script = "import sys; from symperceptron.cli import main; sys.exit(main())"
    line = [sys.executable, "-c", script, "sweep", *LONG.split(), "--workers", "2", "-o", output]
    log = tmp_path / "log"
    with log.open("wb") as stderr, psutil.Popen(line, stderr=stderr) as process:
        while not any(f" {done}/24".encode() in log.read_bytes() for done in range(2, 24)):
            assert process.poll() is None, log.read_text()
            time.sleep(0.01)
        children = process.children(recursive=True)
        if victim == "worker":
            max(children, key=lambda child: child.memory_info().rss).kill()
            assert process.wait() == 1
            assert "WorkerLost" in log.read_text()
        else:
            process.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
    with closing(sqlite3.connect(f"{output}.sqlite")) as database:
        (kept,) = database.execute(
            "SELECT count(*) FROM outcomes WHERE outcome LIKE '[%'"
        ).fetchone()
    assert 2 <= kept < 24
    assert command(LONG, "--workers", 1, "-o", output) == 0
    assert f" {kept}/24" in capsys.readouterr().err.split("\r")[1]
    assert command(LONG, "--workers", 1, "-o", tmp_path / "whole.csv") == 0
    assert output.read_bytes() == (tmp_path / "whole.csv").read_bytes()
