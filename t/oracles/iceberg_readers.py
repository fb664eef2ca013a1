"""usage: iceberg_readers.py DIRECTORY...

Has Java, PyIceberg and ClickHouse read each table, and writes their rows to DIRECTORY.READER as
records. ClickHouse reads only below the current directory.
"""

import base64
import datetime
import decimal
import json
import os
import sys
from pathlib import Path

import chdb
import requests
from pyiceberg.table import StaticTable

EPOCH = datetime.datetime(1970, 1, 1)


def metadata_of(table):
    folder = Path(table, "metadata").absolute()
    return max(folder.glob("v*.metadata.json"), key=lambda path: int(path.name[1:].split(".")[0]))


def mended(table, rows, mend_leaf):
    def mend(kind, value):
        if value is None:
            return None
        if isinstance(kind, str):
            return mend_leaf(kind, value)
        if kind["type"] == "struct":
            return {f["name"]: mend(f["type"], value[f["name"]]) for f in kind["fields"]}
        return [mend(kind["element"], item) for item in value]

    metadata = json.loads(metadata_of(table).read_text())
    schema = next(s for s in metadata["schemas"] if s["schema-id"] == metadata["current-schema-id"])
    return [mend(schema, row) for row in rows]


def from_java(kind, value):
    """See services/iceberg/Values.java."""
    if kind == "date":
        return (EPOCH + datetime.timedelta(days=value)).date()
    if kind.startswith("timestamp"):
        return EPOCH + datetime.timedelta(microseconds=value)
    return float(value) if kind in ("float", "double") else value


def by_java(table):
    reply = requests.post(
        f"{os.environ['ICEBERG_CATALOG']}/peer/rows", json={"table": str(Path(table).absolute())}
    )
    assert reply.ok, reply.text
    return mended(table, reply.json(), from_java)


def by_pyiceberg(table):
    return StaticTable.from_metadata(str(metadata_of(table))).scan().to_arrow().to_pylist()


def by_clickhouse(table):
    """It counts by the summaries alone."""

    def select(what):
        query = f"SELECT {what} FROM icebergLocal('{Path(table).absolute()}')"
        settings = " SETTINGS output_format_arrow_string_as_string = 0, session_timezone = 'UTC'"
        return chdb.query(query + settings, "ArrowTable")

    rows = select("*")
    assert select("count() AS n").to_pylist() == [{"n": len(rows)}], table
    return mended(table, rows.to_pylist(), lambda kind, v: v.decode() if kind == "string" else v)


READERS = {"Java": by_java, "PyIceberg": by_pyiceberg, "ClickHouse": by_clickhouse}


def spell(value):
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None).isoformat()
    return format(value, "f") if isinstance(value, decimal.Decimal) else value.isoformat()


def lines(reader, table):
    return "".join(json.dumps(row, default=spell) + "\n" for row in READERS[reader](table))


if __name__ == "__main__":
    for directory in sys.argv[1:]:
        for name in READERS:
            Path(f"{directory}.{name}").write_text(lines(name, directory))
