"""usage: iceberg_histories.py READER[,READER...] CASE...

Gives the histories of histories.py to iceberg-put, and has each reader compare the table with the
model after every batch. A reader is iceberg-cat, or one of oracles/iceberg_readers.py.
"""

import datetime
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import histories

# A case of histories.py, and the options for iceberg-put.
CASES = {
    "moving": ("day", "--partition-by bucket(3,made)"),
    "by-key": ("immutable", "--partition-by bucket(2,a),truncate(1,b) --max-deleted 100"),
    "copy-on-write": ("since", "--copy-on-write --partition-by truncate(1,a)"),
    "soft-delete": ("soft-delete", "--soft-delete --partition-by truncate(100000,made)"),
    "truncate": ("truncate", "--max-deleted 60"),
    "truncate-soft": ("truncate-soft", "--soft-delete --max-deleted 60 --max-records 7"),
}


def run(*command, lines=""):
    return subprocess.run(
        command, input=lines, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def records(*command):
    return [json.loads(line) for line in run(*command).splitlines()]


def read(reader, table):
    if reader == "iceberg-cat":
        return records("iceberg-cat", table)
    sys.path.append(str(Path(__file__).parents[1] / "oracles"))
    import iceberg_readers

    return [json.loads(line) for line in iceberg_readers.lines(reader, table).splitlines()]


def spelt(row, names):
    """Readers differ in how they spell times, and in whether a list can be null."""
    plain = {name: row.get(name) for name in names} | {"tags": row.get("tags") or []}
    plain["Order"] = row.get("Order") and int(row["Order"])
    for name in ("made", "_kafka_ts"):
        if isinstance(plain.get(name), str):
            plain[name] = datetime.datetime.fromisoformat(plain[name]).replace(tzinfo=None)
    return json.dumps(plain, sort_keys=True, default=str)


def compare(case, changes, found, moment):
    sides = [list(histories.expected_rows(case, changes)), found]
    if case.truncates:
        sides = [[row for row in rows if not row.get("_deleted")] for rows in sides]
    names = {name for row in sides[0] for name in row}
    model, table = (sorted(spelt(row, names) for row in rows) for rows in sides)
    if model != table:
        lines = [f"only in the model: {row}" for row in model if row not in table][:5]
        lines += [f"only in the table: {row}" for row in table if row not in model][:5]
        sys.exit("\n".join([f"{moment}: {len(table)} rows, for {len(model)} in the model", *lines]))
    return len(model)


def write_schema(case):
    types = {"a": "STRING", "made": case.made, "doc": "STRING", "b": "STRING", "Order": "INT64"}
    if case.has("--meta"):
        types |= zip(histories.KAFKA, ("STRING", "INT64", "INT64", "TIMESTAMP"), strict=True)
    schema = [{"name": name, "type": kind} for name, kind in types.items()]
    schema += [{"name": "tags", "type": "STRING", "mode": "REPEATED"}]
    Path("schema.json").write_text(json.dumps(schema))


def check(readers, name, seed):
    case, options = histories.CASES[CASES[name][0]], CASES[name][1].split()
    rng, table, landed = random.Random(f"{name} {seed}"), Path(f"{name}-{seed}").absolute(), []
    put = ["iceberg-put", "--no-ledger", "--strict", "--schema=schema.json", "--key=a,b", *options]
    left_out = () if case.has("--meta") else histories.KAFKA
    write_schema(case)
    batches, rows = histories.random_batches(case, rng), 0
    for number, batch in enumerate([*batches, rng.choice(batches)]):
        lines = [json.dumps({k: v for k, v in c.items() if k not in left_out}) for c in batch]
        run(*put, "--index=index", table, lines="\n".join(lines))
        landed += batch
        contents = [file["content"] for file in records("iceberg-cat", "--files", table)]
        most = 0 if "--copy-on-write" in options else contents.count("data")
        assert len(contents) - contents.count("data") <= most, contents
        for reader in readers:
            moment = f"case {name}, seed {seed}, batch {number}, by {reader}"
            rows += compare(case, landed, read(reader, table), moment)
        if rng.random() < 0.2:
            run("iceberg-compact", "--older-than=0", "--keep-snapshots=2", table)
    assert rows


for case_name in sys.argv[2:] or CASES:
    for case_seed in range(int(os.environ.get("SEEDS", 1))):
        check(sys.argv[1].split(","), case_name, case_seed)
