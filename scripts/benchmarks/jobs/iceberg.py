"""Real Kafka into Iceberg's REST catalog, beside Apache's sink for Kafka Connect, both warm."""

import itertools
import os
import shlex
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import orjson
from confluent_kafka import Producer

from ..bench import PEERS, Bench, output_of
from ..decoders import pb_decode_command
from ..measure import BenchError, Command, Contender, Cost, family, family_cpu_seconds
from ..report import print_comparison
from ..rows import Digest, digest
from ..workload import Workload

INTERVAL_SECONDS = 10
WARM_UP_ROUNDS = 2
PATIENCE_SECONDS = 300
SAMPLE_RECORDS = 1000


class Service:
    """A consumer that stays up, and fills the table bench.NAME from the topic lake-NAME."""

    def __init__(self, bench: Bench, name: str, command: Command, env: Mapping[str, str]) -> None:
        self.bench, self.topic = bench, bench.topic(f"lake-{name}")
        self.table = ["--catalog", env["CATALOG"], f"bench.{name}"]
        self.log = bench.scratch / f"{name}.log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                command, cwd=bench.scratch, env={**os.environ, **env}, stdout=log, stderr=log
            )
        bench.callback(self.process.wait)
        bench.callback(self.process.terminate)

    def cpu_seconds(self) -> float:
        return family_cpu_seconds(self.process.pid)

    def peak_bytes(self) -> int:
        total = 0
        for pid in family(self.process.pid):
            with suppress(OSError, IndexError):
                total += int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0])
        return 1024 * total

    def stored(self) -> int:
        newest = output_of(["iceberg-cat", "--snapshots", *self.table]).splitlines()[-1]
        return int(orjson.loads(newest)["summary"]["total-records"])

    def take(self, logs: Workload) -> Cost:
        wanted, cpu, began, peak = self.stored() + logs.records, self.cpu_seconds(), time.time(), 0
        settings = {
            "linger.ms": 50,
            "queue.buffering.max.messages": 0,
            "enable.metrics.push": False,
        }
        producer = Producer({"bootstrap.servers": self.bench.brokers, **settings})
        for number, value in enumerate(logs.messages()):
            producer.produce(self.topic, value, partition=number % 4)
        producer.flush()
        for tick in itertools.count():
            if tick % 50 == 0 and self.stored() >= wanted:
                break
            if self.process.poll() is not None or time.time() - began > PATIENCE_SECONDS:
                raise BenchError(f"{self.topic} was not stored:\n{self.log.read_text()[-3000:]}")
            peak = max(peak, self.peak_bytes())
            time.sleep(0.02)
        time.sleep(1)
        return Cost(self.cpu_seconds() - cpu, time.time() - began, peak)

    def rows(self) -> Digest:
        with subprocess.Popen(["iceberg-cat", *self.table], stdout=subprocess.PIPE) as reader:
            return digest(map(orjson.loads, reader.stdout or ()))


def make_tables(logs: Workload, catalog: str) -> str:
    """Both start alike, with all columns. Returns the command that decodes."""
    decode = shlex.join(map(str, [*pb_decode_command(logs)[:-2], "--typed"]))
    for name in ("millrace", "connect"):
        sink = ["iceberg-put", "--no-ledger", "--partition-by", "type", "--catalog", catalog]
        sample = f"head -n {SAMPLE_RECORDS} {shlex.quote(str(logs.undecoded))}"
        output_of(["sh", "-c", f"{sample} | {decode} | {shlex.join(sink)} bench.{name}"])
    return decode


def run(bench: Bench) -> None:
    logs, catalog = Workload(bench.large), bench.service("iceberg")["ICEBERG_CATALOG"]
    decode = make_tables(logs, catalog)
    settings = {
        "BROKER": bench.brokers,
        "CATALOG": catalog,
        "DESCRIPTORS": str(logs.descriptors),
        "INTERVAL_MS": str(INTERVAL_SECONDS * 1000),
    }
    ours: Command = [
        *["kconsume", "-b", bench.brokers, "-F", os.devnull, "-G", "lake", "-t", "lake-millrace"],
        *["--every", f"{INTERVAL_SECONDS}s"],
        *["--into", f"{decode} | iceberg-put --catalog {catalog} bench.millrace"],
    ]
    worker = bench.scratch / "worker.properties"
    # An idle task sees that a commit is due only when the worker flushes.
    more = "plugin.discovery=only_scan\noffset.flush.interval.ms=2000\n"
    worker.write_text((PEERS / "connect/worker.properties").read_text() + more)
    theirs: Command = [
        *["java", "-XX:+UseSerialGC", "-Xmx1g", "-Xmn256m", "-XX:-UsePerfData"],
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
        *["-cp", bench.service("iceberg-connect")["CONNECT_CLASSPATH"]],
        "org.apache.kafka.connect.cli.ConnectStandalone",
        worker,
        PEERS / "connect/iceberg.properties",
    ]
    bench.topic("control-iceberg", partitions=1)
    services = [
        Service(bench, "millrace", ours, settings),
        Service(bench, "connect", theirs, settings),
    ]
    rounds = [[each.take(logs) for each in services] for _ in range(WARM_UP_ROUNDS + bench.rounds)]
    if services[0].rows() != services[1].rows():
        raise BenchError("the two tables hold different rows")
    print_comparison(
        "Kafka to an Iceberg table, in each round",
        logs.records,
        [Contender("millrace", [ours]), Contender("iceberg-kafka-connect", [theirs], goal=5)],
        [list(costs) for costs in zip(*rounds[WARM_UP_ROUNDS:], strict=True)],
    )
