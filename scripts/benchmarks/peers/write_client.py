"""usage: write_client ADDRESS DESCRIPTORS [FILE]. JSON rows through Google's client, tuned.

Without a file it follows a topic. It uses orjson and the message's constructor, which is three
times as fast as json and ParseDict, but takes no quoted integer, base64 or time as text.
"""

import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import grpc  # type: ignore[import-untyped]
import orjson
from google.cloud.bigquery_storage_v1 import BigQueryWriteClient, types, writer
from google.cloud.bigquery_storage_v1.services.big_query_write.transports import (
    BigQueryWriteGrpcTransport,
)
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from .consumer import batches

ROWS_PER_REQUEST = 10_000

address, descriptors, *paths = sys.argv[1:]
file = descriptor_pb2.FileDescriptorSet.FromString(Path(descriptors).read_bytes()).file[0]
pool = descriptor_pool.DescriptorPool()
pool.Add(file)
Row = message_factory.GetMessageClass(pool.FindMessageTypeByName("Row"))
channel = grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)])
transport = BigQueryWriteGrpcTransport(channel=channel)
stream = writer.AppendRowsStream(
    BigQueryWriteClient(transport=transport),  # type: ignore[no-untyped-call]
    types.AppendRowsRequest(
        write_stream="projects/bench/datasets/bench/tables/logs/streams/_default",
        proto_rows={"writer_schema": {"proto_descriptor": file.message_type[0]}},
    ),
)


def encode(line: bytes) -> bytes:
    row = orjson.loads(line)
    row["timestamp"] *= 1000
    return Row(**row).SerializeToString()


def write(lines: Iterator[bytes]) -> None:
    answers: list[Any] = []
    while rows := [encode(line) for line in islice(lines, ROWS_PER_REQUEST)]:
        request = types.AppendRowsRequest(proto_rows={"rows": {"serialized_rows": rows}})
        answers.append(stream.send(request))
    for answer in answers:
        answer.result()


if paths:
    with Path(paths[0]).open("rb") as whole:
        write(whole)
else:
    for batch in batches():
        write(iter(batch))
stream.close()
