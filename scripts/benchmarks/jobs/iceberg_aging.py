"""Change records into a small and a large Iceberg table, and others' scans after 1,000 batches."""

from collections.abc import Iterable
from pathlib import Path
from statistics import mean, median

from ..bench import Bench
from ..changes import BATCH, Orders
from ..lake import Engine, Lake, new_namespace, table_in
from ..measure import Cost
from ..report import verdict

ONLY_WHEN_NAMED = True
# With random keys, each file of the large table is then written again once.
BATCHES = 120
AGED_BATCHES = 1000
# How much of a table is deleted rises and falls, so it is scanned at several points of that.
SCANNED_AFTER = range(AGED_BATCHES - 20, AGED_BATCHES + 1, 5)
SIZE_GOAL = 2
SCAN_GOAL = 1.5


def judge(ratio: float, at_most: float) -> str:
    return f"{ratio:.2f}, goal <{at_most} {verdict(ratio <= at_most)}"


def report(what: str, costs: Iterable[Cost]) -> float:
    runs = list(costs)
    cpu, walls = mean(run.cpu_seconds for run in runs), [run.wall_seconds for run in runs]
    print(
        f"  {what:32}{1000 * cpu:7.0f} ms of CPU, {1000 * mean(walls):5.0f} in all,"
        f" at most {1000 * max(walls):5.0f}; {max(run.peak_bytes for run in runs) >> 20:4} MiB"
    )
    return cpu


class Aging:
    def __init__(self, lake: Lake, rows: int, is_random: bool, index: Path) -> None:
        self.lake, self.index, self.namespace = lake, index, new_namespace()
        self.orders = Orders(rows, is_random, lake.bench.scratch)
        report(f"{rows:,} rows, all loaded", [lake.put(self.namespace, self.orders.snapshot())])
        report(f"{rows:,} rows, cold", [self.put()])
        self.warm = report(f"{rows:,} rows, warm", (self.put() for _ in range(BATCHES)))

    def put(self) -> Cost:
        return self.lake.put(self.namespace, self.orders.batch(), self.index)

    def scan(self, engines: list[Engine]) -> list[float]:
        """For each, the cost over that of a compacted copy."""
        aged = table_in(self.namespace)
        compacted = table_in(self.lake.fork(self.namespace, self.orders.names))
        self.lake.tool("iceberg-compact", "--min-files", "2", compacted)

        def ratio(engine: Engine) -> float:
            return engine.run("scan", aged).cpu_seconds / engine.run("scan", compacted).cpu_seconds

        rounds = range(1 + self.lake.bench.rounds)
        return [median([ratio(engine) for _ in rounds][1:]) for engine in engines]

    def grow_old(self, engines: list[Engine]) -> None:
        scans = []
        for number in range(BATCHES + 2, AGED_BATCHES + 1):
            self.put()
            if number in SCANNED_AFTER:
                scans.append(self.scan(engines))
        for engine, found in zip(engines, zip(*scans, strict=True), strict=True):
            print(
                f"  scan by {engine.name} after {AGED_BATCHES:,} batches, over the compacted table:"
                f" {judge(median(found), SCAN_GOAL)} ({min(found):.2f}-{max(found):.2f})"
            )


def run(bench: Bench) -> None:
    lake = Lake(bench)
    engines = lake.start_engines()
    for keys in ("rising", "random"):
        print(f"\nA batch of {BATCH:,} changes with {keys} keys; warm is the mean of {BATCHES}")
        with bench.directory() as index:
            large = Aging(lake, 10 * bench.large, keys == "random", index).warm
        with bench.directory() as index:
            small = Aging(lake, bench.large, keys == "random", index)
            print(f"  the larger over the smaller, warm: {judge(large / small.warm, SIZE_GOAL)}")
            small.grow_old(engines)
