"""Print a topic of JSON values from real Kafka, beside kcat -J."""

from collections.abc import Iterator
from pathlib import Path

import orjson

from ..bench import Bench
from ..measure import Contender
from ..rows import printed_rows
from ..workload import Workload

ONLY_WHEN_NAMED = True
# Without these kcat stops fetching for a second whenever its queue is full.
KCAT_TUNING = ["-X", "queued.min.messages=2000000", "-X", "queued.max.messages.kbytes=1000000"]


def our_rows(directory: Path) -> Iterator[object]:
    for row in printed_rows(directory):
        pipe = row.pop("_pipe")
        yield pipe["partition"], pipe["offset"], pipe["ts"], row


def kcat_rows(directory: Path) -> Iterator[object]:
    for row in printed_rows(directory):
        yield row["partition"], row["offset"], row["ts"], orjson.loads(row["payload"])


def run(bench: Bench) -> None:
    logs = Workload(bench.large)
    options = [*bench.kafka.options, "-t", bench.kafka.topic_of(logs.ndjson), "-e", "-q"]
    bench.compare(
        "kconsume",
        logs.records,
        Contender("kconsume", [["kconsume", *options]], rows=our_rows),
        Contender(
            "kcat -J", [["kcat", "-C", "-J", *options, *KCAT_TUNING]], rows=kcat_rows, goal=2.5
        ),
    )
