"""How long a record takes from its producer to a bucket, with --every 10s."""

import gzip
import statistics
import subprocess
import time
from pathlib import Path

import orjson
from confluent_kafka import Producer

from ..bench import Bench
from ..errors import BenchError
from ..report import verdict

ONLY_WHEN_NAMED = True
EVERY_SECONDS = 10
GOAL_SECONDS = 15
FEED_SECONDS = 19
PATIENCE_SECONDS = 90
TICK_SECONDS = 0.05
RECORDS_PER_TICK = 50
PATHS = 20


class Watcher:
    """Notes, for each record, how old it was when a reader first found it."""

    def __init__(self, bucket: Path) -> None:
        self.bucket = bucket
        self.read: set[Path] = set()
        self.delays: list[float] = []

    def look(self) -> None:
        for path in set(self.bucket.glob("k=*/*.json.gz")) - self.read:
            lines = gzip.decompress(path.read_bytes()).splitlines()
            now = time.time()
            self.delays += [now - orjson.loads(line)["sent"] for line in lines]
            self.read.add(path)


def feed_and_watch(producer: Producer, topic: str, watcher: Watcher) -> None:
    start, sent = time.monotonic(), 0
    while (age := time.monotonic() - start) < FEED_SECONDS or len(watcher.delays) < sent:
        if age > PATIENCE_SECONDS:
            raise BenchError(f"only {len(watcher.delays)} of {sent} records have arrived")
        for _ in range(RECORDS_PER_TICK if age < FEED_SECONDS else 0):
            producer.produce(topic, orjson.dumps({"k": sent % PATHS, "sent": time.time()}))
            sent += 1
        producer.poll(TICK_SECONDS)
        watcher.look()


def run(bench: Bench) -> None:
    topic, watcher = bench.kafka.new_topic(), Watcher(bench.scratch / "latency")
    producer = Producer({"bootstrap.servers": bench.kafka.brokers, "enable.metrics.push": False})
    consume = ["kconsume", *bench.kafka.options, "-q", "-G", topic, "-t", topic]
    into = ["--every", f"{EVERY_SECONDS}s", "--into", "partition-path 'k={k}' | gcs-put latency"]
    with subprocess.Popen(consume + into, cwd=bench.scratch, stdout=subprocess.DEVNULL) as service:
        try:
            feed_and_watch(producer, topic, watcher)
        finally:
            service.terminate()
    percentiles = statistics.quantiles(watcher.delays, n=100)
    print(
        f"\nProducer to a directory with --every {EVERY_SECONDS}s, {len(watcher.delays):,} records"
    )
    print(
        f"  median {percentiles[49]:.1f} s, 99th percentile {percentiles[98]:.1f} s"
        f" (goal {GOAL_SECONDS} {verdict(percentiles[98] <= GOAL_SECONDS)}), longest {max(watcher.delays):.1f} s"
    )
