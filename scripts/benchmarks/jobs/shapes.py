"""Look for cliffs: 20 KB messages, 300 oneof members, 10,000 paths, and 1, 2 and 4 group members."""

from collections.abc import Iterator
from pathlib import Path

import orjson

from ..bench import Bench
from ..decoders import dynamic_message, pb_decode
from ..measure import Contender
from ..pipelines import Landing, to_ndjson
from ..rows import stored_rows
from ..workload import Workload

ONLY_WHEN_NAMED = True


def rows_without_paths(directory: Path) -> Iterator[object]:
    return (row for _, row in stored_rows(directory))


def spread_over_paths(bench: Bench, logs: Workload, paths: int) -> Contender:
    routed = bench.scratch / f"{paths}-paths.ndjson"
    with routed.open("wb") as file:
        for number, line in enumerate(logs.lines()):
            file.write(
                b'{"_pipe":%s,%s\n' % (orjson.dumps({"path": f"n={number % paths}"}), line[1:])
            )
    return Contender(f"{paths:,} paths", [["gcs-put", "bucket"]], routed, rows_without_paths)


def group_of(bench: Bench, logs: Workload, members: int) -> Contender:
    member = Landing(bench, to_ndjson, logs).command()
    return Contender(f"{members} in the group", [member], rows=stored_rows, copies=members)


def run(bench: Bench) -> None:
    for title, logs in [
        ("pb-decode, 20 KB messages", Workload(bench.size // 50 + 1, extra_tags=2100)),
        ("pb-decode, 300 oneof members", Workload(bench.size // 5 + 1, members=300)),
    ]:
        bench.compare(title, logs.records, pb_decode(logs), dynamic_message(bench, logs))

    logs = Workload(2 * bench.size)
    bench.compare(
        "gcs-put", logs.records, *(spread_over_paths(bench, logs, paths) for paths in (10, 10_000))
    )
    bench.compare(
        "kconsume --into", logs.records, *(group_of(bench, logs, members) for members in (1, 2, 4))
    )
