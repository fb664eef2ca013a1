"""A stand-in for BigQuery's queries, for t/sql/engine.py: GoogleSQL, respelled for PostgreSQL.

The rules change spelling only. Joins, windows, MERGE and transactions are PostgreSQL's own, on a
server that lives as long as this program. It shows what a script does to rows, and not that
BigQuery accepts it. Functions that PostgreSQL lacks are in bigquery_sql.sql, and scripting is in
bigquery_script.py. A PUT of a table adds members to what a GET of it answers.
"""

import argparse
import contextlib
import datetime
import decimal
import functools
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg2
import psycopg2.extras
from bigquery_script import QUOTED, Script, ScriptError
from faulty import Handler, Refusal, json_reply, serve

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"))
TEXT_ARRAY = 1009
SCALARS = {"text": "STRING", "bigint": "INTEGER", "double precision": "FLOAT"} | {
    "timestamp with time zone": "TIMESTAMP",
    "timestamp without time zone": "DATETIME",
}
struct_types, views, table_extras = {}, {}, {}

# In this order, on text in which each quoted string or name is «its number».
RULES = [
    # Tables
    (r" OPTIONS \((description = «\d+»|default_table_expiration_days = \d+)\)", ""),
    (r"(?m)^ *(PARTITION BY ymd$|CLUSTER BY |OPTIONS ).*|^PARTITION BY .*", ""),
    (
        r"(?s)CREATE OR REPLACE TABLE («\d+») (\(.*\))\s+AS (SELECT.*)",
        r"CREATE TEMP TABLE copy \2; INSERT INTO copy \3; DROP TABLE \1;"
        r" CREATE TABLE \1 AS TABLE copy; DROP TABLE copy",
    ),
    (r"CREATE OR REPLACE (TEMP )?TABLE (\S+)", r"DROP TABLE IF EXISTS \2; CREATE \1TABLE \2"),
    (r"(?s)(CREATE TABLE («\d+») \([^;]*\))\s+AS SELECT", r"\1; INSERT INTO \2 SELECT"),
    (r"(«\d+»)\.INFORMATION_SCHEMA\.COLUMN_FIELD_PATHS", r"field_paths(\1)"),
    # Types
    (r"(?<=\()\[", "ARRAY["),
    (r"\bTIMESTAMP\(", "midnight("),
    (r"\bTIMESTAMP\b", "timestamptz"),
    (r"\bDATETIME\b", "timestamp"),
    (r"\bSTRING\b", "text"),
    (r"\bINT64\b", "bigint"),
    (r"\bFLOAT64\b", "float8"),
    # Expressions
    (r"INTERVAL (\d+ \w+)", r"INTERVAL '\1'"),
    (r", (MILLISECOND|SECOND|HOUR|DAY|MONTH|YEAR)\)", r", '\1')"),
    (r"\b(?:DATE|DATETIME|TIMESTAMP)_(ADD|SUB|TRUNC)\(", r"time_\1("),
    (r"CURRENT_TIMESTAMP\(", "now("),
    (r"CURRENT_DATE\(", "today("),
    (r"IFNULL\(", "coalesce("),
    (r"ARRAY_LENGTH\(", "cardinality("),
    (r"PERCENTILE_DISC\(", "percentile("),
    (r" / (\d+)", r" / \1.0"),
    (r"\bIN UNNEST\(", "= ANY("),
    (r"LOGICAL_OR\(", "bool_or("),
    (r"COUNTIF\(", "count(*) FILTER (WHERE "),
    (r"SAFE\.", "safe_"),
    (r"(?s)LAST_VALUE\((.*?) IGNORE NULLS\)", r"last_not_null(\1)"),
    (r" AS value\)", ")"),
    (r"\b(\w\.«\d+»|_item\d+|destination_table|error_result)\.", r"(\1)."),
    (r" IS NULL, NULL,", " IS NOT DISTINCT FROM NULL, NULL,"),
    # Queries
    (r"\bDESC\b", "DESC NULLS LAST"),
    (r"EXCEPT \((\w+)\)([^;]*)", lambda found: shadow(*found.groups())),
    (r"\bMERGE\b", "MERGE INTO"),
    (
        r"UNNEST\((\S+)\) AS (\w+) WITH OFFSET AS (\w+)",
        r"(SELECT unnest(\1) AS \2, generate_subscripts(\1, 1) AS \3) AS items",
    ),
]


