"""Log lines to partitioned zstd Parquet, beside DuckDB."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

from ..bench import Bench, duckdb_peer
from ..measure import Command, Contender
from ..tables import log_columns, schema_file
from ..workload import Workload

ONLY_WHEN_NAMED = True
TEMPLATE = "kind={type}/ymd={timestamp:%Y-%m-%d}/hour={timestamp:%H}"
SQL = """
    COPY (SELECT * REPLACE (epoch_ms(timestamp) AS timestamp), type AS kind, epoch_ms(timestamp)::DATE AS ymd,
                 strftime(epoch_ms(timestamp), '%H') AS hour
          FROM read_ndjson('{file}', columns = {columns}))
    TO 'bucket' (FORMAT parquet, COMPRESSION zstd, PARTITION_BY (kind, ymd, hour))
"""
SUMS = """
    SELECT kind, ymd::VARCHAR, hour, count(*), sum(hash(epoch_ms(timestamp), type, *COLUMNS('event_.*')))::VARCHAR
    FROM '{bucket}/kind=*/*/*/*.parquet' GROUP BY ALL
"""


def duckdb_type(column: dict[str, Any]) -> str:
    """DuckDB is told the columns too, so that it spends nothing on finding them."""
    kind = {
        "STRING": "VARCHAR",
        "INT64": "BIGINT",
        "TIMESTAMP": "BIGINT",
        "FLOAT64": "DOUBLE",
        "BOOL": "BOOLEAN",
    }.get(column["type"])
    kind = (
        kind
        or "STRUCT("
        + ", ".join(f"{field['name']} {duckdb_type(field)}" for field in column["fields"])
        + ")"
    )
    return kind + "[]" * (column.get("mode") == "REPEATED")


def path_sums(sizes: list[int], directory: Path) -> Iterator[Any]:
    """The row count and a checksum of the rows for each path. Notes the size of the files too."""
    sizes.append(sum(file.stat().st_size for file in directory.rglob("*.parquet")))
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        yield from database.execute(SUMS.format(bucket=directory / "bucket")).fetchall()


def run(bench: Bench) -> None:
    logs = Workload(4 * bench.size)
    sizes: list[int] = []
    ours: list[Command] = [
        ["partition-path", TEMPLATE, logs.ndjson],
        ["gcs-put", "--format", "parquet", "--schema", schema_file(logs, bench.scratch), "bucket"],
    ]
    columns = {column["name"]: duckdb_type(column) for column in log_columns(logs)}
    peer = duckdb_peer(SQL.format(file=logs.ndjson, columns=columns))
    bench.compare(
        "Log lines to partitioned zstd Parquet",
        logs.records,
        Contender("millrace", ours, rows=partial(path_sums, sizes)),
        Contender("DuckDB", [peer], rows=partial(path_sums, sizes), goal=3),
    )
    print(
        f"  files: {sizes[0] / 2**20:.1f} MiB, {sizes[0] / sizes[1]:.2f} times the size of DuckDB's (goal: at most 1.10)"
    )
