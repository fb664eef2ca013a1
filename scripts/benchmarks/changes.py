"""Seeded change records for a table of orders: a snapshot, then batches of updates and inserts."""

import hashlib
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

import orjson

from .measure import output_of

BATCH = 10_000
INSERTS = BATCH // 10
# With rising keys, the updates go to so many of the newest rows.
RECENT = 10 * BATCH
STATES = ("new", "paid", "packed", "sent", "returned")


class Orders:
    def __init__(self, rows: int, is_random: bool, scratch: Path) -> None:
        self.rows, self.is_random, self.file = rows, is_random, scratch / "changes"
        self.random, self.position = Random(1), 0
        self.file.write_bytes(orjson.dumps(self._change(0)))
        script = 'json-decode --typed "$0" | field-edit --cast placed=timestamp --key id'
        self.pipe = orjson.loads(output_of(["bash", "-c", script, self.file]))["_pipe"]

    def _change(self, n: int) -> dict[str, object]:
        noise = self.random.getrandbits(64)
        key = hashlib.md5(b"%d" % n).digest()
        return {
            "id": str(uuid.UUID(bytes=key)) if self.is_random else n,
            "customer": noise % 1_000_000,
            "state": STATES[noise % 5],
            "total": noise % 99_991 + 0.5,
            "placed": f"2026-03-{1 + n % 28:02}T{noise % 24:02}:{n % 60:02}:{noise % 59:02}Z",
            "note": f"call {noise >> 32} before delivery",
            "_op": "upsert",
            "_seq": f"8{self.position // 5:015X}/{self.position:016X}/0000000000000002",
        }

    def _write(self, changes: Iterable[dict[str, object]]) -> Path:
        pipe = self.pipe
        with self.file.open("wb") as lines:
            for change in changes:
                lines.write(orjson.dumps({"_pipe": pipe, **change}) + b"\n")
                pipe = {"shape": pipe["shape"]}
        return self.file

    def snapshot(self) -> Path:
        return self._write(map(self._change, range(self.rows)))

    def _next_changes(self) -> Iterator[dict[str, object]]:
        first = 0 if self.is_random else max(0, self.rows - RECENT)
        updated = self.random.sample(range(first, self.rows), BATCH - INSERTS)
        for n in [*updated, *range(self.rows, self.rows + INSERTS)]:
            self.position += 1
            yield self._change(n)
        self.rows += INSERTS

    def batch(self) -> Path:
        """No key is in it twice, since neither peer takes that."""
        return self._write(self._next_changes())
