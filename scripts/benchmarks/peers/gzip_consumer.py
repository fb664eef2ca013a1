"""Lands a topic of logs under `bucket` as gzip NDJSON, as teams write it by hand."""

import gzip
import os
from collections import defaultdict
from pathlib import Path

import orjson
from google.protobuf.json_format import MessageToDict

from ..wire import log_class
from .consumer import batches, new_object

Log = log_class(Path(os.environ["DESCRIPTORS"]))


def store(values: list[bytes]) -> None:
    partitions = defaultdict(list)
    for value in values:
        log = Log.FromString(value)
        row = MessageToDict(log, preserving_proto_field_name=True)
        partitions[row["type"], log.timestamp.seconds // 3600].append(orjson.dumps(row) + b"\n")
    for (kind, hour), lines in partitions.items():
        data = gzip.compress(b"".join(lines), compresslevel=1)
        new_object(kind, hour, ".json.gz").write_bytes(data)


for batch in batches():
    store(batch)
