"""Runs one contender once and reports what it cost."""

import os
import secrets
import shlex
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .errors import BenchError
from .rows import printed_rows

Command = Sequence[str | Path]

# In an argument, this stands for a word that is new in each run, as a consumer group's name must be.
RUN_ID = "@RUN@"
MEMORY_POLL_SECONDS = 0.025


@dataclass(frozen=True)
class Contender:
    """Commands joined by pipes. They run in an empty directory, from which `rows` reads the result."""

    name: str
    pipeline: Sequence[Command]
    stdin: Path = Path(os.devnull)
    rows: Callable[[Path], Iterable[object]] = printed_rows
    goal: float | None = None  # on a peer: how many times its records per CPU second we aim for
    copies: int = 1  # how many such pipelines run side by side
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int  # the sum of each process's own peak


def output_of(command: Command, env: Mapping[str, str] | None = None) -> str:
    result = subprocess.run(
        command, env={**os.environ, **(env or {})}, capture_output=True, text=True, check=False
    )
    if result.returncode:
        raise BenchError(f"{shlex.join(map(str, command))} failed:\n{result.stderr[-2000:]}")
    return result.stdout


def family(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in (task / "children").read_text().split():
                yield from family(int(child))


def family_cpu_seconds(pid: int) -> float:
    """Of a running process and its descendants, with those that they have waited for."""
    ticks = 0
    for member in family(pid):
        with suppress(OSError):
            fields = Path(f"/proc/{member}/stat").read_text().rpartition(") ")[2].split()
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def peak_bytes(pid: int) -> int:
    """Of a running process, so far."""
    with suppress(OSError, IndexError):
        return 1024 * int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
    return 0


class MemoryWatch(threading.Thread):
    """
    Sums the peaks of all that run below some processes, where time(1) gives only the largest.
    A stage still counts after its end, but once, however many batches start it. Nor does a child
    count that is about to run another program, and so far shows its parent's memory.
    """

    def __init__(self, pids: Sequence[int]) -> None:
        super().__init__(daemon=True)
        self._pids, self._is_over = pids, threading.Event()
        self._peaks: Counter[tuple[int, bytes]] = Counter()
        self.start()

    def run(self) -> None:
        while not self._is_over.wait(MEMORY_POLL_SECONDS):
            self.look()

    def look(self) -> None:
        for pid in self._pids:
            for member in set(family(pid)) - {pid}:
                with suppress(OSError):
                    stage = pid, Path(f"/proc/{member}/cmdline").read_bytes()
                    self._peaks[stage] = max(self._peaks[stage], peak_bytes(member))

    def finish(self) -> int:
        self._is_over.set()
        self.join()
        return self._peaks.total()


def start_pipeline(
    contender: Contender, directory: Path, stdout: Path, run_id: str
) -> list[subprocess.Popen[bytes]]:
    processes: list[subprocess.Popen[bytes]] = []
    with (
        contender.stdin.open("rb") as first,
        stdout.open("ab") as last,
        (directory / "stderr").open("ab") as errors,
    ):
        for number, command in enumerate(contender.pipeline, 1):
            upstream = processes[-1].stdout if processes else None
            # A child of this process would inherit its peak memory; a child of time(1) does not.
            timed = ["time", "-q", "-a", "-o", "peaks", "-f", "%M"]
            processes.append(
                subprocess.Popen(
                    timed + [str(word).replace(RUN_ID, run_id) for word in command],
                    cwd=directory,
                    env={**os.environ, **contender.env},
                    stdin=upstream or first,
                    stdout=last if number == len(contender.pipeline) else subprocess.PIPE,
                    stderr=errors,
                )
            )
            if upstream:
                upstream.close()
    return processes


def measure(contender: Contender, directory: Path, keep_stdout: bool) -> Cost:
    stdout = directory / "stdout" if keep_stdout else Path(os.devnull)
    run_id = secrets.token_hex(4)
    cpu_seconds = 0.0
    began = time.monotonic()
    processes = [
        each
        for _ in range(contender.copies)
        for each in start_pipeline(contender, directory, stdout, run_id)
    ]
    watch = MemoryWatch([process.pid for process in processes])
    for process in processes:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        cpu_seconds += usage.ru_utime + usage.ru_stime
    wall_seconds = time.monotonic() - began
    watched = watch.finish()
    if any(process.returncode for process in processes):
        commands = " | ".join(shlex.join(map(str, command)) for command in contender.pipeline)
        raise BenchError(f"{commands} failed:\n{(directory / 'stderr').read_text()[-2000:]}")
    reported = 1024 * sum(map(int, (directory / "peaks").read_text().split()))
    return Cost(cpu_seconds, wall_seconds, max(reported, watched))
