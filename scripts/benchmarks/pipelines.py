"""Our pipelines from Kafka, as users run them: at their defaults, with the ledger."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .bench import Bench
from .errors import BenchError
from .measure import RUN_ID, Command, Contender, Cost, measure
from .report import Entry
from .rows import printed_rows
from .workload import PATH_TEMPLATE, Workload


def secret_file(bench: Bench) -> Path:
    path = bench.scratch / "secret"
    path.write_bytes(bytes(range(32)))
    return path


def decode(logs: Workload) -> str:
    return f"pb-decode --descriptor-set {shlex.quote(str(logs.descriptors))} --message bench.Log"


def typed_and_hashed(bench: Bench, logs: Workload) -> str:
    secret = shlex.quote(str(secret_file(bench)))
    return f"{decode(logs)} --typed | field-edit --hash '**.member_id' --secret-file {secret}"


def to_ndjson(_bench: Bench, logs: Workload) -> str:
    """With 64-bit integers quoted, as Google's libraries write them."""
    return f"{decode(logs)} --int64 string | partition-path '{PATH_TEMPLATE}' | gcs-put bucket"


def to_parquet(bench: Bench, logs: Workload) -> str:
    return f"""{typed_and_hashed(bench, logs)} |
        partition-path --drop type '{PATH_TEMPLATE}' | gcs-put --format parquet bucket"""


def to_iceberg(bench: Bench, logs: Workload, namespace: str = "") -> str:
    """The tables outlast a run, as they outlast a service's batch. So each run has its account."""
    return f"""{typed_and_hashed(bench, logs)} |
        iceberg-put --catalog {bench.service("iceberg")["ICEBERG_CATALOG"]} --ledger {RUN_ID} \
            --partition-by 'day(timestamp)' '{namespace or f"logs{logs.members}"}.{{type}}'"""


Stages = Callable[[Bench, Workload], str]
PIPELINES: dict[str, Stages] = {"NDJSON": to_ndjson, "Parquet": to_parquet, "Iceberg": to_iceberg}


@dataclass(frozen=True)
class Landing:
    """A new kconsume that reads all of `logs` into the stages: under --into, or through a pipe."""

    bench: Bench
    stages: Stages
    logs: Workload
    is_piped: bool = False

    def command(self) -> Command:
        kafka, stages = self.bench.kafka, self.stages(self.bench, self.logs)
        consume = ["kconsume", *kafka.options, "-t", kafka.topic_of(self.logs.undecoded), "-e"]
        if self.is_piped:
            return ["bash", "-o", "pipefail", "-c", f"{shlex.join(consume)} | {stages}"]
        return [*consume, "-G", RUN_ID, "--into", stages]

    def run(self) -> Cost:
        with self.bench.directory() as directory:
            cost = measure(Contender("millrace", [self.command()]), directory, keep_stdout=True)
            stored = sum(file["rows"] for file in printed_rows(directory))
        if stored != self.logs.records:
            raise BenchError(f"millrace stored {stored} of {self.logs.records} records")
        return cost

    def entry(self, name: str = "millrace", at_most: float | None = None) -> Entry:
        return Entry(name, self.logs.records, self.run, at_most=at_most)
