"""The real servers that the jobs share, on loopback."""

import shlex
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from confluent_kafka import Consumer, TopicPartition

from .measure import Command, output_of

ROOT = Path(__file__).parents[2]
PARTITIONS = 4


class Kafka:
    def __init__(self, brokers: str) -> None:
        self.brokers = brokers
        self.options = ["-b", brokers, "-F", "/dev/null"]
        self._topics = 0
        self._filled: dict[Path, str] = {}

    def new_topic(self) -> str:
        self._topics += 1
        name = f"bench{self._topics}"
        create = ROOT / "t/services/create_topic.py"
        output_of([sys.executable, create, name, str(PARTITIONS)], {"KAFKA_BROKERS": self.brokers})
        return name

    def feed(self, topic: str, file: Path) -> None:
        """Sends each line, as kproduce(1) takes it, to a random partition."""
        settings = ["-X", "linger.ms=50", "-X", "sticky.partitioning.linger.ms=0"]
        output_of(["kproduce", *self.options, *settings, "-t", topic, file])

    def topic_of(self, file: Path) -> str:
        """A topic that holds the file, made on first use."""
        if file not in self._filled:
            self._filled[file] = self.new_topic()
            self.feed(self._filled[file], file)
        return self._filled[file]


class Group:
    """Watches, without joining it, the consumer group that has its topic's name."""

    def __init__(self, kafka: Kafka, topic: str) -> None:
        self._partitions = [TopicPartition(topic, number) for number in range(PARTITIONS)]
        self._client = Consumer(
            {"bootstrap.servers": kafka.brokers, "group.id": topic, "enable.metrics.push": False}
        )

    def committed(self) -> int:
        """How many messages."""
        return sum(max(0, each.offset) for each in self._client.committed(self._partitions, 60))

    def close(self) -> None:
        self._client.close()


class Servers(ExitStack):
    """Private instances of what scripts/services knows, each started on first use."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self._services: Command = [ROOT / "scripts/services", "--dir", directory]
        self._settings: dict[str, dict[str, str]] = {}

    def settings(self, name: str) -> dict[str, str]:
        if name not in self._settings:
            self.callback(output_of, [*self._services, "stop", name])
            output_of([*self._services, "start", name])
            exports = shlex.split(output_of([*self._services, "env", name]))
            self._settings[name] = dict(word.split("=", 1) for word in exports if word != "export")
        return self._settings[name]

    @cached_property
    def kafka(self) -> Kafka:
        return Kafka(self.settings("kafka")["KAFKA_BROKERS"])
