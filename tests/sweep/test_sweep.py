import re
import shlex
import shutil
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
from symperceptron import Model, Potential, simulation
from symperceptron.cli import main
from symperceptron.simulation import Instance, amp, effective_kappa, exact, metropolis
from symperceptron.sweep import sweep, tasks, workers
from symperceptron.sweep.ledger import open_ledger
from symperceptron.sweep.methods import METHODS

# 4/3 is an effective margin at N = 9, so that no note says that it moved.
SMALL = {"kappas": 4 / 3, "sizes": 9, "alphas": [1, 2], "seeds": range(3), "workers": 1}
MAIN = "import sys; from symperceptron.cli import main; sys.exit(main())"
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
    return main(["sweep", *shlex.split(line), *map(str, more)])


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def under_limit(kind, limit, line, output):
    script = f"import resource as r; r.setrlimit(r.{kind}, ({limit}, {limit})); {MAIN}"
    words = [sys.executable, "-c", script, "sweep", *line.split(), "-o", output]
    return subprocess.run(words, capture_output=True, encoding="utf-8")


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


def test_thresholds_of_the_other_models(output):
    grid = {"rules": ["symmetric", "sign"], "kappas": 1, "temperatures": 0.5, "noises": 0.05}
    table = sweep("thresholds", output, workers=1, **grid).query("threshold == 'first_order'")
    models = [
        Model(1, temperature=0.5, noise=0.05),
        Model(rule="sign", temperature=0.5, noise=0.05),
    ]
    expected = [alpha for model in models for alpha in symperceptron.thresholds(model).first_order]
    assert table.alpha.tolist() == expected


def test_a_second_run_does_only_what_is_new(output, calls, tmp_path):
    sweep("exact", output, **SMALL)
    output.unlink()
    sweep("exact", output, **SMALL | {"kappas": [4 / 3] * 2, "alphas": [1.0, 1, 2]})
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
        ("exact", {"rules": "sign", "kappas": None}, r"kappa = 1\.3+ and rule = symmetric"),
        ("amp", {}, "method = exact"),
    ],
)
def test_other_settings_are_refused_and_nothing_changes(output, method, change, message):
    sweep("exact", output, **SMALL)
    before = {path: path.read_bytes() for path in output.parent.iterdir()}
    with pytest.raises(ValueError, match=message):
        sweep(method, output, **SMALL | change)
    assert {path: path.read_bytes() for path in output.parent.iterdir()} == before


def test_other_results_are_announced_once_and_the_old_rows_stay(output, monkeypatch, caplog):
    old = sweep("exact", output, **SMALL)
    monkeypatch.setattr(symperceptron, "__version__", "8.0")
    sweep("exact", output, **SMALL | {"alphas": [1, 2, 3]})
    assert not caplog.messages
    monkeypatch.setattr(symperceptron, "__version__", "9.0")
    monkeypatch.setitem(METHODS, "exact", METHODS["exact"]._replace(results_number=99))
    for _ in range(2):
        new = sweep("exact", output, **SMALL | {"alphas": [1, 2, 3, 4]})
    (notice,) = caplog.messages
    assert "exact may give other results in symperceptron 9.0+r99" in notice
    pd.testing.assert_frame_equal(new[:6], old)
    assert [library[:4] for library in new.library[6:]] == ["8.0+"] * 3 + ["9.0+"] * 3


@pytest.mark.parametrize("change", [(symperceptron, "__version__"), (tasks, "_CODE")])
def test_a_worker_with_other_code_runs_nothing(output, monkeypatch, change):
    attempt = workers.attempt

    def elsewhere(*arguments):
        with monkeypatch.context() as worker:
            worker.setattr(*change, "9.0")
            return attempt(*arguments)

    monkeypatch.setattr(workers, "attempt", elsewhere)
    row = sweep("exact", output, **SMALL).iloc[0]
    assert row.status == "failed"
    assert "9.0" in row.error
    assert tasks.stamp("exact") in row.error


