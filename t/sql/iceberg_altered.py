"""usage: iceberg_altered.py

Random histories of tables whose columns are added, renamed and dropped while large values are left
out. iceberg-put gets them in any order and any batches, and must come to the rows of a model that
applies them in the source's order. $SEEDS says how many tables each case has.
"""

import json
import os
import random
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]

TABLES, BATCHES, KEYS = int(os.environ.get("SEEDS", "5")), 8, 12
LEFT_OUT = "__debezium_unavailable_value"
SCHEMAS: dict[str, Row] = {
    "string": {"type": "string"},
    "list": {"type": "array", "items": {"type": "string"}},
    "int": {"type": "int32"},
}
# With the source's types, or with types that only the values tell.
TYPINGS = {
    "declared": "cdc-unwrap --key id --repeat-columns",
    "by-values": "cdc-unwrap --key id | json-decode --repeat-columns",
}


@dataclass
class Change:
    lsn: int
    key: int
    types: dict[str, str]  # of the source's columns at that time
    values: Row | None  # None for a delete; it lacks those that are left out


def run(command: str, lines: list[str]) -> list[str]:
    shell = ["bash", "-o", "pipefail", "-c", command]
    return subprocess.check_output(shell, input="\n".join(lines), text=True).splitlines()


def alter(rng: random.Random, types: dict[str, str], new_name: str) -> dict[str, str]:
    old, deed = rng.choice(list(types)), rng.choice(["add", "add", "rename", "rename", "drop"])
    others = {name: kind for name, kind in types.items() if name != old}
    if deed == "rename":
        return others | {new_name: types[old]}
    return others if deed == "drop" and others else types | {new_name: rng.choice(list(SCHEMAS))}


def history(rng: random.Random) -> list[Change]:
    types, changes = {"doc": "string", "tags": "list"}, []
    for lsn in range(1, 8 * KEYS):
        if rng.random() < 0.15:
            types = alter(rng, types, f"Column {lsn},=")
        drawn = {"string": f"text {lsn}", "list": [f"item {lsn}"], "int": lsn}
        values = {
            name: rng.choice([None, drawn[kind]])
            for name, kind in types.items()
            if kind == "int" or rng.random() < 0.5
        }
        is_delete = rng.random() < 0.2
        changes.append(Change(lsn, rng.randrange(KEYS), types, None if is_delete else values))
    return changes


def event(table: str, change: Change) -> str:
    fields = [{"field": "id", "type": "int32"}]
    fields += [SCHEMAS[kind] | {"field": name} for name, kind in change.types.items()]
    sides = [{"field": side, "type": "struct", "fields": fields} for side in ("before", "after")]
    payload: Row = {"source": {"lsn": change.lsn, "table": table}}
    row: Row = {"id": change.key}
    if change.values is None:
        payload |= {"op": "d", "before": row}
    else:
        row |= {n: [LEFT_OUT] if kind == "list" else LEFT_OUT for n, kind in change.types.items()}
        payload |= {"op": "u", "after": row | change.values}
    return json.dumps({"schema": {"type": "struct", "fields": sides}, "payload": payload})


def expected_rows(changes: list[Change], typing: str, is_soft: bool) -> list[Row]:
    rows: dict[int, Row] = {}
    types = {name: kind for change in changes for name, kind in change.types.items()}
    for change in changes:
        old = rows.pop(change.key, {})
        if change.values is None:
            if is_soft:
                rows[change.key] = old | {"id": change.key, "_deleted": True}
            continue
        left_out = change.types.keys() - change.values.keys()
        large = {types[name] for name in left_out}
        if large and typing == "by-values":
            large = {"string", "list"}
        old_names = {name for name in types.keys() - change.types.keys() if types[name] in large}
        kept = {name: old.get(name) for name in left_out | old_names}
        marks = {"id": change.key, "_deleted": False if is_soft else None}
        rows[change.key] = kept | change.values | marks
    return list(rows.values())


def spelt(rows: list[Row]) -> list[str]:
    own = ("_seq", "_carried")
    plain = [{k: v for k, v in row.items() if v is not None and k not in own} for row in rows]
    return sorted(json.dumps(row, sort_keys=True) for row in plain)


def deliver(rng: random.Random, lines: list[str], batches: list[list[str]]) -> None:
    """An old column comes late only if all its changes do, so the history's parts are shuffled."""
    turns = rng.sample(range(BATCHES), BATCHES)
    for number, line in enumerate(lines):
        turn = turns[number * BATCHES // len(lines)]
        batches[rng.randrange(turn, BATCHES) if rng.random() < 0.3 else turn].append(line)
        if rng.random() < 0.1:
            batches[rng.randrange(turn, BATCHES)].append(line)


def check(typing: str, style: str) -> None:
    lake, rng = f"altered-{typing}{style}", random.Random(typing + style)
    histories = {f"t{number}": history(rng) for number in range(TABLES)}
    batches: list[list[str]] = [[] for _ in range(BATCHES)]
    for table, changes in histories.items():
        deliver(rng, run(TYPINGS[typing], [event(table, change) for change in changes]), batches)
    for batch in batches:
        rng.shuffle(batch)
        run(f"iceberg-put --no-ledger --strict --key id {style} '{lake}/{{_pipe.table}}'", batch)
    for table, changes in histories.items():
        model = spelt(expected_rows(changes, typing, bool(style)))
        found = spelt([json.loads(line) for line in run(f"iceberg-cat {lake}/{table}", [])])
        if not model or model != found:
            lines = [f"only in the model: {row}" for row in model if row not in found][:5]
            lines += [f"only in the table: {row}" for row in found if row not in model][:5]
            sys.exit("\n".join([f"{lake}/{table} differs from the model", *lines]))


for case_typing in TYPINGS:
    for case_style in ("", "--soft-delete"):
        check(case_typing, case_style)
