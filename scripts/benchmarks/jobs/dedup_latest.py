"""The newest row per key, of five changes on average, beside DuckDB."""

import random
from pathlib import Path

import orjson

from ..bench import Bench, duckdb_peer
from ..measure import Contender

ONLY_WHEN_NAMED = True
CHANGES_PER_KEY = 5
TEXTS = ["status", "total", "created_at", "address", "payment_token", "_op", "_seq"]
COLUMNS = {"id": "BIGINT", "customer_id": "BIGINT"} | dict.fromkeys(TEXTS, "VARCHAR")


def write_changes(path: Path, count: int) -> None:
    """Rows of about 260 bytes."""
    rng = random.Random(1)
    with path.open("wb") as out:
        for number in range(count):
            row = {
                "id": rng.randrange(count // CHANGES_PER_KEY),
                "customer_id": rng.randrange(10**7),
                "status": rng.choice(["PLACED", "PAID", "SHIPPED", "RETURNED"]),
                "total": f"{rng.randrange(10**6) / 100:.2f}",
                "created_at": f"2024-12-{rng.randrange(1, 32):02}T{rng.randrange(24):02}:15:00Z",
                "address": f"{rng.randrange(999)} Teheran-ro, Gangnam-gu, Seoul, Republic of Korea",
                "payment_token": rng.randbytes(14).hex(),
                "_op": "upsert",
                "_seq": f"{number:016X}",
            }
            out.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))


def run(bench: Bench) -> None:
    count = 10 * bench.size
    changes = bench.scratch / "changes.ndjson"
    write_changes(changes, count)
    # arg_max is DuckDB's quickest way; QUALIFY, DISTINCT ON and keeping rows as text are slower.
    query = f"""COPY (SELECT unnest(arg_max(change, _seq))
                      FROM read_ndjson('{changes}', columns = {COLUMNS}) AS change GROUP BY id)
                TO '/dev/stdout' (FORMAT json)"""
    bench.compare(
        "dedup-latest",
        count,
        Contender("dedup-latest", [["dedup-latest", "--key", "id"]], changes),
        Contender("DuckDB", [duckdb_peer(query)], goal=3.5),
    )
