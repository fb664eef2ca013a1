"""usage: database.py postgres|mysql COMMAND

Prints the SQL of a seeded life of ten tables. What they look like is kept in DIALECT.json.

create        the tables, and their first rows
live ROUND    transactions, with columns that come, go, widen and get renamed, a TRUNCATE, a new table
tables        their names
source TABLE  a query for its rows as JSON, which the database itself spells
mirror TABLE  the select list for the same columns of its mirror. ALTER TABLE sends no rows, so a
              renamed column is looked for under its old names too, until `snapshot` has been said.
lake TABLE SCHEMA  the same for rows of an Iceberg table on standard input. A column may also be
              under NAME_TYPE, and is JSON text where the BigQuery SCHEMA says JSON.
"""

import datetime
import json
import os
import random
import sys
import uuid
from pathlib import Path

DIALECT, COMMAND, *OPERANDS = sys.argv[1:]
IS_MYSQL = DIALECT == "mysql"
STATE = Path(f"{DIALECT}.json")
rng = random.Random(f"{os.environ.get('SEED', 1)} {sys.argv[1:]}")
KEYS = 25


def text(value):
    return "'" + (value.replace("\\", "\\\\") if IS_MYSQL else value).replace("'", "''") + "'"


def words():
    return rng.choice(["", "plain", "소나타 🚗", 'it\'s "so"\\\n', f"n{rng.randrange(10**6)}"])


def moment():
    return datetime.datetime(1971, 1, 1) + datetime.timedelta(
        microseconds=rng.randrange(2 * 10**15)
    )


def whole(bits, signed=True):
    low = -(2 ** (bits - 1)) if signed else 0
    return lambda: rng.choice([low, low + 2**bits - 1, rng.randrange(low, low + 2**bits)])


def decimal(digits, scale):
    return lambda: (
        f"{rng.randrange(-(10**digits) + 1, 10**digits) // 10**scale + 1}.{rng.randrange(10**scale):0{scale}}"
    )


def document():
    return text(json.dumps({"a": [1, None, words()], "b": {"c": rng.randrange(99) / 4}}))


BOTH = {
    "smallint": whole(16),
    "integer": whole(32),
    "bigint": whole(64),
    "double precision": lambda: repr(rng.uniform(-1e9, 1e9)),
    "numeric(12,2)": decimal(11, 2),
    "numeric(20,2)": decimal(19, 2),
    "numeric(40,4)": decimal(39, 4),
    "varchar(20)": lambda: text(words()),
    "varchar(200)": lambda: text(words() * 9),
    # Too random to compress, so PostgreSQL stores it apart and leaves it out of other updates.
    "text": lambda: text(rng.choice([words(), rng.randbytes(3000).hex()])),
    "date": lambda: text(str(moment().date())),
}
POSTGRES = {
    "boolean": lambda: rng.choice(["TRUE", "FALSE"]),
    "real": lambda: rng.randrange(-999, 999) / 4,
    "numeric": decimal(20, 12),
    "uuid": lambda: text(str(uuid.UUID(int=rng.getrandbits(128)))),
    "bytea": lambda: text(r"\x" + rng.randbytes(rng.randrange(20)).hex()),
    "time": lambda: text(str(moment().time())),
    "timestamp": lambda: text(str(moment())),
    "timestamptz": lambda: text(f"{moment()}+09"),
    "jsonb": document,
    "integer[]": lambda: text(rng.choice(["{}", "{1,NULL,3}"])),
    "text[]": lambda: f"ARRAY[{text(words())}, 'b']",
    "inet": lambda: text(f"10.0.0.{rng.randrange(256)}"),
    "mood": lambda: text(rng.choice(["glad", "sad"])),
}
MYSQL = {
    "tinyint": whole(8),
    "int unsigned": whole(32, signed=False),
    "bigint unsigned": whole(64, signed=False),
    "float": lambda: rng.randrange(-999, 999) / 4,
    "blob": lambda: f"x'{rng.randbytes(rng.randrange(20)).hex()}'",
    "datetime(6)": lambda: text(str(moment())),
    "timestamp(6)": lambda: text(str(moment())),
    "year": lambda: moment().year,
    "json": document,
    "enum('glad','sad')": lambda: text(rng.choice(["glad", "sad"])),
}
TYPES = BOTH | (MYSQL if IS_MYSQL else POSTGRES)
WIDER = {
    "smallint": "integer",
    "integer": "bigint",
    "numeric(12,2)": "numeric(20,2)",
    "numeric(20,2)": "numeric(40,4)",
    "varchar(20)": "varchar(200)",
    "real": "double precision",
    "float": "double precision",
}
# PostgreSQL's connector garbles what it reads from before such a change, as millrace-debezium(7) says.
WIDER |= {"bigint": "numeric(40,4)"} if IS_MYSQL else {}
KEY_VALUES = {
    "integer": lambda n: n * 200_000,
    "bigint": lambda n: 2**62 + n,
    "char(36)" if IS_MYSQL else "uuid": lambda n: text(str(uuid.UUID(int=n * 3**60 % 2**128))),
    "varchar(40)": lambda n: text(f"k'{n}"),
    "date": lambda n: text(str(datetime.date(2020, 1, 1) + datetime.timedelta(days=n))),
}
tables = json.loads(STATE.read_text()) if STATE.exists() else {}


