"""usage: pyiceberg_engine.py CATALOG. Answers each line: upsert TABLE EVENTS, or scan TABLE."""

import sys

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.json  # type: ignore[import-untyped]
from pyiceberg.catalog.rest import RestCatalog


def read_events(file: str, schema: pa.Schema) -> pa.Table:
    """Only the fields that are needed are converted."""
    row = pa.struct([field for field in schema if not field.name.startswith("_")])
    source = pa.struct({"lsn": pa.int64(), "ts_ms": pa.int64()})
    wanted = pa.schema({"payload": pa.struct({"after": row, "source": source})})
    parsing = pyarrow.json.ParseOptions(explicit_schema=wanted, unexpected_field_behavior="ignore")
    events = pyarrow.json.read_json(file, parse_options=parsing).flatten().flatten()
    columns = {field.name: events[f"payload.after.{field.name}"] for field in row}
    columns["_seq"] = events["payload.source.lsn"].cast(pa.string())
    columns["_source_ts"] = events["payload.source.ts_ms"].cast(pa.timestamp("ms", "UTC"))
    return pa.table(columns).select(schema.names).cast(schema)


catalog = RestCatalog("bench", uri=sys.argv[1])
for line in sys.stdin:
    verb, name, *files = line.split()
    table = catalog.load_table(name)
    if verb == "scan":
        print(table.scan().to_arrow().num_rows, flush=True)
        continue
    result = table.upsert(read_events(files[0], table.schema().as_arrow()), join_cols=["id"])
    print(result.rows_updated + result.rows_inserted, flush=True)
