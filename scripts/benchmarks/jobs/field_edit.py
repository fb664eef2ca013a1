"""Filter, drop and reshape fields, beside jq; hash one, beside Python."""

from ..bench import Bench, python_peer
from ..measure import Contender
from ..pipelines import secret_file
from ..workload import Workload

HALFWAY = 1_735_689_600_000
# Each with the cheapest jq program that we know for it.
EDITS = {
    "--where": (["--where", f"timestamp >= {HALFWAY}"], f"select(.timestamp >= {HALFWAY})"),
    "--drop": (["--drop", "timestamp"], "del(.timestamp)"),
    "--drop **": (["--drop", "**.member_id"], "del(.[] | objects | .member_id)"),
    "--rename --cast --set": (
        ["--rename", "type=kind", "--cast", "timestamp=string", "--set", 'site="eu"'],
        '.kind = .type | del(.type) | .timestamp |= tostring | .site = "eu"',
    ),
}


def run(bench: Bench) -> None:
    rows, secret = Workload(bench.size).ndjson, secret_file(bench)
    for title, (edits, program) in EDITS.items():
        bench.compare(
            f"field-edit {title}",
            bench.size,
            Contender("field-edit", [["field-edit", *edits]], rows),
            Contender("jq", [["jq", "-c", program]], rows, goal=30),
        )
    bench.compare(
        "field-edit --jq",
        bench.size,
        Contender("field-edit", [["field-edit", "--jq", "del(.timestamp)"]], rows),
        Contender("jq", [["jq", "-c", "del(.timestamp)"]], rows),
    )
    hashing = ["field-edit", "--hash", "**.member_id", "--secret-file", str(secret)]
    bench.compare(
        "field-edit --hash **",
        bench.size,
        Contender("field-edit", [hashing], rows),
        Contender("Python with orjson", [python_peer("hash_member", secret)], rows),
    )