def value(kind):
    return "NULL" if rng.random() < 0.15 else str(TYPES[kind]())


def key_of(table, number):
    return {name: str(KEY_VALUES[kind](number)) for name, kind in table["key"].items()}


def equations(values, joint):
    return joint.join(f"{name} = {literal}" for name, literal in values.items())


def insert(name, number):
    table = tables[name]
    row = key_of(table, number) | {c: value(kind) for c, kind in table["columns"].items()}
    rest = f"INTO {name} ({', '.join(row)}) VALUES ({', '.join(row.values())})"
    return f"INSERT IGNORE {rest}" if IS_MYSQL else f"INSERT {rest} ON CONFLICT DO NOTHING"


def change(name):
    table, number, roll = tables[name], rng.randrange(KEYS), rng.random()
    where = equations(key_of(table, number), " AND ")
    if roll < 0.35:
        return insert(name, number)
    if roll < 0.5:
        return f"DELETE FROM {name} WHERE {where}"
    if roll < 0.55 and (IS_MYSQL or table["is_whole"]):
        table["last_key"] += 1
        values = key_of(table, table["last_key"])
    else:
        values = {c: value(table["columns"][c]) for c in rng.sample([*table["columns"]], 2)}
    return f"UPDATE {name} SET {equations(values, ', ')}" + (
        f" WHERE {where}" if roll < 0.97 else ""
    )


def new_column(table):
    table["last_column"] += 1
    return f"c{table['last_column']}"


def create():
    """Between them, the first tables have every type."""
    number, kinds, key_kinds = len(tables), [*TYPES], [*KEY_VALUES]
    name, key = f"t{number}", {"id": key_kinds[number % len(key_kinds)]}
    key |= {"part": "varchar(40)"} if number % 3 == 2 else {}
    chosen = ["text", *kinds[number % 4 :: 4]]
    columns = {f"c{n}": kind for n, kind in enumerate(chosen)}
    tables[name] = {"key": key, "columns": columns, "was": {}, "is_whole": number % 2 == 1}
    tables[name] |= {"last_key": KEYS, "last_column": len(columns)}
    definitions = ", ".join(f"{column} {kind}" for column, kind in (key | columns).items())
    yield f"CREATE TABLE {name} ({definitions}, PRIMARY KEY ({', '.join(key)}))"
    if tables[name]["is_whole"] and not IS_MYSQL:
        yield f"ALTER TABLE {name} REPLICA IDENTITY FULL"
    yield from (insert(name, n) for n in range(0, KEYS, 2))


