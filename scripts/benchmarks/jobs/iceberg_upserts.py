"""Batches of changes into Iceberg tables, small and large, beside PyIceberg and Spark."""

import copy
import os
import shlex
import shutil
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterable
from pathlib import Path
from statistics import mean, median

import orjson

from ..bench import PEERS, Bench
from ..changes import BATCH, Orders
from ..errors import BenchError
from ..measure import Contender, Cost, family_cpu_seconds, measure, output_of
from ..servers import ROOT

# With random keys, each file of the large table is then written again once.
BATCHES = 120
AGED_BATCHES = 1000
# How much of a table is deleted rises and falls, so it is scanned at several points of that.
SCANNED_AFTER = range(AGED_BATCHES - 20, AGED_BATCHES + 1, 5)
WARM_UP_ROUNDS = 3
GOALS = {"size": 2, "peer": 10, "scan": 1.5}


def verdict(ratio: float, goal: str) -> str:
    is_met = ratio >= GOALS[goal] if goal == "peer" else ratio <= GOALS[goal]
    return f"{ratio:.2f}, goal {GOALS[goal]} {'met' if is_met else 'MISSED'}"


class Engine:
    """A peer that stays up, so that its start does not count."""

    def __init__(self, bench: Bench, name: str, setup: str, python: str, catalog: str) -> None:
        output_of([ROOT / "scripts/services", "install", setup])
        exports = shlex.split(output_of([ROOT / "scripts/services", "env", setup]))
        env = dict(word.split("=", 1) for word in exports if word != "export")
        self.name, self.log = name, bench.scratch / f"{name}.log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [env[python], PEERS / f"{name.lower()}_engine.py", catalog],
                cwd=bench.scratch,
                env={**os.environ, **env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
            )
        bench.enter_context(self.process)

    def cpu_seconds(self, *words: str | Path) -> float:
        assert self.process.stdin and self.process.stdout
        before = family_cpu_seconds(self.process.pid)
        self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n")
        if not self.process.stdout.readline():
            raise BenchError(f"{self.name} failed:\n{self.log.read_text()[-2000:]}")
        return family_cpu_seconds(self.process.pid) - before


class Lake:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.catalog = bench, bench.service("iceberg")["ICEBERG_CATALOG"]
        self.index = bench.scratch / "index"
        self.engines = [
            Engine(bench, "PyIceberg", "python-iceberg", "PYTHON", self.catalog),
            Engine(bench, "Spark", "spark", "SPARK_PYTHON", self.catalog),
        ]

    def tool(self, name: str, *arguments: str) -> str:
        return output_of([name, "--catalog", self.catalog, *arguments])

    def put(self, table: str, changes: Path, is_warm: bool = True) -> Cost:
        """Cold, it makes its index in a directory that it then throws away."""
        command = ["iceberg-put", "--catalog", self.catalog, "--no-ledger", "--strict", table]
        # For Spark. We write position deletes unless told otherwise.
        command += ["--table-property", "write.merge.mode=merge-on-read"]
        with tempfile.TemporaryDirectory(dir=self.bench.scratch) as directory:
            env = {"MILLRACE_RUN": str(self.index)} if is_warm else {}
            return measure(
                Contender("millrace", [command], changes, env=env), Path(directory), False
            )

    def fork(self, table: str, suffix: str) -> str:
        """Another table of the same files."""
        metadata = orjson.loads(self.tool("iceberg-cat", "--describe", table))["metadata"]
        request = urllib.request.Request(
            f"{self.catalog}/v1/namespaces/bench/register",
            orjson.dumps({"name": table.split(".")[1] + suffix, "metadata-location": metadata}),
            {"Content-Type": "application/json"},
        )
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        return table + suffix

    def check_same(self, first: str, second: str) -> None:
        script = 'row-diff <(iceberg-cat --catalog "$0" "$1") <(iceberg-cat --catalog "$0" "$2")'
        output_of(["bash", "-c", script, self.catalog, first, second])


def report(what: str, costs: Iterable[Cost]) -> float:
    runs = list(costs)
    cpu = mean(run.cpu_seconds for run in runs)
    print(
        f"  {what:38}{1000 * cpu:7.0f} ms of CPU, {1000 * mean(r.wall_seconds for r in runs):5.0f} in all,"
        f" at most {1000 * max(r.wall_seconds for r in runs):5.0f}; {max(r.peak_bytes for r in runs) >> 20:4} MiB",
        flush=True,
    )
    return cpu


def peer_seconds(lake: Lake, engine: Engine, table: str, orders: Orders) -> float:
    """Both it and we go on from the table as it is, and must come to the same rows."""
    theirs, ours = lake.fork(table, engine.name), lake.fork(table, f"{engine.name}_ours")
    orders, seconds = copy.deepcopy(orders), []
    for _ in range(lake.bench.rounds + WARM_UP_ROUNDS * (engine.name == "Spark")):
        seconds.append(engine.cpu_seconds("upsert", theirs, orders.batch()))
        lake.put(ours, orders.file, is_warm=False)
    lake.check_same(ours, theirs)
    cpu = median(seconds[-lake.bench.rounds :])
    print(f"  {f'{engine.name}, the smaller table':38}{1000 * cpu:7.0f} ms of CPU", flush=True)
    return cpu


def scan_aged(lake: Lake, table: str, orders: Orders, batches: int) -> None:
    ratios: dict[str, list[float]] = {engine.name: [] for engine in lake.engines}
    for number in range(batches + 1, AGED_BATCHES + 1):
        lake.put(table, orders.batch())
        if number not in SCANNED_AFTER:
            continue
        compacted = lake.fork(table, f"_compacted{number}")
        lake.tool("iceberg-compact", "--min-files", "2", compacted)
        for engine in lake.engines:
            rounds = range(1 + lake.bench.rounds)
            pairs = [[engine.cpu_seconds("scan", t) for t in (table, compacted)] for _ in rounds]
            ratios[engine.name].append(median(aged / clean for aged, clean in pairs[1:]))
    for name, found in ratios.items():
        print(
            f"  scan by {name} after {AGED_BATCHES:,} batches, over the compacted table:"
            f" {verdict(median(found), 'scan')} ({min(found):.2f}-{max(found):.2f})"
        )


def run_keys(lake: Lake, keys: str) -> None:
    print(f"\nA batch of {BATCH:,} changes with {keys} keys; warm is the mean of {BATCHES}")
    warm = {}
    for factor in (100, 10):
        orders = Orders(factor * lake.bench.size, keys == "random", lake.bench.scratch)
        table, rows = f"bench.{keys}{factor}", f"{orders.rows:,} rows"
        report(f"{rows}, all loaded", [lake.put(table, orders.snapshot(), is_warm=False)])
        if factor == 10:
            peer = min(peer_seconds(lake, engine, table, orders) for engine in lake.engines)
        lake.index.mkdir()
        report(f"{rows}, cold", [lake.put(table, orders.batch())])
        costs = (lake.put(table, orders.batch()) for _ in range(BATCHES))
        warm[factor] = report(f"{rows}, warm", costs)
        if factor == 10:
            print(f"  the larger over the smaller, warm: {verdict(warm[100] / warm[10], 'size')}")
            print(f"  the faster peer over us: {verdict(peer / warm[10], 'peer')}")
            scan_aged(lake, table, orders, 1 + BATCHES)
        shutil.rmtree(lake.index)


def run(bench: Bench) -> None:
    lake = Lake(bench)
    for keys in ("rising", "random"):
        run_keys(lake, keys)
