"""Prints the results, as the tables of millrace-bench(7)."""

import os
import platform
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .measure import Cost

MEMORY_GOAL_MIB = 200


@dataclass
class Entry:
    """A line of a table. Its ratio is its CPU time per record over that of the first in its group."""

    name: str
    records: int  # in each run
    run: Callable[[], Cost]
    at_least: float | None = None  # a goal for the ratio
    at_most: float | None = None
    costs: list[Cost] = field(default_factory=list)

    def seconds_per_record(self) -> list[float]:
        return [cost.cpu_seconds / self.records for cost in self.costs]

    def peak_mib(self) -> float:
        return max(cost.peak_bytes for cost in self.costs) / 2**20


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next(
        (line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine()
    )
    system = f"{platform.system()} {platform.release()}"
    return f"{model}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, {system}"


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def describe_ratio(first: Entry, entry: Entry) -> str:
    pairs = zip(first.seconds_per_record(), entry.seconds_per_record(), strict=True)
    ratios = [own / base for base, own in pairs]
    ratio = median(ratios)
    digits = 2 if ratio < 10 else 1
    text = f"{ratio:.{digits}f} ({min(ratios):.{digits}f}-{max(ratios):.{digits}f})"
    if entry.at_least is not None:
        return f"{text:18}{entry.at_least:g} {verdict(ratio >= entry.at_least)}"
    if entry.at_most is not None:
        return f"{text:18}<{entry.at_most:g} {verdict(ratio <= entry.at_most)}"
    return text


def print_heading(title: str) -> None:
    print(f"\n{title}\n{'records':>28}{'per CPU s':>11}{'MiB':>5}  {'ratio (range)':18}goal")


def print_lines(*entries: Entry) -> None:
    for entry in entries:
        rate = round(1 / median(entry.seconds_per_record()), -2)
        ratio = "" if entry is entries[0] else "  " + describe_ratio(entries[0], entry)
        print(f"{entry.name:18}{entry.records:10,}{rate:11,.0f}{entry.peak_mib():5.0f}{ratio}")


def print_table(title: str, *entries: Entry) -> None:
    print_heading(title)
    print_lines(*entries)


def print_memory(*ours: Entry) -> None:
    peak = max(entry.peak_mib() for entry in ours)
    print(f"our peak: {peak:.0f} MiB, goal <{MEMORY_GOAL_MIB} {verdict(peak < MEMORY_GOAL_MIB)}")