def test_rows_of_edited_code_are_marked_announced_and_kept(output, tmp_path, monkeypatch, caplog):
    package = Path(symperceptron.__file__).parent
    copy = shutil.copytree(package, tmp_path / "copy", ignore=shutil.ignore_patterns("*.pyc"))
    (copy / "plotting/style.py").write_text("# a figure changes no result")
    assert tasks._code_digest(copy) == tasks._CODE
    model = (copy / "model.py").read_bytes()
    (copy / "model.py").write_bytes(model.replace(b"costs=[1]", b"costs=[2]"))

    old = sweep("exact", output, **SMALL)
    monkeypatch.setattr(tasks, "_CODE", tasks._code_digest(copy))
    new = sweep("exact", output, **SMALL | {"alphas": [1, 2, 3]})
    pd.testing.assert_frame_equal(new[:6], old)
    (first, second), (notice,) = new.library.unique(), caplog.messages
    assert f"in symperceptron {second} than in {first}," in notice


def test_the_margin_is_moved_unless_that_is_declined_and_a_stored_sweep_keeps_its_choice(tmp_path):
    line = "exact --kappas 1 --sizes 16 --alphas 1 --workers 1"
    for flags, margin in [("", 1.25), ("--effective-kappa", 1.25), ("--no-effective-kappa", 1)]:
        output = tmp_path / f"a{flags}.csv"
        assert command(f"{line} {flags}", "-o", output) == 0
        assert command(f"{line} --seeds 0 1", "-o", output) == 0
        assert pd.read_csv(output).simulated_kappa.tolist() == [margin] * 2
    with pytest.raises(ValueError, match="effective_kappa = False"):
        sweep("exact", output, kappas=1, sizes=16, alphas=1, seeds=[0, 1], effective_kappa=True)


def test_moving_the_margin_fails_nowhere_and_keeps_the_labels(tmp_path):
    grid = {"rules": ["symmetric", "sign"], "kappas": [0.02, 5], "student_kappas": [None, 0.02, 5]}
    grid |= {"sizes": [1, 2, 9, 100, 10001], "alphas": 0.001, "patterns": ["binary", "gaussian"]}
    table = sweep("amp", tmp_path / "a.csv", temperatures=1, iterations=1, workers=1, **grid)
    assert set(table.status) == {"ok"}
    for row in table.query("rule == 'symmetric'").itertuples():
        fields = np.arange(-row.n, row.n + 1, 2) / np.sqrt(row.n)
        assert np.array_equal(*(Model(k).label(fields) for k in (row.kappa, row.simulated_kappa)))


def test_a_grid_with_both_rules_takes_the_sign_rule_once(output):
    grid = {"rules": ["symmetric", "sign"], "kappas": [1, 1.5], "student_kappas": [None, 0.6]}
    grid |= {"temperatures": 0.5, "noises": 0.1, "sizes": 16, "alphas": 2, "effective_kappa": True}
    table = sweep("exact", output, workers=1, **grid)
    margins = table[["rule", "simulated_kappa", "simulated_student_kappa"]].fillna(0)
    assert margins.to_numpy().tolist() == [
        ["symmetric", 1.25, 0],
        ["symmetric", 1.25, 0.75],
        ["symmetric", 1.75, 0],
        ["symmetric", 1.75, 0.75],
        ["sign", 0, 0],
    ]
    for row, given in [(1, {"kappa": 1.25, "student_kappa": 0.75}), (4, {"rule": "sign"})]:
        model = Model(temperature=0.5, noise=0.1, **given)
        expected = exact(Instance.sample(model, n=16, alpha=2, rng=0), model)
        assert table.free_entropy[row] == expected.free_entropy


def test_a_sweep_extends_to_other_models(output, calls):
    line = "exact --kappas 1 --temperatures 1 --sizes 9 --alphas 1 --workers 1"
    assert command(line, "-o", output) == 0
    assert (
        command(line, "--student-kappas", "none", 1.5, "--noises", "0:0.1:0.1", "-o", output) == 0
    )
    assert (len(calls), len(pd.read_csv(output))) == (4, 4)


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


