"""How much more memory this process may take."""

from __future__ import annotations

import mmap
import os
import sys
from collections.abc import Iterator
from math import floor, inf, log2
from pathlib import Path

from threadpoolctl import threadpool_info

_PROCESS = Path("/proc/self")
_CGROUPS = Path("/sys/fs/cgroup")

# What is free is rounded down to one of this many steps in each doubling. Fewer would waste memory,
# and more would let the small differences between two runs change a model.
_STEPS = 4

# The address space that SciPy takes when it loads, and for each thread of its BLAS, which retries
# for ever if that is refused. So it is set aside.
_SCIPY_BYTES, _SCIPY_BYTES_PER_THREAD = 120e6, 40e6


def free_bytes(*, needs_scipy: bool = True) -> float:
    """What the machine's memory, the process's control groups and its ``ulimit`` leave."""
    if sys.platform == "win32":
        return inf
    import resource

    pages = _read(_PROCESS / "statm").split() or ["0"] * 6
    mapped, resident, shared, _, _, data = (int(count) * mmap.PAGESIZE for count in pages[:6])
    machine = os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE
    free: float = min([machine, *_cgroup_limits()]) - (resident - shared)
    for kind, used in (resource.RLIMIT_AS, mapped), (resource.RLIMIT_DATA, data):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            free = min(free, limit - used - (_scipy_bytes() if needs_scipy else 0))
    return float(2 ** (floor(_STEPS * log2(max(free, 1))) / _STEPS))


def _scipy_bytes() -> float:
    """What SciPy has still to take. Its BLAS starts as many threads as NumPy's has."""
    if "scipy.linalg" in sys.modules:
        return 0
    threads = max((int(pool["num_threads"]) for pool in threadpool_info()), default=1)
    return _SCIPY_BYTES + _SCIPY_BYTES_PER_THREAD * threads


def _cgroup_limits() -> Iterator[int]:
    """The limits of the process's groups and of those above them, in either version of cgroups."""
    for line in _read(_PROCESS / "cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        own = Path(group.lstrip("/"))
        for folder in own, *own.parents:
            if (limit := _read(_CGROUPS / controllers / folder / name).strip()).isdigit():
                yield int(limit)


def _read(path: Path) -> str:
    """A file of the kernel's, which is empty where the system has none."""
    try:
        return path.read_text()
    except OSError:
        return ""