def alter(name, how):
    table = tables[name]
    columns = table["columns"]
    narrow = [column for column, kind in columns.items() if kind in WIDER]
    old = rng.choice([*columns])
    if how == "widen" and narrow:
        old = rng.choice(narrow)
        columns[old] = WIDER[columns[old]]
        return f"MODIFY {old} {columns[old]}" if IS_MYSQL else f"ALTER {old} TYPE {columns[old]}"
    if how == "drop" and len(columns) > 3:
        del columns[old]
        return f"DROP COLUMN {old}"
    new = new_column(table)
    if how == "rename":
        columns[new], table["was"][new] = columns.pop(old), [old, *table["was"].pop(old, [])]
        return f"RENAME COLUMN {old} TO {new}"
    columns[new] = rng.choice([*TYPES])
    return f"ADD COLUMN {new} {columns[new]}"


def transaction(name):
    if IS_MYSQL:
        yield f"SET SESSION binlog_transaction_compression = {rng.choice(['ON', 'OFF'])}"
    yield "BEGIN"
    yield from (change(rng.choice([name, rng.choice([*tables])])) for _ in range(rng.randint(1, 9)))
    yield "ROLLBACK" if rng.random() < 0.1 else "COMMIT"


def live():
    steps = ["new", "truncate", *["add", "drop", "rename", "widen", "widen"] * 2, *["change"] * 50]
    for step in rng.sample(steps, len(steps)):
        name = rng.choice([*tables])
        if step == "new":
            yield from create()
        elif step == "change":
            yield from transaction(name)
        else:
            yield (
                f"TRUNCATE {name}"
                if step == "truncate"
                else f"ALTER TABLE {name} {alter(name, step)}"
            )
            # A column that no event has shown is not in the mirror.
            tables[name]["last_key"] += 1
            yield insert(name, tables[name]["last_key"])


def source(name):
    if not IS_MYSQL:
        return f"SELECT to_jsonb(T.*) FROM {name} AS T"
    columns = tables[name]["key"] | tables[name]["columns"]
    forms = {"blob": "TO_BASE64({})", "year": "{} + 0"}
    pairs = (f"'{c}', {forms.get(kind, '{}').format(c)}" for c, kind in columns.items())
    return f"SELECT JSON_OBJECT({', '.join(pairs)}) FROM {name}"


def mirror(name):
    table = tables[name]
    names = {c: [c, *table["was"].get(c, [])] for c in table["key"] | table["columns"]}
    return ", ".join(f"COALESCE({', '.join(olds)}) AS {c}" for c, olds in names.items())


def print_lake_rows(name, schema):
    table = tables[name]
    documents = {c["name"] for c in json.loads(Path(schema).read_text()) if c["type"] == "JSON"}
    for line in sys.stdin:
        found = {c.split("_")[0]: v for c, v in json.loads(line).items() if v not in (None, [])}
        row = {}
        for column in table["key"] | table["columns"]:
            olds = [found[c] for c in [column, *table["was"].get(column, [])] if c in found]
            v = olds[0] if olds else None
            row[column] = json.loads(v) if column in documents and isinstance(v, str) else v
        print(json.dumps(row))


def statements():
    if IS_MYSQL:
        yield "CREATE DATABASE IF NOT EXISTS shop; USE shop; SET time_zone = '+00:00'"
    if COMMAND == "create" and not IS_MYSQL:
        yield "CREATE TYPE mood AS ENUM ('glad', 'sad')"
    if COMMAND == "create":
        yield from (statement for _ in range(10) for statement in create())
    else:
        yield from live() if COMMAND == "live" else [source(*OPERANDS)]


if COMMAND == "tables":
    print(*tables, sep="\n")
elif COMMAND == "mirror":
    print(mirror(*OPERANDS))
elif COMMAND == "lake":
    print_lake_rows(*OPERANDS)
elif COMMAND == "snapshot":
    tables = {name: table | {"was": {}} for name, table in tables.items()}
else:
    print(*statements(), "", sep=";\n")
if COMMAND in ("create", "live", "snapshot"):
    STATE.write_text(json.dumps(tables))
