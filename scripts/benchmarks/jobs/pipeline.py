"""Real Kafka to partitioned gzip objects, beside a Python consumer, Benthos and Kafka Connect."""

import tempfile
from pathlib import Path

from ..bench import PEERS, Bench, python_peer
from ..decoders import pb_decode_command
from ..measure import RUN_ID, Command, Contender, measure
from ..rows import stored_rows
from ..workload import PATH_TEMPLATE, Workload

# Below about this many records the JVM's optimizing compiler costs more CPU than it saves.
JIT_PAYS_FROM = 400_000


def connect_worker(bench: Bench, *java_options: str) -> Command:
    return [
        "env",
        f"GROUP={RUN_ID}",
        "java",
        "-XX:+UseSerialGC",
        "-Xmn128m",
        "-XX:-UsePerfData",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
        *java_options,
        "-cp",
        bench.service("connect")["CONNECT_CLASSPATH"],
        "org.apache.kafka.connect.cli.ConnectStandalone",
        PEERS / "connect/worker.properties",
        PEERS / "connect/sink.properties",
    ]


def kafka_connect(bench: Bench, records: int, settings: dict[str, str]) -> Contender:
    """A short, untimed run archives the classes that the worker loads, so that it starts sooner."""
    archive = bench.scratch / "connect.jsa"
    compiler = f"-XX:TieredStopAtLevel={4 if records >= JIT_PAYS_FROM else 1}"
    archiving = connect_worker(bench, compiler, f"-XX:ArchiveClassesAtExit={archive}")
    with tempfile.TemporaryDirectory(dir=bench.scratch) as directory:
        first = Contender("Kafka Connect", [archiving], env={**settings, "COUNT": "1"})
        measure(first, Path(directory), keep_stdout=False)
    worker = connect_worker(bench, compiler, f"-XX:SharedArchiveFile={archive}")
    return Contender("Kafka Connect", [worker], rows=stored_rows, goal=4, env=settings)


def run(bench: Bench) -> None:
    logs = Workload(2 * bench.size)
    brokers, topic, count = bench.brokers, bench.topic("logs", logs.messages()), str(logs.records)
    ours: list[Command] = [
        ["kconsume", "-b", brokers, "-t", topic, "-e", "-q", "-F", "/dev/null"],
        pb_decode_command(logs),
        ["partition-path", PATH_TEMPLATE],
        ["gcs-put", "bucket"],
    ]
    python = python_peer("consumer", brokers, topic, count, logs.descriptors)
    benthos: Command = [bench.service("benthos")["BENTHOS"], "run", PEERS / "benthos/pipeline.yaml"]
    settings = {
        "BROKER": brokers,
        "TOPIC": topic,
        "COUNT": count,
        "DESCRIPTORS": str(logs.descriptors),
    }
    bench.compare(
        "Kafka to partitioned gzip objects",
        logs.records,
        Contender("millrace", ours, rows=stored_rows),
        Contender("Python consumer", [python], rows=stored_rows, goal=10),
        Contender("Benthos", [benthos], rows=stored_rows, goal=4, env=settings),
        kafka_connect(bench, logs.records, settings),
    )
    print("  not run: Bento, and a published sink in Kafka Connect; see millrace-bench(7)")
