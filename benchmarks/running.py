"""A command in a process of its own, so that time and peak memory are the whole command's."""

import json
import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass

_BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass
class Run:
    output: str
    seconds: float
    gib: float
    """The peak of resident memory, the mapped pages of files included."""
    cpu_seconds: float

    @property
    def json(self):
        return json.loads(self.output)


def run_aspecta(*arguments, cap_gib: float | None = None) -> Run:
    """`cap_gib` bounds what the process may allocate. Keep the caller small: Linux starts a
    child's peak at its parent's size."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (int(cap_gib * 2**30),) * 2)

    command = [sys.executable, "-m", "aspecta", *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=cap if cap_gib else None
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"aspecta {arguments[0]} failed")
    gib = usage.ru_maxrss * _BYTES_PER_UNIT / 2**30
    return Run(output, time.perf_counter() - start, gib, usage.ru_utime + usage.ru_stime)
