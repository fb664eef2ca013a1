"""What --typed costs each decoder, and Parquet by shapes beside Parquet by a schema file."""

import base64
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from ..bench import Bench
from ..decoders import pb_decode_command
from ..measure import Command, Contender, output_of
from ..rows import printed_fields
from ..tables import log_columns, schema_file
from ..workload import PATH_TEMPLATE, Workload
from .avro_decode import write_avro

ONLY_WHEN_NAMED = True
GOAL = 0.91  # the typed way takes at most 10% more
JSON_TYPES = {"STRING": "string", "FLOAT64": "number", "BOOL": "boolean"}


def json_schema(column: dict[str, Any]) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": JSON_TYPES.get(column["type"], "integer")}
    if column["type"] == "RECORD":
        fields = {field["name"]: json_schema(field) for field in column["fields"]}
        schema = {"type": "object", "properties": fields}
    return {"type": "array", "items": schema} if column.get("mode") == "REPEATED" else schema


def write_framed_json(bench: Bench, logs: Workload) -> tuple[Path, Path]:
    """A registry, and what kconsume prints of the framed rows."""
    registry, undecoded = bench.scratch / "json-registry", bench.scratch / "json.ndjson"
    registry.mkdir()
    schema = json_schema({"type": "RECORD", "fields": log_columns(logs)})
    (registry / "1.json").write_bytes(orjson.dumps(schema))
    with undecoded.open("wb") as records:
        for offset, line in enumerate(logs.lines()):
            records.write(
                b'{"_pipe":{"topic":"logs","partition":0,"offset":%d,"value_b64":"%s"}}\n'
                % (offset, base64.b64encode(b"\0\0\0\0\1" + line))
            )
    return registry, undecoded


def compare_decoder(bench: Bench, records: int, command: Command, undecoded: Path) -> None:
    bench.compare(
        f"{command[0]} --typed",
        records,
        Contender("with --typed", [[*command, "--typed"]], undecoded, printed_fields),
        Contender("without", [command], undecoded, printed_fields, goal=GOAL),
    )


def routed(bench: Bench, logs: Workload, *options: str) -> Path:
    decoded, path = bench.scratch / "decoded.ndjson", bench.scratch / f"routed{len(options)}.ndjson"
    with decoded.open("wb") as first, path.open("wb") as second:
        subprocess.run(
            [*pb_decode_command(logs), *options, logs.undecoded], stdout=first, check=True
        )
        subprocess.run(["partition-path", PATH_TEMPLATE, decoded], stdout=second, check=True)
    return path


def rows_without_nulls(directory: Path) -> Iterator[Any]:
    """A schema file gives each object the columns of all types."""
    return map(orjson.loads, output_of(["gcs-cat", directory / "bucket"]).splitlines())


def run(bench: Bench) -> None:
    logs, one_type = Workload(4 * bench.size), Workload(4 * bench.size, members=1)
    compare_decoder(bench, logs.records, pb_decode_command(logs), logs.undecoded)
    schema, _, undecoded = write_avro(bench, one_type)
    compare_decoder(bench, logs.records, ["avro-decode", "--schema", schema], undecoded)
    registry, undecoded = write_framed_json(bench, logs)
    compare_decoder(bench, logs.records, ["json-decode", "-r", registry], undecoded)

    put: Command = ["gcs-put", "--format", "parquet", "bucket"]
    by_file: Command = [*put, "--schema", schema_file(logs, bench.scratch)]
    bench.compare(
        "gcs-put --format parquet",
        logs.records,
        Contender("by shapes", [put], routed(bench, logs, "--typed"), rows_without_nulls),
        Contender(
            "by a schema file", [by_file], routed(bench, logs), rows_without_nulls, goal=GOAL
        ),
    )