def shadow(column, rest):
    """For `* EXCEPT (c), ... AS c`: the old c stays, and the new one goes by another name."""
    before, after = rest.split(f" AS {column}", 1)
    return f"{before} AS new{column}" + after.replace(f".{column}", f".new{column}")


def name_subqueries(text):
    """PostgreSQL wants a name for each."""
    for start in reversed([found.end() for found in re.finditer(r"\bFROM \(", text)]):
        end, depth = start, 1
        while depth:
            depth += {"(": 1, ")": -1}.get(text[end], 0)
            end += 1
        if not text.startswith(" AS ", end):
            text = f"{text[:end]} AS unnamed{text[end:]}"
    return text


class AsDictionary(psycopg2.extras.CompositeCaster):
    def _create_type(self, name, fields):
        """Not a named tuple, which takes no field that starts with an underscore."""

    def make(self, values):
        return dict(zip(self.attnames, values, strict=True))


def struct_type(fields):
    """A composite type for each list of fields, with a function of its name that makes one."""
    fields = " ".join(fields.split())
    if fields not in struct_types:
        name = struct_types[fields] = f"struct_{len(struct_types)}"
        values = ", ".join(f"${n + 1}" for n in range(len(re.split(r", (?!\d)", fields))))
        with connection() as cursor:
            cursor.execute(f"CREATE TYPE {name} AS ({fields})")
            cursor.execute(
                f"CREATE FUNCTION {name}({fields}) RETURNS {name} RETURN ROW({values})::{name}"
            )
            cursor.execute(f"SELECT make_struct('{name}'), make_struct('{name}[]')")
            psycopg2.extras.register_composite(name, cursor, globally=True, factory=AsDictionary)
    return struct_types[fields]


def literal(text):
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"


def respell_quoted(text):
    if text[0] == "`":
        return '"' + text[1:-1].replace(".", '"."') + '"'
    return "E" + text if text[0] == "'" else literal(text.strip('"'))


@functools.cache
def translate(text):
    quoted, changes = [], 1

    def put_aside(found):
        quoted.append(found[0])
        return "" if found[0][0] == "-" else f"«{len(quoted) - 1}»"

    def put_back(text):
        return re.sub(r"«(\d+)»", lambda found: respell_quoted(quoted[int(found[1])]), text)

    def name_type(found):
        return f"{found[2]}[]" if found[1] == "ARRAY" else struct_type(put_back(found[2]))

    text = re.sub(QUOTED, put_aside, text)
    for pattern, replacement in RULES:
        text = re.sub(pattern, replacement, text)
    while changes:
        text, changes = re.subn(r"(ARRAY|STRUCT)<([^<>]*)>", name_type, text)
    return re.sub(r'field_paths\("(\w+)"\)', r"field_paths('\1')", put_back(name_subqueries(text)))


def run_statement(cursor, text, variables):
    """A view is only checked and noted: BigQuery binds it to its tables when it is queried."""

    def fill_in(found):
        kind, value = variables.get(found[0], (None, None))
        return f"CAST({literal(value)} AS {translate(kind)})" if kind else found[0]

    text = re.sub(r"""E'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|@@[\w.]+|\w+""", fill_in, translate(text))
    view = re.fullmatch(r'(?s)CREATE OR REPLACE VIEW "(\w+)"\."(\w+)" AS(.*)', text)
    try:
        cursor.execute(f"EXPLAIN {view[3]}" if view else text)
    except psycopg2.Error as error:
        raise ScriptError(str(error)) from None
    if view:
        views[view[1], view[2]] = text
    return cursor.fetchall() if cursor.description else []


def run_script(text):
    with connection() as cursor:
        try:
            Script(functools.partial(run_statement, cursor)).run(text)
        except ScriptError as error:
            raise Refusal(400, str(error)) from None
    return {}


def run_query(text):
    named = [made for name, made in views.items() if re.search(r"\b{}\.{}\b".format(*name), text)]
    return execute(";".join(["BEGIN", *named, translate(text)]))


def spell(value):
    if isinstance(value, decimal.Decimal):
        return float(value) if value % 1 else int(value)
    assert isinstance(value, datetime.date), value
    return value.isoformat().replace("+00:00", "Z")


def cell(column, value):
    """Every column claims to be JSON. As in BigQuery, a NULL array is read as an empty one."""
    if value is None and column.type_code == TEXT_ARRAY:
        value = []
    return {"v": json.dumps(value, default=spell)}


