"""Debezium's events from real Kafka into tables that hold a snapshot, as a service runs that."""

import copy
import shlex
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from confluent_kafka import Producer

from .changes import BATCH, Orders
from .debezium import HEADERS
from .errors import BenchError
from .lake import Engine, Lake, new_namespace, table_in
from .measure import RUN_ID, Contender, Cost, measure
from .report import Entry, print_memory, print_table

PEER_GOAL = 10
WARM_UP_ROUNDS = 3


class Mirroring:
    """The tables stay as they were loaded; each run gets a copy."""

    def __init__(self, lake: Lake, is_random: bool, tables: int = 1) -> None:
        self.lake, self.bench, self.namespace = lake, lake.bench, new_namespace()
        self.orders = Orders(self.bench.large, is_random, self.bench.scratch, tables)
        lake.put(self.namespace, self.orders.snapshot())

    def fork(self) -> str:
        return self.lake.fork(self.namespace, self.orders.names)

    def produce(self, batches: int) -> tuple[str, int]:
        """A topic with the first so many, and the rows that they lead to."""
        kafka, orders = self.bench.kafka, copy.deepcopy(self.orders)
        settings = {"linger.ms": 50, "compression.type": "lz4", "enable.metrics.push": False}
        producer = Producer({"bootstrap.servers": kafka.brokers, **settings})
        topic = kafka.new_topic()
        for _ in range(batches):
            for key, value in orders.events():
                producer.produce(topic, value, key, headers=HEADERS)
            producer.flush()
        return topic, orders.rows

    def consume(self, namespace: str, topic: str, rows: int, *options: str) -> Cost:
        stages = f"cdc-unwrap --typed | {shlex.join(self.lake.sink(namespace))}"
        command = ["kconsume", *self.bench.kafka.options, "-G", RUN_ID, "-t", topic, "-e", *options]
        with self.bench.directory() as directory:
            cost = measure(Contender("millrace", [[*command, "--into", stages]]), directory, False)
        found = sum(self.lake.count(table_in(namespace, name)) for name in self.orders.names)
        if found != rows:
            raise BenchError(f"millrace has {found} rows, and the source {rows}")
        return cost

    def entry(self, name: str, events: int, *options: str, at_most: float | None = None) -> Entry:
        batches = max(1, events // BATCH)
        topic, rows = self.produce(batches)

        def run() -> Cost:
            return self.consume(self.fork(), topic, rows, *options)

        return Entry(name, batches * BATCH, run, at_most=at_most)

    def _files(self) -> Iterator[Path]:
        orders, file = copy.deepcopy(self.orders), self.bench.scratch / "events"
        while True:
            file.write_bytes(b"".join(value + b"\n" for _, value in orders.events()))
            yield file

    def _peer(self, engine: Engine, namespace: str) -> Entry:
        """It gets the events in a file, and so is spared Kafka."""
        files = self._files()

        def run() -> Cost:
            return engine.run("upsert", table_in(namespace), next(files))

        for _ in range(WARM_UP_ROUNDS):
            run()
        return Entry(engine.name, BATCH, run, at_least=PEER_GOAL)

    def race(self, engines: list[Engine]) -> None:
        """One run of ours is the mean of many batches, so it stands for every round."""
        copies = [self.fork() for _ in engines]
        ours = self.entry("millrace", self.bench.large, "--max-records", str(BATCH))
        ours.run = cache(ours.run)
        peers = [self._peer(*pair) for pair in zip(engines, copies, strict=True)]
        self.bench.take_turns(ours, *peers)
        reference = self.fork()
        self.consume(reference, *self.produce(WARM_UP_ROUNDS + self.bench.rounds))
        for theirs in copies:
            self.lake.check_same(table_in(reference), table_in(theirs))
        keys = "random" if self.orders.is_random else "rising"
        print_table(f"Debezium to Iceberg upserts, {BATCH:,} a batch, {keys} keys", ours, *peers)
        print_memory(ours)
