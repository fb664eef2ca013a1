"""Consumers that stay up from round to round, so that no start and no cold JVM is timed."""

import math
import os
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path

from .bench import PEERS, Bench
from .errors import BenchError
from .measure import Command, Cost, family_cpu_seconds, peak_bytes
from .report import Entry
from .servers import Group

PATIENCE_SECONDS = 120
SLOWEST_RATE = 5000  # records a second
POLL_SECONDS = 0.1


class Resident:
    """
    The command runs in `directory`. It is to read the topic $TOPIC at $KAFKA_BROKERS, as the group
    of that name, and commit what it has stored. A round is the `records` lines of `file`.
    """

    def __init__(
        self,
        bench: Bench,
        name: str,
        command: Command,
        file: Path,
        records: int,
        env: Mapping[str, str] | None = None,
        stored: Callable[[], int] | None = None,  # how many, if it commits before it has stored
    ) -> None:
        self.name, self.directory = name, bench.enter_context(bench.directory())
        self._file, self._records, self._stored, self._fed = file, records, stored, 0
        self._kafka, self._topic = bench.kafka, bench.kafka.new_topic()
        self._group = bench.enter_context(closing(Group(self._kafka, self._topic)))
        self._log = self.directory / "log"
        place = {"KAFKA_BROKERS": self._kafka.brokers, "TOPIC": self._topic}
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                command,
                cwd=self.directory,
                env={**os.environ, **place, **(env or {})},
                stdout=log,
                stderr=log,
            )
        bench.callback(self._process.wait)
        bench.callback(self._process.terminate)

    def take(self, rounds: int = 1) -> Cost:
        """Feeds it, and waits until it has stored all."""
        pid, began = self._process.pid, time.monotonic()
        deadline = began + PATIENCE_SECONDS + rounds * self._records / SLOWEST_RATE
        cpu_before = family_cpu_seconds(pid)
        for _ in range(rounds):
            self._kafka.feed(self._topic, self._file)
            self._fed += self._records
        while self._group.committed() < self._fed or (self._stored and self._stored() < self._fed):
            # A Connect worker outlives its failed task.
            log = self._log.read_text()
            if self._process.poll() is not None or "] ERROR " in log or time.monotonic() > deadline:
                raise BenchError(f"{self.name} has stopped:\n{log[-3000:]}")
            time.sleep(POLL_SECONDS)
        cpu_seconds = family_cpu_seconds(pid) - cpu_before
        return Cost(cpu_seconds, time.monotonic() - began, peak_bytes(pid))

    def warm_up(self, records: int) -> None:
        """Untimed rounds until it has had so many. A JVM's rounds cost the same after a million."""
        self.take(math.ceil((records - self._fed) / self._records))

    def entry(self, goal: float) -> Entry:
        return Entry(self.name, self._records, self.take, at_least=goal)


def connect_worker(bench: Bench, connector: str) -> Command:
    """Kafka Connect, with peers/connect/CONNECTOR.properties."""
    return [
        *["java", "-XX:+UseSerialGC", "-Xms1g", "-Xmx1g", "-Xmn256m", "-XX:-UsePerfData"],
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
        *["-cp", bench.service("connect")["CONNECT_CLASSPATH"]],
        "org.apache.kafka.connect.cli.ConnectStandalone",
        PEERS / "connect/worker.properties",
        PEERS / f"connect/{connector}.properties",
    ]
