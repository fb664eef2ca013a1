"""JSON rows, from Kafka and from a file, to a loopback Storage Write API, beside Google's client."""

import shlex
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import grpc  # type: ignore[import-untyped]
from google.cloud.bigquery_storage_v1 import types

from ..bench import Bench, python_peer
from ..measure import RUN_ID, Contender
from ..report import print_memory
from ..resident import Resident
from ..rows import Digest, check_same, digest
from ..tables import log_columns, schema_file
from ..workload import Workload

GOAL = 10
PEER = "Google's client"
PEER_ENV = {"NO_GCE_CHECK": "true", "OTEL_SDK_DISABLED": "true"}
PROTO_TYPES = {
    "STRING": "string",
    "INT64": "int64",
    "TIMESTAMP": "int64",
    "FLOAT64": "double",
    "BOOL": "bool",
}


class Receiver:
    """Acknowledges every request, and keeps those of the runs that are checked."""

    def __init__(self) -> None:
        self._kept: list[bytes] | None = None
        method = grpc.stream_stream_rpc_method_handler(self.append_rows)
        name = "google.cloud.bigquery.storage.v1.BigQueryWrite"
        service = grpc.method_handlers_generic_handler(name, {"AppendRows": method})
        self.server = grpc.server(ThreadPoolExecutor(8), [service])
        self.address = f"127.0.0.1:{self.server.add_insecure_port('127.0.0.1:0')}"
        self.server.start()

    def append_rows(self, requests: Iterator[bytes], _context: object) -> Iterator[bytes]:
        for request in requests:
            if self._kept is not None:
                self._kept.append(request)
            yield types.AppendRowsResponse.serialize(types.AppendRowsResponse(append_result={}))

    def rows_during(self, run: Callable[[], object]) -> Digest:
        """Both sides number their fields alike, so equal rows are equal bytes."""
        self._kept = []
        run()
        requests, self._kept = map(types.AppendRowsRequest.pb().FromString, self._kept), None
        return digest(row.hex() for r in requests for row in r.proto_rows.rows.serialized_rows)


def message_text(name: str, columns: list[dict[str, Any]]) -> str:
    parts = []
    for number, column in enumerate(columns, 1):
        kind = PROTO_TYPES.get(column["type"], f"Struct{number}")
        if "fields" in column:
            parts.append(message_text(kind, column["fields"]))
        parts.append(
            f"{column.get('mode', 'optional').lower()} {kind} {column['name']} = {number};"
        )
    return f"message {name} {{ {' '.join(parts)} }}"


class Writers:
    """The contenders, which all send to one receiver."""

    def __init__(self, bench: Bench, logs: Workload) -> None:
        self.bench, self.receiver = bench, Receiver()
        bench.callback(self.receiver.server.stop, None)
        text = message_text("Row", log_columns(logs))
        (bench.scratch / "row.proto").write_text(f'syntax = "proto2"; {text}')
        subprocess.run(["protoc", "-orow.desc", "row.proto"], cwd=bench.scratch, check=True)
        address, schema = self.receiver.address, str(schema_file(logs, bench.scratch))
        self.ours = ["bq-write", "--auth=none", "--schema", schema, "bench.bench.logs"]
        self.env = {"BIGQUERY_EMULATOR_HOST": address, "BIGQUERY_EMULATOR_GRPC": address}
        self.peer = python_peer("write_client", address, bench.scratch / "row.desc")

    def from_kafka(self, logs: Workload) -> Contender:
        kafka = self.bench.kafka
        consume = ["kconsume", *kafka.options, "-t", kafka.topic_of(logs.ndjson), "-e"]
        command = [*consume, "-G", RUN_ID, "--into", shlex.join(self.ours)]
        return Contender("millrace", [command], env=self.env)

    def from_file(self, logs: Workload) -> list[Contender]:
        return [
            Contender("bq-write", [[*self.ours, logs.ndjson]], env=self.env),
            Contender(PEER, [[*self.peer, logs.ndjson]], goal=GOAL, env=PEER_ENV),
        ]


def run(bench: Bench) -> None:
    logs, many = Workload(2 * bench.size), Workload(bench.large)
    writers = Writers(bench, logs)
    peer = Resident(bench, f"{PEER} from Kafka", writers.peer, logs.ndjson, logs.records, PEER_ENV)

    samples = [writers.from_kafka(logs), *writers.from_file(logs)]
    checked = [*(bench.entry(each, logs.records) for each in samples), peer.entry(GOAL)]
    check_same({each.name: writers.receiver.rows_during(each.run) for each in checked})

    ours = bench.entry(writers.from_kafka(many), many.records)
    bench.race("Kafka to the Storage Write API", ours, replace(peer.entry(GOAL), name=PEER))
    print_memory(ours)
    from_file = (bench.entry(each, many.records) for each in writers.from_file(many))
    bench.race("A file to the Storage Write API", *from_file)
