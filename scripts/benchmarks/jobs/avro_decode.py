"""Avro to JSON, beside fastavro with orjson."""

import base64
import io
from pathlib import Path
from typing import Any

import fastavro
import orjson

from ..bench import Bench, python_peer
from ..measure import Contender
from ..rows import printed_fields
from ..wire import write_message
from ..workload import STATES, Workload

ONLY_WHEN_NAMED = True


def record(name: str, **types: object) -> dict[str, Any]:
    fields = [{"name": field, "type": kind} for field, kind in types.items()]
    return {"type": "record", "name": name, "fields": fields}


EVENT = record(
    "Event",
    reservation_id="long",
    member_id="int",
    request_id="string",
    model_name="string",
    pickup_zone=["null", "string"],
    client_version="string",
    request_path="string",
    reservation_state={"type": "enum", "name": "State", "symbols": STATES},
    distance_km="double",
    is_subscriber="boolean",
    tags={"type": "array", "items": "string"},
    location=["null", record("Location", latitude="double", longitude="double")],
)
# A plain long spares the peer the making of a datetime.
LOG = record("Log", type="string", timestamp="long", event_1=EVENT)


def write_avro(bench: Bench, logs: Workload) -> tuple[Path, Path, Path]:
    """The schema, the bare messages, and what kconsume prints of them. `logs` has one member."""
    schema, binary, undecoded = (bench.scratch / f"avro.{end}" for end in ("avsc", "bin", "ndjson"))
    schema.write_bytes(orjson.dumps(LOG))
    parsed = fastavro.parse_schema(LOG)
    with binary.open("wb") as bare, undecoded.open("wb") as records:
        for offset, line in enumerate(logs.lines()):
            row, value = orjson.loads(line), io.BytesIO()
            fastavro.schemaless_writer(value, parsed, row)
            write_message(bare, value.getvalue())
            records.write(
                b'{"_pipe":{"topic":"logs","partition":0,"offset":%d,"ts":%d,"value_b64":"%s"}}\n'
                % (offset, row["timestamp"], base64.b64encode(value.getvalue()))
            )
    return schema, binary, undecoded


def run(bench: Bench) -> None:
    logs = Workload(bench.size, members=1)
    schema, binary, undecoded = write_avro(bench, logs)
    bench.compare(
        "avro-decode",
        logs.records,
        Contender("avro-decode", [["avro-decode", "--schema", schema]], undecoded, printed_fields),
        Contender("fastavro, orjson", [python_peer("avro_to_json", schema)], binary, goal=10),
    )
