"""What a commit to an Iceberg table costs after 10,000 commits, against after 100."""

from pathlib import Path

import orjson

from ..bench import Bench
from ..measure import Contender, Cost, measure, output_of
from ..report import verdict

ONLY_WHEN_NAMED = True
AGES = (100, 10_000)
# As many as it takes for the merges of manifests to average out.
TIMED = 256
GOAL = 2


def commit(bench: Bench, table: list[str], first: int, count: int) -> Cost:
    """One record to a commit, from 32 partitions."""
    with bench.directory() as directory:
        records = directory / "records"
        with records.open("wb") as lines:
            for n in range(first, first + count):
                pipe = {"topic": "t", "partition": n % 32, "offset": n // 32}
                lines.write(orjson.dumps({"_pipe": pipe, "n": n}) + b"\n")
        pipeline = [["json-decode", "--typed"], ["iceberg-put", "--max-records", "1", *table]]
        return measure(Contender("millrace", pipeline, records), directory, keep_stdout=False)


def run(bench: Bench) -> None:
    catalog = ["--catalog", bench.service("iceberg")["ICEBERG_CATALOG"]]
    places = {"directory": [f"{bench.scratch}/aged"], "REST catalog": [*catalog, "bench.aged"]}
    print(f"\nOne commit to an Iceberg table: the mean of {TIMED}")
    for place, (*options, stem) in places.items():
        tables = {age: [*options, f"{stem}{age}"] for age in reversed(AGES)}
        for age, table in tables.items():
            commit(bench, table, 0, age)
        costs = [commit(bench, tables[age], age, TIMED) for age in AGES]
        for age, cost in zip(AGES, costs, strict=True):
            described = orjson.loads(output_of(["iceberg-cat", "--describe", *tables[age]]))
            size = Path(described["metadata"].removeprefix("file:")).stat().st_size
            print(
                f"  {place:13} after {age:6,}: {1000 * cost.cpu_seconds / TIMED:5.1f} ms of CPU,"
                f" {1000 * cost.wall_seconds / TIMED:5.1f} ms in all, metadata of {size:,} bytes"
            )
        ratio = max(
            costs[1].cpu_seconds / costs[0].cpu_seconds,
            costs[1].wall_seconds / costs[0].wall_seconds,
        )
        print(f"  {place:13} ratio {ratio:.2f}, goal {GOAL} {verdict(ratio <= GOAL)}")
