"""One process under bubblewrap: no network, no environment, and one folder that it can write."""

from __future__ import annotations

import contextlib
import os
import platform
import shutil
import site
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from stalwart_agents import ToolSaid, ToolUnavailable
from stalwart_agents.plugin import from_json, to_json

from ._keys import Limits

_GUEST = Path(__file__).with_name("_guest.py")
#: Machine -> its audit number, and its numbers for clone, fork and vfork.
_MACHINES = {"x86_64": (0xC000003E, 56, 57, 58), "aarch64": (0xC00000B7, 220, 435, 435)}


def missing() -> str | None:
    """Why there can be no sandbox here."""
    if sys.platform != "linux" or platform.machine() not in _MACHINES:
        return "the sandbox needs Linux on x86-64 or ARM64"
    return (
        None
        if shutil.which("bwrap")
        else "the sandbox needs bubblewrap: install it, so that bwrap is on PATH"
    )


def _one_process() -> bytes:
    """A seccomp filter that allows threads but no child, which would get limits of its own."""
    machine, clone, fork, vfork = _MACHINES[platform.machine()]
    load, equals, at_least, has, give = 0x20, 0x15, 0x35, 0x45, 0x06
    program = [  # (operation, lines to skip if true, lines to skip if false, value)
        (load, 0, 0, 4),
        (equals, 0, 8, machine),
        (load, 0, 0, 0),
        (at_least, 6, 0, 0x40000000),  # the x32 calls
        (equals, 5, 0, 435),  # clone3, whose flags cannot be read; libc then uses clone
        (equals, 4, 0, fork),
        (equals, 3, 0, vfork),
        (equals, 0, 3, clone),
        (load, 0, 0, 16),
        (has, 1, 0, 0x10000),  # CLONE_THREAD
        (give, 0, 0, 0x50026),  # ENOSYS
        (give, 0, 0, 0x7FFF0000),  # allow
    ]
    return b"".join(struct.pack("HBBI", *line) for line in program)


def _command(folder: Path, shown: Mapping[str, Path], seccomp: int) -> list[str]:
    words = ["bwrap", "--unshare-all", "--unshare-user", "--uid", "65534", "--gid", "65534"]
    words += ["--cap-drop", "ALL", "--die-with-parent", "--new-session", "--clearenv"]
    system = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache"]
    for path in dict.fromkeys(
        [*system, sys.base_prefix, os.path.realpath(sys.base_prefix), *site.getsitepackages()]
    ):
        words += ["--ro-bind-try", path, path] * (path != "/")
    for inside, outside in {"/.sandbox/guest.py": _GUEST, **shown}.items():
        words += ["--ro-bind", str(outside), inside]
    words += ["--dev", "/dev", "--remount-ro", "/dev", "--bind", str(folder), "/.sandbox/work"]
    words += ["--remount-ro", "/", "--chdir", "/.sandbox/work", "--seccomp", str(seccomp)]
    for name, value in {
        "HOME": "/.sandbox/work",
        "TMPDIR": "/.sandbox/work",
        "OPENBLAS_NUM_THREADS": "1",
    }.items():
        words += ["--setenv", name, value]
    # The interpreter itself, since a virtual environment's links may lead through other folders.
    return [
        *words,
        os.path.realpath(sys.executable),
        "-I",
        "-S",
        "-B",
        "-X",
        "utf8",
        "/.sandbox/guest.py",
    ]


def run(
    request: Mapping[str, Any], folder: Path, limits: Limits, shown: Mapping[str, Path]
) -> tuple[Any, str]:
    """The guest's answer, and what was printed. `shown` maps paths inside to paths outside."""
    if why := missing():
        raise ToolUnavailable(why)
    bounds = {
        "memory": limits.memory_mb << 20,
        "file": max(limits.folder_mb << 20, limits.output_bytes + 1),
    }
    with contextlib.ExitStack() as stack:
        given, seccomp, answer, printed = (
            stack.enter_context(tempfile.TemporaryFile()) for _ in range(4)
        )
        for file, data in (
            (given, to_json({**request, **bounds, "packages": site.getsitepackages()}).encode()),
            (seccomp, _one_process()),
        ):
            file.write(data)
            file.seek(0)
        start = _size(folder)
        command = _command(folder, shown, seccomp.fileno())
        process = subprocess.Popen(
            command,
            stdin=given,
            stdout=answer,
            stderr=printed,
            pass_fds=[seccomp.fileno()],
            env={"PATH": os.environ["PATH"]},
        )
        try:
            passed = _watch(process, folder, start, limits, [answer, printed])
        finally:
            process.kill()
            process.wait()
        if passed:
            raise ToolSaid(
                f"The code was stopped at the limit {passed} ({getattr(limits, passed):g})."
            )
        answer.seek(0)
        printed.seek(0)
        started, _, data = answer.read().partition(b"\n")
        text = printed.read().decode(errors="replace")
    if started != b"started":
        raise ToolUnavailable(f"the sandbox could not start, so nothing ran: {text.strip()[-400:]}")
    try:
        return from_json(data), text
    except ValueError:
        raise ToolSaid(
            f"The code ended with no answer, as it may at the limit memory_mb ({limits.memory_mb})."
        ) from None


def _watch(
    process: subprocess.Popen[bytes],
    folder: Path,
    start: float,
    limits: Limits,
    outputs: list[IO[bytes]],
) -> str | None:
    """Wait for the process to end, or give the name of the limit that it has passed."""
    deadline = time.monotonic() + limits.seconds
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.05)
        ended = process.returncode is not None
        if sum(os.fstat(file.fileno()).st_size for file in outputs) > limits.output_bytes:
            return "output_bytes"
        if _size(folder) > max(limits.folder_mb << 20, start):  # a full folder can still be emptied
            return "folder_mb"
        if ended:
            return None
        if time.monotonic() > deadline:
            return "seconds"


def _size(folder: Path) -> int:
    """Each entry counts as a block at least, so that many small files are bounded too."""
    total = 0
    for within, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with contextlib.suppress(OSError):
                total += max(4096, os.lstat(os.path.join(within, name)).st_size)
    return total
