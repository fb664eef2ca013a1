"""Tables in Iceberg's REST servlet, and the other engines that work on them."""

import os
import secrets
import shlex
import subprocess
import urllib.request
from pathlib import Path

import orjson

from .bench import PEERS, Bench
from .errors import BenchError
from .measure import Contender, Cost, family, family_cpu_seconds, measure, output_of, peak_bytes
from .servers import ROOT


class Engine:
    """A peer that stays up, so that its start does not count."""

    def __init__(self, bench: Bench, name: str, setup: str, python: str, catalog: str) -> None:
        output_of([ROOT / "scripts/services", "install", setup])
        exports = shlex.split(output_of([ROOT / "scripts/services", "env", setup]))
        env = dict(word.split("=", 1) for word in exports if word != "export")
        self.name, self.log = name, bench.scratch / f"{name}.log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [env[python], PEERS / f"{name.lower()}_engine.py", catalog],
                cwd=bench.scratch,
                env={**os.environ, **env},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
            )
        bench.enter_context(self.process)

    def run(self, *words: str | Path) -> Cost:
        assert self.process.stdin and self.process.stdout
        pid = self.process.pid
        before = family_cpu_seconds(pid)
        self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n")
        if not self.process.stdout.readline():
            raise BenchError(f"{self.name} failed:\n{self.log.read_text()[-2000:]}")
        return Cost(family_cpu_seconds(pid) - before, 0, sum(map(peak_bytes, family(pid))))


class Lake:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.catalog = bench, bench.service("iceberg")["ICEBERG_CATALOG"]

    def start_engines(self) -> list[Engine]:
        return [
            Engine(self.bench, "PyIceberg", "python-iceberg", "PYTHON", self.catalog),
            Engine(self.bench, "Spark", "spark", "SPARK_PYTHON", self.catalog),
        ]

    def tool(self, name: str, *arguments: str) -> str:
        return output_of([name, "--catalog", self.catalog, *arguments])

    def sink(self, namespace: str) -> list[str]:
        return [
            "iceberg-put",
            "--catalog",
            self.catalog,
            "--strict",
            f"{namespace}.{{_pipe.table}}",
        ]

    def put(self, namespace: str, changes: Path, index: Path | None = None) -> Cost:
        """Without a place for its index, it is cold."""
        # For Spark. We write position deletes unless told otherwise.
        options = ["--no-ledger", "--table-property", "write.merge.mode=merge-on-read"]
        env = {"MILLRACE_RUN": str(index)} if index else {}
        ours = Contender("millrace", [self.sink(namespace) + options], changes, env=env)
        with self.bench.directory() as directory:
            return measure(ours, directory, keep_stdout=False)

    def _post(self, path: str, body: object) -> None:
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.catalog}/v1/{path}", orjson.dumps(body), headers)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    def fork(self, namespace: str, names: list[str]) -> str:
        """A new namespace, with tables of the same files."""
        copy = new_namespace()
        self._post("namespaces", {"namespace": [copy]})
        for name in names:
            described = self.tool("iceberg-cat", "--describe", table_in(namespace, name))
            table = {"metadata-location": orjson.loads(described)["metadata"]}
            self._post(f"namespaces/{copy}/register", table | {"name": f"public_{name}"})
        return copy

    def count(self, table: str) -> int:
        newest = orjson.loads(self.tool("iceberg-cat", "--snapshots", table).splitlines()[-1])
        totals = newest["summary"]
        return int(totals["total-records"]) - int(totals["total-position-deletes"])

    def check_same(self, first: str, second: str) -> None:
        """Each engine has its own way to write the position of a change."""
        rows = 'iceberg-cat --catalog "$0" "${}" | field-edit --drop _seq'
        script = f"row-diff <({rows.format(1)}) <({rows.format(2)})"
        output_of(["bash", "-c", script, self.catalog, first, second])


def new_namespace() -> str:
    return f"shop{secrets.token_hex(4)}"


def table_in(namespace: str, name: str = "orders0") -> str:
    return f"{namespace}.public_{name}"
