"""Kafka, typed and with one field hashed, to an Iceberg table per log type, beside Apache's sink."""

import urllib.request
from collections.abc import Iterator
from functools import partial
from typing import Any

import orjson

from ..bench import Bench
from ..measure import output_of
from ..pipelines import Landing, secret_file, to_iceberg
from ..report import print_memory
from ..resident import Resident, connect_worker
from ..rows import check_same, digest
from ..workload import Workload

# Both sides start with tables that hold these, so that they have the same columns and partitions.
SEED = Workload(500)


class Tables:
    """A namespace with a table for each log type. Apache's sink wants their names in lower case."""

    def __init__(self, bench: Bench, namespace: str) -> None:
        self.catalog, self.namespace = bench.service("iceberg")["ICEBERG_CATALOG"], namespace
        self.stages = partial(to_iceberg, namespace=namespace)
        self.names = [f"EVENT_{number}" for number in range(1, SEED.members + 1)]
        Landing(bench, self.stages, SEED).run()

    def _call(self, path: str, body: object = None) -> bytes:
        data = None if body is None else orjson.dumps(body)
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.catalog}/v1/{path}", data, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return bytes(reply.read())

    def lower_names(self) -> None:
        for name in self.names:
            old, new = ({"namespace": [self.namespace], "name": n} for n in (name, name.lower()))
            self._call("tables/rename", {"source": old, "destination": new})
        self.names = [name.lower() for name in self.names]

    def added(self) -> int:
        """How many rows they have got since the seed."""
        total = 0
        for name in self.names:
            table = orjson.loads(self._call(f"namespaces/{self.namespace}/tables/{name}"))
            newest = max(table["metadata"]["snapshots"], key=lambda each: each["sequence-number"])
            total += int(newest["summary"]["total-records"])
        return total - SEED.records

    def rows(self) -> Iterator[tuple[str, Any]]:
        for name in self.names:
            lines = output_of(
                ["iceberg-cat", "--catalog", self.catalog, f"{self.namespace}.{name}"]
            )
            yield from ((name.lower(), orjson.loads(line)) for line in lines.splitlines())


def run(bench: Bench) -> None:
    # With fewer in a round, what the sink spends on each commit would count for much.
    logs = Workload(5 * bench.size)
    our_tables, their_tables = Tables(bench, "millrace"), Tables(bench, "connect")
    their_tables.lower_names()
    env = {
        "CATALOG": their_tables.catalog,
        "CONTROL_TOPIC": bench.kafka.new_topic(),
        "DESCRIPTORS": str(logs.descriptors),
        "SECRET_FILE": str(secret_file(bench)),
    }
    worker, each_round = connect_worker(bench, "iceberg"), (logs.undecoded, logs.records)
    sink = Resident(bench, "Apache's sink", worker, *each_round, env, stored=their_tables.added)

    Landing(bench, our_tables.stages, logs).run()
    sink.take()
    check_same({"millrace": digest(our_tables.rows()), sink.name: digest(their_tables.rows())})
    sink.warm_up(bench.large)

    ours = Landing(bench, our_tables.stages, Workload(bench.large)).entry()
    bench.race("Kafka, typed and hashed, to Iceberg per log type", ours, sink.entry(goal=5))
    print_memory(ours)
