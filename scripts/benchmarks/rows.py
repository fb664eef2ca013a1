"""Reads back what a contender wrote, so that outputs can be compared."""

import gzip
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import orjson

from .errors import BenchError


class Digest(NamedTuple):
    """Equal for the same rows, in whatever order the rows and their members come."""

    rows: int
    checksum: int


def digest(rows: Iterable[object]) -> Digest:
    count = checksum = 0
    for row in rows:
        count += 1
        checksum += hash(orjson.dumps(row, option=orjson.OPT_SORT_KEYS))
    return Digest(count, checksum)


def check_same(found: Mapping[str, Digest]) -> None:
    """Of each contender by its name. The first is ours."""
    first, expected = next(iter(found.items()))
    for name, actual in found.items():
        if actual.rows == 0:
            raise BenchError(f"{name} gave no rows")
        if actual != expected:
            raise BenchError(f"{actual.rows} rows of {name} differ from {expected.rows} of {first}")


def printed_rows(directory: Path) -> Iterator[Any]:
    with (directory / "stdout").open("rb") as lines:
        yield from map(orjson.loads, lines)


def printed_fields(directory: Path) -> Iterator[Any]:
    """The printed records without `_pipe`."""
    for row in printed_rows(directory):
        row.pop("_pipe", None)
        yield row


def stored_rows(directory: Path) -> Iterator[tuple[str, Any]]:
    """The rows of the gzip objects under `bucket`, each with its path."""
    bucket = directory / "bucket"
    for file in bucket.rglob("*.json.gz"):
        path = str(file.parent.relative_to(bucket))
        for line in gzip.decompress(file.read_bytes()).splitlines():
            yield path, orjson.loads(line)


def parquet_rows(directory: Path) -> Iterator[tuple[str, Any]]:
    """The same of Parquet objects, as DuckDB reads them."""
    bucket = directory / "bucket"
    query = "SELECT to_json(log) FROM read_parquet(?, hive_partitioning = false) AS log"
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        for file in bucket.rglob("*.parquet"):
            path = str(file.parent.relative_to(bucket))
            for (text,) in database.execute(query, [str(file)]).fetchall():
                yield path, orjson.loads(text)
