import subprocess
import sys
import tracemalloc
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from symperceptron import Model
from symperceptron.simulation import Instance, amp, exact, memory, metropolis
from symperceptron.simulation.memory import bytes_needed, require_memory

MODEL = Model(1.0, temperature=0.5, potential="linear")
RUN = {
    "instance": lambda instance, model: None,
    "exact": exact,
    "metropolis": lambda instance, model, sweeps: metropolis(
        instance, model, schedule=np.linspace(1, 0.5, sweeps), rng=0
    ),
    "amp": lambda instance, model, iterations: amp(
        instance, model, iterations=iterations, damping=0.99, tolerance=1e-14, rng=0
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "n", "m", "steps"),
    [
        ("instance", 2, 100_000, {}),
        ("instance", 100_000, 2, {}),
        ("exact", 2, 100_000, {}),
        ("exact", 8, 50_000, {}),
        ("metropolis", 2, 100_000, {"sweeps": 1}),
        ("metropolis", 50_000, 2, {"sweeps": 1}),
        ("metropolis", 2000, 2000, {"sweeps": 1}),
        ("metropolis", 2, 2, {"sweeps": 100_000}),
        ("amp", 3, 200_000, {"iterations": 1}),
        ("amp", 20_000, 20, {"iterations": 1}),
        ("amp", 5, 20, {"iterations": 1000}),
    ],
)
@pytest.mark.parametrize("patterns", ["binary", "gaussian"])
def test_the_estimate_is_above_the_measured_peak_and_near_it(method, n, m, steps, patterns):
    def work(**steps):
        RUN[method](
            Instance.sample(MODEL, n=n, alpha=m / n, rng=0, patterns=patterns), MODEL, **steps
        )

    work(**dict.fromkeys(steps, 1))  # compiling takes memory too
    tracemalloc.start()
    work(**steps)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    estimate = bytes_needed(method, n=n, m=m, binary=patterns == "binary", **steps)
    assert peak <= estimate
    if patterns == "binary" or m > 20:  # the rest of the estimate is made for the tables of ±1
        assert estimate <= 2.5 * peak


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """A machine with 8 GB free, and a function that puts this process into control groups."""
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8e9))
    monkeypatch.setattr(memory, "_room_in_process", list)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


def test_workers_share_the_free_memory(machine):
    require_memory(3e9, "the job", processes=2)
    with pytest.raises(ValueError, match=r"the job would take 9\.6 GB of memory, and 8 GB is free"):
        require_memory(3e9, "the job", processes=3)


def test_workers_do_not_share_a_ulimit(machine, monkeypatch):
    monkeypatch.setattr(memory, "_room_in_process", lambda: [("ulimit -v", 2e9)])
    require_memory(1e9, "the job", processes=4)
    with pytest.raises(ValueError, match="2 GB is left under ulimit -v"):
        require_memory(3e9, "the job", processes=2)


@pytest.mark.parametrize(
    "files",
    [
        {  # version 2, with the limit on the job and none on its step
            "own": "0::/job/step",
            "job/memory.max": 3 * 10**9,
            "job/memory.current": 25 * 10**8,
            "job/memory.stat": "anon 1000000000\nactive_file 500000000\ninactive_file 1000000000",
            "job/step/memory.max": "max",
        },
        {  # version 1 in a container, which shows its own group as the root
            "own": "5:cpu,cpuacct:/elsewhere\n4:memory:/docker/abc\n0::/",
            "memory/memory.limit_in_bytes": 3 * 10**9,
            "memory/memory.usage_in_bytes": 25 * 10**8,
            "memory/memory.stat": "total_inactive_file 1500000000",
        },
    ],
)
def test_a_control_group_limits_the_job_and_its_cached_files_are_free(machine, files):
    machine(files)
    require_memory(1.5e9, "the job")
    with pytest.raises(ValueError, match="2 GB is left to this job or container"):
        require_memory(1.5e9, "the job", processes=2)


@pytest.mark.parametrize(
    ("method", "steps"), [("exact", {}), ("metropolis", {"sweeps": 1}), ("amp", {"iterations": 1})]
)
def test_each_simulation_refuses_before_it_allocates(machine, monkeypatch, method, steps):
    instance = Instance.sample(MODEL, n=8, alpha=50_000, rng=0)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e6))
    tracemalloc.start()
    with pytest.raises(ValueError, match=f"{method} .*400000 examples would take"):
        RUN[method](instance, MODEL, **steps)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < instance.m


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="ulimit is read on Linux alone")
def test_a_real_ulimit_refuses_the_large_and_admits_the_small():
    script = """
import resource, psutil, pytest
from symperceptron import Model, simulation as s
model = Model(1.0, temperature=1)
instance = s.Instance.sample(model, n=5, alpha=1, rng=0)
used = psutil.Process().memory_info()
limits = (("-v", resource.RLIMIT_AS, used.vms), ("-d", resource.RLIMIT_DATA, used.data))
for flag, kind, taken in limits:
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (taken + 600_000_000, before[1]))
    with pytest.raises(ValueError, match=f"100000000 sweeps .* left under ulimit {flag}"):
        s.metropolis(instance, model, sweeps=10**8)
    assert len(s.metropolis(instance, model, sweeps=10**6).history) == 10**6
    resource.setrlimit(kind, before)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
