"""usage: parquet_consumer rows|columns

Lands a topic of logs under `bucket` as Parquet, with member_id hashed. The types come from the
descriptors, so a new log type needs no code. By rows it uses MessageToDict, as most teams do. By
columns it reads each field from the messages straight into an Arrow array, which is faster.
"""

import hmac
import os
import sys
from collections import defaultdict
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.json_format import MessageToDict

from ..wire import log_class
from .consumer import batches, new_object

Log = log_class(Path(os.environ["DESCRIPTORS"]))
SECRET = Path(os.environ["SECRET_FILE"]).read_bytes()
HASHED = "member_id"
SCALARS = {
    Field.TYPE_BOOL: pa.bool_(),
    Field.TYPE_DOUBLE: pa.float64(),
    Field.TYPE_ENUM: pa.string(),
    Field.TYPE_INT32: pa.int32(),
    Field.TYPE_INT64: pa.int64(),
    Field.TYPE_STRING: pa.string(),
}


def hashed(number: int) -> str:
    return hmac.digest(SECRET, b"%d" % number, "sha256").hex()


@cache
def arrow_type(field: Any, is_from_json: bool = False) -> Any:
    if field.message_type:
        fields = field.message_type.fields
        kind = pa.struct([(each.name, arrow_type(each, is_from_json)) for each in fields])
    elif field.name == HASHED or (is_from_json and field.type == Field.TYPE_INT64):
        kind = pa.string()
    else:
        kind = SCALARS[field.type]
    return pa.list_(kind) if field.is_repeated else kind


def by_rows(field: Any, events: list[Any]) -> Any:
    rows = [MessageToDict(event, preserving_proto_field_name=True) for event in events]
    for row in rows:
        row[HASHED] = hashed(row[HASHED])
    return pa.array(rows, arrow_type(field, is_from_json=True)).cast(arrow_type(field))


def by_columns(field: Any, values: list[Any]) -> Any:
    if field.message_type:
        fields = field.message_type.fields
        arrays = [by_columns(each, list(map(attrgetter(each.name), values))) for each in fields]
        return pa.StructArray.from_arrays(arrays, [each.name for each in fields])
    if field.is_repeated:
        values = [items[:] for items in values]
    elif field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        values = [names[number] for number in values]
    elif field.name == HASHED:
        values = list(map(hashed, values))
    return pa.array(values, arrow_type(field))


def store(values: list[bytes]) -> None:
    partitions = defaultdict(list)
    for log in map(Log.FromString, values):
        partitions[log.WhichOneof("data"), log.timestamp.seconds // 3600].append(log)
    for (member, hour), logs in partitions.items():
        times = [log.timestamp for log in logs]
        micros = [time.seconds * 1_000_000 + time.nanos // 1000 for time in times]
        events = convert(Log.DESCRIPTOR.fields_by_name[member], list(map(attrgetter(member), logs)))
        table = pa.table({"timestamp": pa.array(micros, pa.timestamp("us", "UTC")), member: events})
        path = new_object(member.upper(), hour, ".parquet")
        pq.write_table(table, path, compression="zstd", compression_level=1)


convert = {"rows": by_rows, "columns": by_columns}[sys.argv[1]]
for batch in batches():
    store(batch)