@contextlib.contextmanager
def connection():
    """One for each script, so that its temporary tables and open transactions end with it."""
    with contextlib.closing(psycopg2.connect(host=home, user="test", dbname="postgres")) as link:
        link.autocommit = True
        yield link.cursor()


def execute(statement, parameters=None):
    with connection() as cursor:
        try:
            cursor.execute(statement, parameters)
        except psycopg2.Error as error:
            raise Refusal(400, str(error)) from None
        columns = cursor.description or []
        return {
            "schema": {"fields": [{"name": column.name, "type": "JSON"} for column in columns]},
            "rows": [{"f": list(map(cell, columns, row))} for row in (cursor if columns else [])],
        }


def insert(table, rows):
    """A column that no row names gets its default."""
    names = ", ".join({f'"{name}"' for row in rows for name in row})
    query = f"SELECT {names} FROM json_populate_recordset(NULL::{table}, %s)"
    return execute(f"INSERT INTO {table} ({names}) {query}", [json.dumps(rows)])


def fields_of(cursor, relation):
    cursor.execute(
        "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute"
        " WHERE attrelid = to_regclass(%s) AND attnum > 0 ORDER BY attnum",
        [relation],
    )
    fields = []
    for name, spelling in cursor.fetchall():
        kind, digits, array = re.fullmatch(r"([\w ]+)(\(.*\))?(\[])?", spelling).groups()
        field = {"name": name, "type": SCALARS.get(kind, kind.upper())}
        if digits:
            field["precision"], field["scale"] = re.findall(r"\d+", digits)
        if kind.startswith("struct_"):
            field |= {"type": "RECORD", "fields": fields_of(cursor, kind)}
        fields.append(field | {"mode": "REPEATED" if array else "NULLABLE"})
    return fields


def describe(table):
    with connection() as cursor:
        if fields := fields_of(cursor, table):
            return {"schema": {"fields": fields}} | table_extras.get(table, {})
    raise Refusal(404, f"Not found: Table {table}")


def list_rows(table):
    """As tabledata.list has scalars: as text, and a TIMESTAMP in seconds."""
    cells = ", ".join(
        ("extract(epoch FROM {name})" if field["type"] == "TIMESTAMP" else "{name}").format(**field)
        + "::text"
        for field in describe(table)["schema"]["fields"]
    )
    with connection() as cursor:
        cursor.execute(f"SELECT {cells} FROM {table}")
        return {"rows": [{"f": [{"v": value} for value in row]} for row in cursor]}


class Rest(Handler):
    def answer(self):
        body = json.loads(self.body or "{}")
        match self.route.split("/")[5:]:
            case ["datasets"]:
                return json_reply(execute(f"CREATE SCHEMA {body['datasetReference']['datasetId']}"))
            case ["datasets", dataset, "tables", table, "insertAll"]:
                return json_reply(insert(f"{dataset}.{table}", [r["json"] for r in body["rows"]]))
            case ["datasets", dataset, "tables", table]:
                table_extras.setdefault(f"{dataset}.{table}", {}).update(body)
                return json_reply(describe(f"{dataset}.{table}"))
            case ["datasets", dataset, "tables", table, "data"]:
                return json_reply(list_rows(f"{dataset}.{table}"))
            case ["queries"]:
                is_query = re.match(r"(--.*\n|\s)*(SELECT|WITH)", body["query"])
                return json_reply((run_query if is_query else run_script)(body["query"]))
        raise Refusal(404, "Not found")


def postgres(program, *arguments):
    command = [PROGRAMS / program, "-D", home, *arguments]
    subprocess.run(command, user=owner, cwd=home, stdout=sys.stderr, check=True)


@contextlib.contextmanager
def database():
    global home
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        shutil.chown(home, owner)
        postgres("initdb", "--username=test", "--no-sync", "--no-locale", "--encoding=UTF8")
        postgres("pg_ctl", "start", "-o", f"-h '' -k {home} -F -c jit=off -c timezone=UTC")
        try:
            execute(Path(__file__).with_suffix(".sql").read_text())
            yield
        finally:
            postgres("pg_ctl", "stop", "--mode=immediate")


# PostgreSQL refuses to run as root, and nobody else could enter the test's directory.
owner = os.geteuid() or "nobody"
if __name__ == "__main__":
    with database():
        serve(Rest, argparse.ArgumentParser(description=__doc__))
