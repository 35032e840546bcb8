import os
import subprocess
import sys

import numba
import pytest

from symperceptron.simulation.compiled import compiled


def double(x):
    return 2 * x


def afresh():
    """The function as a new process has it: in the cache at best."""
    return compiled(double)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_is_compiled_again_and_then_mended(cache, suffix, kept):
    assert afresh()(1) == 2
    (file,) = cache.rglob(f"*.{suffix}")
    damaged = file.read_bytes()[: int(kept * file.stat().st_size)]
    file.write_bytes(damaged)
    assert afresh()(2) == 4
    assert afresh()(3) == 6
    assert file.stat().st_size > len(damaged)


def test_a_cache_that_cannot_be_made_is_done_without(cache, monkeypatch):
    (cache / "file").write_text("so that no directory can be made here")
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(cache / "file"))
    assert afresh()(2) == 4


@pytest.mark.parametrize("room", [0, 2000])  # for nothing, or for the index alone
def test_a_cache_that_fills_up_is_done_without(cache, room):
    resource = pytest.importorskip("resource")
    function, before = afresh(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        results = function(2), function(2.5)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert results == (4, 5)
    assert not list(cache.rglob("*.nb*"))


@pytest.mark.slow
def test_the_kernels_need_no_typed_pointers_and_are_cached_outside_the_installation(tmp_path):
    script = """
import pathlib, sys
from symperceptron import Model, simulation as s
instance = s.Instance.sample(Model(1), n=51, alpha=9, rng=0)
assert s.metropolis(instance, Model(1), sweeps=1, start="teacher", rng=0).errors == 0
assert not list(pathlib.Path(s.__file__).parent.rglob("*.nbi"))
assert not {"matplotlib", "symperceptron.theory"} & set(sys.modules)
"""
    settings = {"NUMBA_CACHE_DIR": str(tmp_path), "LLVMLITE_ENABLE_IR_LAYER_TYPED_POINTERS": "0"}
    subprocess.run([sys.executable, "-c", script], env=os.environ | settings, check=True)
    assert list(tmp_path.rglob("*run_sweeps*.nbi"))
