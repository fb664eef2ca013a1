"""Seeded changes to orders, in one table or several: a snapshot, then updates and inserts."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

import orjson

from .debezium import Json, Table, fields
from .measure import output_of

BATCH = 10_000
INSERTS = BATCH // 10
# With rising keys, the updates go to so many of the newest rows.
RECENT = 10 * BATCH
STATES = ("new", "paid", "packed", "sent", "returned")
VALUES = [
    *fields("int64", "customer"),
    *fields("string", "state"),
    *fields("double", "total"),
    *fields("string", "placed", name="io.debezium.time.ZonedTimestamp", version=1),
    *fields("string", "note"),
]


class Orders:
    """The snapshot and the batches are change records, as cdc-unwrap writes them, in `file`."""

    def __init__(self, rows: int, is_random: bool, scratch: Path, tables: int = 1) -> None:
        self.rows, self.is_random, self.file = rows, is_random, scratch / "changes"
        self.random, self.position = Random(1), 0
        self.names = [f"orders{number}" for number in range(tables)]
        key = fields("string" if is_random else "int64", "id", optional=False)
        self.tables = [Table(name, key + VALUES) for name in self.names]
        self.file.write_bytes(self.tables[0].message("c", self._row(0), 0)[1])
        self.pipe = orjson.loads(output_of(["cdc-unwrap", "--typed", "--key=id", self.file]))[
            "_pipe"
        ]

    def _row(self, n: int) -> Json:
        noise = self.random.getrandbits(64)
        return {
            "id": str(uuid.UUID(bytes=hashlib.md5(b"%d" % n).digest())) if self.is_random else n,
            "customer": noise % 1_000_000,
            "state": STATES[noise % 5],
            "total": noise % 99_991 + 0.5,
            "placed": f"2026-03-{1 + n % 28:02}T{noise % 24:02}:{n % 60:02}:{noise % 59:02}Z",
            "note": f"call {noise >> 32} before delivery",
        }

    def _write(self, numbers: Iterable[int]) -> Path:
        pipe = self.pipe
        with self.file.open("wb") as lines:
            for n in numbers:
                pipe["table"] = f"public.{self.names[n % len(self.names)]}"
                seq = f"8{self.position // 5:015X}/{self.position:016X}/0000000000000002"
                change = {"_pipe": pipe, **self._row(n), "_op": "upsert", "_seq": seq}
                lines.write(orjson.dumps(change, option=orjson.OPT_APPEND_NEWLINE))
                pipe = {"shape": pipe["shape"], "source_ts": pipe["source_ts"]}
        return self.file

    def snapshot(self) -> Path:
        return self._write(range(self.rows))

    def _next_numbers(self) -> Iterator[int]:
        """No key is in a batch twice, since neither peer takes that."""
        first = 0 if self.is_random else max(0, self.rows - RECENT)
        updated = self.random.sample(range(first, self.rows), BATCH - INSERTS)
        for n in [*updated, *range(self.rows, self.rows + INSERTS)]:
            self.position += 1
            yield n
        self.rows += INSERTS

    def batch(self) -> Path:
        return self._write(self._next_numbers())

    def events(self) -> Iterator[tuple[bytes, bytes]]:
        """A batch as Debezium's messages instead."""
        for n in self._next_numbers():
            table = self.tables[n % len(self.tables)]
            yield table.message("u" if n < self.rows else "c", self._row(n), self.position)
