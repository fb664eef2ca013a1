"""usage: pyiceberg_engine.py CATALOG. Answers each line: upsert TABLE FILE, or scan TABLE."""

import sys

import pyarrow.json  # type: ignore[import-untyped]
from pyiceberg.catalog.rest import RestCatalog

catalog = RestCatalog("bench", uri=sys.argv[1])
for line in sys.stdin:
    verb, name, *files = line.split()
    table = catalog.load_table(name)
    if verb == "scan":
        print(table.scan().to_arrow().num_rows, flush=True)
        continue
    schema = table.schema().as_arrow()
    parsing = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    rows = pyarrow.json.read_json(files[0], parse_options=parsing)
    result = table.upsert(rows, join_cols=["id"])
    print(result.rows_updated + result.rows_inserted, flush=True)
