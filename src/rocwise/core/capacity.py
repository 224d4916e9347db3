"""The memory that this process can still take."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_PROC = Path("/proc")
_CGROUPS = Path("/sys/fs/cgroup")


def free_memory() -> int:
    """Return the least, in bytes, of what the machine, its container and its limits leave."""
    return max(0, min([_machine(), *_containers(), *_limits()]))


def _figure(file: Path, label: str = "") -> int | None:
    """Return the number after `label` in one of Linux's status files, in bytes."""
    with suppress(OSError):
        if found := re.search(rf"^{label}\W*(\d+)( kB)?$", file.read_text("utf-8"), re.MULTILINE):
            return int(found[1]) * (1024 if found[2] else 1)
    return None


def _machine() -> int:
    if sys.platform == "win32":
        import ctypes

        # MEMORYSTATUSEX starts with its own size, and its third word is the available memory.
        status = (ctypes.c_uint64 * 8)(64)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[2])
    available = _figure(_PROC / "meminfo", "MemAvailable")
    return available or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


def _containers() -> Iterator[int]:
    """Yield the room in this process's control group, of either version, and in those above it."""
    try:
        memberships = (_PROC / "self/cgroup").read_text("utf-8", "replace")
    except OSError:
        return
    for controller, group in re.findall(r"^\d+:(memory|):/(.*)$", memberships, re.MULTILINE):
        names = ("limit_in_bytes", "usage_in_bytes") if controller else ("max", "current")
        for level in (Path(group), *Path(group).parents):
            folder = _CGROUPS / controller / level
            limit, used = (_figure(folder / f"memory.{name}") for name in names)
            if limit is not None:
                # Cached files count as used, but make way when asked.
                cached = (
                    _figure(folder / "memory.stat", "total_" * bool(controller) + kind) or 0
                    for kind in ("inactive_file", "active_file")
                )
                yield limit - (used or 0) + sum(cached)


def _limits() -> Iterator[int]:
    if sys.platform != "win32":
        import resource

        # Each new thread reserves address space, so only half of that room is for data.
        kinds = ((resource.RLIMIT_AS, "VmSize", 2), (resource.RLIMIT_DATA, "VmData", 1))
        for kind, used, shares in kinds:
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield (limit - (_figure(_PROC / "self/status", used) or 0)) // shares