@pytest.mark.parametrize("with_table", [True, False])
def test_a_damaged_record_is_named_and_never_changes_a_result(output, with_table):
    sweep("exact", output, **SMALL)
    record = Path(f"{output}.sqlite")
    table, whole = output.read_bytes(), record.read_bytes()
    digit = whole.index(b'"free_entropy": 0.') + 19
    broken = [whole[:-1], whole[:8192], whole[:50], whole + b"x", whole[:4096] * 7]
    broken += [whole.replace(b"\n", b"\r\n") + b"\n", bytes(len(whole)), *[b""] * with_table]
    places = [digit, *np.random.default_rng(0).choice(np.flatnonzero(list(whole)), 40)]
    flipped = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in places]
    for content in broken + flipped:
        record.write_bytes(content)
        if not with_table:
            output.unlink(missing_ok=True)
        try:
            sweep("exact", output, **SMALL)
        except ValueError as error:
            assert f"{record} is damaged" in str(error)
            assert ("untouched" if with_table else "start afresh") in str(error)
            assert record.read_bytes() == content
            assert output.read_bytes() == table if with_table else not output.exists()
        else:  # a byte that nothing reads
            assert content in flipped[1:]
            assert output.read_bytes() == table


@pytest.mark.slow
@pytest.mark.parametrize("kilobytes", [8, 32])
def test_a_file_that_cannot_grow_is_named_with_the_cause(output, kilobytes):
    pytest.importorskip("resource")
    line = "exact --kappas 0.5 --sizes 4 --alphas 1 --seeds 0:149 --workers 1 --quiet"
    result = under_limit("RLIMIT_FSIZE", 1024 * kilobytes, line, output)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    assert f"cannot write {output}.sqlite" in result.stderr
    assert "ulimit -f" in result.stderr
    assert command(line, "-o", output) == 0


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the shell's limits are read on Linux alone")
def test_a_job_is_refused_by_the_limit_in_force(output):
    line = "metropolis --kappas 1 --sizes 9 --alphas 1 --sweeps 5e7"
    result = under_limit("RLIMIT_AS", 3_500_000_000, line, output)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    assert "sweeps = 5e+07 would take" in result.stderr
    assert not list(output.parent.iterdir())


def test_memory_bounds_the_workers_but_not_a_finished_sweep(output, monkeypatch):
    large = SMALL | {"alphas": 3e4, "seeds": range(2), "workers": None}
    monkeypatch.setattr(workers.joblib, "cpu_count", lambda: 64)
    memory = psutil.virtual_memory()
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory._replace(available=4e8))
    with pytest.raises(ValueError, match="take fewer workers"):
        sweep("exact", output, **large | {"workers": 2})
    table = sweep("exact", output, **large)
    output.unlink()
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory._replace(available=1e7))
    pd.testing.assert_frame_equal(sweep("exact", output, **large), table)
    output.unlink()
    with pytest.raises(ValueError, match="GB of memory"):
        sweep("exact", output, **large | {"seeds": range(3)})
    assert pd.read_csv(output).status.tolist() == ["ok", "ok", "pending"]


def test_two_sweeps_cannot_share_an_output(output):
    with open_ledger(output), pytest.raises(ValueError, match="another sweep"):
        sweep("exact", output, **SMALL)


