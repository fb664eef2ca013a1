"""Give each record a path by type and hour, beside jq, DuckDB and simdjson."""

from ..bench import Bench
from ..filters import compare_filter
from ..workload import PATH_TEMPLATE

ONLY_WHEN_NAMED = True
JQ = r'{_pipe: {path: "type=\(.type)/\(.timestamp / 1000 | floor | strftime("ymd=%Y-%m-%d/hour=%H"))"}} + .'
SQL = """
    SELECT '{"_pipe":{"path":"type=' || found[1] || strftime(epoch_ms(found[2]::BIGINT), '/ymd=%Y-%m-%d/hour=%H')
           || '"},' || substr(json, 2)
    FROM (SELECT json, json_extract_string(json, ['type', 'timestamp']) AS found FROM lines)
"""


def run(bench: Bench) -> None:
    compare_filter(
        bench,
        ["partition-path", PATH_TEMPLATE],
        jq_program=JQ,
        duckdb_select=SQL,
        simdjson_job=["path"],
    )
