"""Kafka, typed and with one field hashed, to Parquet per log type, beside Python with pyarrow."""

from dataclasses import replace

from ..bench import Bench, python_peer
from ..measure import Contender
from ..pipelines import Landing, secret_file, to_ndjson, to_parquet
from ..report import print_memory, print_table
from ..resident import Resident
from ..rows import check_same, digest, parquet_rows
from ..workload import Workload


def python_consumer(bench: Bench, logs: Workload, way: str) -> Resident:
    env = {"DESCRIPTORS": str(logs.descriptors), "SECRET_FILE": str(secret_file(bench))}
    command = python_peer("parquet_consumer", way)
    return Resident(bench, f"pyarrow, {way}", command, logs.undecoded, logs.records, env)


def run(bench: Bench) -> None:
    logs, many = Workload(2 * bench.size), Workload(bench.large)
    peers = [python_consumer(bench, logs, way) for way in ("rows", "columns")]

    sample = Contender("millrace", [Landing(bench, to_parquet, logs).command()], rows=parquet_rows)
    found = {sample.name: bench.rows_of(sample)}
    for peer in peers:
        peer.take()
        found[peer.name] = digest(parquet_rows(peer.directory))
    check_same(found)

    ours, theirs = Landing(bench, to_parquet, many).entry(), [peer.entry(goal=10) for peer in peers]
    plain = Landing(bench, to_ndjson, many).entry("NDJSON")
    bench.take_turns(plain, ours, *theirs)
    print_table("Kafka, typed and hashed, to Parquet per log type", ours, *theirs)
    print_memory(ours)
    print_table("The same over gzip NDJSON", plain, replace(ours, name="Parquet", at_most=2))