def test_values_as_people_type_them(output):
    line = "Exact --kappa 1 --potential Linear --n 1_0 --alphas 0.1:0.3:0.1 2 --workers 1 -o"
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
        ("thresholds --kappas 1 --theories 1rsb", "known: rs, annealed"),
        ("thresholds --kappas 1 --potentials square", "unknown potential"),
        ("thresholds --kappas 1 --sweeps 5", "unknown setting 'sweeps'"),
        ("thresholds --kappas 1 --workers 0", "workers must be"),
        ("thresholds --kappas 1 --workers 1 --scheduler x", "not both"),
        ("exact --kappas 1 --sizes 40 --alphas 1", "at most 32"),
        ("exact --kappas 1 --sizes 9.5 --alphas 1", "whole number"),
        ("exact --kappas 1 --sizes 9 --alphas 0:2000 --seeds 0:2000", "4004001 tasks"),
        ("amp --kappas 1 --sizes 9 --alphas 1 --starts teacher", "known: spectral, random"),
        ("glass --kappas 1 --temperatures 1 0.1 --noises 0.1", "Nishimori"),
        ("thresholds", "needs kappa"),
        ("thresholds --kappas -1e-3", "from 0.02 to 5"),
        ("thresholds --rules sign --kappas 1", "takes no kappa"),
        ("thresholds --rules sign symmetric", "needs kappa"),
        ("thresholds --rules -1:2", "intervals such as -1..2"),
        ("thresholds --rules 0,5..2", "intervals such as -1..2"),
        ("thresholds --rules 2..-1", "empty interval"),
        ("thresholds --rules -inf..inf", "covers every field"),
        ("thresholds --rules -1..2 --kappas 1", "takes no kappa"),
        ("thresholds --rules sing", "did you mean 'sign'"),
        ("amp --kappas 1 --sizes 9 --alphas 1 --temperatures 1 0 --noises 0.1", "must be positive"),
        ("exact --kappas 1 --sizes 2 --alphas 1e12", "GB of memory"),
        ("amp --kappas 1 --sizes 1e6 --alphas 1e4", "GB of memory"),
    ],
)
def test_bad_input_is_refused_in_one_line_before_any_file_is_made(output, capsys, line, message):
    assert command(line, "-o", output) == 2
    (refusal,) = capsys.readouterr().err.splitlines()
    assert message in refusal
    assert not list(output.parent.iterdir())


def test_an_output_that_cannot_be_a_file(tmp_path):
    (tmp_path / "file").touch()
    for path, message in [(tmp_path, "is a directory"), (tmp_path / "file/a.csv", "cannot write")]:
        with pytest.raises(ValueError, match=message):
            sweep("exact", path, **SMALL)


@pytest.mark.long
def test_the_examples_in_the_help_and_the_book_run(tmp_path, monkeypatch, capsys):
    with pytest.raises(SystemExit):
        command("--help")
    text = capsys.readouterr().out
    page = (Path(__file__).parents[2] / "book/sweeps.md").read_text(encoding="utf-8")
    lines = {" ".join(line.split()) for line in (text + page).replace("\\\n", "").splitlines()}
    examples = [line for line in lines if line.startswith("symperceptron sweep ")]
    local = sorted(line for line in examples if not re.search("--scheduler|study.csv", line))
    monkeypatch.chdir(tmp_path)
    assert len(local) >= 4
    for line in local:
        assert command(line.removeprefix("symperceptron sweep"), "--workers", 1) == 0
    exec(page.split("```python")[1].split("```")[0], names := {})
    assert names["table"].status.tolist() == ["ok"] * 12


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["sweep", "worker"])
@pytest.mark.long
def test_a_killed_sweep_resumes_and_ends_with_the_same_table(tmp_path, output, victim, capsys):
    line = [sys.executable, "-c", MAIN, "sweep", *LONG.split(), "--workers", "2", "-o", output]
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
            process.kill()
        patience = time.monotonic() + 60  # idle workers would otherwise stay for five minutes
        while (orphans := list(filter(alive, children))) and time.monotonic() < patience:
            time.sleep(0.1)
        for orphan in orphans:
            orphan.kill()
        assert not orphans
    with closing(sqlite3.connect(f"{output}.sqlite")) as database:
        (kept,) = database.execute(
            "SELECT count(*) FROM outcomes WHERE outcome LIKE '[%'"
        ).fetchone()
    assert 2 <= kept < 24
    assert command(LONG, "--workers", 1, "-o", output) == 0
    assert f" {kept}/24" in capsys.readouterr().err.split("\r")[1]
    assert command(LONG, "--workers", 1, "-o", tmp_path / "whole.csv") == 0
    assert output.read_bytes() == (tmp_path / "whole.csv").read_bytes()
