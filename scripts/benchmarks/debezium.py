"""Events of Debezium 3.7 for PostgreSQL at its default settings, as the JSON converter writes them."""

from typing import Any

import orjson

Json = dict[str, Any]
STAGES = "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental"
CONTEXT = {
    "connectorLogicalName": "shop",
    "taskId": "0",
    "connectorName": "postgresql",
    "runId": "01a2b120-908d-73d3-8df8-98948fb82848",
}
HEADERS: dict[str, str | bytes | None] = {f"__debezium.context.{k}": v for k, v in CONTEXT.items()}
CHANGES_PER_TRANSACTION = 5


def fields(kind: str, *names: str, optional: bool = True, **more: Any) -> list[Json]:
    return [{"type": kind, "optional": optional, **more, "field": name} for name in names]


def struct(members: list[Json], name: str, optional: bool = False, **more: Any) -> Json:
    return {"type": "struct", "fields": members, "optional": optional, "name": name, **more}


SOURCE = [
    *fields("string", "version", "connector", "name", optional=False),
    *fields("int64", "ts_ms", optional=False),
    *fields(
        "string",
        "snapshot",
        name="io.debezium.data.Enum",
        version=1,
        parameters={"allowed": STAGES},
        default="false",
    ),
    *fields("string", "db", optional=False),
    *fields("string", "sequence"),
    *fields("int64", "ts_us", "ts_ns"),
    *fields("string", "schema", "table", optional=False),
    *fields("int64", "txId", "lsn", "xmin"),
    *fields("string", "origin"),
    *fields("int64", "origin_lsn"),
]
TRANSACTION = [
    *fields("string", "id", optional=False),
    *fields("int64", "total_order", "data_collection_order", optional=False),
]


class Table:
    """Its first column is its key."""

    def __init__(self, name: str, columns: list[Json]) -> None:
        topic = f"shop.public.{name}"
        envelope = [
            *(struct(columns, f"{topic}.Value", True, field=side) for side in ("before", "after")),
            struct(SOURCE, "io.debezium.connector.postgresql.Source", version=1, field="source"),
            struct(TRANSACTION, "event.block", True, version=1, field="transaction"),
            *fields("string", "op", optional=False),
            *fields("int64", "ts_ms", "ts_us", "ts_ns"),
        ]
        self._name, self._key = name, columns[0]["field"]
        self._key_schema = orjson.dumps(struct(columns[:1], f"{topic}.Key"))
        self._schema = orjson.dumps(struct(envelope, f"{topic}.Envelope", version=2))

    def message(self, op: str, row: Json, position: int) -> tuple[bytes, bytes]:
        """The key and the value, for the change that has this number in the log."""
        transaction, lsn = position // CHANGES_PER_TRANSACTION, 25_000_000 + 200 * position
        commit = lsn - 200 * (position % CHANGES_PER_TRANSACTION) - 48
        micros = 1_774_000_000_000_000 + 431 * transaction
        source = {
            "version": "3.7.1.Final",
            "connector": "postgresql",
            "name": "shop",
            "ts_ms": micros // 1000,
            "snapshot": "false",
            "db": "postgres",
            "sequence": f'["{commit}","{lsn}"]',
            "ts_us": micros,
            "ts_ns": 1000 * micros,
            "schema": "public",
            "table": self._name,
            "txId": 782 + transaction,
            "lsn": lsn,
            "xmin": None,
            "origin": None,
            "origin_lsn": None,
        }
        sent = 1000 * micros + 385_909_177
        payload = {
            "before": None,
            "after": row,
            "source": source,
            "transaction": None,
            "op": op,
            "ts_ms": sent // 1_000_000,
            "ts_us": sent // 1000,
            "ts_ns": sent,
        }
        form = b'{"schema":%b,"payload":%b}'
        key = form % (self._key_schema, orjson.dumps({self._key: row[self._key]}))
        return key, form % (self._schema, orjson.dumps(payload))
