"""What a job works with: sizes, servers, peers and the comparison itself."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .measure import Command, Contender, Cost, measure, output_of
from .report import Entry, print_table
from .rows import Digest, check_same, digest
from .servers import Kafka, Servers

PEERS = Path(__file__).parent / "peers"


def python_peer(name: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-m", f"benchmarks.peers.{name}", *arguments]


def duckdb_peer(sql: str) -> Command:
    return python_peer("duckdb_query", sql)


class Bench(ExitStack):
    """One job's. Slow programs are given about `size` records, and fast ones `large`."""

    def __init__(self, size: int, rounds: int, servers: Servers) -> None:
        super().__init__()
        self.size = size
        self.large = 10 * size
        self.rounds = rounds
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bench-job.")))
        self._servers = servers

    def service(self, name: str) -> dict[str, str]:
        """The settings that lead to a server or a peer of scripts/services."""
        return self._servers.settings(name)

    @property
    def kafka(self) -> Kafka:
        return self._servers.kafka

    def cpp_peer(self, name: str, library: str) -> Path:
        """Compiles peers/NAME.cc against a pkg-config library."""
        program, source = self.scratch / name, PEERS / f"{name}.cc"
        if not program.exists():
            flags = output_of(["pkg-config", "--cflags", "--libs", library]).split()
            output_of(["c++", "-O2", "-DNDEBUG", "-std=c++17", "-o", program, source, *flags])
        return program

    @contextmanager
    def directory(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            yield Path(name)

    def rows_of(self, contender: Contender) -> Digest:
        """From a run that is not timed."""
        with self.directory() as directory:
            measure(contender, directory, keep_stdout=True)
            return digest(contender.rows(directory))

    def entry(self, contender: Contender, records: int) -> Entry:
        def run() -> Cost:
            with self.directory() as directory:
                return measure(contender, directory, keep_stdout=False)

        return Entry(contender.name, records, run, at_least=contender.goal)

    def take_turns(self, *entries: Entry) -> None:
        """So that a slow minute of the machine falls on all alike."""
        for _ in range(self.rounds):
            for entry in entries:
                entry.costs.append(entry.run())

    def race(self, title: str, *entries: Entry) -> None:
        self.take_turns(*entries)
        print_table(title, *entries)

    def compare(self, title: str, records: int, *contenders: Contender) -> None:
        """Races contenders on one input, if all give the rows of the first."""
        check_same({contender.name: self.rows_of(contender) for contender in contenders})
        self.race(title, *(self.entry(contender, records) for contender in contenders))
