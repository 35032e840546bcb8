"""How much memory a simulation takes, and whether this process may have it."""

import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

# Bytes at the peak, with a margin over what tests/simulation/test_memory.py measures:
# for each entry of a pattern of ±1, of a real pattern, for each example, and for each weight.
_BYTES = {
    "instance": (1, 8, 32, 16),
    "exact": (3, 16, 32, 0),
    "metropolis": (1.25, 16, 64, 280),
    "amp": (1.25, 8, 88, 440),
}
_BYTES_PER_STEP = {"sweeps": 176, "iterations": 440}

# Numba's compiler and other work space of a fixed size, which a large job must leave room for.
_RESERVE = 2e8
# A smaller request is granted unseen: looking would take longer than a small simulation.
_SMALL = 1e7

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")
# By controller (version 2 names none): the limit, the use, and the prefix of names in memory.stat.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def bytes_needed(
    method: str, *, n: int, m: int, count: int = 1, binary: bool = True, **steps: int
) -> float:
    """The peak memory of drawing an instance and running ``method`` on it.

    ``method`` is ``"exact"``, ``"metropolis"``, ``"amp"``, or ``"instance"`` for the draw alone.
    ``steps`` is its number of ``sweeps`` or of ``iterations``.
    """
    per_sign, per_real, per_example, per_weight = _BYTES[method]
    per_entry = per_sign if binary else per_real
    history = sum((_BYTES_PER_STEP[name] + 48 * (count > 1)) * steps[name] for name in steps)
    copies = (count - 1) * (26 * m + 32 * n)
    return float(m * (n * per_entry + per_example) + n * per_weight + history + copies)


def require_memory(size: float, purpose: str, *, processes: int = 1) -> None:
    """Refuse to go on unless each of ``processes`` like this one can take ``size`` more bytes."""
    if size * processes < _SMALL:
        return
    each, total = size + _RESERVE, (size + _RESERVE) * processes
    limits = [(each, room, f"is left under {name}") for name, room in _room_in_process()]
    limits += [(total, room, "is left to this job or container") for room in _room_in_cgroups()]
    limits += [(total, psutil.virtual_memory().available, "is free")]
    needed, room, where = max(limits, key=lambda limit: limit[0] / max(limit[1], 1))
    if needed > room:
        raise ValueError(
            f"{purpose} would take {needed / 1e9:.3g} GB of memory, "
            f"and {max(room, 0) / 1e9:.3g} GB {where}"
        )


def _room_in_process() -> Iterator[tuple[str, int]]:
    """What the shell's limits leave to each process. We read them on Linux alone."""
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for name, kind, taken in (
            ("ulimit -v", psutil.RLIMIT_AS, used.vms),
            ("ulimit -d", psutil.RLIMIT_DATA, used.data),
        ):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield name, limit - taken


def _room_in_cgroups() -> Iterator[int]:
    """What is left in each control group around this process: Slurm and containers limit these."""
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controller, own = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit, use, prefix = _CGROUP_FILES[controller]
        group = Path(own.lstrip("/"))
        for folder in (_CGROUPS / controller / name for name in (group, *group.parents)):
            try:
                room = int((folder / limit).read_text()) - int((folder / use).read_text())
                counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            except (OSError, ValueError):  # hidden from a container, or its limit is "max"
                continue
            # Cached files count as used, but are dropped before anything is killed.
            cache = (counts.get(prefix + name, 0) for name in ("active_file", "inactive_file"))
            yield room + sum(map(int, cache))
